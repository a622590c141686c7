//! The engine's SQLite file. It holds credentials too, so it is read in place and never copied,
//! and no table of secrets is queried.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::Path;

use rusqlite::Params;

use super::session::{Session, Times};
use crate::ReadError;
use crate::reading::json::parse;
use crate::reading::sqlite::Snapshot;
pub(super) use crate::reading::sqlite::{is_database, text};

/// The tables of messages that are read, beside those of sessions.
const KNOWN_TABLES: [&str; 5] =
    ["message", "part", "session_message", "session_part", "session_inbox"];

/// The tables that are known to hold secrets, settings or copies. They are never queried.
const OTHER_TABLES: [&str; 17] = [
    "account",
    "account_state",
    "blob",
    "blob_ref",
    "control_account",
    "credential",
    "event",
    "event_sequence",
    "instruction_entry",
    "instruction_state",
    "job",
    "permission",
    "project",
    "schedule",
    "session_context_epoch",
    "session_share",
    "todo",
];
/// Columns that hold content even when it is one word.
const CONTENT_COLUMNS: [&str; 5] = ["body", "content", "data", "payload", "text"];

/// Each major version of opencode has tables of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    One,
    Two,
}

impl Version {
    pub(super) const ALL: [Self; 2] = [Self::One, Self::Two];

    pub(super) fn sessions(self) -> &'static str {
        match self {
            Self::One => "session",
            Self::Two => "session_v2",
        }
    }

    pub(super) fn messages(self) -> &'static str {
        match self {
            Self::One => "message",
            Self::Two => "session_message",
        }
    }
}

pub(super) struct Database<'a>(Snapshot<'a>);

impl<'a> Deref for Database<'a> {
    type Target = Snapshot<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> Database<'a> {
    pub(super) fn open(path: &'a Path) -> Result<Self, ReadError> {
        Snapshot::open(path).map(Self)
    }

    pub(super) fn has(&self, version: Version) -> bool {
        let has_parts = version != Version::One || self.has_table("part");
        self.has_table(version.sessions()) && self.has_table(version.messages()) && has_parts
    }

    /// The tables of sessions, those of versions that can't be read included.
    fn session_tables(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().map(String::as_str).filter(|table| {
            match table.strip_prefix("session_v") {
                Some(number) => number.parse::<u32>().is_ok(),
                None => *table == Version::One.sessions() && self.has(Version::One),
            }
        })
    }

    /// Whether it is opencode or a fork that keeps this database.
    pub(super) fn has_sessions(&self) -> bool {
        self.session_tables().next().is_some()
    }

    /// Every session, as the version that last wrote to it has it.
    pub(super) fn sessions(&self) -> Result<Vec<Session>, ReadError> {
        let mut newest = BTreeMap::<String, Session>::new();
        for table in self.session_tables() {
            let listed = self.sessions_in(table, "", []).map_err(|error| match is_known(table) {
                true => error,
                false => self.too_new(table),
            });
            for session in listed? {
                if newest.get(&session.id).is_none_or(|it| it.time.updated <= session.time.updated)
                {
                    newest.insert(session.id.clone(), session);
                }
            }
        }
        Ok(newest.into_values().collect())
    }

    pub(super) fn session(&self, version: Version, id: &str) -> Result<Option<Session>, ReadError> {
        if !self.has(version) {
            return Ok(None);
        }
        Ok(self.sessions_in(version.sessions(), "WHERE id = ?", [id])?.pop())
    }

    fn sessions_in(
        &self,
        table: &str,
        filter: &str,
        params: impl Params,
    ) -> Result<Vec<Session>, ReadError> {
        let [version, permission] = ["version", "permission"]
            .map(|it| if self.has_column(table, it) { it } else { "NULL" });
        let columns = format!(
            "id, parent_id, directory, title, {version}, time_updated, revert, {permission}"
        );
        self.rows(&format!("SELECT {columns} FROM {table} {filter}"), params, |row| {
            Ok(Session {
                id: row.get(0)?,
                parent: row.get(1)?,
                directory: row.get(2)?,
                location: None,
                title: row.get(3)?,
                version: text(row, 4)?,
                time: Times { updated: row.get(5)?, ..Times::default() },
                revert: parse(&text(row, 6)?),
                permission: parse(&text(row, 7)?),
            })
        })
    }

