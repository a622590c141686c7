//! Reading Cursor's transcripts, chat stores and editor database.

use std::path::PathBuf;

use noloss_engines::{Conversation, Cursor, Environment, ReadError, Registry, SearchScope};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::transcripts::{CWD, Home, entries, ids, jsonl, read, read_on, told, told_in_full};

const SECRET: &str = "made-up-secret";
const TRANSCRIPT: &str = ".cursor/projects/srv-shop/agent-transcripts/s/s.jsonl";
const UNSEEN: &str = "missing the results of tool calls";

fn message(role: &str, block: Value) -> Value {
    json!({"role": role, "message": {"content": [block]}})
}

fn raw(text: &str) -> Value {
    message("user", json!({"type": "text", "text": text}))
}

pub(crate) fn user(text: &str) -> Value {
    raw(&format!("<user_query>\n{text}\n</user_query>"))
}

pub(crate) fn says(text: &str) -> Value {
    message("assistant", json!({"type": "text", "text": text}))
}

fn calls(name: &str, input: Value) -> Value {
    message("assistant", json!({"type": "tool_use", "name": name, "input": input}))
}

fn question() -> Value {
    let options = json!([{"id": "a", "label": "Apples"}, {"id": "b", "label": "Beans"}]);
    json!({"questions": [{"id": "q", "prompt": "Which?", "options": options}]})
}

pub(crate) fn eventful() -> Vec<Value> {
    let todos = json!([{"id": "1", "content": "Pack", "status": "pending"}]);
    vec![
        user("Go."),
        says("Looking.\n\n[REDACTED]"),
        calls("TodoWrite", json!({"merge": false, "todos": todos})),
        calls("TodoWrite", json!({"merge": true, "todos": [{"id": "1", "status": "completed"}]})),
        calls("Write", json!({"path": "a.rs", "contents": ""})),
        calls("AskQuestion", question()),
        json!({"type": "turn_ended", "status": "error", "error": "User aborted request"}),
        json!({"type": "turn_ended", "status": "error", "error": "You've hit your usage limit."}),
    ]
}

fn find(environment: &Environment, folder: impl AsRef<std::path::Path>) -> Vec<Conversation> {
    crate::engine("cursor").find(environment, &SearchScope::tree(folder)).unwrap()
}

