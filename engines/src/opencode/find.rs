//! Where the engine keeps its sessions.

use std::path::{Path, PathBuf};

use super::database::{Database, is_database};
use super::session::{Session, timestamp};
use super::{Variant, export, read};
use crate::reading::Sink;
use crate::reading::files::{self, children};
use crate::{Conversation, Cursor, Driver, Environment, ReadError, SearchScope, Transcripts};

const DATA_HOME: &str = "XDG_DATA_HOME";

impl Transcripts for Variant {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let mut found = Vec::new();
        for path in self.databases(environment)? {
            let database = Database::open(&path)?;
            for session in database.sessions()? {
                if session.parent.is_none() && session.directory.iter().any(|it| scope.contains(it))
                {
                    found.push(self.measured(&database, session)?);
                }
            }
        }
        Ok(found)
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        for path in self.databases(environment)? {
            let database = Database::open(&path)?;
            if let Some(root) = root(database.sessions()?, session) {
                return self.measured(&database, root).map(Some);
            }
        }
        Ok(None)
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(DATA_HOME)
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        transcript.parent().filter(|folder| files::name(folder) == self.name())?.parent()
    }

    fn recognise(
        &self,
        path: &Path,
        session: Option<&str>,
    ) -> Result<Option<Conversation>, ReadError> {
        let is_own = |session: &Session| (self.wrote)(path, &session.version);
        if !is_database(path) {
            let exported = export::session(path)?.filter(is_own);
            return exported.map(|session| self.conversation_of(path, session)).transpose();
        }
        let database = Database::open(path)?;
        let sessions = database.sessions()?;
        if !database.has_sessions() || !((self.wrote)(path, "") || sessions.iter().any(is_own)) {
            return Ok(None);
        }
        self.measured(&database, choose(path, sessions, session)?).map(Some)
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        read::read(self, cursor, sink)
    }
}

impl Variant {
    /// Each release channel has a database of its own, unless a variable names one.
    fn databases(&self, environment: &Environment) -> Result<Vec<PathBuf>, ReadError> {
        let shared = environment.path(DATA_HOME);
        let data = shared.or_else(|| files::in_home(environment, ".local/share"));
        let data = data.map(|data| data.join(self.name()));
        let mut paths = match (environment.path(&self.variable("DB")), data) {
            (Some(named), data) => vec![data.unwrap_or_default().join(named)],
            (None, Some(data)) => {
                let is_named = |name: &str| name.starts_with(self.name()) && name.ends_with(".db");
                children(&data)?.into_iter().filter(|path| is_named(files::name(path))).collect()
            }
            (None, None) => Vec::new(),
        };
        paths.retain(|path| path.metadata().is_ok_and(|file| file.len() > 0));
        Ok(paths)
    }

    /// A session that is not a sub-agent's, without its size, which takes a pass over its messages.
    pub(super) fn unmeasured(
        &self,
        environment: &Environment,
        id: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        for path in self.databases(environment)? {
            let sessions = Database::open(&path)?.sessions()?;
            if let Some(own) = sessions.into_iter().find(|it| it.id == id && it.parent.is_none()) {
                return Ok(Some(Conversation { bytes: 0, ..self.conversation_of(&path, own)? }));
            }
        }
        Ok(None)
    }

    fn measured(
        &self,
        database: &Database<'_>,
        session: Session,
    ) -> Result<Conversation, ReadError> {
        let bytes = database.size(&session.id)?;
        Ok(Conversation { bytes, ..self.conversation_of(database.path, session)? })
    }

    fn conversation_of(&self, path: &Path, session: Session) -> Result<Conversation, ReadError> {
        let file = Conversation::in_file(*self, &session.id, path)?;
        let updated = timestamp(session.time.updated).unwrap_or(file.updated);
        let driver = match session.parent {
            Some(_) => Driver::Agent,
            None if session.is_headless() => Driver::Program,
            None => Driver::Person,
        };
        let folder = session.directory.or(session.location.map(|location| location.directory));
        Ok(Conversation {
            cwd: folder.map(PathBuf::from),
            driver,
            updated,
            title: session.title,
            ..file
        })
    }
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

/// The named session of a database, or its only one.
fn choose(path: &Path, mut sessions: Vec<Session>, id: Option<&str>) -> Result<Session, ReadError> {
    let path = path.to_owned();
    if let Some(id) = id {
        return root(sessions, id).ok_or(ReadError::NoSuchSession { path, session: id.into() });
    }
    sessions.retain(|session| session.parent.is_none());
    match (sessions.len(), sessions.pop()) {
        (1, Some(only)) => Ok(only),
        (0, _) => Err(ReadError::not_transcript(&path, "it holds no session")),
        (count, _) => Err(ReadError::SeveralSessions { path, count }),
    }
}
