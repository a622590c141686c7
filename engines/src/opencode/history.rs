//! One session's messages in the database, from the tables of both versions.
//!
//! opencode 2 copies the old tables once, when it first starts. After that each version writes
//! only its own, and either can go on with the same session. So this reads the old tables and what
//! the new ones add, in order of time. The copies are skipped, since they say less than the
//! originals.

use std::ops::Range;

use super::database::{Database, Version, text};
use super::read::Reader;
use super::session::Session;
use super::{v1, v2};
use crate::ReadError;
use crate::reading::Sink;
use crate::reading::json::parse;
use crate::reading::limits::MAX_LINE_BYTES;
use crate::reading::log::describe;
use crate::reading::text::digest;

pub(super) fn read(reader: &mut Reader<'_>, sink: &mut Sink<'_>) -> Result<(), ReadError> {
    let (path, id) = (&sink.conversation.path, &sink.conversation.session);
    let database = Database::open(path)?;
    database.check_readable(id, reader.variant.own_tables)?;
    let mut records = Vec::new();
    for version in Version::ALL {
        records.extend(database.session(version, id)?.map(|session| (version, session)));
    }
    let Some((newest, session)) = records.iter().max_by_key(|(_, it)| it.time.updated) else {
        return Err(ReadError::NoSuchSession { path: path.clone(), session: id.clone() });
    };
    sink.set_version(&session.version);
    reader.is_sub_agent = session.parent.is_some();

    let versions = records.iter().map(|(version, _)| *version).collect();
    let mut history = History { database, session: id, versions, undo: None, deleted: 0..0 };
    history.undo = history.undo_time(*newest, session)?.map(|from| (*newest, from));
    history.deleted = history.deleted_since_upgrade()?.unwrap_or_default();
    let is_unchanged = reader.has_settled(&history.digest_before(reader.start())?);
    reader.rewind(|created| history.is_live(created), sink)?;
    for row in history.index(if is_unchanged { reader.start() } else { 0 })? {
        if sink.is_stopped() {
            return Ok(());
        }
        history.message(&row, reader, sink)?;
    }
    reader.settle(history.digest_before(reader.next_start())?);
    history.queue(reader, sink)
}

struct History<'a> {
    database: Database<'a>,
    session: &'a str,
    /// Those whose tables have the session.
    versions: Vec<Version>,
    /// The version in which an undo is marked, and the time from which its messages are undone.
    undo: Option<(Version, i64)>,
    /// The times of the old messages whose copies an undo has deleted.
    deleted: Range<i64>,
}

/// A message without its content.
struct Row {
    version: Version,
    id: String,
    /// Version 2's `type`.
    kind: String,
    created: i64,
}

impl Row {
    /// From the columns `id`, `type` and `time_created`.
    fn of(version: Version) -> impl Fn(&rusqlite::Row<'_>) -> rusqlite::Result<Self> {
        move |row| {
            Ok(Self { version, id: text(row, 0)?, kind: text(row, 1)?, created: row.get(2)? })
        }
    }

    fn parse_v2<'a>(&'a self, json: &'a str, sink: &mut Sink<'_>) -> Option<v2::Message<'a>> {
        let unreadable = |error: &_| sink.unreadable(self.place(), describe(error), json);
        let mut message =
            serde_json::from_str::<v2::Message<'_>>(json).inspect_err(unreadable).ok()?;
        (message.json, message.time.created) = (json, self.created);
        (message.id, message.kind) = (self.id.as_str().into(), self.kind.as_str().into());
        Some(message)
    }

    fn place(&self) -> String {
        format!("message {}", self.id)
    }
}

