//! The least that each engine writes for a conversation, in the order of the registry.

use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::{Value, json};

use super::{Fixtures, SESSION};
use crate::transcripts::{CWD, Home, jsonl, with};
use crate::{antigravity, claude, cline, codex, copilot, cursor, gemini, pi, qwen};

const ANSWER: &str = "Done.";

pub(super) const ALL: [Fixtures; 11] = [
    Fixtures {
        engine: "claude",
        write: write_claude,
        log: Some(|| jsonl(&claude::eventful())),
        helper_commands: "",
    },
    Fixtures {
        engine: "codex",
        write: write_codex,
        log: Some(|| jsonl(&codex::eventful())),
        helper_commands: r#"if [ "$1" = app-server ]; then
            for method in initialize thread/start thread/resume thread/inject_items; do
                echo '{"id":"'$method'","result":{"thread":{"id":"01900000-0000-7000-8000-000000000001"}}}'
            done
            tail -n 1 > "$HOME/sent.request"; exit
        fi"#,
    },
    Fixtures {
        engine: "gemini",
        write: write_gemini,
        log: Some(|| jsonl(&gemini::eventful())),
        helper_commands: "",
    },
    Fixtures {
        engine: "opencode",
        write: |home, typed| write_database(home, "opencode", typed),
        log: None,
        helper_commands: "",
    },
    Fixtures {
        engine: "kilo",
        write: |home, typed| write_database(home, "kilo", typed),
        log: None,
        helper_commands: "",
    },
    Fixtures {
        engine: "pi",
        write: write_pi,
        log: Some(|| jsonl(&pi::eventful())),
        helper_commands: "",
    },
    Fixtures {
        engine: "qwen",
        write: write_qwen,
        log: Some(|| jsonl(&qwen::eventful())),
        helper_commands: "",
    },
    Fixtures {
        engine: "copilot",
        write: write_copilot,
        log: Some(|| jsonl(&copilot::eventful())),
        helper_commands: "",
    },
    Fixtures { engine: "cline", write: write_cline, log: None, helper_commands: "" },
    Fixtures {
        engine: "cursor",
        write: write_cursor,
        log: Some(|| jsonl(&cursor::eventful())),
        helper_commands: "",
    },
    Fixtures {
        engine: "antigravity",
        write: write_antigravity,
        log: Some(|| jsonl(&antigravity::eventful())),
        helper_commands: "",
    },
];

/// Each message's number, whether it is the user's, and its text.
fn turns<'a>(typed: &[&'a str]) -> Vec<(u32, bool, &'a str)> {
    let messages = typed.iter().flat_map(|text| [(true, *text), (false, ANSWER)]);
    (1..).zip(messages).map(|(number, (is_users, text))| (number, is_users, text)).collect()
}

fn time(number: u32) -> Value {
    json!({"timestamp": format!("2026-03-01T10:00:{number:02}Z")})
}

fn write_claude(home: &Home, typed: &[&str]) -> PathBuf {
    let rows = turns(typed).into_iter().map(|(_, is_users, text)| {
        let row = if is_users { claude::user(text) } else { claude::says(text) };
        with(row, json!({"sessionId": SESSION}))
    });
    home.write(&format!(".claude/projects/-srv-shop/{SESSION}.jsonl"), jsonl(&claude::chain(rows)))
}

fn write_codex(home: &Home, typed: &[&str]) -> PathBuf {
    let records = turns(typed).into_iter().map(|(number, is_users, text)| {
        let kind = if is_users { "user_message" } else { "agent_message" };
        let payload = json!({"type": kind, "message": text});
        with(time(number), json!({"ordinal": number, "type": "event_msg", "payload": payload}))
    });
    let records = Vec::from_iter([codex::meta(SESSION, json!({}))].into_iter().chain(records));
    home.write(&codex::name(SESSION), jsonl(&records))
}

fn write_gemini(home: &Home, typed: &[&str]) -> PathBuf {
    let records = turns(typed).into_iter().map(|(number, is_users, text)| {
        let message = match is_users {
            true => gemini::user("", &[text]),
            false => json!({"type": "gemini", "content": text, "model": "m"}),
        };
        with(with(message, time(number)), json!({"id": format!("m{number}")}))
    });
    home.write(".gemini/tmp/shop/.project_root", CWD);
    let records = Vec::from_iter([gemini::header(SESSION)].into_iter().chain(records));
    home.write(".gemini/tmp/shop/chats/session-01900000.jsonl", jsonl(&records))
}

fn write_pi(home: &Home, typed: &[&str]) -> PathBuf {
    let records = typed.iter().flat_map(|text| [pi::user(text), pi::says(ANSWER)]);
    let name = format!(".pi/agent/sessions/--srv-shop--/2026-03-01_{SESSION}.jsonl");
    home.write(&name, jsonl(&pi::session(SESSION, records)))
}

fn write_qwen(home: &Home, typed: &[&str]) -> PathBuf {
    let records = typed.iter().flat_map(|text| [qwen::user(&[text]), qwen::says(ANSWER)]);
    let name = format!(".qwen/projects/-srv-shop/chats/{SESSION}.jsonl");
    home.write(&name, jsonl(&qwen::chain(SESSION, records)))
}

fn write_copilot(home: &Home, typed: &[&str]) -> PathBuf {
    let events = typed.iter().flat_map(|text| [copilot::user(text), copilot::says(ANSWER)]);
    copilot::write(home, SESSION, events)
}

fn write_database(home: &Home, engine: &str, typed: &[&str]) -> PathBuf {
    let path = home.write(&format!(".local/share/{engine}/{engine}.db"), "");
    let database = Connection::open(&path).unwrap();
    let schema = "PRAGMA synchronous = OFF;
        CREATE TABLE session (id, parent_id, directory, title, version, revert, time_updated);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, data)";
    database.execute_batch(schema).unwrap();
    let session = "INSERT INTO session VALUES (?, NULL, ?, 'Shop', '1.0.0', NULL, 1)";
    database.execute(session, (SESSION, CWD)).unwrap();
    for (number, is_users, text) in turns(typed) {
        let (id, role) = (format!("m{number:02}"), if is_users { "user" } else { "assistant" });
        let info = json!({"role": role, "time": {"created": number, "completed": number}});
        let (info, part) = (info.to_string(), json!({"type": "text", "text": text}).to_string());
        database
            .execute("INSERT INTO message VALUES (?, ?, ?, ?)", (&id, SESSION, number, info))
            .unwrap();
        database.execute("INSERT INTO part VALUES (?1, ?1, ?2, ?3)", (&id, SESSION, part)).unwrap();
    }
    path
}

fn write_cline(home: &Home, typed: &[&str]) -> PathBuf {
    cline::write(home, SESSION, typed.iter().flat_map(|it| [cline::user(it), cline::says(ANSWER)]))
}

fn write_cursor(home: &Home, typed: &[&str]) -> PathBuf {
    let records = typed.iter().flat_map(|text| [cursor::user(text), cursor::says(ANSWER)]);
    let name = format!(".cursor/projects/srv-shop/agent-transcripts/{SESSION}/{SESSION}.jsonl");
    home.write(&name, jsonl(&Vec::from_iter(records)))
}

fn write_antigravity(home: &Home, typed: &[&str]) -> PathBuf {
    let steps = typed.iter().flat_map(|text| [antigravity::user(text), antigravity::says(ANSWER)]);
    antigravity::write(home, SESSION, steps)
}
