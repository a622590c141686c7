//! Where Claude Code keeps its transcripts.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::wire::Label;
use super::{Claude, read};
use crate::finding::{Listing, in_last_line};
use crate::reading::files::{self, children};
use crate::reading::json::{Text, parse};
use crate::reading::{Sink, log};
use crate::{Conversation, Cursor, Driver, Environment, ReadError, SearchScope, Transcripts};

const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// Past this length the engine cuts a project's folder name and adds a hash.
const NAME_LENGTH: usize = 200;

impl Transcripts for Claude {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let is_transcript = |name: &str| name.ends_with(".jsonl") && !name.starts_with("agent-");
        let folders_of = |path: &Path| Ok(Ends::of(path)?.folders());
        let mut found = Vec::new();
        for projects in projects_folders(environment) {
            let listing = Listing::below(&projects, 1, is_transcript)?;
            for path in listing.within(scope, environment, folders_of) {
                found.extend(describe(path)?.filter(|it| match it.cwd {
                    Some(_) => scope.includes(it),
                    None => is_filed_under(path, scope, environment),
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
        copy_in_use(&projects_folders(environment), session)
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

    /// `/cd` moves a transcript to the new folder's place.
    fn relocate(&self, session: &str, last_seen: &Path) -> Result<Option<PathBuf>, ReadError> {
        let projects = projects_folder_of(last_seen).filter(|_| !last_seen.exists());
        Ok(copy_in_use(projects.as_slice(), session)?.map(|moved| moved.path))
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        log::read::<read::Reader>(cursor, sink)
    }
}

/// The engine's own folder.
pub(super) fn home(environment: &Environment) -> Option<PathBuf> {
    environment.path(HOME_VARIABLE).or_else(|| files::in_home(environment, ".claude"))
}

/// Some versions keep their files under the XDG configuration folder instead.
fn projects_folders(environment: &Environment) -> Vec<PathBuf> {
    let config =
        environment.path("XDG_CONFIG_HOME").or_else(|| files::in_home(environment, ".config"));
    let in_config =
        config.filter(|_| environment.get(HOME_VARIABLE).is_none()).map(|it| it.join("claude"));
    home(environment).into_iter().chain(in_config).map(|home| home.join("projects")).collect()
}

fn projects_folder_of(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().nth(2).filter(|folder| files::name(folder) == "projects")
}

/// Whether the transcript's folder is named after one in the scope. Different paths give the same
/// name, so this only decides for a transcript whose rows name no folder.
fn is_filed_under(transcript: &Path, scope: &SearchScope, environment: &Environment) -> bool {
    let name = transcript.parent().map_or("", files::name);
    let letter = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
    environment.text("CLAUDE_CODE_PROJECT_DIR_NAME") == Some(name)
        || scope.roots().any(|root| {
            let whole: Vec<u8> = root.encode_utf16().map(letter).collect();
            name.as_bytes() == whole
                || whole.len() > NAME_LENGTH && name.as_bytes().starts_with(&whole[..NAME_LENGTH])
        })
}

fn copy_in_use(
    projects_folders: &[impl AsRef<Path>],
    session: &str,
) -> Result<Option<Conversation>, ReadError> {
    let mut copies = Vec::new();
    for projects in projects_folders {
        for project in children(projects.as_ref())? {
            let path = project.join(format!("{session}.jsonl"));
            if path.is_file() {
                copies.extend(describe(&path)?);
            }
        }
    }
    Ok(Conversation::without_copies(copies).pop())
}

/// The conversation in a file, if Claude Code wrote it.
fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    let ends = Ends::of(path)?;
    let Some(driver) = ends.driver else { return Ok(None) };
    // A resumed or forked transcript can hold rows of the session that it came from, and a
    // sub-agent's rows have their parent's id.
    let stem = files::name(path).trim_end_matches(".jsonl");
    let is_uuid = stem.len() == 36 && stem.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let session = ends.session.as_deref().filter(|_| !is_uuid && driver != Driver::Agent);
    let file = Conversation::in_file(Claude, session.unwrap_or(stem), path)?;
    Ok(Some(Conversation {
        last_cwd: ends.working_folder(),
        cwd: ends.first_cwd,
        title: ends.custom_title.or(ends.ai_title),
        updated: ends.updated.unwrap_or(file.updated),
        driver,
        ..file
    }))
}

/// What the rows at the two ends of a file say. A later row overrules an earlier one.
#[derive(Default)]
struct Ends {
    session: Option<String>,
    first_cwd: Option<PathBuf>,
    /// Where `/cd` or a worktree last took the session.
    moved_to: Option<PathBuf>,
    /// This also follows a `cd` in the engine's shell.
    last_cwd: Option<PathBuf>,
    updated: Option<Timestamp>,
    custom_title: Option<String>,
    ai_title: Option<String>,
    /// There is none if no row is a message.
    driver: Option<Driver>,
}

impl Ends {
    fn of(path: &Path) -> Result<Self, ReadError> {
        let mut ends = Self::default();
        files::in_head(path, |line| {
            ends.note(line);
            ends.driver.filter(|driver| *driver != Driver::Agent)
        })?;
        let tail = files::tail(path);
        let is_message = |line: &str| parse::<Label<'_>>(line).is_some_and(|it| it.is_message());
        ends.updated = None;
        if ends.driver.is_some() && !tail.lines().rev().any(is_message) {
            in_last_line(path, |line| is_message(line).then(|| ends.note(line)));
        }
        tail.lines().for_each(|line| ends.note(line));
        Ok(ends)
    }

    fn note(&mut self, line: &str) {
        let Some(label) = parse::<Label<'_>>(line) else { return };
        let update = |known: &mut Option<String>, new: &Text<'_>| {
            *known = new.filled().map(str::to_owned).or(known.take());
        };
        update(&mut self.custom_title, &label.custom_title);
        update(&mut self.ai_title, &label.ai_title);
        let worktree = label.worktree_session.field("worktreePath").text();
        if let Some(folder) = label.relocated_cwd.filled().or(worktree.filled()) {
            self.moved_to = Some(folder.into());
            self.last_cwd = Some(folder.into());
        }
        if !label.is_message() {
            return;
        }
        update(&mut self.session, &label.session_id);
        self.updated = label.timestamp.time();
        let driver = match label.is_sidechain {
            Some(true) => Driver::Agent,
            _ if label.entrypoint.starts_with("sdk") => Driver::Program,
            _ => Driver::Person,
        };
        self.driver = Some(self.driver.map_or(driver, |known| known.min(driver)));
        if let Some(cwd) = label.cwd.filled() {
            self.first_cwd.get_or_insert_with(|| cwd.into());
            self.last_cwd = Some(cwd.into());
        }
    }

    fn folders(self) -> Vec<PathBuf> {
        [self.first_cwd, self.moved_to, self.last_cwd].into_iter().flatten().collect()
    }

    /// A `cd` in the shell to a subfolder of the same checkout doesn't move the session.
    fn working_folder(&self) -> Option<PathBuf> {
        let last = self.last_cwd.as_ref()?;
        let is_subfolder = |own: &&PathBuf| {
            let mut between = last.ancestors().take_while(|folder| folder != own);
            last.starts_with(own) && between.all(|it| it.is_dir() && !it.join(".git").exists())
        };
        let own = self.moved_to.as_ref().or(self.first_cwd.as_ref());
        Some(own.filter(is_subfolder).unwrap_or(last).clone())
    }
}

impl Label<'_> {
    fn is_message(&self) -> bool {
        matches!(&*self.kind, "user" | "assistant") && self.message.is_present()
    }
}
