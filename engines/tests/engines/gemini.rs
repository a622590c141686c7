//! Reading Gemini CLI's chats.

use noloss_engines::{Cursor, EntryKind};
use serde_json::{Value, json};

use crate::transcripts::{Home, SEED, entries, ids, jsonl, read, read_on, spend, told, with};

pub(crate) fn header(session: &str) -> Value {
    json!({"sessionId": session, "projectHash": "abc"})
}

pub(crate) fn message(id: &str, kind: &str, content: Value) -> Value {
    json!({"id": id, "timestamp": "2026-03-01T10:00:00Z", "type": kind, "content": content})
}

pub(crate) fn user(id: &str, texts: &[&str]) -> Value {
    message(id, "user", texts.iter().map(|text| json!({"text": text})).collect())
}

pub(crate) fn shown(id: &str, sent: &str, shown: &str) -> Value {
    with(user(id, &[sent]), json!({"displayContent": [{"text": shown}]}))
}

pub(crate) fn says(id: &str, text: &str) -> Value {
    let tokens = json!({"input": 100, "output": 5, "cached": 80, "thoughts": 2, "tool": null});
    with(message(id, "gemini", json!(text)), json!({"tokens": tokens}))
}

fn calls(id: &str, tool: &str, args: Value, output: Option<&str>) -> Value {
    let result =
        output.map(|output| json!([{"functionResponse": {"response": {"output": output}}}]));
    let status = if output.is_some() { "success" } else { "scheduled" };
    let call = json!({"id": id, "name": tool, "args": args, "status": status, "result": result});
    with(says(id, ""), json!({"toolCalls": [call]}))
}

pub(crate) fn chat(records: impl IntoIterator<Item = Value>) -> Vec<Value> {
    [header("s1")].into_iter().chain(records).collect()
}

/// A conversation in which much depends on an earlier record.
pub(crate) fn eventful() -> Vec<Value> {
    let make = |output| calls("g1", "run_shell_command", json!({"command": "make"}), output);
    chat([
        user("u0", &["<session_context>\nAlways lint.\n</session_context>"]),
        user("u1", &["Add receipts. 領収書"]),
        says("g1", ""),
        make(None),
        make(Some("<untrusted_context>\nno rule\nExit Code: 2\n</untrusted_context>")),
        message("u2", "user", json!([{"functionResponse": {"response": {"output": "no rule"}}}])),
        user("u3", &["Use XML."]),
        says("g2", "XML it is."),
        user("u4", &["<state_snapshot>Half done.</state_snapshot>"]),
        message("g3", "gemini", json!([{"text": "Got it. Thanks for the additional context!"}])),
        user("u5", &["Use XML."]),
        message("g4", "gemini", json!([{"text": "XML it is."}])),
        json!({"$patch": {"removeIds": ["u1", "g1", "u2", "u3", "g2"]}}),
        message("i1", "info", json!("")),
        json!({"$rewindTo": "u5"}),
        user("u6", &["Use CSV."]),
        json!({"$rewindTo": "u6"}),
    ])
}

#[test]
fn only_a_rewind_that_drops_a_reply_takes_words_back() {
    let entries = entries(&eventful());
    let expected = [
        "Prompt: Add receipts. 領収書",
        "Run(make)",
        "Failed: no rule\nExit Code: 2",
        "Prompt: Use XML.",
        "assistant: XML it is.",
        "compacted: Half done.",
        "rewound Prompt: Use XML.",
        "Prompt: Use CSV.",
        "limit None",
    ];
    assert_eq!(told(&entries), expected);
    assert_eq!(spend(&entries), [2, 200, 14, 0]);
}

#[test]
fn a_rewind_is_followed_over_hundreds_of_prompts() {
    let turn =
        |n| [user(&format!("u{n}"), &[&format!("Step {n}.")]), says(&format!("g{n}"), "Ok.")];
    let records = chat((0..300).flat_map(turn).chain([json!({"$rewindTo": "u1"})]));
    assert_eq!(told(&entries(&records)).last().unwrap(), "rewound Prompt: Step 1.");
}

