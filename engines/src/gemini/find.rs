//! Where Gemini CLI keeps its chats.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::wire::Record;
use crate::reading::document::Header;
use crate::reading::files::{self, Folder, children};
use crate::reading::json::{Raw, parse};
use crate::reading::text::hex;
use crate::{Conversation, Environment, ReadError};

/// The engine's own folder.
pub(crate) fn home(environment: &Environment) -> Option<PathBuf> {
    let moved = environment.path("GEMINI_CLI_HOME").map(|home| home.join(".gemini"));
    moved.or_else(|| files::in_home(environment, ".gemini"))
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

pub(crate) fn in_folder(
    environment: &Environment,
    folder: &Folder,
) -> Result<Vec<Conversation>, ReadError> {
    let mut found = Vec::new();
    for project in projects(environment)? {
        let hashed = folder.names().find(|cwd| hex(&Sha256::digest(cwd)) == files::name(&project));
        let cwd = hashed.map(PathBuf::from).or_else(|| root_of(&project));
        if cwd.as_ref().is_some_and(|cwd| folder.is(cwd)) {
            let chats = chats(&project, "")?.into_iter();
            found.extend(chats.map(|chat| Conversation { cwd: cwd.clone(), ..chat }));
        }
    }
    Ok(newest_copies(found).into_values().collect())
}

pub(crate) fn by_session(
    environment: &Environment,
    session: &str,
) -> Result<Option<Conversation>, ReadError> {
    let mut found = Vec::new();
    for project in projects(environment)? {
        found.extend(chats(&project, in_name(session))?);
    }
    Ok(newest_copies(found).remove(session))
}

pub(crate) fn newest_beside(chat: &Path, session: &str) -> Result<Option<PathBuf>, ReadError> {
    let Some(project) = project_of(chat) else { return Ok(None) };
    Ok(newest_copies(chats(project, in_name(session))?).remove(session).map(|chat| chat.path))
}

/// The part of a chat's id that its file's name has.
fn in_name(session: &str) -> &str {
    session.get(..8).unwrap_or(session)
}

/// Resuming an older chat copies it, and so does renaming a project's folder.
fn newest_copies(mut found: Vec<Conversation>) -> BTreeMap<String, Conversation> {
    found.sort_by_key(|chat| (files::name(&chat.path).ends_with(".jsonl"), chat.updated));
    found.into_iter().map(|chat| (chat.session.clone(), chat)).collect()
}

fn chats(project: &Path, in_name: &str) -> Result<Vec<Conversation>, ReadError> {
    let mut found = Vec::new();
    for path in children(&project.join("chats"))? {
        let name = files::name(&path);
        let is_chat = name.ends_with(".json") || name.ends_with(".jsonl");
        if is_chat && name.contains(in_name) && path.is_file() {
            let header = Header::of(&path)?;
            found.extend(conversation(&path, &header)?.filter(|_| !is_sub_agent(&header)));
        }
    }
    Ok(found)
}

/// The conversation in a file, if Gemini CLI wrote it.
pub(crate) fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    let header = Header::of(path)?;
    match conversation(path, &header)? {
        Some(_) if is_sub_agent(&header) => Err(ReadError::sub_agent(path)),
        found => Ok(found),
    }
}

fn is_sub_agent(header: &Header) -> bool {
    &*header.get("kind").text() == "subagent"
}

fn conversation(path: &Path, header: &Header) -> Result<Option<Conversation>, ReadError> {
    let session = header.get("sessionId").text();
    if session.is_empty() || !(header.get("projectHash").is_present() || header.has_messages) {
        return Ok(None);
    }
    let mut chat = Conversation::in_file(super::Gemini, &session, path)?;
    chat.cwd = project_of(&chat.path).and_then(root_of);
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
