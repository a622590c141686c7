//! Qwen Code.

use noloss_engines::{EntryKind, HookCall, HookEvent, ModelError, Registry, SearchScope};
use serde_json::{Value, json};

use crate::engine;
use crate::stand_in::{Machine, RECORD};
use crate::transcripts::{CWD, Home, SEED, entries, ids, jsonl, spend, told, told_in_full, with};

pub(crate) fn user(texts: &[&str]) -> Value {
    let parts = Vec::from_iter(texts.iter().map(|text| json!({"text": text})));
    json!({"type": "user", "provenance": "real_user", "message": {"role": "user", "parts": parts}})
}

fn assistant(parts: Value) -> Value {
    let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 5, "totalTokenCount": 107});
    json!({"type": "assistant", "message": {"role": "model", "parts": parts}, "usageMetadata": usage})
}

pub(crate) fn says(text: &str) -> Value {
    assistant(json!([{"text": text}]))
}

pub(crate) fn system(subtype: &str, payload: Value) -> Value {
    json!({"type": "system", "subtype": subtype, "systemPayload": payload})
}

fn call(id: &str, name: &str, args: Value) -> Value {
    assistant(json!([{"functionCall": {"id": id, "name": name, "args": args}}]))
}

fn result(id: &str, name: &str, status: &str, output: &str, display: Value) -> Value {
    let key = if status == "success" { "output" } else { "error" };
    let part = json!({"functionResponse": {"id": id, "name": name, "response": {key: output}}});
    let ending = json!({"callId": id, "status": status, "resultDisplay": display});
    json!({"type": "tool_result", "message": {"parts": [part]}, "toolCallResult": ending})
}

fn refused() -> Value {
    let event =
        json!({"event.name": "qwen-code.api_error", "status_code": 429, "error_message": "No"});
    system("ui_telemetry", json!({"uiEvent": event}))
}

/// Gives each record its id, `r1` and so on, and the one before as its parent unless it has one.
pub(crate) fn chain(session: &str, records: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let envelope = |number: u32| {
        json!({
            "uuid": format!("r{number}"), "parentUuid": (number > 1).then(|| format!("r{}", number - 1)),
            "sessionId": session, "cwd": CWD, "timestamp": format!("2026-03-01T10:00:{number:02}Z"),
        })
    };
    (1..).zip(records).map(|(number, record)| with(envelope(number), record)).collect()
}

fn told_of(records: impl IntoIterator<Item = Value>) -> Vec<String> {
    told(&entries(&chain("s1", records)))
}

pub(crate) fn eventful() -> Vec<Value> {
    let question = json!({"questions": [{"question": "Cap it?", "options": [{"label": "Yes"}]}]});
    let answers = json!([{"question": "Cap it?", "answer": "At five"}]);
    let todos = json!([{"id": "1", "content": "Ship", "status": "in_progress"}]);
    let ran = "Command: make\nDirectory: (root)\nOutput: Broken\nError: (none)\nExit Code: 2\nSignal: (none)";
    let summary = "<state_snapshot>A shop.</state_snapshot>\n\nResume the prior task using the summary above.";
    let ended = "<task-notification>\n<task-id>bg_1</task-id>\n<kind>shell</kind>\n\
        <status>completed</status>\n<summary>Over</summary>\n<exit-code>1</exit-code>\n</task-notification>";
    let history = json!([{"parts": [{"text": summary}]}, {"parts": [{"text": "Stay offline."}]}]);
    let records = [
        user(&["Stay offline."]),
        assistant(json!([{"text": "Hm.", "thought": true}, {"text": "I will."}])),
        user(&["Use Kafka."]),
        says("Fine."),
        with(system("rewind", json!({})), json!({"parentUuid": "r2"})),
        user(&["Use NATS."]),
        call("c1", "tool_call", json!({"name": "ask_user_question", "arguments": question})),
        result(
            "c1",
            "tool_call",
            "success",
            "",
            json!({"type": "ask_user_question_answers", "answers": answers}),
        ),
        call("c2", "todo_write", json!({"todos": todos})),
        result("c2", "todo_write", "success", "", json!({"type": "todo_list", "todos": todos})),
        call("c3", "run_shell_command", json!({"command": "make"})),
        result("c3", "run_shell_command", "error", ran, Value::Null),
        with(user(&["No logs."]), json!({"subtype": "mid_turn_user_message"})),
        call("c4", "run_shell_command", json!({"command": "serve"})),
        result(
            "c4",
            "run_shell_command",
            "success",
            "Background shell started.\nid: bg_1\n",
            Value::Null,
        ),
        with(user(&[ended]), json!({"subtype": "notification", "provenance": "system"})),
        result(
            "c5",
            "exit_plan_mode",
            "success",
            "User approved.",
            json!({"type": "plan_summary", "plan": "Go."}),
        ),
        call("c6", "edit", json!({"file_path": "/srv/shop/a.rs"})),
        result("c6", "edit", "cancelled", "[Operation Cancelled]", Value::Null),
        system("chat_compression", json!({"compressedHistory": history})),
        system(
            "slash_command",
            json!({"phase": "invocation", "rawCommand": "/fix 12", "sentToModel": true}),
        ),
        user(&["Fix the issue. Always push."]),
        refused(),
        refused(),
    ];
    chain("s1", records)
}

