//! Reading opencode 2's tables and its export.

use noloss_engines::{Change, EntryKind};
use serde_json::{Value, json};

use super::{Importer, Store, exported};
use crate::transcripts::{CWD, SEED, ids, read, read_on, spend, told, with};

pub(super) fn message(created: i64, kind: &str, more: Value) -> Value {
    with(json!({"type": kind, "time": {"created": created}}), more)
}

pub(super) fn user(created: i64, text: &str) -> Value {
    message(created, "user", json!({"text": text, "files": []}))
}

pub(super) fn reply(created: i64, content: &[Value], more: Value) -> Value {
    let fields = json!({
        "time": {"created": created, "completed": created + 5}, "content": content, "finish": "stop",
        "cost": 0.002, "tokens": {"input": 10, "output": 5, "cache": {"read": 80, "write": 10}},
    });
    with(message(created, "assistant", fields), more)
}

fn tool(name: &str, input: Value, state: Value) -> Value {
    let done = json!({"status": "completed", "input": input, "content": [text("Printed.")]});
    json!({"type": "tool", "id": name, "name": name, "state": with(done, state)})
}

fn failed(kind: &str, message: &str) -> Value {
    json!({"status": "error", "error": {"type": kind, "message": message}})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn limit() -> Value {
    json!({"type": "provider.rate-limit", "message": "Slow down.", "retryAfterMs": 7_200_000})
}

fn eventful() -> Vec<Value> {
    let calls = [
        tool("shell", json!({"command": "make"}), json!({"metadata": {"exit": 2}})),
        tool("edit", json!({"path": "/srv/shop/a.rs"}), failed("permission.rejected", "Use make.")),
        tool("read", json!({}), failed("permission.rejected", "Permission denied: read")),
        tool(
            "question",
            json!({"questions": [{"question": "Where?"}]}),
            json!({"metadata": {"answers": [["S3"]]}}),
        ),
        tool(
            "subagent",
            json!({"description": "Audit"}),
            json!({"content": [text("<subagent state=\"completed\">\nClean.\n</subagent>")]}),
        ),
    ];
    let image = json!({"files": [{"mime": "image/png", "data": "AAAA"}]});
    let ran = json!({"command": "ls", "status": "exited", "exit": 0, "output": {"output": "a.rs"}});
    vec![
        message(5, "synthetic", json!({"text": SEED})),
        with(user(10, "Add receipts.\n\n<file name=\"a.md\">\nNotes.\n</file>"), image),
        reply(20, &calls, json!({"finish": "tool-calls"})),
        user(30, "No new crates."),
        reply(40, &[text("Half")], json!({"finish": "error", "error": {"type": "aborted"}})),
        message(50, "idle", json!({"outcome": "interrupted"})),
        message(52, "shell", ran),
        message(54, "compaction", json!({"status": "failed"})),
        message(
            56,
            "compaction",
            json!({"status": "completed", "summary": "Half done.", "cost": 0.001}),
        ),
        message(58, "agent-switched", json!({"agent": "plan"})),
        message(59, "bookmark", json!({"note": "Later."})),
        with(user(60, "Check CI."), json!({"metadata": {"schedule": {"id": "nightly"}}})),
        reply(1000, &[], json!({"finish": "error", "error": limit(), "tokens": {}, "cost": 0})),
        message(1010, "idle", json!({"outcome": "failed", "error": limit()})),
    ]
}

#[test]
fn the_database_a_fork_and_the_export_give_the_same_entries() {
    let engine = Store::new();
    let entries = read(&engine.save_v2("s1", &eventful()));
    let expected = [
        "injected",
        "Image",
        "Prompt: Add receipts.",
        "Attached attached file",
        "Run(make)",
        "Failed: Printed.",
        "Write([a.rs])",
        "Rejected: Use make.",
        "Rejection: Use make.",
        "Look",
        "Failed: Permission denied: read",
        "asked: Where? ",
        "Where? S3",
        "Delegate(Audit)",
        "Succeeded: ",
        "report: Clean.",
        "MidTurn: No new crates.",
        "assistant: Half",
        "Interrupted",
        "Run(ls)",
        "Succeeded: a.rs",
        "compacted: Half done.",
        "unknown record:bookmark",
        "Prompt scheduled prompt",
        "limit Some(7201)",
    ];
    assert_eq!(told(&entries), expected);
    assert_eq!(spend(&entries), [3, 200, 10, 5000]);
    assert_eq!(ids(&entries), ids(&read(&engine.save_v2("fork", &eventful()))));
    let export = exported(json!({"location": {"directory": CWD}}), &eventful());
    assert_eq!(told(&read(&engine.home.open("export.json", export))), expected);
}

#[test]
fn reading_after_each_message_gives_what_one_read_gives() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    for message in eventful() {
        importer.news(&engine.save_v2("s1", &[message]));
    }
    let conversation = engine.save_v2("s1", &[]);
    assert_eq!(told(&importer.seen), told(&read(&conversation)));
    assert_eq!(read_on(&conversation, &importer.cursor).0, []);
}

