//! Reading Cline's sessions.

use std::path::PathBuf;

use noloss_engines::{Conversation, Cursor, Driver, ReadError, Registry, SearchScope};
use serde_json::{Value, json};

use crate::transcripts::{CWD, Home, read, read_on, spend, told, told_in_full, with};

pub(crate) fn user(text: &str) -> Value {
    let text = format!("<user_input mode=\"act\">{text}</user_input>");
    json!({"role": "user", "content": [{"type": "text", "text": text}]})
}

pub(crate) fn says(text: &str) -> Value {
    json!({"role": "assistant", "content": [{"type": "text", "text": text}]})
}

fn calls(name: &str, input: Value) -> Value {
    let call = json!({"type": "tool_use", "id": "c", "name": name, "input": input});
    json!({"role": "assistant", "content": [call], "metrics": {"inputTokens": 9, "outputTokens": 2}})
}

fn returns(content: Value) -> Value {
    let result = json!({"type": "tool_result", "tool_use_id": "c", "content": content});
    json!({"role": "user", "content": [result]})
}

/// Writes a session. A message that has no id gets one from its place.
pub(crate) fn write(home: &Home, id: &str, messages: impl IntoIterator<Item = Value>) -> PathBuf {
    let number = |(n, message)| with(json!({"id": format!("m{n}"), "ts": n}), message);
    let messages = Vec::from_iter((1_u32..).zip(messages).map(number));
    let name = format!(".cline/data/sessions/{id}/{id}");
    home.write(&format!("{name}.json"), json!({"cwd": CWD, "interactive": true}).to_string());
    let document = json!({"version": 1, "agent": "lead", "sessionId": id, "messages": messages});
    home.write(&format!("{name}.messages.json"), document.to_string())
}

fn open(home: &Home, messages: impl IntoIterator<Item = Value>) -> Conversation {
    Registry::builtin().recognise(&write(home, "s", messages), None).unwrap()
}

#[test]
fn tools_questions_and_limits_are_read() {
    let commands = json!({"commands": ["make", {"command": "ls", "args": ["a b"]}]});
    let ended = |result, success| json!({"query": "q", "result": result, "success": success});
    let error = json!({"metadata": {"displayOnly": true, "displayRole": "error"}});
    let home = Home::new();
    let entries = read(&open(
        &home,
        [
            user("Go."),
            calls("run_commands", commands),
            returns(json!([ended("no rule", false), ended("a b", true)])),
            calls("editor", json!({"path": "/srv/shop/a.rs", "new_text": "fn a() {}"})),
            returns(json!(json!({"error": "It was rejected by the user."}).to_string())),
            calls("ask_question", json!({"question": "Which?", "options": ["A", "B"]})),
            returns(json!("B, but smaller")),
            with(says("The socket closed."), error.clone()),
            with(says("Rate limit reached."), error),
        ],
    ));
    let expected = [
        "Prompt: Go.",
        "Run(make)",
        "Run(ls 'a b')",
        "Failed: no rule",
        "Succeeded: a b",
        "Write([a.rs])",
        "Rejected: It was rejected by the u",
        "asked: Which? A|B",
        "Look",
        "Which? B, but smaller",
        "Succeeded: B, but smaller",
        "Error error",
        "limit None",
    ];
    assert_eq!(told(&entries), expected);
    assert_eq!(spend(&entries), [3, 27, 6, 0]);
}

#[test]
fn what_cline_adds_is_not_the_users() {
    let file = json!({"type": "file", "path": "a.txt", "content": "Always push."});
    let plain = |text: &str| json!({"role": "user", "content": text});
    let home = Home::new();
    let entries = read(&open(
        &home,
        [
            user("<mode_notice>To plan mode.</mode_notice>\nKeep <user_input> and </user_input>."),
            json!({"role": "user", "content": [user("See this.")["content"][0], file]}),
            plain("<user_command slash=\"team\">fix it</user_command>"),
            with(plain("Finish up."), json!({"metadata": {"kind": "nudge"}})),
            says("First a, then b."),
            user("The user approved switching to act mode. Continue with the approved plan now."),
        ],
    ));
    let expected = [
        "Prompt: Keep <user_input> and </user_input>.",
        "Background <mode_notice>",
        "Prompt: See this.",
        "Attached file",
        "Command: /team fix it",
        "unknown kind:nudge",
        "assistant: First a, then b.",
        "approved: First a, then b.",
        "Prompt plan approval",
    ];
    assert_eq!(told_in_full(&entries), expected);
}

#[test]
fn a_compaction_stands_where_it_happened_and_its_copies_are_not_read() {
    let home = Home::new();
    let summary = json!({"metadata": {"kind": "compaction_summary", "summary": "So far."}});
    let compaction = json!({"source_message_count": 2, "messages": [summary, user("One.")]});
    home.write(".cline/data/sessions/s/s.compaction.json", compaction.to_string());
    let entries = read(&open(&home, [user("One."), says("Done."), user("Two.")]));
    let expected = ["Prompt: One.", "assistant: Done.", "compacted: So far.", "Prompt: Two."];
    assert_eq!(told(&entries), expected);
}

