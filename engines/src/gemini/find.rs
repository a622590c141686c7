//! Where Gemini CLI keeps its chats.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::wire::Record;
use super::{Gemini, read};
use crate::reading::Sink;
use crate::reading::document::Header;
use crate::reading::files::{self, children};
use crate::reading::json::{Raw, parse};
use crate::{Conversation, Cursor, Driver, Environment, ReadError, SearchScope, Transcripts};

const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const FOLDER: &str = ".gemini";

impl Transcripts for Gemini {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let hashed: Vec<_> =
            scope.roots().map(|root| (const_hex::encode(Sha256::digest(root)), root)).collect();
        let mut found = Vec::new();
        for project in projects(environment)? {
            let known = hashed.iter().find(|(hash, _)| hash == files::name(&project));
            let cwd = known.map(|(_, root)| root.into()).or_else(|| root_of(&project));
            if cwd.as_ref().is_some_and(|cwd| scope.contains(cwd)) {
                let chats = chats(&project, "")?.into_iter();
                found.extend(chats.map(|chat| Conversation { cwd: cwd.clone(), ..chat }));
            }
        }
        Ok(found)
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        copy_in_use(&projects(environment)?, session)
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        project_of(transcript)?.ancestors().nth(2).filter(|it| files::name(it) == FOLDER)?.parent()
    }

    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        describe(path)
    }

    /// Gemini CLI copies an older chat when it is resumed.
    fn relocate(&self, session: &str, last_seen: &Path) -> Result<Option<PathBuf>, ReadError> {
        Ok(copy_in_use(project_of(last_seen).as_slice(), session)?.map(|chat| chat.path))
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        read::read(cursor, sink)
    }
}

/// The engine's own folder.
pub(super) fn home(environment: &Environment) -> Option<PathBuf> {
    let moved = environment.path(HOME_VARIABLE).map(|home| home.join(FOLDER));
    moved.or_else(|| files::in_home(environment, FOLDER))
}

fn projects(environment: &Environment) -> Result<Vec<PathBuf>, ReadError> {
    home(environment).map_or(Ok(Vec::new()), |home| children(&home.join("tmp")))
}

/// The folder of the project that holds `chats/<chat>`.
pub(super) fn project_of(chat: &Path) -> Option<&Path> {
    chat.parent().filter(|chats| files::name(chats) == "chats")?.parent()
}

/// The working folder that a project stands for, unless its name is only a hash of that.
fn root_of(project: &Path) -> Option<PathBuf> {
    let registered = || {
        let registry = std::fs::read_to_string(project.parent()?.with_file_name("projects.json"));
        let slugs = parse::<Raw<'_>>(registry.as_ref().ok()?)?.field("projects").fields();
        Some(slugs.into_iter().find(|(_, slug)| &*slug.text() == files::name(project))?.0.into())
    };
    let marked = std::fs::read_to_string(project.join(".project_root"));
    marked.ok().map(|root| root.trim().into()).or_else(registered)
}

/// Resuming a chat can copy it or leave an empty twin, and renaming a project's folder copies it.
fn copy_in_use(
    projects: &[impl AsRef<Path>],
    session: &str,
) -> Result<Option<Conversation>, ReadError> {
    let mut copies = Vec::new();
    for project in projects {
        // A chat's file is named after the start of its id.
        copies.extend(chats(project.as_ref(), session.get(..8).unwrap_or(session))?);
    }
    copies.retain(|chat| chat.session == session);
    Ok(Conversation::without_copies(copies).pop())
}

fn chats(project: &Path, in_name: &str) -> Result<Vec<Conversation>, ReadError> {
    let mut found = Vec::new();
    for path in children(&project.join("chats"))? {
        let name = files::name(&path);
        // Resuming a chat that is one document copies it to a log beside it.
        let is_copied =
            || matches!(describe(&path.with_extension("jsonl")), Ok(Some(log)) if !log.is_blank());
        let is_chat = || name.ends_with(".jsonl") || name.ends_with(".json") && !is_copied();
        if name.contains(in_name) && is_chat() && path.is_file() {
            found.extend(describe(&path)?.filter(|chat| chat.driver != Driver::Agent));
        }
    }
    Ok(found)
}

/// The conversation in a file, if Gemini CLI wrote it.
fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    let header = Header::of(path)?;
    let session = header.get("sessionId").text();
    if session.is_empty() || !(header.get("projectHash").is_present() || header.has_messages) {
        return Ok(None);
    }
    let mut chat = Conversation::in_file(Gemini, &session, path)?;
    chat.cwd = project_of(&chat.path).and_then(root_of);
    if &*header.get("kind").text() == "subagent" {
        chat.driver = Driver::Agent;
    }
    let mut updated = header.get("lastUpdated").text().time();
    if !header.has_messages {
        // A later launch adds the summary, so only a message says when the chat last moved.
        let mut moved = None;
        for record in files::tail(path).lines().filter_map(parse::<Record<'_>>) {
            moved = record.timestamp.time().max(moved);
            chat.title = record.set.field("summary").parse().or(chat.title);
        }
        updated = moved;
    }
    chat.updated = updated.unwrap_or(chat.updated);
    Ok(Some(chat))
}
