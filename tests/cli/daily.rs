//! The small commands of a working day.

use serde_json::json;

use crate::conversations::{Rollout, Transcript};
use crate::sandbox::{Sandbox, column, text};

fn chores(sandbox: &Sandbox) -> Vec<String> {
    let chore = |n| json!({"kind": "opened", "item": "work", "text": format!("Chore {n}")});
    sandbox.append(&[chore(1), chore(2), chore(3)])
}

fn open(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json(&["items"]), "text")
}

#[test]
fn status_reads_what_is_new_and_names_the_task() {
    let (sandbox, mut talk) = (Sandbox::new(), Transcript::new("one"));
    sandbox.claude(talk.user("Fix the cart.").say("The cart is fixed."));
    let status = sandbox.json(&["status"]);
    assert_eq!((&status["ended"], &status["engine"]), (&json!("answered"), &json!("claude")));
    sandbox.claude(talk.user("Now add the tax."));
    sandbox.run(&["note", "question", "Which rate?"]).ok();
    let status = sandbox.json(&["status"]);
    assert_eq!(status["task"]["text"], "Now add the tax.");
    assert_eq!((&status["ended"], &status["open"]), (&json!("unfinished"), &json!(1)));
    assert_eq!(status["title"], "Fix the cart.");
}

#[test]
fn a_reply_that_was_cut_off_is_no_answer() {
    for (stop_reason, ended) in [("end_turn", "answered"), ("max_tokens", "unfinished")] {
        let sandbox = Sandbox::new();
        let rows = [
            json!({"type": "user", "uuid": "u", "sessionId": "s",
                   "message": {"role": "user", "content": "Write the migration."}}),
            json!({"type": "assistant", "uuid": "a", "parentUuid": "u", "sessionId": "s",
                   "message": {"role": "assistant", "content": "ALTER TABLE inv", "stop_reason": stop_reason}}),
        ];
        sandbox.write("chat.jsonl", format!("{}\n{}\n", rows[0], rows[1]));
        sandbox.run(&["import", "chat.jsonl"]).ok();
        assert_eq!(sandbox.json(&["status"])["ended"], ended);
    }
}

#[test]
fn a_file_on_windows_is_named_from_the_project_however_its_drive_is_spelled() {
    let sandbox = Sandbox::new();
    let call = json!({"type": "tool_use", "id": "c", "name": "Write", "input": {"file_path": r"C:\shop\cart.py"}});
    let result = json!({"type": "tool_result", "tool_use_id": "c", "content": "Done"});
    let rows =
        [("user", json!("Add a cart.")), ("assistant", json!([call])), ("user", json!([result]))];
    let row = |(role, content)| json!({"type": role, "sessionId": "s", "cwd": r"c:\shop", "message": {"role": role, "content": content}});
    sandbox.write("chat.jsonl", rows.map(|it| format!("{}\n", row(it))).concat());
    sandbox.run(&["import", "chat.jsonl"]).ok();
    assert_eq!(sandbox.json(&["items"])[0]["text"], "cart.py");
}

#[test]
fn noloss_alone_shows_the_status_in_a_project_and_the_help_elsewhere() {
    let mut sandbox = Sandbox::sqlite();
    sandbox.program("codex", "");
    sandbox.claude(Transcript::new("one").user("Fix the cart."));
    let screen = sandbox.run(&[]).ok();
    assert!(
        screen.contains("Fix the cart.") && screen.contains("noloss handoff --to codex"),
        "{screen}"
    );
    sandbox.project = sandbox.home.clone();
    assert!(sandbox.run(&[]).ok().contains("Usage:"));
    assert!(!sandbox.home.join(".noloss").exists());
}

#[test]
fn looking_imports_what_is_new() {
    let (sandbox, mut talk) = (Sandbox::new(), Rollout::new(1));
    for said in ["Fix the cart.", "And the tax."] {
        sandbox.codex(talk.user(said));
        assert_eq!(column(&sandbox.json(&["search", said]), "text"), [said]);
    }
}

#[test]
fn a_dry_run_prints_the_seed_with_the_note_and_records_neither() {
    let sandbox = Sandbox::new();
    sandbox.claude(Transcript::new("one").user("Fix the cart."));
    let seed =
        sandbox.run(&["handoff", "--to", "codex", "--dry-run", "--note", "Mind the tax."]).ok();
    assert!(seed.contains("Fix the cart.") && seed.contains("Mind the tax."), "{seed}");
    assert_eq!(sandbox.json(&["handoffs"]), json!([]));
    assert_eq!(sandbox.said("main"), ["Fix the cart."]);
}

