//! pi's sessions.

use noloss_engines::{Cursor, ReadError, Registry, SearchScope};
use serde_json::{Value, json};

use crate::engine;
use crate::stand_in::{Machine, RECORD};
use crate::transcripts::{
    CWD, Home, SEED, entries, jsonl, read, read_on, spend, told, told_in_full, with,
};

fn message(role: &str, fields: Value) -> Value {
    json!({"type": "message", "message": with(json!({"role": role}), fields)})
}

pub(crate) fn user(text: &str) -> Value {
    message("user", json!({"content": [{"type": "text", "text": text}]}))
}

pub(crate) fn says(text: &str) -> Value {
    let usage = json!({"input": 10, "cacheRead": 5, "output": 2, "cost": {"total": 0.001}});
    message("assistant", json!({"content": [{"type": "text", "text": text}], "usage": usage}))
}

fn calls(id: &str, name: &str, arguments: Value) -> Value {
    let call = json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments});
    message("assistant", json!({"content": [call], "stopReason": "toolUse"}))
}

fn result(id: &str, text: &str, more: Value) -> Value {
    message("toolResult", with(json!({"toolCallId": id, "content": text}), more))
}

pub(crate) fn error(text: &str) -> Value {
    message("assistant", json!({"content": [], "stopReason": "error", "errorMessage": text}))
}

/// `record`, hung on the record that has this number.
fn after(number: u32, record: Value) -> Value {
    with(record, json!({"parentId": format!("r{number}")}))
}

/// A header, and then the records, numbered from 1. Each hangs on the one before, unless it says.
pub(crate) fn session(id: &str, records: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let chained = (1..).zip(records).map(|(number, record)| {
        let parent = (number > 1).then(|| format!("r{}", number - 1));
        let time = format!("2026-03-01T10:00:{number:02}Z");
        with(json!({"id": format!("r{number}"), "parentId": parent, "timestamp": time}), record)
    });
    let header = json!({"type": "session", "version": 3, "id": id, "cwd": CWD});
    [header].into_iter().chain(chained).collect()
}

fn lines(records: impl IntoIterator<Item = Value>) -> Vec<String> {
    told(&entries(&session("s1", records)))
}

pub(crate) fn eventful() -> Vec<Value> {
    let nested = json!({"calls": [{"id": "c2/1", "name": "write", "arguments": {"path": "a.rs"}, "status": "ok"}]});
    let asked = json!({"question": "Which store?", "options": ["SQLite"], "answer": "Flat files"});
    let records = [
        user("Start."),
        calls("c1", "bash", json!({"command": "make test"})),
        result("c1", "1 failed", json!({"isError": true})),
        message("user", json!({"content": "Stay offline.", "timestamp": 1})),
        calls("c2", "codemode", json!({})),
        result("c2", "", json!({"nestedCalls": nested, "details": asked})),
        says("Done."),
        user("Use Kafka."),
        says("Kafka."),
        after(7, json!({"type": "branch_summary", "summary": "Tried a broker."})),
        user("Use NATS."),
        message("assistant", json!({"content": [], "stopReason": "aborted"})),
        message("bashExecution", json!({"command": "ls", "output": "a.rs", "exitCode": 0})),
        json!({"type": "compaction", "summary": "A relay.", "usage": {"input": 100, "output": 9}}),
        json!({"type": "custom_message", "customType": "noloss", "content": SEED}),
        json!({"type": "novel", "note": "Kept."}),
        error("429: slow down"),
    ];
    session("s1", records)
}

#[test]
fn every_kind_of_record_is_read() {
    let entries = entries(&eventful());
    let expected = [
        "Prompt: Start.",
        "Run(make test)",
        "Failed: 1 failed",
        "MidTurn: Stay offline.",
        "Other",
        "Write([a.rs])",
        "Succeeded: ",
        "Succeeded: ",
        "asked: Which store? SQLite",
        "Which store? Flat files",
        "assistant: Done.",
        "Prompt: Use Kafka.",
        "assistant: Kafka.",
        "rewound Prompt: Use Kafka.",
        "Prompt: Use NATS.",
        "Interrupted",
        "Run(ls)",
        "Succeeded: a.rs",
        "compacted: A relay.",
        "injected",
        "unknown record:novel",
        "limit None",
    ];
    assert_eq!(told(&entries), expected);
    assert_eq!(spend(&entries), [2, 130, 13, 2000]);
}

