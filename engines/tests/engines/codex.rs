//! Reading Codex's rollouts.

use noloss_engines::EntryKind;
use serde_json::{Value, json};

use crate::transcripts::{CWD, Home, SEED, entries, ids, jsonl, read, spend, told, with};

pub(crate) const THREAD: &str = "01900000-0000-7000-8000-00000000000a";
const SEGMENT: &str = "01900000-0000-7000-8000-00000000000b";
const FORK: &str = "01900000-0000-7000-8000-00000000000c";

fn record(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload})
}

pub(crate) fn meta(id: &str, more: Value) -> Value {
    record(
        "session_meta",
        with(json!({"id": id, "timestamp": "2026-03-01T10:00:00Z", "cwd": CWD}), more),
    )
}

pub(crate) fn event(kind: &str, fields: Value) -> Value {
    record("event_msg", with(json!({"type": kind}), fields))
}

pub(crate) fn item(kind: &str, fields: Value) -> Value {
    event("item_completed", json!({"item": with(json!({"type": kind}), fields)}))
}

fn response(kind: &str, fields: Value) -> Value {
    record("response_item", with(json!({"type": kind}), fields))
}

fn message(role: &str, text: &str) -> Value {
    response("message", json!({"role": role, "content": [{"type": "input_text", "text": text}]}))
}

fn marked(kind: &str, text: &str) -> Value {
    let mut message = message("user", text);
    message["payload"]["internal_chat_message_metadata_passthrough"] =
        json!({"content_item_kinds": [kind]});
    message
}

pub(crate) fn typed(text: &str) -> Value {
    item("UserMessage", json!({"content": [{"type": "text", "text": text}]}))
}

fn calls(id: &str, tool: &str, arguments: Value) -> Value {
    response(
        "function_call",
        json!({"call_id": id, "name": tool, "arguments": arguments.to_string()}),
    )
}

fn script(id: &str, source: &str) -> Value {
    response("custom_tool_call", json!({"call_id": id, "name": "exec", "input": source}))
}

fn returns(id: &str, output: &str) -> Value {
    response("function_call_output", json!({"call_id": id, "output": output}))
}

fn count(total: u64, last: u64) -> Value {
    let tokens = |input| json!({"input_tokens": input, "output_tokens": 0});
    event(
        "token_count",
        json!({"info": {"total_token_usage": tokens(total), "last_token_usage": tokens(last)}}),
    )
}

fn rollout(records: impl IntoIterator<Item = Value>) -> Vec<Value> {
    [meta(THREAD, json!({}))].into_iter().chain(records).collect()
}

pub(crate) fn name(ids: &str) -> String {
    format!(".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-{ids}.jsonl")
}