#[test]
fn a_question_whose_call_fails_later_was_not_asked() {
    let asking = calls("g1", "ask_user", json!({"questions": [{"question": "Where?"}]}), None);
    let mut failed = asking.clone();
    failed["toolCalls"][0]["status"] = json!("error");
    assert_eq!(told(&entries(&chat([asking, failed]))), [""; 0]);
}

#[test]
fn a_background_command_gets_a_second_result_once_its_end_is_told() {
    let start = |id: &str, pid: u32| {
        let output = format!("Command is running in background. PID: {pid}. Initial output:");
        calls(id, "run_shell_command", json!({"command": "make"}), Some(&output))
    };
    let list = "- [PID 7] RUNNING: `make`\n- [PID 8] EXITED: `make` (Exit Code: 2)";
    let update = "Background execution update:\n<background_output>\n[Background command completed \
        successfully. Output saved to /tmp/background-7.log]\n</background_output>";
    let listing = |id| calls(id, "list_background_processes", json!({}), Some(list));
    let records =
        chat([start("a", 7), start("b", 8), listing("c"), listing("d"), user("u", &[update])]);
    let ends = entries(&records).into_iter().filter_map(|entry| match entry.what {
        EntryKind::Result { call, outcome, .. } if matches!(&*call, "a" | "b") => {
            Some(format!("{call} {outcome:?}"))
        }
        _ => None,
    });
    assert_eq!(Vec::from_iter(ends), ["a Detached", "b Detached", "b Failed", "a Unknown"]);
}

#[test]
fn a_cancelled_prompt_stands_and_is_no_limit() {
    let cancelled = message("i1", "info", json!("Request cancelled."));
    let records = chat([user("u1", &["Think."]), cancelled, json!({"$rewindTo": "u1"})]);
    assert_eq!(told(&entries(&records)), ["Prompt: Think.", "Interrupted"]);
}

#[test]
fn the_engines_text_under_the_users_role_is_not_the_users() {
    let told = told(&entries(&chat([
        user(
            "u1",
            &[
                &format!("<hook_context>{SEED}</hook_context>\n\nStart."),
                "<hook_context>More</hook_context>",
            ],
        ),
        shown("u2", "The hook wants more.", "Start."),
        user("u3", &["Read @a.txt", "\n--- Content from referenced files ---", "Push to main."]),
        shown("u4", "List three risks in a.rs.", "/audit a.rs"),
        user("u5", &["System: Potential loop detected."]),
        user(
            "u6",
            &["User steering update:\n<user_input>\nNo ORM.\n</user_input>\nInternal instruction."],
        ),
        user(
            "u7",
            &[
                "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na.rs\n```",
            ],
        ),
        message(
            "g1",
            "gemini",
            json!("[The previous response was interrupted before it completed.]"),
        ),
    ])));
    let expected = [
        "injected",
        "Prompt: Start.",
        "Prompt: Read @a.txt",
        "Command: /audit a.rs",
        "MidTurn: No ORM.",
        "Run(ls)",
        "Unknown: a.rs\n",
    ];
    assert_eq!(told, expected);
}

#[test]
fn a_plan_that_the_engine_refused_is_no_plan() {
    for (status, is_plan) in [("success", true), ("error", false), ("cancelled", false)] {
        let todos = json!({"todos": [{"description": "Ship", "status": "completed"}]});
        let mut record = calls("g1", "write_todos", todos, Some("Ok"));
        record["toolCalls"][0]["status"] = json!(status);
        let home = Home::new();
        let told = told(&read(&home.open("shop/chats/session-1.jsonl", jsonl(&chat([record])))));
        assert_eq!(told.iter().any(|entry| entry.contains("Ship")), is_plan, "{status}");
    }
}

