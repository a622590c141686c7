//! What a result doesn't cover is said beside it.

use crate::conversations::Transcript;
use crate::sandbox::{Sandbox, text};

#[test]
fn a_note_waits_for_the_next_conversation_rather_than_adopt_a_dead_one() {
    let sandbox = Sandbox::new();
    sandbox.claude(Transcript::new("old").user("Last month's task."));
    sandbox.run(&["note", "constraint", "Never touch prod"]).ok();
    sandbox.claude(Transcript::new("new").user("Today's task."));
    let (_, seed) = sandbox.handoff(&["--session", "new"]);
    assert!(seed.contains("Never touch prod") && !seed.contains("Last month"), "{seed}");
}

#[test]
fn a_note_that_went_to_the_conversation_before_is_named() {
    let sandbox = Sandbox::new();
    let hand_off = |session| sandbox.run(&["handoff", "--to", "codex", "--session", session]);
    sandbox.claude(Transcript::new("old").user("Last month's task."));
    sandbox.run(&["import"]).ok();
    sandbox.run(&["note", "constraint", "Never touch prod"]).ok();
    sandbox.claude(Transcript::new("new").user("Today's task."));
    assert!(hand_off("new").stderr.contains("1 note that you took in the thread `main`"));
    assert!(!hand_off("old").stderr.contains("note"));
}

#[test]
fn a_half_written_line_is_named_in_the_seed_until_it_is_whole() {
    let sandbox = Sandbox::new();
    let path = sandbox.claude(Transcript::new("one").user("Fix the cart.").user("Keep the tax."));
    let whole = sandbox.read(&path);
    sandbox.write(&path, &whole[..whole.len() - 20]);
    let (cut, seed) = sandbox.handoff(&[]);
    assert!(text(&cut["left_out"][0]["what"]).contains("half-written"), "{cut}");
    assert!(seed.contains("half-written"), "{seed}");
    sandbox.write(&path, whole);
    let (_, seed) = sandbox.handoff(&[]);
    assert!(seed.contains("Keep the tax.") && !seed.contains("half-written"), "{seed}");
}

#[test]
fn a_ledger_named_by_flag_is_named_when_absent_and_in_the_next_command() {
    let sandbox = Sandbox::sqlite();
    let run = |args: &[&str]| sandbox.run(&[&["--db", "our team.db"], args].concat());
    assert!(run(&["asks"]).stderr.contains("There is no ledger at"));
    assert_eq!(run(&["note", "work", "Ship it"]).stderr, "");
    assert!(run(&["handoff", "--to", "codex"]).ok().contains("noloss --db 'our team.db' launch"));
    let parked = run(&["handoff", "--to", "codex", "--window-bytes", "100"]).stdout;
    assert!(parked.contains("noloss --db 'our team.db' answer"), "{parked}");
    assert!(parked.contains("`noloss --db 'our team.db' retire`"), "{parked}");
    run(&["--thread", "nope", "items"]).refused(&["`noloss --db 'our team.db' threads`"]);
    run(&["--thread", "main", "show", "ZZZZZZ"])
        .refused(&["`noloss --db 'our team.db' --thread main items --all`"]);
}

#[test]
fn a_seed_outlives_its_bundle() {
    let sandbox = Sandbox::new();
    sandbox.run(&["note", "work", "Ship it"]).ok();
    let (first, seed) = sandbox.handoff(&["--key", "k"]);
    std::fs::remove_dir_all(text(&first["bundle"])).unwrap();
    let again = sandbox.run(&["handoff", "--to", "codex", "--key", "k"]);
    assert!(again.stderr.contains("That bundle is not on this machine"), "{again:?}");
    assert_eq!(sandbox.run(&["show", &text(&first["id"]), "--seed"]).ok(), seed);
}