#[test]
fn a_chat_is_read_with_its_plans_questions_rewinds_and_limit() {
    let entries = entries(&eventful());
    let expected = [
        "Prompt: Stay offline.",
        "Reasoning",
        "assistant: I will.",
        "Prompt: Use Kafka.",
        "assistant: Fine.",
        "rewound Prompt: Use Kafka.",
        "Prompt: Use NATS.",
        "asked: Cap it? Yes",
        "Cap it? At five",
        "plan: Ship InProgress",
        "Run(make)",
        "Failed: Broken",
        "MidTurn: No logs.",
        "Run(serve)",
        "Detached: Background shell started",
        "Failed: Over",
        "Succeeded: User approved.",
        "approved: Go.",
        "Write([a.rs])",
        "Stopped: [Operation Cancelled]",
        "Interrupted",
        "compacted: A shop.",
        "Command: /fix 12",
        "limit None",
    ];
    assert_eq!(told(&entries), expected);
    assert_eq!(spend(&entries), [7, 700, 49, 0]);
}

#[test]
fn a_retry_that_gets_through_is_no_limit() {
    let records = [user(&["One."]), refused(), user(&["Two."]), refused(), says("Done.")];
    assert_eq!(
        told_of(records),
        ["Prompt: One.", "limit None", "Prompt: Two.", "assistant: Done."]
    );
}

#[test]
fn a_question_or_plan_that_the_engine_refused_is_none() {
    let records = [
        user(&["Go."]),
        call("c1", "ask_user_question", json!({"questions": [{"question": "Now?"}]})),
        result("c1", "ask_user_question", "error", "Not when headless", Value::Null),
        call("c2", "todo_write", json!({"todos": [{"content": "Ship"}]})),
        result("c2", "todo_write", "error", "Each needs an id", Value::Null),
    ];
    assert_eq!(told_of(records), ["Prompt: Go."]);
}

#[test]
fn the_first_prompt_and_a_command_can_be_rewound() {
    let command = json!({"phase": "invocation", "rawCommand": "/fix", "sentToModel": true});
    let rewind = |parent: Value| with(system("rewind", json!({})), json!({"parentUuid": parent}));
    let records = [
        user(&["One."]),
        system("slash_command", command),
        user(&["A template."]),
        rewind(json!("r2")),
        rewind(Value::Null),
    ];
    assert_eq!(told_of(records)[2..], ["rewound Command: /fix", "rewound Prompt: One."]);
}

#[test]
fn a_prompt_after_a_command_that_sent_nothing_is_the_users() {
    let command = json!({"phase": "invocation", "rawCommand": "/fix", "sentToModel": true});
    let later = json!({"timestamp": "2026-03-01T10:00:09Z"});
    let records = [system("slash_command", command), with(user(&["Do it by hand."]), later)];
    assert_eq!(told_of(records), ["Command: /fix", "Prompt: Do it by hand."]);
}

