//! Finding a conversation and reading it, whichever engine wrote it.

use std::cmp::Reverse;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use crate::reading::files::Folder;
use crate::reading::sink::Sink;
use crate::{Cursor, EngineRef, Entry, EntryKind, Environment, ReadError, Reading, Role, Via};

/// How an engine's conversations are found and read.
pub trait Transcripts: Send + Sync {
    /// Its conversations in a folder, in any order, without sub-agents' logs.
    fn find(&self, _: &Environment, _: &Folder) -> Result<Vec<Conversation>, ReadError> {
        Ok(Vec::new())
    }

    /// The conversation that has this id, in whichever folder. A sub-agent's id gives its parent.
    fn find_session(
        &self,
        _: &Environment,
        _session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        Ok(None)
    }

    /// The conversation in a file, or `None` if this engine did not write that file.
    ///
    /// `session` chooses among the conversations of a file that holds several.
    fn recognise(
        &self,
        path: &Path,
        session: Option<&str>,
    ) -> Result<Option<Conversation>, ReadError>;

    /// The file in which a conversation continues, if the engine moves or copies its files.
    fn relocate(&self, _session: &str, _last_seen: &Path) -> Result<Option<PathBuf>, ReadError> {
        Ok(None)
    }

    /// Reports to `sink` what happened in its conversation after `cursor`, and gives the next cursor.
    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError>;
}

/// One conversation with an engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conversation {
    /// The engine that wrote it.
    pub engine: EngineRef,
    /// The engine's id for it.
    pub session: String,
    /// The file that holds it, or its newest part.
    pub path: PathBuf,
    /// The folder that the engine was started in.
    pub cwd: Option<PathBuf>,
    /// When it last moved.
    pub updated: Timestamp,
    /// The engine's or the user's name for it.
    pub title: Option<String>,
    /// Its size, which an [`Entry::position`] counts towards.
    pub bytes: u64,
}

impl Conversation {
    /// The conversation in a file, with the file's size and time, and no folder or title.
    pub fn in_file(
        engine: impl Into<EngineRef>,
        session: &str,
        path: &Path,
    ) -> Result<Self, ReadError> {
        let describe = || -> io::Result<_> {
            let metadata = path.metadata()?;
            Ok(Self {
                engine: engine.into(),
                session: session.to_owned(),
                path: std::path::absolute(path)?,
                cwd: None,
                updated: Timestamp::try_from(metadata.modified()?).unwrap_or_default(),
                title: None,
                bytes: metadata.len(),
            })
        };
        describe().map_err(ReadError::io(path))
    }

    /// Gives `receiver` what happened after `cursor`, in order.
    ///
    /// Entries that were given before may come again, with the same ids. If `receiver` breaks,
    /// reading stops and the cursor stays where it was, so nothing is skipped.
    pub fn read(
        &self,
        cursor: &Cursor,
        receiver: &mut dyn FnMut(Entry) -> ControlFlow<()>,
    ) -> Result<Reading, ReadError> {
        let unreadable = || ReadError::not_transcript(&self.path, "its engine has no reader");
        let transcripts = self.engine.transcripts().ok_or_else(unreadable)?;
        let mut sink = Sink::new(self, receiver);
        let next = transcripts.read(cursor, &mut sink)?;
        let next = if sink.is_stopped() { cursor.clone() } else { next };
        Ok(sink.finish(next))
    }

    /// Whether the engine was opened and closed again with nothing said. In doubt, it was not.
    fn is_blank(&self) -> bool {
        let mut is_blank = true;
        let reading = self.read(&Cursor::default(), &mut |entry| {
            is_blank = matches!(
                entry.what,
                EntryKind::User { via: Via::Command, .. }
                    | EntryKind::Injected { .. }
                    | EntryKind::Context { role: Role::Background, unknown: false, .. }
            );
            if is_blank { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        is_blank && reading.is_ok_and(|end| end.unfinished_bytes == 0)
    }
}

impl EngineRef {
    /// Its conversations in the folder `cwd`, which need not exist, newest first.
    ///
    /// Sub-agents' logs are left out, and so are conversations in which nothing was said.
    pub fn find(
        &self,
        environment: &Environment,
        cwd: &Path,
    ) -> Result<Vec<Conversation>, ReadError> {
        let Some(transcripts) = self.transcripts() else { return Ok(Vec::new()) };
        let mut found = transcripts.find(environment, &Folder::new(cwd))?;
        found.retain(|conversation| !conversation.is_blank());
        found.sort_by_cached_key(|conversation| {
            let modified = conversation.path.metadata().and_then(|file| file.modified());
            Reverse((conversation.updated, modified.ok()))
        });
        Ok(found)
    }

    /// The conversation that has this id, in whichever folder. A sub-agent's id gives its parent.
    pub fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        let is_id = !session.is_empty() && !session.contains(['/', '\\']);
        let transcripts = self.transcripts().filter(|_| is_id);
        transcripts.map_or(Ok(None), |transcripts| transcripts.find_session(environment, session))
    }

    /// A conversation that was last seen in this file, wherever the engine has moved it since.
    ///
    /// `None` if the file holds something else. If the file is gone, that is an error.
    pub fn reopen(
        &self,
        session: &str,
        last_seen: &Path,
    ) -> Result<Option<Conversation>, ReadError> {
        let Some(transcripts) = self.transcripts() else { return Ok(None) };
        let path = transcripts.relocate(session, last_seen)?;
        let path = path.as_deref().unwrap_or(last_seen);
        if !path.metadata().map_err(ReadError::io(path))?.is_file() {
            return Ok(None);
        }
        Ok(transcripts.recognise(path, Some(session))?.filter(|found| found.session == session))
    }
}
