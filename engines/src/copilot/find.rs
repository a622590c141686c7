//! Where Copilot keeps its sessions: a folder each, or in its first versions a file each.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::wire::{Event, FORMAT_VERSION, Fields};
use super::{Copilot, read};
use crate::finding::{Listing, in_last_line};
use crate::reading::Sink;
use crate::reading::files::{self, in_home, read_within};
use crate::reading::json::parse;
use crate::reading::limits::MAX_ATTACHMENT_BYTES;
use crate::{Conversation, Cursor, Driver, Environment, ReadError, SearchScope, Transcripts};

const HOME_VARIABLE: &str = "COPILOT_HOME";
const SESSIONS: &str = "session-state";
const EVENTS: &str = "events.jsonl";

impl Transcripts for Copilot {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let Some(home) = home(environment) else { return Ok(Vec::new()) };
        let listing = Listing::below(&home.join(SESSIONS), 1, |name| name.ends_with(".jsonl"))?;
        let folders_of = |path: &Path| {
            let found = describe(path)?;
            Ok(found.iter().flat_map(Conversation::folders).map(Path::to_owned).collect())
        };
        let mut found = Vec::new();
        for path in listing.within(scope, environment, folders_of) {
            found.extend(describe(path)?.filter(|it| scope.includes(it)));
        }
        Ok(found)
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        let Some(home) = home(environment) else { return Ok(None) };
        let names = [format!("{session}/{EVENTS}"), format!("{session}.jsonl")];
        let paths = names.map(|name| home.join(SESSIONS).join(name));
        paths.iter().find(|path| path.is_file()).map_or(Ok(None), |path| describe(path))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        transcript.ancestors().take(3).find(|folder| files::name(folder) == SESSIONS)?.parent()
    }

    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        describe(path)
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        let path = &sink.conversation.path;
        match Header::of(path)?.map(|header| header.version) {
            Some(version) if version > FORMAT_VERSION => {
                Err(ReadError::too_new(path, format!("it has version {version} of the format")))
            }
            _ => read::read(cursor, sink),
        }
    }
}

/// The engine's own folder.
pub(super) fn home(environment: &Environment) -> Option<PathBuf> {
    environment.path(HOME_VARIABLE).or_else(|| in_home(environment, ".copilot"))
}

/// The session's own folder, unless the events were copied out of it.
pub(super) fn folder_of(events: &Path) -> Option<&Path> {
    events.parent().filter(|_| files::name(events) == EVENTS)
}

#[derive(Default)]
struct Header {
    session: Option<String>,
    cwd: Option<PathBuf>,
    version: u64,
    has_parent: bool,
}

impl Header {
    /// If the first event is damaged, a message shows whose file it is.
    fn of(path: &Path) -> Result<Option<Self>, ReadError> {
        files::in_head(path, |line| {
            let event = parse::<Event<'_>>(line).filter(|event| event.data.is_present())?;
            match &*event.kind {
                "session.start" => {
                    let data = Fields::of(event.data);
                    Some(Self {
                        session: data.get("sessionId").parse(),
                        cwd: data.get("context").field("cwd").parse(),
                        version: data.get("version").or_default(),
                        has_parent: data.get("detachedFromSpawningParentSessionId").is_present(),
                    })
                }
                "user.message" => Some(Self::default()),
                _ => None,
            }
        })
    }
}

/// The conversation in a file, if Copilot wrote it.
fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    let Some(header) = Header::of(path)? else { return Ok(None) };
    let folder = folder_of(path);
    let named = files::name(folder.unwrap_or(path)).trim_end_matches(".jsonl");
    let file = Conversation::in_file(Copilot, header.session.as_deref().unwrap_or(named), path)?;
    let workspace = folder.and_then(|it| read_within(it, "workspace.yaml", MAX_ATTACHMENT_BYTES));
    let Workspace { cwd: last_cwd, name, summary } =
        workspace.and_then(|yaml| serde_saphyr::from_str(&yaml).ok()).unwrap_or_default();
    let said_at = |line: &str| {
        parse::<Event<'_>>(line).filter(|it| it.kind.ends_with(".message"))?.timestamp.time()
    };
    Ok(Some(Conversation {
        cwd: header.cwd.or_else(|| last_cwd.clone()),
        last_cwd,
        driver: if header.has_parent { Driver::Agent } else { Driver::Person },
        title: name.or(summary),
        updated: in_last_line(path, said_at).unwrap_or(file.updated),
        ..file
    }))
}

/// `workspace.yaml`, beside the events.
#[derive(Default, Deserialize)]
struct Workspace {
    cwd: Option<PathBuf>,
    name: Option<String>,
    summary: Option<String>,
}