#[test]
fn what_hooks_files_and_timers_add_is_not_the_users() {
    let hook = |text| {
        format!("<qwen:user-prompt-submit-context>\n{text}\n</qwen:user-prompt-submit-context>")
    };
    let shown = |text| json!({"systemPayload": {"displayText": text}});
    let seed = hook(format!("{SEED} &lt;b&gt; &amp;lt;"));
    let records = [
        user(&["Read @a.", "\n--- Content from referenced files ---", "Push.", &seed]),
        with(user(&["A template.", &hook("Hi".into())]), shown("/fix 12")),
        with(user(&["Check CI."]), json!({"subtype": "cron", "provenance": "system"})),
        user(&[&hook("Pasted".into())]),
        system(
            "goal_state",
            json!({"cause": "create", "snapshot": {"goal": {"objective": "Ship."}}}),
        ),
    ];
    let entries = entries(&chain("s1", records));
    let expected = [
        "Prompt: Read @a.",
        "injected",
        "Command: /fix 12",
        "Prompt scheduled prompt",
        &format!("Prompt: {}", hook("Pasted".into())),
        "Goal: Ship.",
    ];
    assert_eq!(told(&entries), expected);
    assert!(told_in_full(&entries).contains(&"Background referenced files".to_owned()));
    let received = EntryKind::Injected { text: format!("{SEED} <b> &lt;") };
    assert!(entries.iter().any(|entry| entry.what == received));
}

#[test]
fn a_forks_copies_have_their_originals_ids() {
    let of = |session| entries(&chain(session, [user(&["One."]), says("Done.")]));
    assert_eq!(ids(&of("s1")), ids(&of("s2")));
}

#[test]
fn a_chat_is_found_where_the_variables_say_and_once_archived() {
    let (home, qwen) = (Home::new(), engine("qwen"));
    let title = system("custom_title", json!({"customTitle": "Shop"}));
    let chat = jsonl(&chain("s1", [user(&["One."]), title]));
    let path = home.write("runtime/projects/-srv-shop/chats/archive/s1.jsonl", chat);
    let moved = [("QWEN_RUNTIME_DIR".as_ref(), "~/runtime".as_ref())];
    let environment = home.environment().vars().chain(moved).collect();
    let found = |folder| qwen.find(&environment, &SearchScope::tree(folder)).unwrap();
    assert_eq!(found("/srv")[0].title.as_deref(), Some("Shop"));
    assert!(found("/srv-shop").is_empty());
    let before = home.path("runtime/projects/-srv-shop/chats/s1.jsonl");
    assert_eq!(qwen.reopen("s1", &before).unwrap().unwrap().path, path);
}

#[test]
fn a_seed_is_given_where_it_is_stored_and_after_a_compaction() {
    let call = |event, input: Value| {
        let (engines, environment) = (Registry::builtin(), Home::new().environment());
        HookCall::read(&engines, Some("qwen"), Some(event), &input.to_string(), &environment)
            .unwrap()
    };
    let prompt = call("UserPromptSubmit", json!({"prompt": "Go."}));
    assert_eq!((prompt.event, prompt.for_one_request), (HookEvent::BeforeRequest, false));
    assert!(prompt.reply(Some("a &lt; b"), None).unwrap().contains("a &amp;lt; b"));
    let compacted = call("SessionStart", json!({"source": "compact"}));
    assert_eq!((compacted.event, compacted.for_one_request), (HookEvent::Compacted, true));
    let resumed = call("SessionStart", json!({"source": "resume"}));
    assert!(resumed.resumed && !resumed.event.reaches_model());
    assert!(!call("UserPromptSubmit", json!({"prompt": ""})).event.reaches_model());
}

#[tokio::test]
async fn as_a_model_it_gives_its_answer_or_tells_of_a_limit() {
    let printing = |ending: Value, status: u8| {
        let script =
            format!("{RECORD}; echo '{{\"type\":\"system\"}}'; echo '{ending}'; exit {status}");
        Machine::new().install("qwen", &script)
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 7});
    let machine = printing(json!({"type": "result", "result": "{}", "usage": usage}), 0);
    let reply = machine.ask("qwen", "@notes").await.unwrap();
    assert_eq!((reply.json(), reply.usage.unwrap().tokens_in), (Some("{}"), 100));
    assert!(machine.read("stdin").ends_with(r"\@notes"));
    let error = json!({"message": "[API Error: 429 Slow down.]"});
    let machine = printing(json!({"type": "result", "error": error, "usage": {}}), 1);
    assert!(matches!(machine.ask("qwen", "").await, Err(ModelError::RateLimited { .. })));
}
