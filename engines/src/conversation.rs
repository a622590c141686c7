//! Finding a conversation and reading it, whichever engine wrote it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use crate::reading::sink::Sink;
use crate::{
    Cursor, EngineRef, Entry, EntryKind, Environment, ReadError, Reading, Role, SearchScope, Via,
};

/// How an engine's conversations are found and read.
pub trait Transcripts: Send + Sync {
    /// Its conversations that began or last worked in the scope, in any order.
    fn find(&self, _: &Environment, _: &SearchScope) -> Result<Vec<Conversation>, ReadError> {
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

    /// The variable that moves the engine's files, by which users keep several accounts apart.
    fn home_variable(&self) -> Option<&'static str> {
        None
    }

    /// The value of that variable under which the engine wrote this transcript.
    fn home_of<'a>(&self, _transcript: &'a Path) -> Option<&'a Path> {
        None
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

    /// Whether conversations have ids. One that has none is a snapshot: the importer gives it an
    /// id, and never looks for it again.
    fn has_ids(&self) -> bool {
        true
    }

    /// Whether this snapshot carries on the conversation that was read up to `cursor`.
    fn continues(&self, _cursor: &Cursor) -> bool {
        false
    }
}

/// Who gave a conversation its prompts. The likeliest to be meant sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Driver {
    /// A person at the engine's interface, or whoever the transcript doesn't name.
    Person,
    /// A headless run, an SDK or a plugin.
    Program,
    /// Another conversation, whose sub-agent this is.
    Agent,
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
    /// The folder in which it last worked, if its engine records that.
    pub last_cwd: Option<PathBuf>,
    /// Who gave it its prompts.
    pub driver: Driver,
    /// When it was last active.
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
                last_cwd: None,
                driver: Driver::Person,
                updated: Timestamp::try_from(metadata.modified()?).unwrap_or_default(),
                title: None,
                bytes: metadata.len(),
            })
        };
        describe().map_err(ReadError::io(path))
    }

    /// The folder in which it last worked, as far as that is known.
    pub fn working_folder(&self) -> Option<&Path> {
        self.folders().last()
    }

    pub(crate) fn folders(&self) -> impl Iterator<Item = &Path> {
        self.cwd.iter().chain(&self.last_cwd).map(PathBuf::as_path)
    }

    /// One for each session: the newest copy in which something was said. Of equals, the last.
    pub fn without_copies(found: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut kept = BTreeMap::new();
        for copy in found {
            let key = (copy.engine.name(), copy.session.clone());
            let rank = |it: &Self| (!it.is_blank(), it.updated);
            if kept.get(&key).is_none_or(|known| rank(&copy) >= rank(known)) {
                kept.insert(key, copy);
            }
        }
        kept.into_values().collect()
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
        let mut sink = Sink::new(self, receiver).after(cursor);
        let next = transcripts.read(cursor, &mut sink)?;
        let next = if sink.is_stopped() { cursor.clone() } else { next };
        Ok(sink.finish(next))
    }

    /// Whether the engine was opened and closed again with nothing said. In doubt, it was not.
    pub(crate) fn is_blank(&self) -> bool {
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
    /// See [`Transcripts::has_ids`].
    pub fn has_ids(&self) -> bool {
        self.transcripts().is_none_or(Transcripts::has_ids)
    }

    /// Its conversations that began or last worked in the scope, newest first.
    ///
    /// Sub-agents' logs are left out, and so are conversations in which nothing was said.
    pub fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let Some(transcripts) = self.transcripts() else { return Ok(Vec::new()) };
        let mut found = Conversation::without_copies(transcripts.find(environment, scope)?);
        found.retain(|it| it.driver != Driver::Agent && !it.is_blank());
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

    /// The environment of the account whose files are in `home`, if the engine has accounts.
    pub fn account(&self, environment: &Environment, home: &Path) -> Option<Environment> {
        let chosen = (self.transcripts()?.home_variable()?.as_ref(), home.as_os_str());
        Some(environment.vars().chain([chosen]).collect())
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