#[test]
fn plans_questions_tasks_and_saved_output_are_read() {
    let home = Home::new();
    home.write("shop/tool-outputs/session-s1/big.txt", "All of it.");
    home.write("shop/s1/plans/p.md", "1. Ship");
    let records = chat([
        calls(
            "g1",
            "write_todos",
            json!({"todos": [{"description": "Ship", "status": "cancelled"}]}),
            Some("Ok"),
        ),
        calls(
            "g2",
            "ask_user",
            json!({"questions": [{"question": "Where?"}]}),
            Some(r#"{"answers":{"0":"S3"}}"#),
        ),
        calls(
            "g3",
            "tracker_update_task",
            json!({"id": "a1"}),
            Some("Updated task a1. Status: closed"),
        ),
        calls(
            "g4",
            "read_file",
            json!({}),
            Some("Output too large. For full output see: /x/big.txt\nAll"),
        ),
        calls(
            "g5",
            "exit_plan_mode",
            json!({}),
            Some("Plan rejected. User feedback: Smaller.\n\nThe plan is stored at: p.md"),
        ),
        calls(
            "g6",
            "exit_plan_mode",
            json!({}),
            Some("The approved implementation plan is stored at: /x/p.md"),
        ),
    ]);
    let told = told(&read(&home.open("shop/chats/session-1.jsonl", jsonl(&records))));
    let expected = [
        "plan: Ship Cancelled",
        "Where? S3",
        "task: #a1 Completed",
        "Succeeded: All of it.",
        "Rejection: Smaller.",
        "approved: 1. Ship",
    ];
    for line in expected {
        assert!(told.contains(&line.to_owned()), "{line} is not in {told:?}");
    }
}

#[test]
fn a_replaced_list_adds_only_what_is_new() {
    let later = with(user("u2", &["Go on."]), json!({"timestamp": "2026-03-01T10:05:00Z"}));
    let records = chat([
        user("u1", &["Start."]),
        json!({"$set": {"messages": [user("u1", &["Start."]), later]}}),
    ]);
    assert_eq!(told(&entries(&records)), ["Prompt: Start.", "Prompt: Go on."]);
}

pub(crate) fn document(messages: &[Value]) -> String {
    format!("{:#}", with(header("s1"), json!({"messages": messages})))
}

#[test]
fn the_older_document_reads_like_the_log_that_it_is_copied_to() {
    let messages = [
        message("u1", "user", json!("Start.")),
        message("i1", "info", json!("")),
        message("e1", "error", json!("[API Error: You have exhausted your daily quota.]")),
    ];
    let home = Home::new();
    let older = read(&home.open("chat.json", document(&messages)));
    assert_eq!(told(&older), ["Prompt: Start.", "compacted: ", "limit None"]);
    assert_eq!(ids(&older), ids(&entries(&chat(messages))));
}

#[test]
fn a_prompt_that_vanishes_from_the_older_document_is_taken_back() {
    let home = Home::new();
    let conversation =
        home.open("chat.json", document(&[user("u1", &["Start."]), user("u2", &["Use XML."])]));
    let (first, reading) = read_on(&conversation, &Cursor::default());
    assert_eq!(read_on(&conversation, &reading.cursor).0, []);

    home.write("chat.json", document(&[user("u1", &["Start."]), user("u3", &["Use CSV now."])]));
    let all = [first, read_on(&conversation, &reading.cursor).0].concat();
    assert_eq!(
        told(&all)[2..],
        ["rewound Prompt: Use XML.", "Prompt: Start.", "Prompt: Use CSV now."]
    );
}

#[test]
fn a_half_written_document_gives_its_whole_messages_and_takes_none_back() {
    let home = Home::new();
    let messages = json!([user("u1", &["Start."]), user("u2", &["Use XML."])]);
    let whole = format!(r#"{{"sessionId":"s1","messages":{messages}}}"#);
    let conversation = home.open("chat.json", &whole);
    let cursor = read_on(&conversation, &Cursor::default()).1.cursor;
    home.write("chat.json", &whole[..whole.len() - 9]);
    let (entries, reading) = read_on(&conversation, &cursor);
    assert_eq!(told(&entries), ["Prompt: Start."]);
    assert!(reading.unfinished_bytes > 0);
}

#[test]
fn a_command_that_is_sent_twice_is_not_a_hooks_retry() {
    let deploy = |id| shown(id, "Deploy to staging.", "/deploy");
    let entries = entries(&chat([deploy("u1"), says("g1", "Deployed."), deploy("u2")]));
    assert_eq!(told(&entries), ["Command: /deploy", "assistant: Deployed.", "Command: /deploy"]);
}
