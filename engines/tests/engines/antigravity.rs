//! Reading Antigravity's logs.

use std::path::PathBuf;

use noloss_engines::{Conversation, Cursor, SearchScope};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::transcripts::{CWD, Home, entries, jsonl, read, told, told_in_full, with};

const HOME: &str = ".gemini/antigravity-cli";
const ARTIFACTS: &str = "/home/u/.gemini/antigravity/brain/s";

fn step(source: &str, kind: &str, content: &str) -> Value {
    json!({"source": source, "type": kind, "status": "DONE", "content": content})
}

pub(crate) fn user(text: &str) -> Value {
    let metadata = "<ADDITIONAL_METADATA>\nIt is noon.\n</ADDITIONAL_METADATA>";
    step(
        "USER_EXPLICIT",
        "USER_INPUT",
        &format!("<USER_REQUEST>\n{text}\n</USER_REQUEST>\n{metadata}"),
    )
}

pub(crate) fn says(text: &str) -> Value {
    step("MODEL", "PLANNER_RESPONSE", text)
}

fn calls(calls: &[(&str, Value)]) -> Value {
    let calls =
        Vec::from_iter(calls.iter().map(|(name, args)| json!({"name": name, "args": args})));
    with(says(""), json!({"tool_calls": calls}))
}

fn returns(text: &str) -> Value {
    step("MODEL", "GENERIC", &format!("Created At: noon\nCompleted At: noon\n\n{text}"))
}

fn numbered(steps: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let number = |(n, step)| with(step, json!({"step_index": n}));
    (0_u32..).zip(steps).map(number).collect()
}

fn write_log(home: &Home, id: &str, name: &str, steps: impl IntoIterator<Item = Value>) -> PathBuf {
    home.write(&format!("{HOME}/brain/{id}/.system_generated/logs/{name}"), jsonl(&numbered(steps)))
}

pub(crate) fn write(home: &Home, id: &str, steps: impl IntoIterator<Item = Value>) -> PathBuf {
    let prompt = json!({"conversationId": id, "workspace": CWD});
    home.write(&format!("{HOME}/history.jsonl"), jsonl(&[prompt]));
    write_log(home, id, "transcript_full.jsonl", steps)
}

fn find(home: &Home, folder: &str) -> Vec<Conversation> {
    crate::engine("agy").find(&home.environment(), &SearchScope::tree(folder)).unwrap()
}

pub(crate) fn eventful() -> Vec<Value> {
    let tasks = format!("{ARTIFACTS}/task.md");
    let list = "- [/] Pack <!-- id: 0 -->\n- `[ ]` Ship\n";
    let edit = json!({"TargetFile": tasks, "TargetContent": "[/]", "ReplacementContent": "[x]"});
    let questions = json!([{"question": "Which?", "options": ["A", "B"]}, {"question": "When?"}]);
    numbered([
        user("Go."),
        step("SYSTEM", "CHECKPOINT", "{{ CHECKPOINT 0 }} A title."),
        calls(&[("write_to_file", json!({"TargetFile": tasks, "CodeContent": list}))]),
        returns(""),
        calls(&[("replace_file_content", edit), ("ask_question", json!({"questions": questions}))]),
        returns(""),
        returns("A1: B\nA2: User Skipped"),
        step("SYSTEM", "CHECKPOINT", "{{ CHECKPOINT 1 }} So far."),
        with(
            step("SYSTEM", "ERROR_MESSAGE", ""),
            json!({"error": "RESOURCE_EXHAUSTED (code 429)"}),
        ),
    ])
}

