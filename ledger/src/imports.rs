//! What an importer keeps beside the events: its conversations, how far it has read, and forks.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::ledger::Stream;
use crate::store::params;
use crate::{Head, Id, Ledger, Line, Thread, Writer};

/// A conversation that has joined a thread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConversationRecord {
    /// The engine's name.
    pub engine: String,
    /// The engine's id for it.
    pub session: String,
    /// The transcript.
    pub path: PathBuf,
    /// The project folder in which it was last imported.
    pub folder: PathBuf,
    /// When the engine last wrote to it.
    pub active: Timestamp,
    /// When it was last imported.
    pub touched: Timestamp,
    /// The handoff whose seed it joined by.
    pub received: Option<Id>,
    /// The last event that its thread copied from another, if it is a fork.
    pub forked_at: u64,
}

/// Names a transcript entry, or a branch point, in a fixed size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark(pub(crate) [u8; 16]);

impl Mark {
    /// The mark of whatever these parts name together.
    pub fn of(parts: &[&str]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
        }
        let mut mark = [0; 16];
        mark.copy_from_slice(&hasher.finalize().as_bytes()[..16]);
        Self(mark)
    }
}

/// A thread's last `seq` before and after an entry was imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Before it.
    pub before: u64,
    /// After it.
    pub after: u64,
}

impl Ledger {
    /// Every conversation, with its thread's name, the one last imported first.
    pub fn conversations(&self) -> Result<Vec<(String, ConversationRecord)>> {
        let mut all: Vec<(String, ConversationRecord)> = self.store.all(
            "SELECT t.name, c.about FROM conversations c JOIN threads t ON t.id = c.thread WHERE c.project = ?1",
            params![&self.project],
            |row| Ok((row.parsed(0)?, row.json(1)?)),
        )?;
        all.sort_by_key(|(_, joined)| std::cmp::Reverse(joined.touched));
        Ok(all)
    }

    /// The conversations of the thread of this name, the one last imported first.
    pub fn joined_to(&self, thread: &str) -> Result<Vec<ConversationRecord>> {
        let mut joined: Vec<ConversationRecord> = self.store.all(
            "SELECT c.about FROM threads t JOIN conversations c ON c.thread = t.id WHERE t.project = ?1 AND t.name = ?2",
            params![&self.project, thread],
            |row| row.json(0),
        )?;
        joined.sort_by_key(|joined| std::cmp::Reverse(joined.touched));
        Ok(joined)
    }

    /// A thread's conversations, each with what its importer saved to resume from.
    pub fn conversations_of(&self, thread: &Thread) -> Result<Vec<(ConversationRecord, Value)>> {
        self.store.all(
            "SELECT about, resume FROM conversations WHERE project = ?1 AND thread = ?2 ORDER BY engine, session",
            params![&self.project, thread.row],
            |row| Ok((row.json(0)?, row.json(1).unwrap_or_default())),
        )
    }

    /// Keeps other importers from this conversation until the transaction ends.
    pub fn lock_conversation(&self, engine: &str, session: &str) -> Result<()> {
        self.store.lock(&format!("conversation/{}/{engine}/{session}", self.project))
    }

    /// A conversation's thread, its record, and what its importer saved to resume from.
    pub fn conversation(
        &self,
        engine: &str,
        session: &str,
    ) -> Result<Option<(String, ConversationRecord, Value)>> {
        self.store.one(
            "SELECT t.name, c.about, c.resume FROM conversations c JOIN threads t ON t.id = c.thread
             WHERE c.project = ?1 AND c.engine = ?2 AND c.session = ?3",
            params![&self.project, engine, session],
            |row| Ok((row.parsed(0)?, row.json(1)?, row.json(2).unwrap_or_default())),
        )
    }

    /// The names of the threads that have imported this entry, oldest first.
    pub fn threads_marked(&self, mark: Mark) -> Result<Vec<String>> {
        self.store.all(
            "SELECT t.name FROM marks m CROSS JOIN threads t
             WHERE m.mark = ?2 AND t.id = m.thread AND t.project = ?1 ORDER BY t.id",
            params![&self.project, mark.0.as_slice()],
            |row| row.parsed(0),
        )
    }

