//! Reading opencode's database and its export.

use noloss_engines::{Conversation, Cursor, Entry, Registry};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::transcripts::{CWD, Home, SEED, ids, read, read_on, spend, told, with};

const DATABASE: &str = ".local/share/opencode/opencode.db";
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, revert, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, data);";

/// A running opencode, whose writes are still in the log beside its database.
struct Running {
    home: Home,
    connection: Connection,
}

impl Running {
    fn new() -> Self {
        let home = Home::new();
        let connection = Connection::open(home.write(DATABASE, "")).unwrap();
        connection.execute_batch(SCHEMA).unwrap();
        Self { home, connection }
    }

    fn run(&self, statement: &str) {
        self.connection.execute_batch(statement).unwrap();
    }

    /// Writes the session's messages, over any of the same time.
    fn save(&self, session: &str, messages: &[Value]) -> Conversation {
        self.run(&format!(
            "INSERT OR IGNORE INTO session VALUES ('{session}', NULL, '{CWD}', 'Shop', NULL, 1)"
        ));
        for message in messages {
            let created = message["info"]["time"]["created"].as_i64().unwrap();
            let id = format!("{session}-{created}");
            let row = (&id, session, created, message["info"].to_string());
            self.connection.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", row).unwrap();
            for (index, part) in message["parts"].as_array().unwrap().iter().enumerate() {
                let row = (format!("{id}-{index:02}"), &id, session, part.to_string());
                self.connection.execute("REPLACE INTO part VALUES (?, ?, ?, ?)", row).unwrap();
            }
        }
        crate::engine("opencode").find_session(&self.home.environment(), session).unwrap().unwrap()
    }
}

/// Reads as an importer does, keeping each entry once.
#[derive(Default)]
struct Importer {
    cursor: Cursor,
    seen: Vec<Entry>,
}

