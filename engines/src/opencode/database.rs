//! opencode's SQLite file. It holds credentials too, so it is read in place and never copied.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};

use super::find::conversation;
use super::read::Reader;
use super::wire::{Message, Revert, Session, Times};
use crate::reading::json::{mend, parse};
use crate::reading::limits::MAX_LINE_BYTES;
use crate::reading::lines::excerpt;
use crate::reading::log::describe;
use crate::reading::sink::Sink;
use crate::{Conversation, ReadError};

pub(crate) fn is_database(path: &Path) -> bool {
    const MAGIC: &[u8] = b"SQLite format 3\0";
    excerpt(path, 0, MAGIC.len() as u64).is_ok_and(|start| start == MAGIC)
}

pub(super) struct Database<'a> {
    path: &'a Path,
    connection: Connection,
}

impl<'a> Database<'a> {
    /// Opens the file at one moment, which the engine's further writes don't change.
    pub(super) fn open(path: &'a Path) -> Result<Self, ReadError> {
        let open = || {
            let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            connection.execute_batch("BEGIN")?;
            let is_ours = ["session", "message", "part"]
                .into_iter()
                .map(|table| connection.table_exists(None::<&str>, table))
                .collect::<Result<Vec<_>, _>>()?;
            Ok((!is_ours.contains(&false)).then_some(Self { path, connection }))
        };
        let foreign = || ReadError::not_transcript(path, "it is a database, but not opencode's");
        open().map_err(failure(path))?.ok_or_else(foreign)
    }

    pub(super) fn sessions(&self) -> Result<Vec<Session>, ReadError> {
        let session = |row: &Row<'_>| {
            let time = Times { updated: row.get(4)?, ..Times::default() };
            let (id, parent, directory, title) =
                (row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?);
            Ok(Session { id, parent, directory, title, time, revert: None })
        };
        let query = "SELECT id, parent_id, directory, title, time_updated FROM session";
        let list = || -> rusqlite::Result<_> {
            self.connection.prepare(query)?.query_map([], session)?.collect()
        };
        list().map_err(failure(self.path))
    }

    pub(super) fn conversation(&self, session: Session) -> Result<Conversation, ReadError> {
        let query = "SELECT coalesce(sum(octet_length(data)), 0) FROM part WHERE session_id = ?";
        let size = self.connection.query_row(query, [&session.id], |row| row.get::<_, i64>(0));
        let bytes = size.map_err(failure(self.path))?.unsigned_abs();
        Ok(Conversation { bytes, ..conversation(self.path, session)? })
    }

    pub(super) fn read(&self, reader: &mut Reader, sink: &mut Sink<'_>) -> Result<(), ReadError> {
        let session = &sink.conversation.session;
        let query = "SELECT revert FROM session WHERE id = ?";
        let revert = self.connection.query_row(query, [session], |row| text(row, 0)).optional();
        let Some(revert) = revert.map_err(failure(self.path))? else {
            let (path, session) = (self.path.to_owned(), session.clone());
            return Err(ReadError::NoSuchSession { path, session });
        };
        self.read_messages(parse(&revert), reader, sink).map_err(failure(self.path))
    }

    fn read_messages(
        &self,
        revert: Option<Revert>,
        reader: &mut Reader,
        sink: &mut Sink<'_>,
    ) -> rusqlite::Result<()> {
        let session = &sink.conversation.session;
        let undone_from = self.undone_from(revert)?;
        let query = "SELECT 1 FROM message WHERE session_id = ? AND time_created = ?";
        let mut exists = self.connection.prepare(query)?;
        reader.rewind(
            |at| Ok::<_, rusqlite::Error>(at < undone_from && exists.exists((session, at))?),
            sink,
        )?;

        let mut messages = self.connection.prepare(
            "SELECT data, id, time_created FROM message WHERE session_id = ? AND time_created >= ?
             ORDER BY time_created, id",
        )?;
        let mut rows = messages.query((session, reader.from))?;
        while let Some(row) = rows.next()?.filter(|_| !sink.is_stopped()) {
            let (json, id, created) = (text(row, 0)?, text(row, 1)?, row.get(2)?);
            let parts = self.parts(&id, sink)?;
            let parts: Vec<_> = parts.iter().map(String::as_str).collect();
            match serde_json::from_str::<Message<'_>>(&json) {
                Ok(mut message) => {
                    (message.id, message.time.created) = (id.as_str().into(), created);
                    reader.message(&message, &parts, created >= undone_from, sink);
                }
                Err(error) => {
                    let whole = [&[json.as_str()], parts.as_slice()].concat().join("\n");
                    sink.unreadable(format!("message {id}"), describe(&error), &whole);
                }
            }
        }
        Ok(())
    }

    /// The time from which messages are undone.
    fn undone_from(&self, revert: Option<Revert>) -> rusqlite::Result<i64> {
        let Some(revert) = revert else { return Ok(i64::MAX) };
        let query = "SELECT time_created FROM message WHERE id = ?";
        let created =
            self.connection.query_row(query, [revert.message], |row| row.get::<_, i64>(0));
        Ok(created
            .optional()?
            .map_or(i64::MAX, |at| at.saturating_add(revert.part.is_some().into())))
    }

    fn parts(&self, message: &str, sink: &mut Sink<'_>) -> rusqlite::Result<Vec<String>> {
        let mut query = self.connection.prepare_cached(
            "SELECT id, octet_length(data), iif(octet_length(data) > ?, NULL, data)
             FROM part WHERE message_id = ? ORDER BY id",
        )?;
        let mut rows = query.query((MAX_LINE_BYTES as i64, message))?;
        let mut parts = Vec::new();
        while let Some(row) = rows.next()? {
            let size = row.get::<_, i64>(1)?.unsigned_abs();
            sink.position += size;
            if size > MAX_LINE_BYTES {
                let cause = format!("its {size} bytes are past the limit of {MAX_LINE_BYTES}");
                sink.unreadable(format!("part {}", text(row, 0)?), cause, "");
            } else {
                parts.push(text(row, 2)?);
            }
        }
        Ok(parts)
    }
}

fn text(row: &Row<'_>, column: usize) -> rusqlite::Result<String> {
    let bytes = row.get_ref(column)?.as_bytes().unwrap_or_default();
    Ok(mend(&String::from_utf8_lossy(bytes)).into_owned())
}

fn failure(path: &Path) -> impl Fn(rusqlite::Error) -> ReadError {
    move |cause| ReadError::Database { path: path.to_owned(), cause: cause.to_string() }
}
