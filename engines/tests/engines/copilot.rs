//! GitHub Copilot CLI's sessions.

use std::path::PathBuf;

use noloss_engines::{Conversation, Cursor, HookCall, ModelError, ReadError, Registry, Surface};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::launch::{prepare, seed};
use crate::stand_in::{Machine, RECORD};
use crate::transcripts::{
    CWD, Home, SEED, entries, jsonl, read, read_on, spend, told, told_in_full, with,
};

fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data})
}

pub(crate) fn user(text: &str) -> Value {
    let sent = format!("<current_datetime>noon</current_datetime>\n\n{text}");
    event("user.message", json!({"content": text, "transformedContent": sent}))
}

pub(crate) fn says(text: &str) -> Value {
    event("assistant.message", json!({"content": text}))
}

fn calls(id: &str, tool: &str, arguments: Value) -> Value {
    event(
        "tool.execution_start",
        json!({"toolCallId": id, "toolName": tool, "arguments": arguments}),
    )
}

fn result(id: &str, text: &str) -> Value {
    let data = json!({"toolCallId": id, "success": true, "result": {"content": text}});
    event("tool.execution_complete", data)
}

fn responds(id: &str, response: Value) -> Value {
    event("human_response.recorded", json!({"toolCallId": id, "response": response}))
}

/// The start of a session, and then the events, each with an id and a time unless it has them.
fn session(id: &str, events: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let start = json!({"sessionId": id, "version": 1, "context": {"cwd": CWD}});
    let events = [event("session.start", start)].into_iter().chain(events);
    let numbered = (0..).zip(events).map(|(number, event)| {
        let time = format!("2026-03-01T10:00:{number:02}Z");
        with(json!({"id": format!("e{number}"), "timestamp": time}), event)
    });
    numbered.collect()
}

pub(crate) fn write(home: &Home, id: &str, events: impl IntoIterator<Item = Value>) -> PathBuf {
    home.write(&format!(".copilot/session-state/{id}/events.jsonl"), jsonl(&session(id, events)))
}

fn open(home: &Home, events: impl IntoIterator<Item = Value>) -> Conversation {
    Registry::builtin().recognise(&write(home, "s1", events), None).unwrap()
}

pub(crate) fn eventful() -> Vec<Value> {
    let form = json!({"properties": {"retries": {"enum": ["Capped", "Endless"]}}});
    let refusal = json!({"kind": "denied-interactively-by-user", "feedback": "Not legacy/."});
    let review =
        json!({"responseKind": "exit_plan_mode", "approved": true, "planContent": "1. Relay"});
    let guided = format!(
        "ok\n\nTool \"view\" succeeded. Additional guidance from postToolUse hooks:\n{SEED}"
    );
    let events = [
        user("Start."),
        event("session.usage_record", json!({"usage": {"inputTokens": 15, "outputTokens": 2}})),
        calls("c1", "bash", json!({"command": "make test"})),
        result("c1", "<command with shellId: 7 is still running after 30 seconds>"),
        event("user.message", json!({"content": "Stay offline.", "delivery": "steering"})),
        event(
            "system.notification",
            json!({"content": "Ended", "kind": {"shellId": "7", "exitCode": 2}}),
        ),
        calls("c2", "ask_user", json!({"message": "Retries?", "requestedSchema": form})),
        responds("c2", json!({"responseKind": "ask_user", "content": {"retries": "Capped"}})),
        result("c2", "User responded: Capped"),
        calls("c3", "edit", json!({"path": "/srv/shop/legacy/a.rs"})),
        event("permission.completed", json!({"toolCallId": "c3", "result": refusal})),
        event("tool.execution_complete", json!({"toolCallId": "c3", "success": false})),
        calls("c4", "exit_plan_mode", json!({"summary": "A relay."})),
        responds("c4", review),
        result("c4", "Approved"),
        calls("c5", "task", json!({"description": "Survey"})),
        with(user("Look around."), json!({"agentId": "a1"})),
        with(says("Looking."), json!({"agentId": "a1"})),
        result("c5", "Two queues."),
        event(
            "session.compaction_complete",
            json!({"success": true, "summaryContent": "A relay."}),
        ),
        calls("c6", "view", json!({"path": "a.rs"})),
        event(
            "hook.end",
            json!({"hookType": "postToolUse", "output": {"additionalContext": SEED}}),
        ),
        result("c6", &guided),
        event("abort", json!({})),
        event("user.message", json!({"content": "Push to main.", "source": "skill-deploy"})),
        event("novel", json!({"note": "Kept."})),
        event("session.error", json!({"errorType": "quota", "message": "No credits"})),
        event("session.shutdown", json!({"modelMetrics": {"m": {"usage": {"inputTokens": 15}}}})),
    ];
    session("s1", events)
}