impl History<'_> {
    fn undo_time(&self, version: Version, session: &Session) -> Result<Option<i64>, ReadError> {
        let Some(revert) = &session.revert else { return Ok(None) };
        let query = format!("SELECT time_created FROM {} WHERE id = ?", version.messages());
        let created = self.database.number(&query, [&revert.message])?;
        Ok(created.map(|at| at.saturating_add(revert.part.is_some().into())))
    }

    /// An undo in version 2 deletes only the copies. The evidence is a prompt that is older than
    /// the upgrade, after the last copy, where the new table's sequence has a gap.
    fn deleted_since_upgrade(&self) -> Result<Option<Range<i64>>, ReadError> {
        if self.versions != Version::ALL || !self.database.has_table("kv") {
            return Ok(None);
        }
        let query = "SELECT time_created FROM kv WHERE key = 'migration.v1-v2'";
        let Some(upgraded) = self.database.number(query, [])? else { return Ok(None) };
        let query = "
            WITH copies AS (
                SELECT coalesce(max(seq), -1) AS seq, coalesce(max(time_created), 0) AS created
                FROM session_message WHERE session_id = ?1 AND time_created < ?2)
            SELECT min(message.time_created)
            FROM copies, message JOIN part ON part.message_id = message.id
            WHERE message.session_id = ?1
              AND message.time_created > copies.created AND message.time_created < ?2
              AND copies.seq + 1 < (
                  SELECT min(seq) FROM session_message WHERE session_id = ?1 AND seq > copies.seq)
              AND iif(json_valid(message.data) AND json_valid(part.data),
                      message.data ->> 'role' = 'user' AND part.data ->> 'type' = 'text'
                      AND part.data ->> 'synthetic' IS NOT 1 AND part.data ->> 'ignored' IS NOT 1,
                      0)";
        Ok(self.database.number(query, (self.session, upgraded))?.map(|first| first..upgraded))
    }

    fn has_message(&self, version: Version, created: i64) -> Result<bool, ReadError> {
        let table = version.messages();
        let query = format!("SELECT 1 FROM {table} WHERE session_id = ? AND time_created = ?");
        Ok(self.database.number(&query, (self.session, created))?.is_some())
    }

    fn is_undone(&self, created: i64) -> Result<bool, ReadError> {
        match self.undo {
            _ if self.deleted.contains(&created) => Ok(true),
            Some((version, from)) if created >= from => self.has_message(version, created),
            _ => Ok(false),
        }
    }

    fn is_live(&self, created: i64) -> Result<bool, ReadError> {
        for &version in &self.versions {
            if self.has_message(version, created)? {
                return Ok(!self.is_undone(created)?);
            }
        }
        Ok(false)
    }

    /// Changes if a message is added before the time `end`, as when the clock was set back, or if
    /// the text of one of the user's is edited.
    fn digest_before(&self, end: i64) -> Result<String, ReadError> {
        let mut rows = Vec::new();
        for version in &self.versions {
            let typed = match version {
                Version::One => {
                    "iif(iif(json_valid(data), data ->> 'role', '') = 'user',
                         (SELECT group_concat(iif(json_valid(part.data), part.data ->> 'text', ''))
                          FROM part WHERE part.message_id = message.id), '')"
                }
                Version::Two => "iif(type = 'user' AND json_valid(data), data ->> 'text', '')",
            };
            let query = format!(
                "SELECT {typed} FROM {} WHERE session_id = ? AND time_created < ?
                 ORDER BY time_created, id",
                version.messages()
            );
            rows.extend(self.database.rows(&query, (self.session, end), |row| text(row, 0))?);
        }
        Ok(digest(&rows))
    }

    /// The messages from the time `start` on. Those of each version keep their own order.
    fn index(&self, start: i64) -> Result<Vec<Row>, ReadError> {
        let list = |version, query: &str| match self.versions.contains(&version) {
            true => self.database.rows(query, (self.session, start), Row::of(version)),
            false => Ok(Vec::new()),
        };
        let old = "SELECT id, '', time_created FROM message
             WHERE session_id = ?1 AND time_created >= ?2 ORDER BY time_created, id";
        // An upgrade gives the synthetic parts of a message a row and an id of their own.
        let without_copies = "AND id NOT IN (SELECT id FROM message WHERE session_id = ?1)
             AND NOT (type = 'synthetic'
                      AND time_created IN (SELECT time_created FROM message WHERE session_id = ?1))";
        let new = format!(
            "SELECT id, type, time_created FROM session_message WHERE session_id = ?1 {}
             AND seq >= (SELECT min(seq) FROM session_message
                         WHERE session_id = ?1 AND time_created >= ?2)
             ORDER BY seq",
            if self.versions == Version::ALL { without_copies } else { "" }
        );
        let mut old = list(Version::One, old)?.into_iter().peekable();
        let mut merged = Vec::new();
        for row in list(Version::Two, &new)? {
            merged.extend(std::iter::from_fn(|| old.next_if(|it| it.created <= row.created)));
            merged.push(row);
        }
        merged.extend(old);
        Ok(merged)
    }

    fn message(
        &self,
        row: &Row,
        reader: &mut Reader<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), ReadError> {
        let is_undone = self.is_undone(row.created)?;
        let source = format!("{} WHERE id = ?", row.version.messages());
        let Some(json) = self.contents("data", &source, row, sink)?.pop() else { return Ok(()) };
        let parts = match row.version {
            Version::One => {
                self.contents("data", "part WHERE message_id = ? ORDER BY id", row, sink)?
            }
            Version::Two if self.database.has_table("session_part") => self.contents(
                "data",
                "session_part WHERE message_id = ? ORDER BY ordinal",
                row,
                sink,
            )?,
            Version::Two => Vec::new(),
        };
        let parts: Vec<_> = parts.iter().map(String::as_str).collect();
        if row.version == Version::Two {
            let Some(mut message) = row.parse_v2(&json, sink) else { return Ok(()) };
            if !parts.is_empty() {
                let part = |json| {
                    parse(json).or_else(|| {
                        sink.unreadable(
                            format!("a part of {}", row.place()),
                            "it is not JSON".into(),
                            json,
                        );
                        None
                    })
                };
                message.content = parts.into_iter().filter_map(part).collect();
            }
            v2::read(reader, &message, is_undone, sink);
            return Ok(());
        }
        match serde_json::from_str::<v1::Message<'_>>(&json) {
            Ok(mut message) => {
                (message.id, message.time.created) = (row.id.as_str().into(), row.created);
                v1::read(reader, &message, &parts, is_undone, sink);
            }
            Err(error) => {
                let whole = [&[json.as_str()], parts.as_slice()].concat().join("\n");
                sink.unreadable(row.place(), describe(&error), &whole);
            }
        }
        Ok(())
    }

    /// Reports the messages that version 2 has yet to deliver.
    fn queue(&self, reader: &mut Reader<'_>, sink: &mut Sink<'_>) -> Result<(), ReadError> {
        if !self.database.has_table("session_inbox") {
            return Ok(());
        }
        let query = "SELECT 1 FROM session_inbox WHERE id = ?1
             UNION SELECT 1 FROM session_message WHERE id = ?1";
        reader.withdraw(|id| self.database.number(query, [id]).map(|row| row.is_some()), sink)?;
        let query = "SELECT id, type, time_created FROM session_inbox
             WHERE session_id = ? ORDER BY enqueued_seq";
        for row in self.database.rows(query, [self.session], Row::of(Version::Two))? {
            for json in self.contents("payload", "session_inbox WHERE id = ?", &row, sink)? {
                if let Some(message) = row.parse_v2(&json, sink) {
                    v2::read_queued(reader, &message, sink);
                }
            }
        }
        Ok(())
    }

    /// A column of the rows that `source` selects by a message's id. One that is too large to read
    /// is reported instead.
    fn contents(
        &self,
        column: &str,
        source: &str,
        message: &Row,
        sink: &mut Sink<'_>,
    ) -> Result<Vec<String>, ReadError> {
        let size = format!("coalesce(octet_length({column}), 0)");
        let query =
            format!("SELECT {size}, iif({size} > {MAX_LINE_BYTES}, NULL, {column}) FROM {source}");
        let read =
            |row: &rusqlite::Row<'_>| Ok((row.get::<_, i64>(0)?.unsigned_abs(), text(row, 1)?));
        let mut contents = Vec::new();
        for (bytes, content) in self.database.rows(&query, [&message.id], read)? {
            sink.position += bytes;
            if bytes > MAX_LINE_BYTES {
                let cause = format!("its {bytes} bytes are past the limit of {MAX_LINE_BYTES}");
                sink.unreadable(format!("a part of {}", message.place()), cause, "");
            } else {
                contents.push(content);
            }
        }
        Ok(contents)
    }
}
