//! Where opencode keeps its sessions.

use std::path::{Path, PathBuf};

use super::database::Database;
use super::read::time;
use super::wire::Session;
use crate::SearchScope;
use crate::reading::files::{self, children};
use crate::{Conversation, Environment, ReadError};

/// Each release channel has a database of its own, unless `OPENCODE_DB` names one.
fn databases(environment: &Environment) -> Result<Vec<PathBuf>, ReadError> {
    let shared = environment.path("XDG_DATA_HOME");
    let data = shared.or_else(|| files::in_home(environment, ".local/share"));
    let data = data.map(|data| data.join("opencode"));
    let mut paths = match (environment.path("OPENCODE_DB"), data) {
        (Some(named), data) => vec![data.unwrap_or_default().join(named)],
        (None, Some(data)) => {
            let is_named = |name: &str| name.starts_with("opencode") && name.ends_with(".db");
            children(&data)?.into_iter().filter(|path| is_named(files::name(path))).collect()
        }
        (None, None) => Vec::new(),
    };
    paths.retain(|path| path.metadata().is_ok_and(|file| file.len() > 0));
    Ok(paths)
}

pub(crate) fn in_folder(
    environment: &Environment,
    scope: &SearchScope,
) -> Result<Vec<Conversation>, ReadError> {
    let mut found = Vec::new();
    for path in databases(environment)? {
        let database = Database::open(&path)?;
        for session in database.sessions()? {
            if session.parent.is_none() && session.directory.iter().any(|cwd| scope.contains(cwd)) {
                found.push(database.conversation(session)?);
            }
        }
    }
    Ok(found)
}

pub(crate) fn by_session(
    environment: &Environment,
    session: &str,
) -> Result<Option<Conversation>, ReadError> {
    for path in databases(environment)? {
        let database = Database::open(&path)?;
        if let Some(root) = root(database.sessions()?, session) {
            return database.conversation(root).map(Some);
        }
    }
    Ok(None)
}

/// A session of the user's own, without its size, which takes a pass over all its parts.
pub(crate) fn unmeasured(
    environment: &Environment,
    session: &str,
) -> Result<Option<Conversation>, ReadError> {
    for path in databases(environment)? {
        let sessions = Database::open(&path)?.sessions()?;
        if let Some(own) = sessions.into_iter().find(|it| it.id == session && it.parent.is_none()) {
            return Ok(Some(Conversation { bytes: 0, ..conversation(&path, own)? }));
        }
    }
    Ok(None)
}

/// The session with this id or, if that is a sub-agent's, the user's session above it.
fn root(mut sessions: Vec<Session>, id: &str) -> Option<Session> {
    let mut id = id.to_owned();
    loop {
        let session = sessions.swap_remove(sessions.iter().position(|session| session.id == id)?);
        match session.parent {
            Some(parent) => id = parent,
            None => return Some(session),
        }
    }
}

/// The named conversation in a database, or its only one.
pub(crate) fn in_database(path: &Path, session: Option<&str>) -> Result<Conversation, ReadError> {
    let database = Database::open(path)?;
    let mut sessions = database.sessions()?;
    let path = path.to_owned();
    let chosen = match session {
        Some(id) => root(sessions, id).ok_or(ReadError::NoSuchSession { path, session: id.into() }),
        None => {
            sessions.retain(|session| session.parent.is_none());
            match (sessions.len(), sessions.pop()) {
                (1, Some(only)) => Ok(only),
                (0, _) => Err(ReadError::not_transcript(&path, "it holds no session")),
                (count, _) => Err(ReadError::SeveralSessions { path, count }),
            }
        }
    };
    database.conversation(chosen?)
}

pub(super) fn conversation(path: &Path, session: Session) -> Result<Conversation, ReadError> {
    let file = Conversation::in_file(super::Opencode, &session.id, path)?;
    let updated = time(session.time.updated).unwrap_or(file.updated);
    let cwd = session.directory.map(PathBuf::from);
    Ok(Conversation { cwd, updated, title: session.title, ..file })
}
