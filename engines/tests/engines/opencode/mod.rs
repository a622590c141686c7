//! opencode 1 and 2, and the fork Kilo.

mod changes;
mod kilo;
mod launch;
mod parts;
mod upgrade;
mod v1;
mod v2;

use std::path::PathBuf;

use noloss_engines::{Conversation, Cursor, Entry};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::transcripts::{CWD, Home, read_on, told_in_full, with};
pub(crate) use v1::export;

const SESSION_COLUMNS: &str =
    "id PRIMARY KEY, parent_id, directory, title, version, revert, time_updated";

/// The database of a running engine, whose writes are still in the log beside it.
struct Store {
    engine: &'static str,
    home: Home,
    path: PathBuf,
    connection: Connection,
}

impl Store {
    fn new() -> Self {
        Self::of("opencode")
    }

    fn of(engine: &'static str) -> Self {
        let home = Home::new();
        let path = home.write(&format!(".local/share/{engine}/{engine}.db"), "");
        let store = Self { engine, home, connection: Connection::open(&path).unwrap(), path };
        store.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
        store
    }

    fn run(&self, statement: &str) {
        self.connection.execute_batch(statement).unwrap();
    }

    /// Adds a session to a table, or marks it as written at the time of the last of `times`.
    fn touch(&self, table: &str, session: &str, times: impl Iterator<Item = i64>) -> Conversation {
        let at = times.max().unwrap_or(1);
        self.run(&format!(
            "CREATE TABLE IF NOT EXISTS {table} ({SESSION_COLUMNS});
             INSERT INTO {table} VALUES ('{session}', NULL, '{CWD}', 'Shop', '1.0.0', NULL, {at})
             ON CONFLICT DO UPDATE SET time_updated = {at}"
        ));
        crate::engine(self.engine).find_session(&self.home.environment(), session).unwrap().unwrap()
    }

    /// Writes messages as version 1 does, over any of the same time.
    fn save(&self, session: &str, messages: &[Value]) -> Conversation {
        self.run(
            "CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
             CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, data)",
        );
        for message in messages {
            let created = created(&message["info"]);
            let id = format!("{session}-{created}");
            let row = (&id, session, created, message["info"].to_string());
            self.connection.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", row).unwrap();
            for (index, part) in message["parts"].as_array().unwrap().iter().enumerate() {
                let row = (format!("{id}-{index:02}"), &id, session, part.to_string());
                self.connection.execute("REPLACE INTO part VALUES (?, ?, ?, ?)", row).unwrap();
            }
        }
        self.touch("session", session, messages.iter().map(|message| created(&message["info"])))
    }

    /// Writes messages as version 2 does, over any of the same id and after all others.
    fn save_v2(&self, session: &str, messages: &[Value]) -> Conversation {
        self.run(
            "CREATE TABLE IF NOT EXISTS session_message (
                 seq INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, session_id, type, time_created, data);
             CREATE TABLE IF NOT EXISTS session_part (message_id, session_id, ordinal, data);
             CREATE TABLE IF NOT EXISTS session_inbox (
                 id, session_id, type, payload, enqueued_seq, time_created)",
        );
        for message in messages {
            let mut data = message.as_object().unwrap().clone();
            let mut take = |name| Some(data.remove(name)?.as_str()?.to_owned());
            let id = take("id").unwrap_or(format!("{session}-{}", created(message)));
            let row = (id, session, take("type"), created(message), Value::from(data).to_string());
            let insert = "INSERT INTO session_message VALUES (NULL, ?, ?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET data = excluded.data";
            self.connection.execute(insert, row).unwrap();
        }
        self.touch("session_v2", session, messages.iter().map(created))
    }
}

fn created(message: &Value) -> i64 {
    message["time"]["created"].as_i64().unwrap()
}

/// The export of a session that has these fields beside its id.
fn exported(session: Value, messages: &[Value]) -> String {
    format!("{:#}", json!({"info": with(json!({"id": "s1"}), session), "messages": messages}))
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
        let before = told_in_full(&self.seen).len();
        entries.retain(|entry| self.seen.iter().all(|seen| seen.id != entry.id));
        self.seen.extend(entries);
        self.cursor = reading.cursor;
        told_in_full(&self.seen).split_off(before)
    }
}