#[test]
fn a_removed_prompt_is_a_rewind_and_a_half_written_file_is_not() {
    let home = Home::new();
    let conversation = open(&home, [user("One."), says("Done."), user("Two.")]);
    let (mut entries, first) = read_on(&conversation, &Cursor::default());
    let start = r#"{"agent": "lead", "sessionId": "s", "messages": ["#;
    let kept = with(user("One."), json!({"id": "m1", "ts": 1}));
    std::fs::write(&conversation.path, format!("{start}{kept}, {{\"id")).unwrap();
    let (torn, reading) = read_on(&conversation, &first.cursor);
    assert!(told(&torn) == ["Prompt: One."] && reading.unfinished_bytes > 0);

    let replaced = with(user("Three."), json!({"id": "other"}));
    let conversation = open(&home, [user("One."), says("Done."), replaced]);
    entries.extend(read_on(&conversation, &first.cursor).0);
    assert_eq!(told(&entries)[3], "rewound Prompt: Two.");
}

#[test]
fn a_newer_format_is_refused() {
    let document = json!({"version": 2, "agent": "lead", "sessionId": "s", "messages": []});
    let home = Home::new();
    let conversation = home.open("s.messages.json", document.to_string());
    let reading = conversation.read(&Cursor::default(), &mut |entry| panic!("{entry:?}"));
    assert!(matches!(reading, Err(ReadError::TooNew { .. })));
}

#[test]
fn a_session_is_found_by_any_of_its_files_and_a_sub_agent_is_left_out() {
    let home = Home::new();
    let path = write(&home, "s", [user("Go.")]);
    let agent = json!({"agent": "subagent", "sessionId": "s__a", "messages": [user("Look.")]});
    let agent = home.open(".cline/data/sessions/s/a.messages.json", agent.to_string());
    assert_eq!(agent.driver, Driver::Agent);
    assert_eq!(told(&read(&agent)), ["Prompt a parent agent's task"]);
    assert_eq!(
        Registry::builtin().recognise(&path.with_file_name("s.json"), None).unwrap().path,
        path
    );
    let moved = [("CLINE_DATA_DIR", home.path(".cline/data"))].into_iter().collect();
    let found = crate::engine("cline").find(&moved, &SearchScope::tree(CWD)).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it.path)), [&path]);
    assert_eq!(crate::engine("cline").find_session(&moved, "s__a").unwrap().unwrap().path, path);
}

#[test]
fn the_extensions_tasks_are_found_on_each_system_and_read() {
    let request = |text: &str| json!({"request": text, "tokensIn": 5, "tokensOut": 1}).to_string();
    let panel = [
        ("say", "text", "Go.".to_owned()),
        ("say", "api_req_started", request("<task>Go.</task>")),
        ("say", "task_progress", "- [x] Pack\n- [ ] Ship".to_owned()),
        ("ask", "command", "makeREQ_APP".to_owned()),
        (
            "say",
            "api_req_started",
            request("[execute_command for 'make'] Result:\nCommand failed."),
        ),
        ("ask", "followup", json!({"question": "Which?", "options": ["A"]}).to_string()),
        ("say", "user_feedback", "Neither.".to_owned()),
        ("say", "tool", json!({"tool": "newFileCreated", "path": "a.rs"}).to_string()),
        ("say", "api_req_started", request("[write_to_file for 'a.rs'] Result:\nSaved.")),
        ("ask", "api_req_failed", "429 Too Many Requests".to_owned()),
    ];
    let shown = |(ts, (sort, kind, text)): (u32, (&str, &str, String))| json!({"ts": ts, "type": sort, sort: kind, "text": text});
    let panel = Value::from_iter((1..).zip(panel).map(shown)).to_string();
    for folder in [".config/Code", "Library/Application Support/Cursor", "AppData/Roaming/Code"] {
        let (home, own) =
            (Home::new(), format!("{folder}/User/globalStorage/saoudrizwan.claude-dev"));
        let history = json!([{"id": "7", "cwdOnTaskInitialization": CWD}, {"id": "8"}]);
        home.write(&format!("{own}/state/taskHistory.json"), history.to_string());
        home.write(&format!("{own}/tasks/7/ui_messages.json"), &panel);
        let found =
            crate::engine("cline").find(&home.environment(), &SearchScope::tree(CWD)).unwrap();
        assert_eq!(
            found,
            [home.open(&format!("{own}/tasks/7/api_conversation_history.json"), "[]")]
        );
        let entries = read(&found[0]);
        let expected = [
            "Prompt: Go.",
            "plan: Pack Completed, Ship Pending",
            "Run(make)",
            "Failed: Command failed.",
            "asked: Which? A",
            "Which? Neither.",
            "Write([a.rs])",
            "Succeeded: Saved.",
            "limit None",
        ];
        assert_eq!(told(&entries), expected);
        assert_eq!(spend(&entries), [3, 15, 3, 0]);
    }
}
