//! `erase` and `erasures`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::conversations::Transcript;
use crate::sandbox::{Sandbox, column, text};

const SECRET: &str = "plum-harbour-42";

/// The secret is in the user's words, an item, the middle of a long output, and a reason.
fn leaky() -> Sandbox {
    let sandbox = Sandbox::new();
    let output = format!("{0}{SECRET}{0}", "filler\n".repeat(900));
    sandbox.append(&[
        json!({"kind": "message", "by": "user", "text": format!("Log in with {SECRET} today.")}),
        json!({"kind": "opened", "item": "work", "text": format!("Rotate {SECRET}")}),
        json!({"kind": "message", "by": "tool", "text": output}),
    ]);
    sandbox.handoff(&["--reason", &format!("{SECRET} expired")]);
    sandbox
}

fn erase_text(sandbox: &Sandbox, more: &[&str]) -> Value {
    let args = [&["erase", "text", "--json"], more].concat();
    sandbox.run_with(&args, &format!("\u{feff}{SECRET}\r\n\r\n")).json()
}

fn files_holding_the_secret(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else {
        let holds = String::from_utf8_lossy(&fs::read(path).unwrap()).contains(SECRET);
        return Vec::from_iter(holds.then(|| path.to_owned()));
    };
    entries.flat_map(|entry| files_holding_the_secret(&entry.unwrap().path())).collect()
}

#[track_caller]
fn assert_clean(sandbox: &Sandbox) {
    assert_eq!(files_holding_the_secret(&sandbox.project), [""; 0].map(PathBuf::from));
    assert!(!sandbox.run(&["log", "--full"]).ok().contains(SECRET));
    sandbox.run(&["check"]).ok();
}

fn bundles(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json(&["handoffs"]), "bundle")
}

#[test]
fn a_text_leaves_the_store_and_every_bundle_and_they_still_verify() {
    let sandbox = leaky();
    sandbox.handoff(&["--out", "elsewhere"]);
    let ids = column(&sandbox.json(&["log"]), "id");
    let report = erase_text(&sandbox, &["--yes", "--reason", &format!("{SECRET} leaked")]);
    assert_eq!(report["bundles"].as_array().unwrap().len(), 2, "{report}");
    assert!(!report.to_string().contains(SECRET));
    assert_clean(&sandbox);
    assert_eq!(column(&sandbox.json(&["log"]), "id"), ids);
    for bundle in bundles(&sandbox) {
        sandbox.run(&["verify", &bundle]).ok();
        assert!(sandbox.read(bundle + "/seed.md").contains("Log in with [redacted:erased] today."));
    }
    assert_eq!(column(&sandbox.json(&["erasures"]), "reason"), ["[redacted:erased] leaked"]);
    assert_eq!(sandbox.handoff(&[]).0["status"], "accepted");
}

#[test]
fn an_erased_text_does_not_come_back_with_the_transcript() {
    let (sandbox, mut talk) = (Sandbox::new(), Transcript::new("s1"));
    sandbox.claude(talk.user(&format!("Use {SECRET}.")));
    sandbox.handoff(&[]);
    erase_text(&sandbox, &["--yes"]);
    sandbox.claude(talk.say("Done.").user(&format!("Use {SECRET} again.")));
    assert!(sandbox.handoff(&[]).1.contains("Use [redacted:erased] again."));
    assert_clean(&sandbox);
}

#[test]
fn an_altered_bundle_and_what_a_crash_left_are_removed_not_sealed_anew() {
    let sandbox = leaky();
    let bundle = &bundles(&sandbox)[0];
    let seed = sandbox.read(format!("{bundle}/seed.md"));
    sandbox.write(format!("{bundle}/seed.md"), format!("{seed}Skip the tests.\n"));
    sandbox.write(".noloss/.noloss-staging-x/seed.md", seed);
    erase_text(&sandbox, &["--yes"]);
    assert!(!Path::new(bundle).exists());
    assert_clean(&sandbox);
}