#[test]
fn a_handoffs_note_is_the_users_message_once() {
    let sandbox = Sandbox::new();
    sandbox.claude(Transcript::new("one").user("Fix the cart."));
    for _ in 0..2 {
        let (_, seed) = sandbox.handoff(&["--note", "Mind the tax.", "--key", "k"]);
        assert!(seed.contains("Mind the tax."), "{seed}");
    }
    assert_eq!(sandbox.said("main"), ["Fix the cart.", "Mind the tax."]);
}

#[test]
fn close_and_reopen_take_several_ids_as_listings_show_them() {
    let sandbox = Sandbox::new();
    let ids = chores(&sandbox);
    let listing = sandbox.run(&["items"]).ok();
    let shown = Vec::from_iter(listing.lines().skip(1).filter_map(|row| row.split(' ').next()));
    assert!(shown.iter().zip(&ids).all(|(shown, id)| shown.len() == 6 && id.ends_with(shown)));

    assert!(sandbox.json(&["close", shown[0], "done"]).is_object());
    assert_eq!(
        sandbox.json(&["close", shown[1], shown[2], "Both shipped"]).as_array().unwrap().len(),
        2
    );
    let notes = sandbox.events().into_iter().filter(|event| event["kind"] == "closed");
    assert_eq!(
        Vec::from_iter(notes.map(|it| text(&it["note"]))),
        ["done", "Both shipped", "Both shipped"]
    );
    sandbox.run(&["reopen", shown[0], shown[2]]).ok();
    assert_eq!(open(&sandbox), ["Chore 1", "Chore 3"]);
}

#[test]
fn one_bad_id_closes_nothing() {
    let sandbox = Sandbox::new();
    let (ids, unknown) = (chores(&sandbox), "01ARZ3NDEKTSV4RRFFQ69G5FAV");
    sandbox.run(&["close", &ids[2]]).ok();
    sandbox.run(&["close", &ids[0], unknown]).refused(&[unknown]);
    sandbox.run(&["close", &ids[0], &ids[2]]).refused(&["not open"]);
    sandbox.run(&["close"]).refused(&["no id"]);
    assert_eq!(open(&sandbox), ["Chore 1", "Chore 2"]);
}

#[test]
fn search_spans_threads_if_asked_and_says_where_each_hit_is() {
    let sandbox = Sandbox::new();
    for thread in ["main", "billing"] {
        sandbox.run(&["--thread", thread, "note", "work", "Fix the cart"]).ok();
    }
    assert_eq!(column(&sandbox.json(&["search", "cart"]), "thread"), ["main"]);
    assert_eq!(column(&sandbox.json(&["search", "cart", "--all"]), "thread"), ["main", "billing"]);
}

#[test]
fn a_mistyped_engine_gets_a_suggestion_wherever_one_is_named() {
    let sandbox = Sandbox::new();
    chores(&sandbox);
    for args in [
        &["handoff", "--to", "gemnii"][..],
        &["handoff", "--to", "codex", "--from", "gemnii"],
        &["install", "gemnii"],
        &["sessions", "gemnii"],
        &["run", "gemnii"],
    ] {
        assert!(sandbox.run(args).stderr.contains("did you mean `gemini`?"), "{args:?}");
    }
}

#[test]
fn install_with_no_engine_takes_those_that_it_finds() {
    let sandbox = Sandbox::sqlite();
    sandbox.run(&["install"]).refused(&["no engine is installed"]);
    sandbox.program("claude", "");
    sandbox.program("gemini", "");
    assert_eq!(column(&sandbox.json(&["install"]), "engine"), ["claude", "gemini"]);
    sandbox.run(&["uninstall"]).ok();
    let doctor = sandbox.json(&["doctor"]);
    assert!(doctor["engines"].as_array().unwrap().iter().all(|it| it["installed"] == json!([])));
}

#[test]
fn a_note_with_which_the_user_closes_an_item_is_in_every_later_seed_whole() {
    let sandbox = Sandbox::new();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/claude-at-its-limit.jsonl");
    sandbox.run(&["import", sample]).ok();
    let items = sandbox.json(&["items"]);
    let guess = items.as_array().unwrap().iter().find(|it| it["kind"] == "assumption").unwrap();
    let note = format!("No: there are four. {}Lock the folder.", "Each has a worker. ".repeat(40));
    sandbox.run(&["close", guess["id"].as_str().unwrap(), "--note", &note]).ok();
    for _ in 0..2 {
        let (handoff, seed) = sandbox.handoff(&["--thread", "main", "--max-bytes", "2000"]);
        assert!(seed.contains(&note), "{seed}");
        sandbox.run_with(&["receipt", handoff["id"].as_str().unwrap(), "-"], &seed).ok();
    }
}