/// A conversation in which much depends on an earlier record.
pub(crate) fn eventful() -> Vec<Value> {
    let question = json!({"id": "store", "question": "Which store?", "options": [{"label": "S3"}]});
    let ran = json!({"id": "c2", "command": ["bash", "-lc", "make"], "exit_code": 2, "aggregated_output": "no rule"});
    rollout([
        event("task_started", json!({})),
        marked("agents_md.instructions", "# AGENTS.md instructions\nAlways lint."),
        marked("user.text", "Add receipts. 領収書"),
        typed("Add receipts. 領収書"),
        calls("c1", "request_user_input", json!({"questions": [question]})),
        record("token_usage_record", json!({"usage": {"input_tokens": 100, "output_tokens": 7}})),
        returns("c1", r#"{"answers":{"store":{"answers":["S3"]}}}"#),
        count(100, 100),
        calls("c2", "exec_command", json!({"cmd": "make"})),
        item("CommandExecution", ran),
        returns("c2", "Process exited with code 2\nOutput:\nno rule"),
        typed("No new crates."),
        item("Plan", json!({"text": "1. Ship"})),
        message("assistant", "<proposed_plan>1. Ship</proposed_plan>"),
        event("task_complete", json!({})),
        typed("Implement the plan."),
        event(
            "task_complete",
            json!({"error": {"message": "Out.", "codex_error_info": "usage_limit_exceeded"}}),
        ),
    ])
}

#[test]
fn what_is_recorded_twice_is_told_once() {
    let entries = entries(&eventful());
    let expected = [
        "Prompt: Add receipts. 領収書",
        "asked: Which store? S3",
        "Which store? S3",
        "Run(make)",
        "Failed: no rule",
        "MidTurn: No new crates.",
        "assistant: 1. Ship",
        "Prompt: Implement the plan.",
        "approved: 1. Ship",
        "limit None",
    ];
    assert_eq!(told(&entries), expected);
    assert_eq!(spend(&entries), [1, 100, 7, 0]);
}

#[test]
fn code_mode_gives_its_plan_from_source_and_its_work_from_items() {
    let source = r#"// it's {step: "no", status: "no"}
        const plan = [{status: 'completed', step: 'Don\'t [stop]'}, {"step": `Caf\u00e9 \ud83d\ude00`, status: "pending"}];
        await tools.update_plan({plan});"#;
    let told = told(&entries(&rollout([
        script("c1", source),
        script("c2", r#"log("update_plan", [{step: "A", status: "pending"}])"#),
        item(
            "FileChange",
            json!({"id": "exec-1", "changes": {"/srv/shop/a.rs": {}}, "status": "completed"}),
        ),
        item("CommandExecution", json!({"id": "exec-2", "command": ["ls", "a b"], "exit_code": 0})),
    ])));
    let plan = "plan: Don't [stop] Completed, Café 😀 Pending";
    let expected =
        [plan, "Other", "Other", "Write([a.rs])", "Succeeded: ", "Run(ls 'a b')", "Succeeded: "];
    assert_eq!(told, expected);
}

#[test]
fn goals_replies_and_reports_reach_the_right_author() {
    let goal = || event("thread_goal_updated", json!({"goal": {"objective": "Ship it."}}));
    let answer =
        json!([{"answer": "S3", "questionItemId": r#"["request_user_input_async","c1",1]"#}]);
    let told = told(&entries(&rollout([
        goal(),
        goal(),
        item(
            "AgentMessage",
            json!({"id": "c1", "questions": [{"title": "When?"}, {"title": "Where?", "options": ["S3"]}]}),
        ),
        typed(&format!(
            "<send_user_message_question_reply>\n{answer}\n</send_user_message_question_reply>"
        )),
        response(
            "agent_message",
            json!({"content": [{"text": "Sender: /root/a\nPayload:\nTests added."}]}),
        ),
        message("developer", SEED),
        message("developer", "Be useful."),
    ])));
    let expected = [
        "Goal: Ship it.",
        "asked: When? ",
        "asked: Where? S3",
        "Where? S3",
        "report: Tests added.",
        "injected",
    ];
    assert_eq!(told, expected);
}

#[test]
fn older_versions_mark_nothing_and_may_record_a_message_in_one_place() {
    let said = |text| [message("user", text), event("user_message", json!({"message": text}))];
    let records = [
        &[message("user", "<environment_context><cwd>/</cwd></environment_context>")][..],
        &[message("user", "# AGENTS.md instructions for /srv/shop")],
        &said("yes"),
        &said("yes"),
        &said("<div>Why is this wide?</div>"),
        &said("# Context from my IDE setup:\n\na.rs\n\n## My request for Codex:\nFix it."),
        &[message("user", "Typed while it worked."), message("assistant", "A summary.")],
        &[event("thread_rolled_back", json!({"num_turns": 2}))],
    ];
    let entries = entries(&rollout(records.concat()));
    let expected = [
        "Prompt: yes",
        "Prompt: yes",
        "unknown message <div>",
        "Prompt: <div>Why is this wide?</div>",
        "Prompt: Fix it.",
        "Prompt: Typed while it worked.",
        "rewound Prompt: Fix it.",
    ];
    assert_eq!(told(&entries), expected);
    assert_ne!(entries[0].id, entries[1].id);
}

#[test]
fn older_outputs_say_in_their_own_ways_how_a_call_ended() {
    let patch = "*** Begin Patch\n*** Update File: a.rs\n*** Move to: b.rs\n*** End Patch";
    let told = told(&entries(&rollout([
        calls("c1", "shell", json!({"command": ["apply_patch", patch]})),
        returns("c1", r#"{"output":"Done","metadata":{"exit_code":0}}"#),
        returns("c2", "Exit code: 1\nWall time: 0 seconds\nOutput:\nExit code: 0"),
        returns("c3", "exec command rejected by user"),
        returns("c4", "Process running with session ID 7\nOutput:\n"),
        calls("c5", "write_stdin", json!({"session_id": 7})),
        returns("c5", "Process exited with code 1\nOutput:\n1 failed"),
    ])));
    let expected = [
        "Write([a.rs, b.rs])",
        "Succeeded: Done",
        "Failed: Exit code: 0",
        "Rejected: exec command rejected by",
        "Detached: Process running with ses",
        "Look",
        "Detached: ",
        "Failed: 1 failed",
    ];
    assert_eq!(told, expected);
}

#[test]
fn older_counts_repeat_restart_and_are_the_only_sign_of_a_limit() {
    let full = json!({"info": null, "rate_limits": {"primary": {"used_percent": 100.0, "resets_at": 1_800_000_000}}});
    let resumed = event("token_count", json!({"info": null}));
    let counts = [count(10, 10), count(10, 10), resumed, count(10, 10), count(40, 30)];
    let entries = entries(&rollout(counts.into_iter().chain([event("token_count", full)])));
    assert_eq!(spend(&entries), [3, 50, 0, 0]);
    assert_eq!(told(&entries), ["limit Some(1800000000)"]);
}

#[test]
fn the_oldest_rollouts_have_no_envelope() {
    let context =
        message("user", "<environment_context>\n<cwd>/srv/shop</cwd>\n</environment_context>");
    let payloads = [context, message("user", "Hello."), message("assistant", "Hi.")];
    let header = [json!({"id": THREAD, "instructions": null}), json!({"record_type": "state"})];
    let records = [&header[..], &payloads.map(|record| record["payload"].clone())].concat();
    let home = Home::new();
    let conversation = home.open("old.jsonl", jsonl(&records));
    assert_eq!(conversation.cwd.as_deref(), Some(CWD.as_ref()));
    assert_eq!(told(&read(&conversation)), ["Prompt: Hello.", "assistant: Hi."]);
}

fn segment(id: &str, base: Option<(&str, u64)>, prompts: &[&str]) -> String {
    let start = base.map_or(0, |(_, end)| end);
    let base = base.map(|(thread, end)| json!({"thread_id": thread, "end_ordinal_exclusive": end}));
    let first =
        meta(id, json!({"history_base": base, "timestamp": format!("2026-03-01T10:00:0{start}Z")}));
    let records = [first].into_iter().chain(prompts.iter().map(|text| typed(text)));
    jsonl(
        &records
            .zip(start..)
            .map(|(record, n)| with(record, json!({"ordinal": n})))
            .collect::<Vec<_>>(),
    )
}

#[test]
fn a_thread_is_followed_across_a_rewind_and_a_fork() {
    let home = Home::new();
    let first = home.write(&name(THREAD), segment(THREAD, None, &["Start.", "Use XML."]));
    home.write(
        &name(&format!("{THREAD}_{SEGMENT}")),
        segment(THREAD, Some((THREAD, 2)), &["Use XML.", "Later."]),
    );
    home.write(&name(FORK), segment(FORK, Some((SEGMENT, 4)), &["Forked."]));
    let of =
        |id| read(&crate::engine("codex").find_session(&home.environment(), id).unwrap().unwrap());
    let (thread, fork) = (of(THREAD), of(FORK));
    let shared =
        ["Prompt: Start.", "Prompt: Use XML.", "rewound Prompt: Use XML.", "Prompt: Use XML."];
    assert_eq!(told(&thread), [&shared[..], &["Prompt: Later."]].concat());
    assert_eq!(told(&fork), [&shared[..], &["Prompt: Forked."]].concat());
    assert_eq!(ids(&thread[..4]), ids(&fork[..4]));
    assert_ne!(thread[1].id, thread[3].id);

    std::fs::remove_file(first).unwrap();
    assert_eq!(told(&of(FORK))[0], format!("unreadable rollout {THREAD}"));
}

#[test]
fn a_fork_that_is_rewound_into_what_it_inherited_takes_back_its_own_prompts_too() {
    for (end, first_gone) in [(2, "Use XML."), (3, "Forked.")] {
        let home = Home::new();
        home.write(&name(THREAD), segment(THREAD, None, &["Start.", "Use XML.", "Not shared."]));
        home.write(&name(FORK), segment(FORK, Some((THREAD, 3)), &["Forked."]));
        let rewound = segment(FORK, Some((THREAD, end)), &["Use CSV."]);
        let told = told(&read(&home.open(&name(&format!("{FORK}_{SEGMENT}")), rewound)));
        let rewind = format!("rewound Prompt: {first_gone}");
        assert_eq!(told[2..], ["Prompt: Forked.", &rewind, "Prompt: Use CSV."]);
    }
}

#[test]
fn a_history_that_names_itself_ends() {
    let home = Home::new();
    home.write(&name(FORK), segment(FORK, Some((THREAD, 9)), &["One."]));
    let entries = read(&home.open(&name(THREAD), segment(THREAD, Some((FORK, 8)), &["Two."])));
    assert!(matches!(entries[0].what, EntryKind::Unreadable { .. }));
    assert_eq!(told(&entries).last().unwrap(), "Prompt: Two.");
}

#[test]
fn the_same_words_in_unrelated_threads_have_other_ids() {
    let [one, other] = [THREAD, FORK].map(|id| entries(&[meta(id, json!({})), typed("Hello.")]));
    assert_ne!(ids(&one), ids(&other));
}

#[test]
fn a_reviews_results_are_a_report_and_not_the_users_words() {
    let results = "<user_action>\n<action>review</action>\n<results>\n[P1] Tax is lost\n</results>\n</user_action>";
    let entries = entries(&[meta(THREAD, json!({})), message("user", results)]);
    assert_eq!(told(&entries), ["report: [P1] Tax is lost"]);
}
