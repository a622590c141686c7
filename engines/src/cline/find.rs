//! Where Cline keeps its sessions. Its keys are in `settings`, beside them, which is never opened.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Cline, extension, read};
use crate::finding::Listing;
use crate::reading::Sink;
use crate::reading::document::Header;
use crate::reading::files::{self, in_home};
use crate::{Conversation, Cursor, Driver, Environment, ReadError, SearchScope, Transcripts};

const DATA_FOLDER: &str = "CLINE_DATA_DIR";
const MESSAGES: &str = ".messages.json";
pub(super) const COMPACTION: &str = ".compaction.json";
const MANIFEST: &str = ".json";

/// The file that describes a session.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    cwd: Option<PathBuf>,
    workspace_root: Option<PathBuf>,
    interactive: Option<bool>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    title: Option<String>,
}

impl Manifest {
    fn beside(messages: &Path) -> Self {
        files::json(&sibling(messages, MANIFEST)).unwrap_or_default()
    }

    fn folder(&self) -> Option<PathBuf> {
        self.cwd.as_ref().or(self.workspace_root.as_ref()).cloned()
    }
}

impl Transcripts for Cline {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let mut found = tasks(environment, |task| task.folder.iter().any(|it| scope.contains(it)))?;
        let Some(sessions) = sessions(environment) else { return Ok(found) };
        let listing = Listing::below(&sessions, 1, |name| name.ends_with(MESSAGES))?;
        let folders_of = |path: &Path| Ok(Vec::from_iter(Manifest::beside(path).folder()));
        for path in listing.within(scope, environment, folders_of) {
            found.extend(self.recognise(path, None)?.filter(|it| scope.includes(it)));
        }
        Ok(found)
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        // A sub-agent's id starts with its parent's.
        let id = session.split_once("__").map_or(session, |(parent, _)| parent);
        let path = sessions(environment).map(|all| all.join(id).join(format!("{id}{MESSAGES}")));
        match path.filter(|path| path.is_file()) {
            Some(path) => self.recognise(&path, None),
            None => Ok(tasks(environment, |task| task.id == session)?.pop()),
        }
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(DATA_FOLDER)
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        transcript.ancestors().nth(2).filter(|folder| files::name(folder) == "sessions")?.parent()
    }

    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        if let Some(task) = extension::recognise(path)? {
            return Ok(Some(task));
        }
        let messages = sibling(path, MESSAGES);
        let path = if messages.is_file() { &messages } else { path };
        let header = Header::of(path)?;
        let (session, agent) = (header.get("sessionId").text(), header.get("agent").text());
        if !header.has_messages || session.is_empty() || agent.is_empty() {
            return Ok(None);
        }
        let manifest = Manifest::beside(path);
        let driver = match manifest.interactive {
            _ if matches!(&*agent, "subagent" | "teammate") => Driver::Agent,
            Some(false) => Driver::Program,
            _ => Driver::Person,
        };
        let file = Conversation::in_file(Self, &session, path)?;
        Ok(Some(Conversation {
            cwd: manifest.folder(),
            driver,
            updated: header.get("updated_at").text().time().unwrap_or(file.updated),
            title: manifest.metadata.and_then(|metadata| metadata.title),
            ..file
        }))
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        match files::name(&sink.conversation.path) {
            extension::PANEL => extension::read(cursor, sink),
            _ => read::read(cursor, sink),
        }
    }
}

fn data(environment: &Environment) -> Option<PathBuf> {
    let home = || environment.path("CLINE_DIR").or_else(|| in_home(environment, ".cline"));
    environment.path(DATA_FOLDER).or_else(|| Some(home()?.join("data")))
}

fn sessions(environment: &Environment) -> Option<PathBuf> {
    environment.path("CLINE_SESSION_DATA_DIR").or_else(|| Some(data(environment)?.join("sessions")))
}

fn tasks(
    environment: &Environment,
    is_wanted: impl Fn(&extension::Task) -> bool,
) -> Result<Vec<Conversation>, ReadError> {
    let mut found = Vec::new();
    for home in extension::homes(environment, data(environment)) {
        for task in extension::tasks(&home).into_iter().filter(&is_wanted) {
            found.extend(extension::conversation(&home, task)?);
        }
    }
    Ok(found)
}

/// The session's file that has this ending, given any of its files.
pub(super) fn sibling(path: &Path, ending: &str) -> PathBuf {
    let name = files::name(path);
    let id = [MESSAGES, COMPACTION, MANIFEST].iter().find_map(|own| name.strip_suffix(own));
    path.with_file_name(format!("{}{ending}", id.unwrap_or(name)))
}