impl Importer {
    fn news(&mut self, conversation: &Conversation) -> Vec<String> {
        let (mut entries, reading) = read_on(conversation, &self.cursor);
        let before = told(&self.seen).len();
        entries.retain(|entry| self.seen.iter().all(|seen| seen.id != entry.id));
        self.seen.extend(entries);
        self.cursor = reading.cursor;
        told(&self.seen).split_off(before)
    }
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn user(created: i64, parts: &[Value]) -> Value {
    json!({"info": {"role": "user", "time": {"created": created}, "summary": {"diffs": []}}, "parts": parts})
}

fn reply(created: i64, more: Value, parts: &[Value]) -> Value {
    let info = json!({
        "role": "assistant", "time": {"created": created, "completed": created + 5}, "cost": 0.002,
        "tokens": {"input": 10, "output": 5, "reasoning": -1, "cache": {"read": 80, "write": 10}},
    });
    json!({"info": with(info, more), "parts": parts})
}

fn tool(tool: &str, input: Value, state: Value) -> Value {
    let state = with(json!({"status": "completed", "input": input, "output": "Printed."}), state);
    json!({"type": "tool", "tool": tool, "callID": tool, "state": state})
}

fn eventful() -> Vec<Value> {
    let refusal = "The user rejected permission to use this specific tool call with the following feedback: Use make.";
    let synthetic = |said| with(text(said), json!({"synthetic": true}));
    let image = json!({"type": "file", "url": "data:image/png;base64,AAAA"});
    vec![
        user(10, &[text("Add receipts."), synthetic("Always lint."), synthetic(SEED), image]),
        reply(
            20,
            json!({}),
            &[
                tool(
                    "todowrite",
                    json!({"todos": [{"content": "Ship", "status": "in_progress"}]}),
                    json!({}),
                ),
                tool("bash", json!({"command": "make"}), json!({"metadata": {"exit": 2}})),
                tool(
                    "edit",
                    json!({"filePath": "/srv/shop/a.rs"}),
                    json!({"status": "error", "error": refusal}),
                ),
                tool(
                    "question",
                    json!({"questions": [{"question": "Where?"}]}),
                    json!({"metadata": {"answers": [["S3"]]}}),
                ),
                json!({"type": "patch", "files": ["/srv/shop/a.pyc"]}),
                json!({"type": "step-finish", "cost": 0.002}),
            ],
        ),
        user(22, &[text("No new crates.")]),
        user(30, &[json!({"type": "compaction"})]),
        reply(40, json!({"summary": true}), &[text("Half done.")]),
        reply(
            50,
            json!({"error": {"name": "APIError", "data": {"statusCode": 429}}, "tokens": {}, "cost": 0}),
            &[],
        ),
    ]
}

pub(crate) fn export() -> String {
    format!("{:#}", json!({"info": {"id": "s1", "directory": CWD}, "messages": eventful()}))
}

#[test]
fn the_database_a_fork_and_the_export_give_the_same_entries() {
    let engine = Running::new();
    let entries = read(&engine.save("s1", &eventful()));
    let expected = [
        "injected",
        "Image",
        "Prompt: Add receipts.",
        "plan: Ship InProgress",
        "Run(make)",
        "Failed: Printed.",
        "Write([a.rs])",
        "Rejected: The user rejected permis",
        "Rejection: Use make.",
        "asked: Where? ",
        "Where? S3",
        "MidTurn: No new crates.",
        "compacted: Half done.",
        "limit None",
    ];
    assert_eq!(told(&entries), expected);
    assert_eq!(spend(&entries), [2, 200, 10, 4000]);
    assert_eq!(ids(&entries), ids(&read(&engine.save("fork", &eventful()))));
    assert_eq!(ids(&entries), ids(&read(&engine.home.open("export.json", export()))));
}

#[test]
fn a_message_is_read_again_until_it_has_ended_and_then_never() {
    let (engine, mut importer) = (Running::new(), Importer::default());
    let make = |state| tool("bash", json!({"command": "make"}), state);
    let growing = with(text("It bu"), json!({"time": {"start": 21}}));
    let working =
        reply(20, json!({"time": {"created": 20}}), &[make(json!({"status": "running"})), growing]);
    let conversation =
        engine.save("s1", &[user(10, &[text("Build.")]), working, user(22, &[text("Hurry.")])]);
    assert_eq!(importer.news(&conversation), ["Prompt: Build.", "Run(make)", "MidTurn: Hurry."]);

    let ended = reply(20, json!({}), &[make(json!({"metadata": {"exit": 0}})), text("It builds.")]);
    engine.save("s1", &[ended, reply(30, json!({}), &[])]);
    assert_eq!(importer.news(&conversation), ["Succeeded: Printed.", "assistant: It builds."]);
    assert_eq!(read_on(&conversation, &importer.cursor).0, []);
}

#[test]
fn undo_redo_and_deletion_are_followed() {
    let (engine, mut importer) = (Running::new(), Importer::default());
    let turns =
        [user(10, &[text("Start.")]), user(20, &[text("Use XML.")]), reply(30, json!({}), &[])];
    let conversation = engine.save("s1", &turns);
    importer.news(&conversation);

    engine.run(r#"UPDATE session SET revert = '{"messageID":"s1-20"}'"#);
    assert_eq!(importer.news(&conversation), ["rewound Prompt: Use XML."]);
    assert_eq!(told(&read(&conversation)), ["Prompt: Start."]);

    engine.run("UPDATE session SET revert = NULL");
    assert_eq!(importer.news(&conversation), ["Prompt: Use XML."]);

    engine.run("DELETE FROM message WHERE time_created >= 20");
    engine.save("s1", &[user(40, &[text("Use CSV.")])]);
    assert_eq!(importer.news(&conversation), ["rewound Prompt: Use XML.", "Prompt: Use CSV."]);
    assert_eq!(spend(&importer.seen)[0], 1);
}

#[test]
fn a_plan_written_before_one_read_is_approved_after_it() {
    let (engine, mut importer) = (Running::new(), Importer::default());
    let planning = |created, name, input| {
        let input = with(json!({"filePath": "/srv/shop/.opencode/plans/p.md"}), input);
        reply(created, json!({"agent": "plan"}), &[tool(name, input, json!({}))])
    };
    let edit = planning(20, "edit", json!({"oldString": "Wait", "newString": "Ship"}));
    importer
        .news(&engine.save("s1", &[planning(10, "write", json!({"content": "1. Wait"})), edit]));
    let news = importer.news(&engine.save("s1", &[planning(30, "plan_exit", json!({}))]));
    assert_eq!(news.last().unwrap(), "approved: 1. Ship");
}

#[test]
fn a_seed_given_as_an_argument_loses_the_engines_quotes_and_other_words_keep_theirs() {
    let (seed, words) = (format!(r#"{SEED} Say "a\"b"."#), r#""Say \"hi\".""#);
    let argument = format!("\"{}\"", seed.replace('"', "\\\""));
    let engine = Running::new();
    let messages = [user(10, &[text(&argument)]), user(20, &[text(words)])];
    let told = told(&read(&engine.save("s1", &messages)));
    assert_eq!(told, [format!("Prompt: {seed}"), format!("Prompt: {words}")]);
}

#[test]
fn saved_output_is_read_and_a_damaged_part_is_named() {
    let engine = Running::new();
    engine.home.write(".local/share/opencode/tool-output/tool_1", "All of it.");
    let long = tool("grep", json!({}), json!({"metadata": {"outputPath": "/elsewhere/tool_1"}}));
    let conversation = engine.save("s1", &[reply(10, json!({}), &[text("Hm."), long])]);
    engine.run("UPDATE part SET data = '{' WHERE id = 's1-10-00'");
    let expected = ["unreadable part 1 of message s1-10", "Look", "Succeeded: All of it."];
    assert_eq!(told(&read(&conversation)), expected);
}

#[test]
fn sessions_are_chosen_by_folder_or_id_and_a_sub_agents_leads_to_its_parent() {
    let engine = Running::new();
    for session in ["s1", "child", "elsewhere"] {
        engine.save(session, &eventful());
    }
    engine.run("UPDATE session SET parent_id = 's1' WHERE id = 'child'");
    engine.run("UPDATE session SET directory = '/srv/other' WHERE id = 'elsewhere'");
    let path = engine.home.path(DATABASE);
    let named = [("OPENCODE_DB", &path)].into_iter().collect();
    let found =
        crate::engine("opencode").find(&named, &noloss_engines::SearchScope::tree(CWD)).unwrap();
    assert_eq!(found, [Registry::builtin().recognise(&path, Some("child")).unwrap()]);
    assert_eq!(found[0].session, "s1");
    assert!(
        Registry::builtin()
            .recognise(&path, None)
            .unwrap_err()
            .to_string()
            .contains("2 conversations")
    );
    assert!(
        Registry::builtin()
            .recognise(&path, Some("s9"))
            .unwrap_err()
            .to_string()
            .contains("no session s9")
    );

    engine.run("DROP TABLE part");
    assert!(
        Registry::builtin()
            .recognise(&path, None)
            .unwrap_err()
            .to_string()
            .contains("not opencode's")
    );
}