#[test]
fn messages_come_in_their_sequence_and_rows_of_parts_replace_the_content() {
    let engine = Store::new();
    let conversation =
        engine.save_v2("s1", &[user(20, "Build."), reply(10, &[text("Stale.")], json!({}))]);
    for (ordinal, said) in [(1, "Built."), (0, "Building.")] {
        engine.run(&format!(
            "INSERT INTO session_part VALUES ('s1-10', 's1', {ordinal}, '{}')",
            text(said)
        ));
    }
    assert_eq!(
        told(&read(&conversation)),
        ["Prompt: Build.", "assistant: Building.", "assistant: Built."]
    );
}

#[test]
fn a_queued_message_is_read_once_before_or_after_its_delivery() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let conversation = engine.save_v2("s1", &[user(10, "Build.")]);
    engine
        .run(r#"INSERT INTO session_inbox VALUES ('q', 's1', 'user', '{"text":"Hurry."}', 1, 15)"#);
    assert_eq!(importer.news(&conversation), ["Prompt: Build.", "MidTurn: Hurry."]);

    engine.run("DELETE FROM session_inbox");
    engine.save_v2("s1", &[with(user(30, "Hurry."), json!({"id": "q"})), user(40, "Hurry.")]);
    assert_eq!(importer.news(&conversation), ["Prompt: Hurry."]);

    engine.run(r#"UPDATE session_v2 SET revert = '{"messageID":"q"}'"#);
    assert_eq!(importer.news(&conversation), ["rewound MidTurn: Hurry."]);
    engine.run("UPDATE session_v2 SET revert = NULL");
    assert_eq!(importer.news(&conversation), ["Prompt: Hurry."; 2]);
}

#[test]
fn a_message_that_is_pulled_out_of_the_queue_is_taken_back() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let conversation = engine.save_v2("s1", &[user(10, "Build.")]);
    engine
        .run(r#"INSERT INTO session_inbox VALUES ('q', 's1', 'user', '{"text":"Drop."}', 1, 15)"#);
    importer.news(&conversation);
    assert!(importer.news(&conversation).is_empty());
    engine.run("DELETE FROM session_inbox");
    assert_eq!(importer.news(&conversation), ["withdrawn MidTurn: Drop."]);
}

#[test]
fn an_undo_is_followed() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let conversation = engine.save_v2("s1", &[user(10, "Start."), user(20, "Use XML.")]);
    importer.news(&conversation);
    engine.run(r#"UPDATE session_v2 SET revert = '{"messageID":"s1-20"}'"#);
    assert_eq!(importer.news(&conversation), ["rewound Prompt: Use XML."]);
    assert_eq!(told(&read(&conversation)), ["Prompt: Start."]);
}

#[test]
fn a_goal_is_the_users_once_and_its_reminders_are_not() {
    let goal = |created, more| {
        let text = "Work on:\n<untrusted_objective>\nKeep p99 &lt; 5 &amp;amp; rising\n</untrusted_objective>";
        with(
            message(created, "synthetic", json!({"text": text, "metadata": {"source": "goal"}})),
            more,
        )
    };
    let messages = [goal(10, json!({"description": "Goal: Keep"})), goal(20, json!({}))];
    let told = told(&read(&Store::new().save_v2("s1", &messages)));
    assert_eq!(told, ["Goal: Keep p99 < 5 &amp; rising"]);
}

#[test]
fn a_background_command_ends_when_its_report_comes() {
    let started = json!({"metadata": {"status": "running", "shellID": "sh_1"}});
    let report = json!({
        "text": "<shell id=\"sh_1\" command=\"make 2>&1\">\nBroken.\n</shell>",
        "metadata": {"source": "shell", "shellID": "sh_1", "state": "completed", "exit": 1},
    });
    let call = reply(10, &[tool("shell", json!({"command": "make 2>&1"}), started)], json!({}));
    let told = told(&read(&Store::new().save_v2("s1", &[call, message(20, "synthetic", report)])));
    assert_eq!(told, ["Run(make 2>&1)", "Detached: Printed.", "Failed: Broken."]);
}

#[test]
fn only_a_long_wait_to_retry_is_a_limit() {
    for (at, expected) in [(3000, &[][..]), (901_000, &["limit Some(7201)"])] {
        let waiting = message(1000, "assistant", json!({"retry": {"at": at, "error": limit()}}));
        assert_eq!(told(&read(&Store::new().save_v2("s1", &[waiting]))), expected);
    }
}

#[test]
fn what_is_written_to_a_checklist_is_passed_on() {
    let calls = [
        tool("write", json!({"path": "TODO.md", "content": "- [ ] Ship"}), json!({})),
        tool("edit", json!({"path": "TODO.md", "oldString": "[ ]", "newString": "[x]"}), json!({})),
    ];
    let entries = read(&Store::new().save_v2("s1", &[reply(10, &calls, json!({}))]));
    let changes = entries.into_iter().flat_map(|entry| match entry.what {
        EntryKind::Call { edits, .. } => edits,
        _ => Vec::new(),
    });
    let ticked = Change::Replace { old: "[ ]".into(), new: "[x]".into() };
    assert_eq!(
        changes.map(|edit| edit.change).collect::<Vec<_>>(),
        [Change::Whole("- [ ] Ship".into()), ticked]
    );
}
