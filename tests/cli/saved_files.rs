//! Files as people save them read like clean ones.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SETTINGS: &str = "constraints = ['''\nStay offline,\nalways.''']\n[budget]\nturns = 9\n";
const GATES: &str = "\
gates:
  - name: ready
    when: { field: state, becomes: [planned] }
    producedBy: planner
    require:
      - field: outcome
        present: true
        message: |
          Say what it is for.
";

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Runs `result` on a clean file and on each other way to save it, and gives what they agree on.
#[track_caller]
fn however_saved(clean: &str, result: impl Fn(&Sandbox, &[u8]) -> Value) -> Value {
    let crlf = clean.replace('\n', "\r\n");
    let expected = result(&Sandbox::new(), clean.as_bytes());
    for saved in [
        format!("\u{feff}{clean}").into_bytes(),
        format!("\u{feff}\r\n{crlf}\r\n\r\n").into_bytes(),
        format!("\n \n{clean}\n\n").into_bytes(),
        utf16(&crlf),
    ] {
        assert_eq!(
            result(&Sandbox::new(), &saved),
            expected,
            "{:?}",
            saved.escape_ascii().to_string()
        );
    }
    expected
}

fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

/// The named fields of what a command prints once `content` is saved as `file`.
fn fields(sandbox: &Sandbox, content: &[u8], command: &str, names: &[&str]) -> Value {
    sandbox.write("file", content);
    let printed = sandbox.json(&Vec::from_iter(command.split(' ')));
    names.iter().map(|name| printed[name].clone()).collect()
}

#[test]
fn settings_and_events() {
    let constraint = however_saved(SETTINGS, |sandbox, content| {
        sandbox.write("noloss.toml", content);
        json!([sandbox.json(&["items"])[0]["text"], sandbox.json(&["brief"])["budget"]["caps"]])
    });
    assert_eq!(constraint[0], "Stay offline,\nalways.");
    let text = however_saved("{\"kind\":\"message\",\"text\":\"Köln\"}\n", |sandbox, content| {
        fields(sandbox, content, "append file", &[]);
        sandbox.events()[0]["text"].clone()
    });
    assert_eq!(text, "Köln");
}

#[test]
fn a_brief() {
    let author = Sandbox::new();
    author.run(&["note", "work", "Ship"]).ok();
    let export = author.write("export", author.run(&["export"]).ok());
    let verdict = however_saved(&pretty(&author.json(&["brief"])), |sandbox, content| {
        let command = format!("verify --brief file --ledger {}", export.display());
        fields(sandbox, content, &command, &["ok"])
    });
    assert_eq!(verdict, json!([true]));
}

#[test]
fn gates_and_a_patch() {
    let (patch, names) = (pretty(&json!({"state": "planned"})), ["outcome", "failed", "record"]);
    let by_gates = however_saved(GATES, |sandbox, content| {
        sandbox.write("patch", &patch);
        fields(sandbox, content, "gate record r --patch patch --gates file", &names)
    });
    let by_patch = however_saved(&patch, |sandbox, content| {
        sandbox.write("gates", GATES);
        fields(sandbox, content, "gate record r --patch file --gates gates", &names)
    });
    assert_eq!(by_gates, by_patch);
    assert_eq!(by_gates[1][0]["field"], "outcome");
}

#[test]
fn a_review() {
    let review = json!({
        "step_id": "s1", "decision": "changes_required", "confidence": 0.9, "criteria_passed": [],
        "criteria_failed": ["Retries"], "blocking_issues": ["No cap"], "evidence": {}, "notes": "",
    });
    let decided = however_saved(&pretty(&review), |sandbox, content| {
        fields(sandbox, content, "gate review file", &["decision", "problems"])
    });
    assert_eq!(decided[0], "changes_required");
}
