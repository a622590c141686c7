//! Where Qwen Code keeps its chats.

use std::path::{Path, PathBuf};

use super::wire::Record;
use super::{Qwen, read};
use crate::finding::in_last_line;
use crate::reading::files::{self, children};
use crate::reading::{Sink, log};
use crate::{Conversation, Cursor, Driver, Environment, ReadError, SearchScope, Transcripts};

const HOME_VARIABLE: &str = "QWEN_HOME";
/// Moves the chats, and leaves the settings where they are.
pub(super) const RUNTIME_VARIABLE: &str = "QWEN_RUNTIME_DIR";
pub(super) const FOLDER: &str = ".qwen";
const CHAT_FOLDERS: [&str; 2] = ["chats", "chats/archive"];

impl Transcripts for Qwen {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let names: Vec<_> = scope.roots().map(project_name).collect();
        let mut found = Vec::new();
        for project in projects(environment)? {
            let name = files::name(&project).to_ascii_lowercase();
            if !names.iter().any(|root| name.starts_with(root)) {
                continue;
            }
            for folder in CHAT_FOLDERS {
                for path in children(&project.join(folder))? {
                    if files::name(&path).ends_with(".jsonl") && path.is_file() {
                        found.extend(describe(&path)?.filter(|chat| scope.includes(chat)));
                    }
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
        copy_in_use(&projects(environment)?, session)
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        projects_folder_of(transcript)?.parent()
    }

    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        describe(path)
    }

    /// Archiving a chat moves it, and so does changing its folder.
    fn relocate(&self, session: &str, last_seen: &Path) -> Result<Option<PathBuf>, ReadError> {
        let Some(projects) = projects_folder_of(last_seen).filter(|_| !last_seen.exists()) else {
            return Ok(None);
        };
        Ok(copy_in_use(&children(projects)?, session)?.map(|moved| moved.path))
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        log::read::<read::Reader>(cursor, sink)
    }
}

/// The engine's own folder.
pub(super) fn home(environment: &Environment) -> Option<PathBuf> {
    folder_in(HOME_VARIABLE, environment).or_else(|| files::in_home(environment, FOLDER))
}

/// The engine expands a leading `~` itself.
fn folder_in(variable: &str, environment: &Environment) -> Option<PathBuf> {
    Some(noloss_platform::expand_home(&environment.path(variable)?, environment))
}

fn projects(environment: &Environment) -> Result<Vec<PathBuf>, ReadError> {
    let base = folder_in(RUNTIME_VARIABLE, environment).or_else(|| home(environment));
    base.map_or(Ok(Vec::new()), |base| children(&base.join("projects")))
}

fn projects_folder_of(chat: &Path) -> Option<&Path> {
    chat.ancestors().skip(3).take(2).find(|folder| files::name(folder) == "projects")
}

/// The name under which a working folder's chats are filed, in lower case as on Windows. Its
/// subfolders' names start with it, and so may other folders'.
fn project_name(folder: &str) -> String {
    let letter = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
    folder.encode_utf16().map(|unit| char::from(letter(unit).to_ascii_lowercase())).collect()
}

fn copy_in_use(projects: &[PathBuf], session: &str) -> Result<Option<Conversation>, ReadError> {
    let mut copies = Vec::new();
    for folder in projects.iter().flat_map(|project| CHAT_FOLDERS.map(|it| project.join(it))) {
        let path = folder.join(format!("{session}.jsonl"));
        if path.is_file() {
            copies.extend(describe(&path)?);
        }
    }
    Ok(Conversation::without_copies(copies).pop())
}

fn message(line: &str) -> Option<Record<'_>> {
    Record::parse(line).ok().filter(|it| it.message.is_present() && !it.session_id.is_empty())
}

/// The conversation in a file, if Qwen Code wrote it. Its records have the fields of Claude Code's,
/// but their messages have `parts`.
fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    let first = files::in_head(path, |line| {
        let record = message(line)?;
        let facts = (record.session_id.to_string(), folder(&record), record.is_sidechain);
        Some(record.parts().is_ok().then_some(facts))
    })?;
    let Some((session, cwd, is_sidechain)) = first.flatten() else { return Ok(None) };
    // A sub-agent's records have their parent's id.
    let (session, driver) = match is_sidechain {
        Some(true) => (files::name(path).trim_end_matches(".jsonl"), Driver::Agent),
        _ => (session.as_str(), Driver::Person),
    };
    let file = Conversation::in_file(Qwen, session, path)?;
    let last =
        in_last_line(path, |line| message(line).map(|it| (it.timestamp.time(), folder(&it))));
    let (updated, last_cwd) = last.unwrap_or_default();
    // The engine writes the title again whenever it would drop out of the file's last 64 KiB.
    let title = files::tail(path).lines().rev().find_map(|line| {
        let record = Record::parse(line).ok().filter(|it| &*it.subtype == "custom_title")?;
        record.system_payload.field("customTitle").parse::<String>()
    });
    let updated = updated.unwrap_or(file.updated);
    Ok(Some(Conversation { cwd, last_cwd, driver, updated, title, ..file }))
}

fn folder(record: &Record<'_>) -> Option<PathBuf> {
    record.cwd.filled().map(PathBuf::from)
}
