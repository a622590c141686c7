//! Finding a conversation and reading it, whichever engine wrote it.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::reading::files::Folder;
use crate::reading::log;
use crate::reading::sink::Sink;
use crate::{Cursor, Engine, Entry, EntryKind, Environment, ReadError, Reading, Role, Via};
use crate::{claude, codex, gemini, opencode};

type Describe = fn(&Path) -> Result<Option<Conversation>, ReadError>;

/// The formats of files that hold one conversation. Those that a first record settles come first.
const FORMATS: [Describe; 4] = [
    gemini::find::describe,
    opencode::export::describe,
    codex::find::describe,
    claude::find::describe,
];

/// One conversation with an engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conversation {
    /// The engine that wrote it.
    pub engine: Engine,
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
    /// Gives `receiver` what happened after `cursor`, in order.
    ///
    /// Entries that were given before may come again, with the same ids. If `receiver` breaks,
    /// reading stops and the cursor stays where it was, so nothing is skipped.
    pub fn read(
        &self,
        cursor: &Cursor,
        receiver: &mut dyn FnMut(Entry) -> ControlFlow<()>,
    ) -> Result<Reading, ReadError> {
        let mut sink = Sink::new(self, receiver);
        let next = match self.engine {
            Engine::Claude => log::read::<claude::read::Reader>(cursor, &mut sink),
            Engine::Codex => codex::history::read(cursor, &mut sink),
            Engine::Gemini => gemini::read::read(cursor, &mut sink),
            Engine::Opencode => opencode::read::read(cursor, &mut sink),
        }?;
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

/// An engine's conversations in the folder `cwd`, which need not exist, newest first.
///
/// Sub-agents' logs are left out, and so are conversations in which nothing was said.
pub fn find(
    engine: Engine,
    environment: &Environment,
    cwd: &Path,
) -> Result<Vec<Conversation>, ReadError> {
    let folder = Folder::new(cwd);
    let mut found = match engine {
        Engine::Claude => claude::find::in_folder(environment, &folder),
        Engine::Codex => codex::find::in_folder(environment, &folder),
        Engine::Gemini => gemini::find::in_folder(environment, &folder),
        Engine::Opencode => opencode::find::in_folder(environment, &folder),
    }?;
    found.retain(|conversation| !conversation.is_blank());
    found.sort_by_cached_key(|conversation| {
        let modified = conversation.path.metadata().and_then(|file| file.modified());
        Reverse((conversation.updated, modified.ok()))
    });
    Ok(found)
}

/// The conversation that has this id, in whichever folder. A sub-agent's id gives its parent.
pub fn find_session(
    engine: Engine,
    environment: &Environment,
    session: &str,
) -> Result<Option<Conversation>, ReadError> {
    if session.is_empty() || session.contains(['/', '\\']) {
        return Ok(None);
    }
    match engine {
        Engine::Claude => claude::find::by_session(environment, session),
        Engine::Codex => codex::find::by_session(environment, session),
        Engine::Gemini => gemini::find::by_session(environment, session),
        Engine::Opencode => opencode::find::by_session(environment, session),
    }
}

/// The file in which a conversation goes on, given the one in which it was last seen.
///
/// Codex starts a new file at a rewind, and archives and compresses old ones. Gemini CLI copies an
/// older chat when it is resumed.
pub fn relocate(engine: Engine, session: &str, last_seen: &Path) -> Result<PathBuf, ReadError> {
    let newest = match engine {
        Engine::Codex => codex::find::newest_beside(last_seen, session)?,
        Engine::Gemini => gemini::find::newest_beside(last_seen, session)?,
        Engine::Claude | Engine::Opencode => None,
    };
    Ok(newest.unwrap_or_else(|| last_seen.to_owned()))
}

/// The conversation in a file, whose format is told by its content.
///
/// `session` chooses among the conversations of a file that holds several.
pub fn recognise(path: &Path, session: Option<&str>) -> Result<Conversation, ReadError> {
    let file = path.metadata().map_err(ReadError::io(path))?;
    if !file.is_file() {
        return Err(ReadError::not_transcript(path, "it is not a regular file"));
    }
    if opencode::database::is_database(path) {
        return opencode::find::in_database(path, session);
    }
    for describe in FORMATS {
        if let Some(conversation) = describe(path)? {
            return Ok(conversation);
        }
    }
    let cause = match file.len() {
        0 => "it is empty",
        _ => "it has no message that Claude Code, Codex, Gemini CLI or opencode wrote",
    };
    Err(ReadError::not_transcript(path, cause))
}
