//! Where pi keeps its sessions.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use noloss_platform::expand_home;

use super::wire::{FORMAT_VERSION, Record};
use super::{Pi, read};
use crate::finding::{Listing, in_last_line};
use crate::reading::files::{self, files_below, in_home};
use crate::reading::json::parse;
use crate::reading::{Sink, log};
use crate::setup::json;
use crate::{Conversation, Cursor, Environment, ReadError, SearchScope, Transcripts};

const HOME_VARIABLE: &str = "PI_CODING_AGENT_DIR";
const SESSIONS: &str = "sessions";

impl Transcripts for Pi {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let folders_of = |path: &Path| Ok(Vec::from_iter(Header::of(path)?.and_then(|it| it.cwd)));
        let mut found = Vec::new();
        for folder in session_folders(environment, scope.roots().map(Path::new)) {
            let listing = Listing::below(&folder, 1, is_transcript)?;
            for path in listing.within(scope, environment, folders_of) {
                found.extend(describe(path)?.filter(|it| match it.cwd {
                    Some(_) => scope.includes(it),
                    None => scope.roots().any(|root| is_filed_under(path, root)),
                }));
            }
        }
        Ok(found)
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        // pi's shell names its file, wherever the settings have put that.
        let mut paths = Vec::from_iter(environment.path("PI_SESSION_FILE"));
        for folder in session_folders(environment, []) {
            paths.extend(files_below(&folder, 1, is_transcript)?);
        }
        let mut copies = Vec::new();
        for path in paths.iter().filter(|path| id_in_name(path) == session && path.is_file()) {
            copies.extend(describe(path)?);
        }
        Ok(Conversation::without_copies(copies).pop())
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        transcript.ancestors().nth(2).filter(|folder| files::name(folder) == SESSIONS)?.parent()
    }

    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        describe(path)
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        let path = &sink.conversation.path;
        match Header::of(path)?.map(|header| header.version) {
            Some(version) if version > FORMAT_VERSION => {
                Err(ReadError::too_new(path, format!("it has version {version} of pi's format")))
            }
            _ => log::read::<read::Reader>(cursor, sink),
        }
    }
}

/// The engine's own folder.
pub(super) fn home(environment: &Environment) -> Option<PathBuf> {
    let chosen = environment.path(HOME_VARIABLE).map(|path| expand_home(&path, environment));
    chosen.or_else(|| in_home(environment, ".pi/agent"))
}

/// The usual folder, and those that a variable or a setting has moved sessions to.
fn session_folders<'a>(
    environment: &Environment,
    projects: impl IntoIterator<Item = &'a Path>,
) -> BTreeSet<PathBuf> {
    let setting = |folder: &Path| {
        let settings = json::read(&folder.join("settings.json")).ok()?;
        Some(expand_home(settings["sessionDir"].as_str()?.as_ref(), environment))
    };
    let home = home(environment);
    let variable = environment.path("PI_CODING_AGENT_SESSION_DIR");
    let mut chosen = Vec::from_iter(variable.map(|path| expand_home(&path, environment)));
    chosen.extend(home.as_deref().and_then(setting));
    let mut folders = BTreeSet::from_iter(home.map(|home| home.join(SESSIONS)));
    folders.extend(chosen.iter().filter(|folder| folder.is_absolute()).cloned());
    for project in projects {
        let own = setting(&project.join(".pi"));
        folders.extend(chosen.iter().chain(&own).map(|folder| project.join(folder)));
    }
    folders
}

fn is_transcript(name: &str) -> bool {
    name.ends_with(".jsonl")
}

/// A file is named `TIME_ID.jsonl`.
fn id_in_name(path: &Path) -> &str {
    let stem = files::name(path).trim_end_matches(".jsonl");
    stem.split_once('_').map_or(stem, |(_, id)| id)
}

/// Different paths give the same folder, so this only decides for a file that has lost its header.
fn is_filed_under(transcript: &Path, project: &str) -> bool {
    let name = project.trim_start_matches(['/', '\\']).replace(['/', '\\', ':'], "-");
    transcript.parent().map(files::name) == Some(&format!("--{name}--"))
}

struct Header {
    session: String,
    cwd: Option<PathBuf>,
    version: u64,
}

impl Header {
    /// If the header is damaged, a message shows whose file it is.
    fn of(path: &Path) -> Result<Option<Self>, ReadError> {
        files::in_head(path, |line| {
            let record = parse::<Record<'_>>(line)?;
            let (session, cwd) = match &*record.kind {
                "session" => (record.id.filled()?, Some(record.cwd.parse()?)),
                "message" if record.message.field("role").is_present() => {
                    (record.parent_id.filled().and(Some(id_in_name(path)))?, None)
                }
                _ => return None,
            };
            Some(Self { session: session.to_owned(), cwd, version: record.version.or_default() })
        })
    }
}

/// The conversation in a file, if pi wrote it.
fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    let Some(header) = Header::of(path)? else { return Ok(None) };
    let file = Conversation::in_file(Pi, &header.session, path)?;
    let name = |line: &str| {
        parse::<Record<'_>>(line).filter(|it| &*it.kind == "session_info")?.name.parse::<String>()
    };
    let said_at = |line: &str| {
        parse::<Record<'_>>(line).filter(|it| it.message.is_present())?.timestamp.time()
    };
    Ok(Some(Conversation {
        cwd: header.cwd,
        title: files::tail(path).lines().rev().find_map(name),
        updated: in_last_line(path, said_at).unwrap_or(file.updated),
        ..file
    }))
}
