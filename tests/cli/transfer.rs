//! `pack`, `unpack` and `copy`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;

use crate::conversations::Transcript;
use crate::sandbox::{Sandbox, column, text};

/// A thread with an item, a long output and a handoff.
fn sender() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.append(&[
        json!({"kind": "opened", "item": "question", "text": "Cap retries?"}),
        json!({"kind": "message", "by": "tool", "text": format!("{0}needle{0}", "hay ".repeat(900))}),
    ]);
    sandbox.handoff(&[]);
    sandbox
}

fn packed(sender: &Sandbox) -> String {
    text(&sender.json(&["pack", "--force"])["file"])
}

#[track_caller]
fn assert_same(one: &Sandbox, other: &Sandbox) {
    for args in [&["export"][..], &["log", "--full"], &["items"], &["--json", "handoffs"]] {
        assert_eq!(one.run(args).ok(), other.run(args).ok(), "{args:?}");
    }
    other.run(&["check"]).ok();
}

#[test]
fn a_pack_carries_a_thread_whole_and_later_only_what_is_new() {
    let (ours, theirs) = (sender(), Sandbox::new());
    let file = packed(&ours);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(theirs.json(&["unpack", &file])["events"], 2);
    assert_eq!(theirs.json(&["unpack", &file])["events"], 0);
    assert_same(&ours, &theirs);

    theirs.run(&["note", "work", "Add jitter"]).ok();
    assert_eq!(ours.json(&["unpack", &packed(&theirs)])["events"], 1);
    assert_same(&theirs, &ours);
    assert!(theirs.handoff(&[]).1.contains("Cap retries?"));
}

#[test]
fn a_pack_goes_through_a_pipe() {
    let (ours, theirs) = (sender(), Sandbox::new());
    let mut packing = ours.command(&["pack", "-"]).stdout(Stdio::piped()).spawn().unwrap();
    let unpacked = theirs.command(&["unpack", "-"]).stdin(packing.stdout.take().unwrap()).output();
    assert!(unpacked.unwrap().status.success() && packing.wait().unwrap().success());
    assert_same(&ours, &theirs);
    ours.run(&["pack", "-", "--json"]).refused(&["binary"]);
}

#[test]
fn a_pack_has_the_conversations_latest_words() {
    let (ours, theirs, mut talk) = (Sandbox::new(), Sandbox::new(), Transcript::new("s1"));
    ours.run(&["pack"]).refused(&["no events", "noloss import"]);
    ours.claude(talk.user("Add receipts."));
    ours.run(&["import"]).ok();
    let transcript = ours.claude(talk.say("Done.").user("As PDF."));
    let file = packed(&ours);
    fs::remove_file(transcript).unwrap();
    assert!(theirs.run(&["unpack", &file, "--as", "adas"]).ok().contains("--thread adas"));
    assert!(theirs.handoff(&["--thread", "adas"]).1.contains("As PDF."));
}

#[test]
fn a_diverged_history_is_refused_and_can_come_in_under_another_name() {
    let (ours, theirs) = (sender(), Sandbox::new());
    theirs.run(&["unpack", &packed(&ours)]).ok();
    ours.run(&["note", "work", "Ours"]).ok();
    theirs.run(&["note", "work", "Theirs"]).ok();
    let (file, before) = (packed(&ours), theirs.events());
    theirs.run(&["unpack", &file]).refused(&["events that the other lacks", "--as"]);
    assert_eq!(theirs.events(), before);
    assert_eq!(theirs.json(&["unpack", &file, "--as", "ours"])["events"], 3);
}

#[test]
fn a_thread_under_two_names_has_each_ask_once() {
    let sandbox = sender();
    let park =
        || text(&sandbox.json(&["handoff", "--to", "codex", "--window-bytes", "100"])["ask"]);
    sandbox.run(&["answer", &park(), "--abandon"]);
    let waiting = park();
    sandbox.run(&["unpack", &packed(&sandbox), "--as", "copy"]).ok();
    assert_eq!(column(&sandbox.json(&["asks"]), "id"), [&*waiting]);
    sandbox.run(&["answer", &waiting, "--floor", "--window-bytes", "90000"]).ok();
    assert_eq!(sandbox.json(&["asks"]), json!([]));
}

#[test]
fn a_cut_or_foreign_file_leaves_nothing_behind_and_no_file_is_overwritten_unasked() {
    let (ours, theirs) = (sender(), Sandbox::new());
    let whole = fs::read(packed(&ours)).unwrap();
    for content in [&whole[..whole.len() - 9], b"", b"{\"seq\":1}\n"] {
        theirs.write("bad.noloss", content);
        theirs.run(&["unpack", "bad.noloss"]).refused(&["the pack can't be used"]);
    }
    assert_eq!(theirs.json(&["threads"]), json!([]));
    ours.run(&["pack"]).refused(&["main.noloss exists", "--force"]);
}

#[test]
fn threads_are_copied_to_another_store_and_back() {
    let (ours, theirs) = (sender(), Sandbox::sqlite());
    ours.run(&["note", "work", "Beside", "--thread", "side"]).ok();
    let file = theirs.database.path().display().to_string();
    assert_eq!(column(&ours.json(&["copy", "--all", "--to", &file]), "thread"), ["main", "side"]);
    assert_same(&ours, &theirs);

    theirs.run(&["note", "work", "Add jitter"]).ok();
    let own = ours.database.url().map_or(".noloss/ledger.db", |url| url);
    assert_eq!(ours.json(&["copy", "--db", &file, "--to", own])[0]["events"], 1);
    assert_same(&theirs, &ours);
}

#[test]
fn copying_all_names_the_threads_that_were_refused_and_copies_the_rest() {
    let (ours, theirs) = (sender(), Sandbox::sqlite());
    ours.run(&["note", "work", "Beside", "--thread", "side"]).ok();
    theirs.run(&["note", "work", "Unrelated"]).ok();
    let file = theirs.database.path().display().to_string();
    ours.run(&["copy", "--all", "--to", &file]).refused(&["copied 1 of 2, but not main"]);
    assert_eq!(column(&theirs.json(&["items", "--thread", "side"]), "text"), ["Beside"]);
}