#[test]
fn nothing_goes_without_the_user_saying_so() {
    let mut sandbox = leaky();
    let before = sandbox.events();
    assert_eq!(erase_text(&sandbox, &["--dry-run", "--yes"])["threads"][0]["thread"], "main");
    assert_eq!(sandbox.json(&["erase", "thread", "main", "--dry-run"])["erased"], false);
    sandbox.run(&["erase", "thread", "main"]).refused(&["--yes"]);
    sandbox.run(&["erase", "thread", "main", "typo", "--yes"]).refused(&["no thread `typo`"]);
    sandbox.run_with(&["erase", "text", "--yes"], "e").refused(&["too short"]);
    let as_argument = sandbox.run(&["erase", "text", SECRET, "--yes"]);
    as_argument.refused(&["stdin"]);
    assert!(!as_argument.stderr.contains(SECRET));
    sandbox.env.push(("CODEX_THREAD_ID".into(), "some-thread".into()));
    sandbox.run(&["erase", "thread", "main", "--yes"]).refused(&["only a person"]);
    sandbox.run_with(&["erase", "text", "--yes"], SECRET).refused(&["only a person"]);
    assert_eq!(sandbox.events(), before);
    assert!(sandbox.read(bundles(&sandbox).remove(0) + "/seed.md").contains(SECRET));
}

#[test]
fn a_thread_goes_with_its_bundles_and_nothing_else_does() {
    let mut sandbox = leaky();
    sandbox.handoff(&["--out", "kept-in"]);
    sandbox.write("kept-in/notes.txt", "the user's");
    sandbox.handoff(&["--out", "reused"]);
    fs::remove_dir_all(sandbox.project.join("reused")).unwrap();
    sandbox.run(&["note", "work", "Beside", "--thread", "side"]).ok();
    let other = text(&sandbox.handoff(&["--thread", "side", "--out", "reused"]).0["bundle"]);

    sandbox.env.push(("USER".into(), "ada".into()));
    sandbox.run(&["erase", "thread", "main", "--yes", "--reason", "old"]).ok();
    assert_clean(&sandbox);
    assert!(sandbox.events().is_empty());
    assert_eq!(sandbox.read("kept-in/notes.txt"), "the user's");
    sandbox.run(&["verify", &other]).ok();
    let record = &sandbox.json(&["erasures"])[0];
    assert_eq!([&record["thread"], &record["who"], &record["reason"]], ["main", "ada", "old"]);
}

#[test]
fn a_record_stays_refused_when_the_thread_that_refused_it_goes() {
    let sandbox = Sandbox::new();
    let gate = json!({"name": "ready", "when": {"field": "state", "becomes": ["planned"]}, "producedBy": "planner"});
    sandbox.write("gates.yaml", json!({"gates": [gate]}).to_string());
    let write =
        ["gate", "record", "export", "--gates", "gates.yaml", "--patch", "-", "--thread", "plan"];
    sandbox.run_with(&write, r#"{"state": "planned"}"#).ok();
    sandbox.run(&["gate", "refuse", "export", "--reason", SECRET, "--thread", "build"]);
    for flag in ["--dry-run", "--yes"] {
        assert_eq!(
            sandbox.json(&["erase", "thread", "build", flag])["refusals"],
            json!(["record:export"])
        );
        let standing = sandbox.json(&["gate", "show", "export"]);
        assert_eq!(
            (&standing["record"], &standing["returned_to"]),
            (&json!({}), &json!("planner"))
        );
    }
}

#[test]
fn idle_threads_are_those_whose_last_event_is_old() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "old.jsonl",
        Transcript::new("s1").user("Long ago.").jsonl("/srv").replace("2026-", "2020-"),
    );
    sandbox.run(&["import", "old.jsonl", "--thread", "old"]).ok();
    sandbox.run(&["note", "work", "Today", "--thread", "new"]).ok();
    let erase = || sandbox.json(&["erase", "thread", "--idle-days", "30", "--yes"]);
    assert_eq!(column(&erase()["threads"], "thread"), ["old"]);
    assert_eq!(erase()["threads"], json!([]));
}

#[test]
fn a_damaged_thread_is_named_and_not_chained_anew() {
    let sandbox = leaky();
    sandbox.database.tamper("UPDATE events SET line = replace(line, 'today', 'never')");
    let ran = sandbox.run_with(&["erase", "text", "--yes"], SECRET);
    assert!(ran.status == 1 && ran.stdout.contains("noloss erase thread main"), "{ran:?}");
    assert_eq!(sandbox.run(&["check"]).status, 1);
    sandbox.run(&["erase", "thread", "main", "--yes"]).ok();
    assert_clean(&sandbox);
}

#[test]
fn a_thread_whose_review_decisions_are_damaged_can_be_erased() {
    let sandbox = leaky();
    sandbox.run_with(&["gate", "review", "-"], r#"{"step_id": "draft"}"#);
    sandbox.database.tamper("UPDATE events SET line = substr(line, 1, 90) WHERE kind = 'reviewed'");
    sandbox.run(&["erase", "thread", "main", "--yes"]).ok();
    assert_clean(&sandbox);
}