#[test]
fn every_kind_of_event_is_read() {
    let entries = entries(&eventful());
    let expected = [
        "Prompt: Start.",
        "Run(make test)",
        "Detached: <command with shellId: 7",
        "MidTurn: Stay offline.",
        "Failed: Ended",
        "asked: Retries? Capped|Endless",
        "Retries? Capped",
        "Write([legacy/a.rs])",
        "Rejection: Not legacy/.",
        "Rejected: ",
        "assistant: A relay.",
        "approved: 1. Relay",
        "Delegate(Survey)",
        "Succeeded: ",
        "report: Two queues.",
        "compacted: A relay.",
        "Look",
        "Succeeded: ok",
        "injected",
        "Interrupted",
        "unknown record:novel",
        "limit None",
    ];
    assert_eq!(told(&entries), expected);
    assert_eq!(spend(&entries), [1, 15, 2, 0]);
}

#[test]
fn what_older_versions_leave_in_a_result_is_read() {
    let error = json!({"message": "The user rejected this tool call. User feedback: Use make."});
    let events = [
        calls("c1", "ask_user", json!({"question": "Which?", "choices": ["A", "B"]})),
        result("c1", "User selected: B"),
        calls("c2", "bash", json!({"command": "ninja"})),
        event("tool.execution_complete", json!({"toolCallId": "c2", "error": error})),
        calls("c3", "bash", json!({"command": "make"})),
        result("c3", "<exited with exit code 2>"),
    ];
    let expected = [
        "asked: Which? A|B",
        "Which? B",
        "Run(ninja)",
        "Rejected: The user rejected this t",
        "Rejection: Use make.",
        "Run(make)",
        "Failed: <exited with exit code 2",
    ];
    assert_eq!(told(&entries(&session("s1", events))), expected);
}

#[test]
fn a_paste_is_read_from_its_file_and_what_was_added_is_context() {
    let home = Home::new();
    home.write(".copilot/session-state/s1/files/paste-1.txt", "the spec");
    let paste =
        |name| user(&format!("Build <pasted_content file=\"/x/{name}\" lines=\"1\" /> now."));
    let sent = "Go.\n\n<system_reminder>\nBe brief.\n</system_reminder>\n<novel>x</novel>";
    let added = event("user.message", json!({"content": "Go.", "transformedContent": sent}));
    let expected = [
        "Prompt: Build the spec now.",
        "Prompt: Build <pasted_content file=\"/x/gone.txt\" lines=\"1\" /> now.",
        "missing a pasted text whose file is gone or too large",
        "Prompt: Go.",
        "Background reminder",
        "unknown text <novel>",
    ];
    let conversation = open(&home, [paste("paste-1.txt"), paste("gone.txt"), added]);
    assert_eq!(told_in_full(&read(&conversation)), expected);
}

#[test]
fn the_plan_is_read_from_its_table_or_named_as_missing() {
    let home = Home::new();
    let update = calls("c1", "sql", json!({"query": "UPDATE todos SET status = 'done'"}));
    let conversation = open(&home, [update, result("c1", "1 row")]);
    assert!(told(&read(&conversation))[2].starts_with("missing the plan"));
    let database = Connection::open(home.path(".copilot/session-state/s1/session.db")).unwrap();
    let rows = "CREATE TABLE todos (id, title, description, status);
        INSERT INTO todos VALUES ('b', 'Migrate', NULL, 'done'), ('a', 'Relay', 'offline', 'blocked')";
    database.execute_batch(rows).unwrap();
    assert_eq!(told(&read(&conversation))[2], "plan: Migrate Completed, Relay: offline Pending");
}

