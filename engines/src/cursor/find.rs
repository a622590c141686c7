//! Where Cursor keeps its conversations.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::chat::{self, Chat};
use super::editor::{self, Editor};
use super::{CursorAgent, read, slug};
use crate::finding::Listing;
use crate::reading::Sink;
use crate::reading::files::{children, files_below, in_head, in_home, name};
use crate::reading::json::{Raw, parse};
use crate::reading::sqlite::{Snapshot, is_database};
use crate::{Conversation, Cursor, Driver, Environment, ReadError, SearchScope, Transcripts};

const TRANSCRIPTS: &str = "agent-transcripts";

impl Transcripts for CursorAgent {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let mut found = BTreeMap::new();
        for home in homes(environment) {
            let chats = Listing::below(&home.join("chats"), 2, |name| name == chat::FILE)?;
            let folders_of = |path: &Path| Ok(Vec::from_iter(Chat::open(path)?.folder()));
            for path in chats.within(scope, environment, folders_of) {
                let conversation = in_chat(path)?;
                found.insert(conversation.session.clone(), conversation);
            }
            for project in children(&home.join("projects"))? {
                let Some(folder) = slug::in_scope(name(&project), scope) else { continue };
                let is_log =
                    |name: &str| Path::new(name).extension().is_some_and(|it| it == "jsonl");
                for path in files_below(&project.join(TRANSCRIPTS), 1, is_log)? {
                    let conversation = in_transcript(&path, || Some(folder.clone()))?;
                    found.insert(conversation.session.clone(), conversation);
                }
            }
        }
        for path in editor_databases(environment) {
            let editor = Editor::open(&path)?;
            for mut head in editor.heads(None)? {
                head.folder = head.folder.or_else(|| found.get(&head.id)?.cwd.clone());
                if head.folder.as_ref().is_some_and(|folder| scope.contains(folder)) {
                    found.extend(editor.conversation(head)?.map(|it| (it.session.clone(), it)));
                }
            }
        }
        Ok(found.into_values().filter(|it| scope.includes(it)).collect())
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        for path in editor_databases(environment) {
            let editor = Editor::open(&path)?;
            if let Some(head) = editor.heads(Some(session))?.pop()
                && let Some(conversation) = editor.conversation(head)?
            {
                return Ok(Some(conversation));
            }
        }
        let homes = homes(environment);
        if let Some(path) = homes.iter().find_map(|home| transcript_in(home, session)) {
            return in_transcript(&path, || folder_by_slug(&path)).map(Some);
        }
        homes.iter().find_map(|home| chat_in(home, session)).map(|it| in_chat(&it)).transpose()
    }

    fn recognise(
        &self,
        path: &Path,
        session: Option<&str>,
    ) -> Result<Option<Conversation>, ReadError> {
        if is_database(path) {
            let Ok(database) = Snapshot::open(path) else { return Ok(None) };
            if database.has_table(editor::TABLE) {
                return Editor::open(path)?.choose(session).map(Some);
            }
            return chat::is_chat(&database).then(|| in_chat(path)).transpose();
        }
        let is_own = |line: &str| {
            let fields = parse::<BTreeMap<String, Raw<'_>>>(line)?;
            let field = |name: &str| fields.get(name).copied().unwrap_or_default();
            let is_message = field("role").is_present()
                && !field("type").is_present()
                && field("message").field("content").is_present();
            Some(is_message || &*field("type").text() == "turn_ended")
        };
        let is_own = match in_head(path, is_own)? {
            Some(is_own) => is_own || project_of(path).is_some(),
            None => false,
        };
        is_own.then(|| in_transcript(path, || folder_by_slug(path))).transpose()
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        read::read(cursor, sink)
    }
}

/// The folders that may hold `chats` and `projects`.
fn homes(environment: &Environment) -> Vec<PathBuf> {
    let shared = environment.path("XDG_CONFIG_HOME").map(|all| all.join("cursor"));
    let homes = [shared, in_home(environment, ".cursor"), environment.path("CURSOR_CONFIG_DIR")];
    homes.into_iter().flatten().collect()
}

fn editor_databases(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let folders = noloss_platform::application_folders(environment).into_iter();
    folders.map(|all| all.join("Cursor/User/globalStorage/state.vscdb")).filter(|it| it.is_file())
}

fn project_of(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().find(|folder| name(folder) == TRANSCRIPTS)?.parent()
}

fn folder_by_slug(transcript: &Path) -> Option<PathBuf> {
    slug::on_disk(name(project_of(transcript)?))
}

fn transcript_in(home: &Path, id: &str) -> Option<PathBuf> {
    let (projects, file) = (children(&home.join("projects")).ok()?, format!("{id}.jsonl"));
    let folders = projects.iter().map(|project| project.join(TRANSCRIPTS));
    folders.flat_map(|all| [all.join(id).join(&file), all.join(&file)]).find(|it| it.is_file())
}

fn chat_in(home: &Path, id: &str) -> Option<PathBuf> {
    let projects = children(&home.join("chats")).ok()?;
    projects.iter().map(|project| project.join(id).join(chat::FILE)).find(|it| it.is_file())
}

/// The chat store that goes with a transcript.
pub(super) fn chat_beside(transcript: &Path, id: &str) -> Option<PathBuf> {
    let home = project_of(transcript)?.parent()?.parent()?;
    chat_in(home, id).or_else(|| chat_in(&home.with_file_name(".config").join("cursor"), id))
}

/// A transcript names no folder, so that comes from its chat store or else from `by_slug`.
fn in_transcript(
    path: &Path,
    by_slug: impl FnOnce() -> Option<PathBuf>,
) -> Result<Conversation, ReadError> {
    let id = path.file_stem().unwrap_or_default().to_string_lossy();
    let chat = chat_beside(path, &id);
    let chat = chat.as_deref().and_then(|path| Chat::open(path).ok());
    let is_agents = path.parent().is_some_and(|folder| name(folder) == "subagents");
    Ok(Conversation {
        cwd: chat.as_ref().and_then(Chat::folder).or_else(by_slug),
        driver: if is_agents { Driver::Agent } else { Driver::Person },
        title: chat.and_then(|chat| chat.title()),
        ..Conversation::in_file(CursorAgent, &id, path)?
    })
}

/// A chat's transcript is preferred, since it keeps the messages that a summary has replaced.
fn in_chat(path: &Path) -> Result<Conversation, ReadError> {
    let chat = Chat::open(path)?;
    let transcript = path.ancestors().nth(4).and_then(|home| transcript_in(home, chat.id()));
    if let Some(transcript) = transcript {
        return in_transcript(&transcript, || chat.folder());
    }
    let file = Conversation::in_file(CursorAgent, chat.id(), path)?;
    let updated = chat.updated().map_or(file.updated, |at| at.max(file.updated));
    Ok(Conversation { cwd: chat.folder(), title: chat.title(), updated, ..file })
}