#[test]
fn a_transcript_is_read_and_its_lack_of_results_is_named_once() {
    let mut lines = told(&entries(&eventful()));
    assert_eq!(lines.extract_if(.., |line| line.starts_with(UNSEEN)).count(), 1);
    lines.retain(|line| !["Look", "Unknown: "].contains(&line.as_str()));
    let expected = [
        "Prompt: Go.",
        "Reasoning",
        "assistant: Looking.",
        "plan: #1 Pack Pending",
        "task: #1 Completed",
        "Write([a.rs])",
        "asked: Which? Apples|Beans",
        "Interrupted",
        "limit None",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn only_the_query_is_the_users_and_the_timestamp_dates_it() {
    let entries = entries(&[
        raw("<timestamp>Sunday, Jul 5, 2026, 1:06 PM (UTC-3:30)</timestamp>\n<novel>x</novel>\n\
             <code_selection>fn a()</code_selection>\n<user_query>\n<b>Fix</b>\n</user_query>"),
        raw("Plain words."),
        raw("[Previous conversation summary]: So far."),
    ]);
    let expected = [
        "Prompt: <b>Fix</b>",
        "unknown text <novel>",
        "Attached <code_selection>",
        "Prompt: Plain words.",
        "compacted: [Previous conversation summary]: So far.",
    ];
    assert_eq!(told_in_full(&entries), expected);
    assert_eq!(entries[0].at, "2026-07-05T16:36:00Z".parse().ok());
}

#[test]
fn a_prompt_that_is_removed_is_rewound_and_is_new_if_it_is_sent_again() {
    let (home, whole) = (Home::new(), [user("One."), says("Done."), user("Two.")]);
    let (mut cursor, mut all) = (Cursor::default(), Vec::new());
    for count in [3, 2, 3] {
        let (entries, reading) = read_on(&home.open(TRANSCRIPT, jsonl(&whole[..count])), &cursor);
        let fresh = Vec::from_iter(entries.into_iter().filter(|it| !ids(&all).contains(&&*it.id)));
        all.extend(fresh);
        cursor = reading.cursor;
    }
    assert_eq!(told(&all)[2..], ["Prompt: Two.", "rewound Prompt: Two.", "Prompt: Two."]);
}

#[test]
fn a_subfolders_transcript_is_found_and_a_namesake_siblings_is_not() {
    let home = Home::new();
    for (folder, id) in
        [("shop/web.app", "inner"), ("shop-old", "sibling"), ("shop-api", "namesake")]
    {
        let folder = home.write(&format!("{folder}/a"), "").with_file_name("");
        let slug = folder.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let name =
            format!(".cursor/projects/{}/agent-transcripts/{id}.jsonl", slug.trim_matches('-'));
        home.write(&name, jsonl(&[user("Go.")]));
    }
    home.write("shop/api/a", "");
    for (from, id, folder) in
        [("shop", "inner", "shop/web.app"), ("shop-api", "namesake", "shop-api")]
    {
        let found = find(&home.environment(), home.path(from));
        let found = Vec::from_iter(found.iter().map(|it| (&*it.session, it.cwd.clone())));
        assert_eq!(found, [(id, Some(home.path(folder)))]);
    }
}

/// A chat store whose root lists all messages but the first, which a rewind has left behind.
fn write_chat(home: &Home, messages: &[Value]) -> PathBuf {
    let path = home.write(".cursor/chats/0123/s/store.db", "");
    let database = Connection::open(&path).unwrap();
    let schema =
        "PRAGMA synchronous = OFF; CREATE TABLE blobs (id, data); CREATE TABLE meta (key, value)";
    database.execute_batch(schema).unwrap();
    let mut root = vec![0x50, 0x81, 0x01];
    for (number, message) in (0_u8..).zip(messages) {
        let blob = ([number; 32], message.to_string().into_bytes());
        database.execute("INSERT INTO blobs VALUES (lower(hex(?)), ?)", blob).unwrap();
        root.extend([0x0A, 32].into_iter().chain([number; 32]).filter(|_| number > 0));
    }
    database.execute("INSERT INTO blobs VALUES ('root', ?)", [root]).unwrap();
    let meta =
        json!({"workspacePath": CWD, "latestRootBlobId": "root", "blobEncryptionKey": SECRET});
    database.execute("INSERT INTO meta VALUES ('0', hex(?))", [meta.to_string()]).unwrap();
    path
}

#[test]
fn a_chat_store_is_read_alone_or_gives_a_transcript_its_results() {
    let call = |id, name, args| {
        let call = json!({"type": "tool-call", "toolCallId": id, "toolName": name, "args": args});
        json!({"role": "assistant", "content": [call]})
    };
    let result = |id, result| json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": id, "result": result}]});
    let (home, make) = (Home::new(), json!({"command": "make"}));
    write_chat(
        &home,
        &[
            json!({"role": "user", "content": "<user_query>Taken back.</user_query>"}),
            json!({"role": "user", "content": "<user_query>Go.</user_query>"}),
            call("1", "Shell", make.clone()),
            result("1", "Exit code: 2"),
            call("2", "Shell", make.clone()),
            result("2", "Exit code: 0"),
            call("3", "AskQuestion", question()),
            result("3", "User questions responses:\nQuestion q: Selected option(s) b"),
        ],
    );
    let alone = read(&find(&home.environment(), CWD)[0]);
    let expected = [
        "Prompt: Go.",
        "Run(make)",
        "Failed: Exit code: 2",
        "Run(make)",
        "Succeeded: Exit code: 0",
        "asked: Which? Apples|Beans",
        "Look",
        "Which? Beans",
    ];
    assert_eq!(told(&alone)[..8], expected);
    assert!(!format!("{alone:?}").contains(SECRET));

    let shell = calls("Shell", make);
    let lines = [user("Go."), shell.clone(), shell, calls("AskQuestion", question())];
    let path = home.write(TRANSCRIPT, jsonl(&lines));
    let found = find(&home.environment(), CWD);
    assert_eq!((found.len(), &found[0].path), (1, &path));
    assert_eq!(ids(&read(&found[0])), ids(&alone));
}

fn write_editor(home: &Home, folder: &str, bubbles: &[Value]) -> PathBuf {
    let path = home.write(&format!("{folder}/Cursor/User/globalStorage/state.vscdb"), "");
    let database = Connection::open(&path).unwrap();
    // Any query of this view fails.
    let schema = "PRAGMA synchronous = OFF;
        CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB);
        CREATE VIEW ItemTable AS SELECT 'cursorAuth/accessToken' AS key, json('{') AS value";
    database.execute_batch(schema).unwrap();
    assert!(database.query_one("SELECT value FROM ItemTable", [], |_| Ok(())).is_err());
    let listed = Vec::from_iter((0..bubbles.len()).map(|n| json!({"bubbleId": format!("b{n}")})));
    let composer = json!({
        "name": "Shop", "lastUpdatedAt": 5, "blobEncryptionKey": SECRET,
        "workspaceIdentifier": {"uri": {"fsPath": CWD}}, "fullConversationHeadersOnly": listed,
    });
    let rows = [
        ("composerData:s".to_owned(), composer.to_string()),
        ("composerData:broken".to_owned(), "{".to_owned()),
        ("cursorAuth/refreshToken".to_owned(), SECRET.to_owned()),
    ];
    let bubbles =
        bubbles.iter().enumerate().map(|(n, it)| (format!("bubbleId:s:b{n}"), it.to_string()));
    for row in rows.into_iter().chain(bubbles) {
        database.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", row).unwrap();
    }
    path
}

#[test]
fn the_editors_conversations_are_read_on_each_system_and_its_credentials_are_not() {
    let call = json!({
        "name": "run_terminal_command_v2", "status": "completed", "rawArgs": "",
        "params": r#"{"command": "make"}"#, "result": r#"{"output": "no rule", "exitCodeV2": 2}"#,
    });
    let bubbles = [
        json!({"_v": 3, "type": 1, "text": "Fix this.", "context": {"selections": [{"text": "fn a()"}]}}),
        json!({"_v": 3, "type": 2, "text": "Trying.", "toolFormerData": call}),
    ];
    for folder in [".config", "Library/Application Support", "AppData/Roaming"] {
        let home = Home::new();
        let path = write_editor(&home, folder, &bubbles);
        home.write(TRANSCRIPT, jsonl(&[user("Fix this.")]));
        let (before, found) = (std::fs::read(&path).unwrap(), find(&home.environment(), CWD));
        assert_eq!((found.len(), &found[0].path), (1, &path));
        let (entries, reading) = read_on(&found[0], &Cursor::default());
        let expected = [
            "Prompt: Fix this.",
            "Attached selections",
            "assistant: Trying.",
            "Run(make)",
            "Failed: no rule",
        ];
        assert_eq!(told(&entries), expected);
        assert!(!format!("{found:?} {entries:?} {reading:?}").contains(SECRET));
        assert!(std::fs::read(&path).unwrap() == before);
    }
}

#[test]
fn the_editors_table_of_heads_is_used_where_it_has_one() {
    let home = Home::new();
    let path = write_editor(&home, ".config", &[json!({"type": 1, "text": "Go."})]);
    let heads = r#"CREATE TABLE composerHeaders (composerId, lastUpdatedAt, isSubagent, value);
        INSERT INTO composerHeaders VALUES
            ('s', 7, 0, '{"workspaceIdentifier": {"uri": {"fsPath": "/srv/moved"}}}'),
            ('draft', 8, 0, '{"workspaceIdentifier": {"uri": {"fsPath": "/srv/moved"}}}')"#;
    Connection::open(path).unwrap().execute_batch(heads).unwrap();
    let found = find(&home.environment(), "/srv/moved");
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.updated.as_millisecond())), [7]);
}

#[test]
fn newer_stores_are_refused() {
    let home = Home::new();
    home.write(".cursor/chats/0123/s/meta.json", r#"{"schemaVersion": 2}"#);
    let editor = write_editor(&home, ".config", &[json!({"_v": 4, "type": 1})]);
    for path in [write_chat(&home, &[]), editor] {
        let conversation = Registry::builtin().recognise(&path, None).unwrap();
        let reading = conversation.read(&Cursor::default(), &mut |entry| panic!("{entry:?}"));
        assert!(matches!(reading, Err(ReadError::TooNew { .. })), "{reading:?}");
    }
}