    /// Where the thread last imported this entry.
    pub fn marked(&self, thread: &Thread, mark: Mark) -> Result<Option<Span>> {
        self.store.one(
            "SELECT seq_before, seq_after FROM marks WHERE mark = ?2 AND thread = ?1 ORDER BY seq_before DESC LIMIT 1",
            params![thread.row, mark.0.as_slice()],
            |row| Ok(Span { before: row.number(0)?, after: row.number(1)? }),
        )
    }

    /// Extends `seq` over the notes that follow it, up to the next imported event.
    pub fn quiet_until(&self, thread: &Thread, seq: u64) -> Result<u64> {
        let sql = "SELECT min(seq_before) FROM marks WHERE thread = ?1 AND seq_before >= ?2 AND seq_after > seq_before";
        let next = self.store.one(sql, params![thread.row, seq], |row| Ok(row.number(0).ok()))?;
        Ok(next.flatten().unwrap_or(thread.head.seq))
    }
}

impl Writer<'_> {
    /// Notes that an entry has been imported, and that the thread stood at `before` until then.
    pub fn mark(&mut self, mark: Mark, before: u64) -> Result<()> {
        self.insert_mark(mark, Span { before, after: self.thread.head.seq })
    }

    /// Notes where an entry was imported.
    pub fn insert_mark(&self, mark: Mark, span: Span) -> Result<()> {
        self.ledger.store.insert(
            "INSERT OR FAIL INTO marks (mark, thread, seq_before, seq_after) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
            params![mark.0.as_slice(), self.thread.row, span.before, span.after],
        )
    }

    /// Joins a conversation to this thread, or updates its record.
    pub fn save_conversation(&mut self, joined: &ConversationRecord, resume: &Value) -> Result<()> {
        let about = serde_json::to_string(joined).map_err(|_| {
            let path = joined.path.display();
            Error::Invalid(format!("the path of {path} is not UTF-8; rename it, or give a copy"))
        })?;
        let resume = self.ledger.without_erased(resume).to_string();
        self.ledger.store.execute(
            "INSERT INTO conversations (project, engine, session, thread, about, resume) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (project, engine, session)
             DO UPDATE SET thread = excluded.thread, about = excluded.about, resume = excluded.resume",
            params![&self.ledger.project, &joined.engine, &joined.session, self.thread.row, &about, &resume],
        )
    }

    /// Starts this empty thread as a copy of `parent` up to `seq`, with the same ids and hashes.
    pub fn copy_from(&mut self, parent: &Thread, seq: u64) -> Result<()> {
        self.expect_seq(0)?;
        let (store, rows) = (&self.ledger.store, params![self.thread.row, parent.row, seq]);
        store.execute(
            "INSERT INTO events (thread, stream, seq, id, kind, key, line)
             SELECT ?1, stream, seq, id, kind, key, line FROM events
             WHERE thread = ?2 AND stream = 'work' AND seq <= ?3 ORDER BY seq",
            rows,
        )?;
        store.execute(
            "INSERT INTO marks (thread, mark, seq_before, seq_after)
             SELECT ?1, mark, seq_before, seq_after FROM marks WHERE thread = ?2 AND seq_after <= ?3",
            rows,
        )?;
        let (mut head, mut digests) = (Head::default(), Vec::new());
        let copied = parent.up_to(Head { seq, ..parent.head });
        self.ledger.stream_lines(&copied, Stream::Work, crate::Order::After(0), |bytes| {
            let line: Line<'_> = head.follow(bytes)?;
            digests.extend(line.event::<crate::Body>()?.body.blob().map(|blob| blob.digest));
            Ok::<_, crate::Error>(std::ops::ControlFlow::Continue(()))
        })?;
        for digest in digests {
            store.execute(
                "INSERT INTO blobs (thread, digest, zstd)
                 SELECT ?1, digest, zstd FROM blobs WHERE thread = ?2 AND digest = ?3 ON CONFLICT DO NOTHING",
                params![self.thread.row, parent.row, &digest.to_string()],
            )?;
        }
        self.thread.head = head;
        self.expect_seq(seq)?;
        self.rebuild()
    }
}
