//! Reading a gates file.

use noloss_review::Error;
use noloss_review::record::Outcome;
use serde_json::json;

use crate::support::*;

const BLOCK: &str = "\
gates:
  - name: ready
    when:
      field: state
      becomes: [planned]
    producedBy: planner
    require:
      - field: outcome
        present: true
    judge:
      rubric: planning
      sampleRate: 1
      escalateBelow: 0.6
";

#[test]
fn a_mistake_is_reported_with_its_line() {
    let twice = format!("0.6\n{}", BLOCK.trim_start_matches("gates:\n"));
    for (from, to, line, says) in [
        ("gates:", "gate:", 1, "`gate`"),
        ("name: ready", "name: ' '", 2, "blank"),
        ("field: state", "feild: state", 4, "`feild`"),
        ("field: state", "field: a..b", 4, "single dots"),
        ("[planned]", "[]", 4, "never fire"),
        ("[planned]", "planned", 5, "a list"),
        ("producedBy", "produced_by", 6, "`produced_by`"),
        ("    producedBy: planner\n", "", 2, "producedBy"),
        ("        present: true\n", "", 8, "checks nothing"),
        ("present: true", "oneOf: []", 8, "empty"),
        ("present: true", "minitems: 2", 9, "`minitems`"),
        ("present: true", "minItems: -1", 9, ""),
        ("present: true", "present: maybe", 9, "bool"),
        ("rubric: planning", "rubric: gone", 11, "gone.md"),
        ("rubric: planning", "rubric: ../planning", 11, "not a slug"),
        ("sampleRate: 1", "cases: gone", 12, "gone.yaml"),
        ("sampleRate: 1", "sampleRate: 1.5", 12, "from 0 to 1"),
        ("sampleRate: 1", "sampleRate: .nan", 12, ""),
        ("sampleRate: 1", "samplerate: 1", 12, "`samplerate`"),
        ("sampleRate: 1", "escalateBelow: 1", 13, "escalateBelow"),
        ("    producedBy", "\tproducedBy", 6, "tab"),
        ("0.6\n", &twice, 14, "earlier gate"),
    ] {
        let project = Project::new();
        let error = project.file("gates.yaml", BLOCK.replace(from, to)).gates().unwrap_err();
        let found = matches!(&error, Error::Mistake { line: at, .. } if *at == line);
        assert!(found && error.to_string().contains(says), "{to}: {error}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let windows = format!("\u{feff}\n{BLOCK}\n\n").replace('\n', "\r\n");
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), utf16] {
        let project = Project::new();
        project.file("gates.yaml", bytes);
        assert_eq!(project.patch(&json!({"state": "planned"})).outcome, Outcome::Returned);
    }
}

#[test]
fn settings_cannot_name_a_rubric_outside_the_project() {
    let other = Project::new();
    let rubrics = json!({"planning": other.root().join("planning.md")});
    let project = Project::with_settings(json!({"gates": {"rubrics": rubrics}}));
    assert!(project.gates().unwrap_err().to_string().contains("no file in the project"));
}
