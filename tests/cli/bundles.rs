//! Briefs, bundles and `verify`.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, text};

const FILES: [&str; 4] = ["brief.json", "envelope.json", "ledger.jsonl", "seed.md"];

fn with_a_question() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let id = text(&sandbox.json(&["note", "question", "Cap retries?"])["id"]);
    (sandbox, id)
}

#[test]
fn a_brief_is_checked_against_the_thread_or_an_export_alone() {
    let (sandbox, question) = with_a_question();
    let mut brief = sandbox.json(&["brief"]);
    sandbox.run_with(&["verify", "--brief", "-"], &brief.to_string()).ok();

    brief["items"] = json!([]);
    let elsewhere = Sandbox::new();
    elsewhere.write("export.jsonl", sandbox.run(&["export"]).ok());
    for (place, more) in [(&sandbox, &[][..]), (&elsewhere, &["--ledger", "export.jsonl"])] {
        let ran = place
            .run_with(&[&["--json", "verify", "--brief", "-"], more].concat(), &brief.to_string());
        assert_eq!(
            (ran.status, column(&ran.json()["violations"], "item")),
            (1, vec![question.clone()])
        );
    }
    sandbox
        .run_with(&["verify", "--brief", "-"], "{\"items\": []}")
        .refused(&["objective", "schema brief"]);
}

#[test]
fn a_bundle_verifies_anywhere_and_not_once_any_file_is_changed_or_gone() {
    let (sandbox, _) = with_a_question();
    sandbox.handoff(&["--out", "bundle"]);
    let (bundle, elsewhere) = (sandbox.project.join("bundle"), Sandbox::new());
    let verify = || elsewhere.run(&["verify", bundle.to_str().unwrap()]).status;
    assert_eq!((verify(), fs::read_dir(&bundle).unwrap().count()), (0, FILES.len()));
    for file in FILES.map(|name| bundle.join(name)) {
        let whole = fs::read_to_string(&file).unwrap();
        fs::write(&file, whole.replacen('0', "1", 1)).unwrap();
        assert_eq!(verify(), 1, "{file:?} changed");
        fs::remove_file(&file).unwrap();
        assert_eq!(verify(), 1, "{file:?} gone");
        fs::write(&file, whole).unwrap();
    }
    elsewhere.run(&["verify", "."]).refused(&["not a bundle"]);
}

#[test]
fn a_handoff_is_verified_and_bundled_from_the_ledger_alone() {
    let (sandbox, _) = with_a_question();
    let (handoff, seed) = sandbox.handoff(&[]);
    let (id, elsewhere) = (text(&handoff["id"]), Sandbox::new());
    sandbox.run(&["note", "work", "Later"]).ok();
    fs::rename(text(&handoff["bundle"]), elsewhere.project.join("moved")).unwrap();
    elsewhere.run(&["verify", "moved"]).refused(&["--db", &format!("noloss bundle {id}")]);

    sandbox.run(&["verify", &id]).ok();
    sandbox.run(&["verify", &id[20..].to_lowercase()]).ok();
    sandbox.run(&["verify", &id[25..]]).refused(&["not a bundle"]);
    let exported = sandbox.json(&["bundle", &id, "--out", "whole"]);
    assert_eq!(sandbox.read(text(&exported["seed"])), seed);
    elsewhere.run(&["verify", &text(&exported["bundle"])]).ok();
    sandbox.run(&["bundle", &id, "--out", "whole"]).refused(&["in the way"]);
}

#[test]
fn a_bundle_beside_a_ledger_file_verifies_from_any_folder() {
    let sandbox = Sandbox::sqlite();
    sandbox.run(&["note", "work", "Ship"]).ok();
    Sandbox::sqlite().run(&["verify", &text(&sandbox.handoff(&[]).0["bundle"])]).ok();
}

#[test]
fn a_bundle_of_a_later_format_is_refused_not_failed() {
    let (sandbox, _) = with_a_question();
    sandbox.handoff(&["--out", "bundle"]);
    let mut envelope: Value = serde_json::from_str(&sandbox.read("bundle/envelope.json")).unwrap();
    envelope["format"] = json!(99);
    sandbox.write("bundle/envelope.json", envelope.to_string());
    sandbox.run(&["verify", "bundle"]).refused(&["format 99", "upgrade"]);
}

#[test]
fn a_folder_in_the_way_of_a_bundle_is_left_alone() {
    let (sandbox, _) = with_a_question();
    sandbox.write("notes/mine.txt", "mine");
    sandbox.run(&["handoff", "--to", "codex", "--out", "notes"]).refused(&["notes", "in the way"]);
    assert_eq!(
        (sandbox.read("notes/mine.txt"), sandbox.json(&["handoffs"])),
        ("mine".into(), json!([]))
    );
}

#[test]
fn the_same_key_again_gives_the_first_handoff_and_no_handoff_moves_the_head() {
    let (sandbox, _) = with_a_question();
    let before = sandbox.events();
    let first = sandbox.handoff(&["--key", "k", "--out", "bundle"]);
    assert_eq!(sandbox.events(), before);
    sandbox.run(&["note", "work", "Later"]).ok();
    assert_eq!(sandbox.handoff(&["--key", "k", "--out", "bundle"]), first);
    assert_eq!(sandbox.json(&["handoffs"]).as_array().unwrap().len(), 1);
}

#[test]
fn settings_enter_the_thread_as_events_and_leave_it_when_removed() {
    let (sandbox, _) = with_a_question();
    sandbox.write(
        "noloss.toml",
        "constraints = ['Stay offline']\nacceptance = ['CI is green']\n[budget]\nusd = 2.5\n",
    );
    let (_, seed) = sandbox.handoff(&["--out", "bundle"]);
    let brief: Value = serde_json::from_str(&sandbox.read("bundle/brief.json")).unwrap();
    assert!(seed.contains("> Stay offline") && seed.contains("> CI is green"));
    assert_eq!(brief["budget"]["caps"], json!({"micro_usd": 2_500_000}));

    sandbox.write("noloss.toml", "acceptance = ['CI is green']\n");
    sandbox.handoff(&[]);
    assert_eq!(column(&sandbox.json(&["items"]), "text"), ["Cap retries?", "CI is green"]);
    sandbox.write("noloss.toml", "\nconstraint = []\n");
    sandbox.run(&["handoff", "--to", "codex"]).refused(&["line 2", "constraint"]);
}

#[test]
fn bad_flags_are_refused_before_anything_is_imported() {
    let sandbox = Sandbox::sqlite();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/claude-at-its-limit.jsonl");
    sandbox.write("taken/notes.txt", "mine");
    for (flags, naming) in [
        (&["--to", " "][..], "blank"),
        (&["--to", "codex", "--key", ""], "blank"),
        (&["--to", "codex", "--out", "taken"], "taken"),
        (&["--to", "codex", "--out", "taken/notes.txt"], "notes.txt"),
        (&["--to", "codex", "--session", "other"], "--session"),
    ] {
        sandbox.run(&[&["handoff", "--from", sample], flags].concat()).refused(&[naming]);
    }
    assert!(!sandbox.project.join(".noloss/ledger.db").exists());
}