#[test]
fn tasks_questions_checkpoints_and_limits_are_read() {
    let mut lines = told(&entries(&eventful()));
    lines.retain(|line| line != "Look" && !line.starts_with("Succeeded"));
    let expected = [
        "Prompt: Go.",
        "plan: Pack InProgress, Ship Pending",
        "asked: Which? A|B",
        "asked: When? ",
        "plan: Pack Completed, Ship Pending",
        "Which? B",
        "compacted: {{ CHECKPOINT 1 }} So far.",
        "limit None",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_result_finds_its_call_in_any_order_and_arguments_may_be_encoded() {
    let encoded = json!({"CommandLine": "\"make \\\"all\\\"\"", "WaitMsBeforeAsync": "500"});
    let plain = json!({"TargetFile": "a.rs", "CodeContent": "\"text\""});
    let mut steps = numbered([
        user("Go."),
        calls(&[("run_command", encoded), ("write_to_file", plain)]),
        step("SYSTEM", "EPHEMERAL_MESSAGE", "Be brief."),
        returns("The command exited with code 2."),
        returns("Created."),
    ]);
    steps[1..].reverse();
    let expected = [
        "Prompt: Go.",
        r"Run(make \all\)",
        "Write([a.rs])",
        "Failed: The command exited with ",
        "Succeeded: Created.",
    ];
    assert_eq!(told(&entries(&steps)), expected);
}

#[test]
fn a_review_gives_the_users_comments_and_the_plan_that_was_approved() {
    let plan = format!("{ARTIFACTS}/implementation_plan.md");
    let review = format!(
        "Comments on artifact URI: file://{plan}\n\nThe user has approved this document.\n\n\
         Selection:\n>Use a queue\n\nComment: \"No new service.\"\n\n<USER_REQUEST>\nStart.\n</USER_REQUEST>"
    );
    let entries = entries(&numbered([
        calls(&[("write_to_file", json!({"TargetFile": plan, "CodeContent": "Use a queue."}))]),
        returns(""),
        step("USER_EXPLICIT", "USER_INPUT", &review),
    ]));
    let expected = [
        "Prompt: No new service.\nStart.",
        "Background reviewed document",
        "Prompt verdict",
        "Attached selection",
        "approved: Use a queue.",
    ];
    assert_eq!(told_in_full(&entries)[2..], expected);
}

#[test]
fn the_full_log_is_preferred_and_what_the_short_one_lacks_is_named() {
    let (home, cut) = (Home::new(), json!({"truncated_fields": ["content"]}));
    let listing = calls(&[("list_dir", json!({"DirectoryPath": CWD}))]);
    let short = write_log(&home, "s", "transcript.jsonl", [with(user("Keep"), cut), listing]);
    assert!(told(&read(&find(&home, CWD)[0]))[1].starts_with("missing a part of a long prompt"));
    let full = write(&home, "s", [user("Keep it all.")]);
    assert_eq!(crate::engine("agy").reopen("s", &short).unwrap().unwrap().path, full);
}

#[test]
fn a_conversation_that_has_no_log_is_found_and_refused() {
    let home = Home::new();
    home.write(&format!("{HOME}/conversations/s.pb"), [0xC3; 64]);
    write_log(&home, "child", "transcript.jsonl", [user("Look around.")]);
    let summaries = r#"CREATE TABLE conversation_summaries (conversation_id, workspace_uris, parent_conversation_id);
        INSERT INTO conversation_summaries VALUES
            ('s', '["file:///srv/a", "file:///srv/my%20shop"]', ''),
            ('unused', '["file:///srv/my%20shop"]', ''),
            ('child', '["file:///srv/my%20shop"]', 's')"#;
    let database = Connection::open(home.path(&format!("{HOME}/conversation_summaries.db")));
    database.unwrap().execute_batch(summaries).unwrap();
    let unused = Connection::open(home.path(&format!("{HOME}/conversations/unused.db")));
    unused.unwrap().execute_batch("CREATE TABLE steps (idx)").unwrap();
    let found = find(&home, "/srv/my shop");
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it.session)), ["s"]);
    let reading = found[0].read(&Cursor::default(), &mut |entry| panic!("{entry:?}"));
    let error = reading.unwrap_err().to_string();
    assert!(error.contains("encrypted") && error.contains("export"), "{error}");
    let parent = crate::engine("agy").find_session(&home.environment(), "child").unwrap();
    assert_eq!(parent.unwrap().session, "s");
}