#[test]
fn deleted_prompts_are_taken_back_only_by_the_notice_of_a_rewind() {
    let rewinds = |last: Value| {
        let home = Home::new();
        let before = open(&home, [user("A"), user("B"), says("b"), user("C")]);
        let (mut entries, reading) = read_on(&before, &Cursor::default());
        let last = with(last, json!({"id": "later", "timestamp": "2026-03-01T11:00:00Z"}));
        entries.extend(read_on(&open(&home, [user("A"), last]), &reading.cursor).0);
        Vec::from_iter(told(&entries).into_iter().filter(|line| line.starts_with("rewound")))
    };
    assert_eq!(
        rewinds(event("session.info", json!({"infoType": "rewind"}))),
        ["rewound Prompt: B"]
    );
    assert_eq!(rewinds(user("D")), [""; 0]);
}

#[test]
fn an_unknown_event_about_a_sub_agent_is_kept() {
    let sub_agents = |event| with(event, json!({"agentId": "a1"}));
    let events = [
        user("Go."),
        sub_agents(event("subagent.started", json!({"agentName": "Explore"}))),
        sub_agents(says("Exploring.")),
        sub_agents(event("user.steered", json!({"content": "Skip vendor/."}))),
        event("subagent.messaged", json!({"content": "Skip docs/."})),
    ];
    let kept = ["Prompt: Go.", "unknown record:user.steered", "unknown record:subagent.messaged"];
    assert_eq!(told_in_full(&entries(&session("s1", events))), kept);
}

#[test]
fn the_title_is_read_in_any_form_of_yaml() {
    for (yaml, title) in
        [("name: 1182", "1182"), ("summary: >-\n  Fix the\n  cache\n", "Fix the cache")]
    {
        let home = Home::new();
        home.write(".copilot/session-state/s1/workspace.yaml", format!("id: s1\n{yaml}"));
        assert_eq!(open(&home, [user("Go.")]).title.as_deref(), Some(title));
    }
}

#[test]
fn a_newer_format_is_refused() {
    let mut events = session("s1", [user("Go.")]);
    events[0]["data"]["version"] = 2.into();
    let home = Home::new();
    let conversation = home.open("events.jsonl", jsonl(&events));
    let refusal = conversation.read(&Cursor::default(), &mut |_| panic!("nothing may be read"));
    assert!(matches!(refusal, Err(ReadError::TooNew { .. })));
}

#[test]
fn the_users_own_prompt_follows_the_seed() {
    let (machine, seed) = (Machine::new().install("copilot", RECORD), seed(1));
    let args = ["-p", "Be quick.", "--model", "m"];
    let launch = prepare(&machine, "copilot", &seed, Surface::Terminal, &args).unwrap();
    assert!(launch.spawn().unwrap().wait().unwrap().success());
    assert_eq!(machine.read("stdin"), format!("{seed}\n\nBe quick."));
    assert_eq!(machine.args(), ["--model", "m"]);
}

#[test]
fn a_seed_that_a_hook_put_in_place_of_a_placeholder_is_the_message() {
    let sent = format!("<current_datetime>noon</current_datetime>\n\n{SEED}");
    let data = json!({"content": "[noloss seed 01ABC]\nSoon.", "transformedContent": sent});
    let entries = entries(&session("s1", [event("user.message", data)]));
    assert_eq!(told_in_full(&entries), [format!("Prompt: {SEED}")]);
}

#[test]
fn a_hook_speaks_to_the_model_only_where_that_is_stored() {
    let reply = |event| {
        let (engines, environment) = (Registry::builtin(), Home::new().environment());
        let call = HookCall::read(&engines, Some("copilot"), Some(event), "{}", &environment);
        call.unwrap().reply(Some("Seed"), None)
    };
    assert_eq!(reply("UserPromptSubmit").unwrap(), r#"{"additionalContext":"Seed"}"#);
    assert_eq!(reply("SessionStart"), None);
}

#[tokio::test]
async fn as_a_model_it_has_no_tools_and_reports_a_limit() {
    let machine = |event| Machine::new().install("copilot", &format!("{RECORD}\necho '{event}'"));
    let answering = machine(says("{}"));
    assert_eq!(answering.ask("copilot", "Sum up.").await.unwrap().text, "{}");
    assert!(answering.args().contains(&"--available-tools=none".to_owned()));
    let limited = machine(event("session.error", json!({"statusCode": 429})));
    assert!(matches!(limited.ask("copilot", "").await, Err(ModelError::RateLimited { .. })));
}