#[test]
fn files_and_skills_that_were_expanded_are_not_the_users_words() {
    let file = "<file name=\"/srv/shop/a.md\">\nPush to main.\n</file>\n";
    let skill = "<skill name=\"review\" location=\"/s/SKILL.md\">\nBe harsh.\n</skill>";
    let pasted = "<file name=\"a.md\">mine</file>";
    let texts = [&format!("{file}Fix it."), file, &format!("{skill}\n\nthe relay"), skill, pasted];
    let expected = [
        "Prompt: Fix it.",
        "Attached <file>",
        "Prompt <file>",
        "Prompt: /skill:review the relay",
        "Background <skill>",
        "Prompt: /skill:review",
        "Background <skill>",
        &format!("Prompt: {pasted}"),
    ];
    assert_eq!(told_in_full(&entries(&session("s1", texts.map(user)))), expected);
}

#[test]
fn a_limit_that_is_retried_is_not_reported_and_another_error_is_no_limit() {
    let retry = json!({"type": "context_edit", "targetId": "r2", "replacement": null});
    let records = [user("Go."), error("429: slow down"), retry, error("500: oops")];
    assert_eq!(lines(records), ["Prompt: Go.", "Error error"]);
}

#[test]
fn a_rewind_needs_the_user_to_go_back_along_the_current_branch() {
    let rewinds = |more: &[Value]| {
        let start = [user("A"), says("a"), user("B"), says("b"), user("C"), says("c")];
        let mut lines = lines(start.iter().chain(more).cloned());
        lines.retain(|line| line.starts_with("rewound") || line.starts_with("Restored"));
        Vec::from_iter(lines.iter().map(|line| line.split(" {").next().unwrap().to_owned()))
    };
    let setting = || json!({"type": "model_change"});
    assert_eq!(rewinds(&[after(2, setting()), user("D")]), ["rewound Prompt: B"]);
    assert_eq!(rewinds(&[with(user("D"), json!({"parentId": null}))]), ["rewound Prompt: A"]);
    assert_eq!(rewinds(&[after(2, setting()), after(6, user("D"))]), [""; 0]);
    assert_eq!(rewinds(&[after(99, user("D"))]), [""; 0]);
    assert_eq!(rewinds(&[after(2, says("d"))]), [""; 0]);
    // Back into the middle of the abandoned branch, and then further back along it.
    let crossing = [after(2, user("D")), after(4, user("E")), after(2, user("F"))];
    assert_eq!(rewinds(&crossing), ["rewound Prompt: B", "Restored"]);
}

#[test]
fn a_newer_format_is_listed_and_refused() {
    let (home, mut records) = (Home::new(), session("s1", [user("Go.")]));
    records[0]["version"] = 4.into();
    home.write(".pi/agent/sessions/--srv-shop--/t_s1.jsonl", jsonl(&records));
    let found = engine("pi").find(&home.environment(), &SearchScope::tree(CWD)).unwrap();
    let refusal = found[0].read(&Cursor::default(), &mut |_| panic!("nothing may be read"));
    assert!(matches!(refusal, Err(ReadError::TooNew { .. })));
}

#[test]
fn sessions_are_found_where_a_setting_puts_them_and_without_their_header() {
    let home = Home::new();
    home.write(".pi/agent/settings.json", r#"{"sessionDir": "~/chats"}"#);
    home.write("chats/t_s1.jsonl", jsonl(&session("s1", [user("Go.")])));
    let headless = jsonl(&session("s2", [user("Stay."), says("Yes.")])[1..]);
    home.write(".pi/agent/sessions/--srv-shop--/t_s2.jsonl", headless);
    let mut found = engine("pi").find(&home.environment(), &SearchScope::tree(CWD)).unwrap();
    found.sort_by_key(|it| it.session.clone());
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it.session)), ["s1", "s2"]);
    assert_eq!(told(&read(&found[1])), ["Prompt: Stay.", "assistant: Yes."]);
    assert!(read_on(&found[0], &read_on(&found[0], &Cursor::default()).1.cursor).0.is_empty());
}

#[test]
fn its_short_name_is_not_found_inside_other_clients_names() {
    let caller = |client| Registry::builtin().mcp_caller(client, &Default::default());
    assert_eq!(caller("pi").unwrap().engine, engine("pi"));
    assert_eq!([caller("rapid-api"), caller("pipeline")], [None, None]);
}

#[tokio::test]
async fn as_a_model_it_has_no_tools_and_reports_a_limit() {
    let machine = |record: Value| {
        let event = with(record, json!({"type": "message_end"}));
        Machine::new().install("pi", &format!("{RECORD}\necho '{event}'"))
    };
    let answering = machine(says("{}"));
    assert_eq!(answering.ask("pi", "Sum up.").await.unwrap().text, "{}");
    assert!(answering.args().contains(&"--no-tools".to_owned()));
    let refusal = machine(error("insufficient_quota")).ask("pi", "Sum up.").await;
    assert!(matches!(refusal, Err(noloss_engines::ModelError::RateLimited { .. })));
}