    /// How many bytes a session's messages take.
    pub(super) fn size(&self, session: &str) -> Result<u64, ReadError> {
        let mut bytes = 0;
        for table in ["message", "part", "session_message", "session_part"] {
            if self.has_table(table) {
                let query =
                    format!("SELECT sum(octet_length(data)) FROM {table} WHERE session_id = ?");
                bytes += self.number(&query, [session])?.unwrap_or(0).unsigned_abs();
            }
        }
        Ok(bytes)
    }

    /// Whether a version of the program sees every prompt of a session.
    pub(super) fn sees_all(&self, version: Version, session: &str) -> Result<bool, ReadError> {
        if !Version::ALL.into_iter().all(|version| self.has(version)) {
            // Version 2 copies the old tables when it first starts.
            return Ok(version == Version::Two || self.has(Version::One));
        }
        let prompts = match version {
            Version::One => "session_message WHERE type = 'user'",
            Version::Two => "message WHERE iif(json_valid(data), data ->> 'role', '') = 'user'",
        };
        let query = format!(
            "SELECT 1 FROM {prompts} AND session_id = ?1
             AND id NOT IN (SELECT id FROM {} WHERE session_id = ?1) LIMIT 1",
            version.messages()
        );
        Ok(self.number(&query, [session])?.is_none())
    }

    /// Refuses a session that goes on in a table which this version doesn't read. A fork's
    /// `own_tables` are no cause.
    pub(super) fn check_readable(
        &self,
        session: &str,
        own_tables: &[&str],
    ) -> Result<(), ReadError> {
        for table in self.tables.iter().map(String::as_str).filter(|table| !is_known(table)) {
            let is_other = OTHER_TABLES.contains(&table) || own_tables.contains(&table);
            if !is_other && self.has_content(table, session)? {
                return Err(self.too_new(table));
            }
        }
        // Previews of version 2 wrote its messages beside version 1's table of sessions.
        let query = "SELECT 1 FROM session_message WHERE session_id = ?1 AND type = 'user' AND time_created >
             (SELECT coalesce(max(time_created), 0) FROM message WHERE session_id = ?1) LIMIT 1";
        let may_be_preview = self.has_table("session_message") && !self.has(Version::Two);
        if may_be_preview && self.number(query, [session])?.is_some() {
            return Err(self.too_new("session_message"));
        }
        Ok(())
    }

    /// Whether a table has a row of this session with JSON or prose in it, whatever its columns are
    /// called. One that has a column for secrets is not queried.
    fn has_content(&self, table: &str, session: &str) -> Result<bool, ReadError> {
        let columns =
            self.rows("SELECT name FROM pragma_table_info(?)", [table], |row| text(row, 0))?;
        let is_secret =
            |name: &String| ["secret", "token", "password"].iter().any(|it| name.ends_with(it));
        let is_key = |name: &&String| *name == "id" || name.ends_with("_id");
        let (keys, others): (Vec<_>, Vec<_>) = columns.iter().partition(is_key);
        if keys.is_empty() || others.is_empty() || columns.iter().any(is_secret) {
            return Ok(false);
        }
        let quoted = |name: &str| format!(r#""{}""#, name.replace('"', r#""""#));
        let is_content = |name: &&String| match CONTENT_COLUMNS.contains(&name.as_str()) {
            true => "1".to_owned(),
            false => format!("{} GLOB '*[ {{]*'", quoted(name)),
        };
        let content = match self.session_tables().any(|sessions| sessions == table) {
            true => "1".to_owned(),
            false => Vec::from_iter(others.iter().map(is_content)).join(" OR "),
        };
        let keys = Vec::from_iter(keys.iter().map(|name| quoted(name))).join(", ");
        let query =
            format!("SELECT 1 FROM {} WHERE ? IN ({keys}) AND ({content}) LIMIT 1", quoted(table));
        Ok(self.number(&query, [session])?.is_some())
    }

    fn too_new(&self, table: &str) -> ReadError {
        ReadError::too_new(self.path, format!("it keeps conversations in the table `{table}`"))
    }
}

fn is_known(table: &str) -> bool {
    KNOWN_TABLES.contains(&table) || Version::ALL.iter().any(|version| version.sessions() == table)
}
