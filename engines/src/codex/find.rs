//! Where Codex keeps its rollouts.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::wire::{Meta, Payload, Record, joined, parts};
use super::{Codex, history};
use crate::finding::{Listing, in_last_line};
use crate::reading::Sink;
use crate::reading::files::{self, files_below};
use crate::reading::json::parse;
use crate::reading::text::inside;
use crate::{Conversation, Cursor, Environment, ReadError, SearchScope, Transcripts};

const HOME_VARIABLE: &str = "CODEX_HOME";
const ROOTS: [&str; 2] = ["sessions", "archived_sessions"];
/// Rollouts are filed by year, month and day.
const DEPTH: u8 = 3;

impl Transcripts for Codex {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let Some(home) = home(environment) else { return Ok(Vec::new()) };
        let [live, archived] =
            ROOTS.map(|root| Listing::below(&home.join(root), DEPTH, is_rollout));
        let listings = [live?, archived?];
        let folders_of = |path: &Path| {
            let found = describe(path)?;
            Ok(found.iter().flat_map(Conversation::folders).map(Path::to_owned).collect())
        };
        let seen_here = listings.iter().flat_map(|it| it.within(scope, environment, folders_of));
        let threads: HashSet<_> = seen_here.filter_map(thread_of).collect();
        if threads.is_empty() {
            return Ok(Vec::new());
        }
        let paths = listings.iter().flat_map(Listing::paths);
        let own = paths.filter(|path| thread_of(path).is_some_and(|it| threads.contains(it)));
        let mut found = Vec::new();
        for path in newest_files(own.map(Path::to_owned).collect()).values() {
            found.extend(describe(path)?.filter(|it| scope.includes(it)));
        }
        add_titles(&home, &mut found);
        Ok(found)
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        let Some(home) = home(environment) else { return Ok(None) };
        let Some(own) = newest_file(&home, session)? else { return Ok(None) };
        let parent = meta(&own)?.filter(Meta::is_sub_agent).and_then(|meta| meta.session_id);
        let parent = parent.map(|parent| newest_file(&home, &parent)).transpose()?.flatten();
        let mut found = describe(&parent.unwrap_or(own))?;
        add_titles(&home, found.as_mut_slice());
        Ok(found)
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn home_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        home_of(transcript)
    }

    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        describe(path)
    }

    /// Codex starts a new file at a rewind, and archives and compresses old ones.
    fn relocate(&self, session: &str, last_seen: &Path) -> Result<Option<PathBuf>, ReadError> {
        home_of(last_seen).map_or(Ok(None), |home| newest_file(home, session))
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        history::read(cursor, sink)
    }
}

/// The engine's own folder.
pub(super) fn home(environment: &Environment) -> Option<PathBuf> {
    environment.path(HOME_VARIABLE).or_else(|| files::in_home(environment, ".codex"))
}

pub(super) fn is_rollout(name: &str) -> bool {
    name.starts_with("rollout-") && name.trim_end_matches(".zst").ends_with(".jsonl")
}

fn thread_of(rollout: &Path) -> Option<&str> {
    ids(rollout).map(|(thread, _)| thread)
}

/// The thread and the segment in `rollout-<time>-<thread>[_<segment>].jsonl[.zst]`.
pub(super) fn ids(path: &Path) -> Option<(&str, &str)> {
    const UUID_LENGTH: usize = 36;
    let name = files::name(path).strip_prefix("rollout-")?;
    let stem = name.trim_end_matches(".zst").strip_suffix(".jsonl")?;
    let (first, segment) = stem.split_once('_').map_or((stem, None), |(a, b)| (a, Some(b)));
    let thread = first.get(first.len().saturating_sub(UUID_LENGTH)..)?;
    Some((thread, segment.unwrap_or(thread)))
}

pub(super) fn rollouts(home: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let [live, archived] = ROOTS.map(|root| files_below(&home.join(root), DEPTH, is_rollout));
    Ok([live?, archived?].concat())
}

/// Each thread's newest file. A rewind starts a segment, whose id sorts by time.
fn newest_files(mut paths: Vec<PathBuf>) -> BTreeMap<String, PathBuf> {
    paths.sort_by_cached_key(|path| {
        let segment = ids(path).filter(|(thread, segment)| thread != segment);
        (segment.map(|(_, segment)| segment.to_owned()), files::name(path).ends_with(".jsonl"))
    });
    paths.into_iter().filter_map(|path| Some((thread_of(&path)?.to_owned(), path))).collect()
}

fn newest_file(home: &Path, thread: &str) -> Result<Option<PathBuf>, ReadError> {
    let mut paths = rollouts(home)?;
    paths.retain(|path| thread_of(path) == Some(thread));
    Ok(newest_files(paths).remove(thread))
}

/// The engine's own folder that a rollout lies in, unless it was copied out.
pub(super) fn home_of(rollout: &Path) -> Option<&Path> {
    rollout.ancestors().take(5).find(|folder| ROOTS.contains(&files::name(folder)))?.parent()
}

/// The conversation in a file, if Codex wrote it.
fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    meta(path)?.map(|meta| conversation(path, meta)).transpose()
}

pub(super) fn meta(path: &Path) -> Result<Option<Meta>, ReadError> {
    let mut found: Option<Meta> = None;
    files::in_head(path, |line| {
        let record: Record<'_> = parse(line)?;
        if found.is_none() {
            // Its first line may be the damaged one.
            let is_record = matches!(&*record.kind, "response_item" | "event_msg");
            found = Meta::of(line, &record).or_else(|| is_record.then(Meta::default));
        }
        let meta = found.as_mut()?;
        meta.cwd = meta.cwd.take().or_else(|| cwd_in(line, &record));
        meta.cwd.as_ref().map(drop)
    })?;
    Ok(found)
}

/// The oldest rollouts name their folder only in what they tell the model.
fn cwd_in(line: &str, record: &Record<'_>) -> Option<String> {
    let payload: Payload<'_> = record.payload.parse().or_else(|| parse(line))?;
    let text = joined(&parts(payload.content));
    let context = inside(&text, "environment_context")?;
    let plain =
        || context.lines().find_map(|line| line.strip_prefix("Current working directory: "));
    inside(context, "cwd").or_else(plain).map(str::to_owned)
}

fn conversation(path: &Path, meta: Meta) -> Result<Conversation, ReadError> {
    let named = thread_of(path).unwrap_or(files::name(path));
    let session = if meta.id.is_empty() { named } else { &meta.id };
    let file = Conversation::in_file(Codex, session, path)?;
    let (last_cwd, updated) = if files::name(path).ends_with(".zst") {
        // Compressing a rollout, long after its last turn, makes a new file.
        (None, meta.timestamp.parse().ok())
    } else {
        (
            in_last_line(path, turn_cwd),
            in_last_line(path, |line| parse::<Record<'_>>(line)?.timestamp.time()),
        )
    };
    let (driver, updated) = (meta.driver(), updated.unwrap_or(file.updated));
    Ok(Conversation { cwd: meta.cwd.map(PathBuf::from), last_cwd, driver, updated, ..file })
}

/// Each turn says where it runs, which is wherever the thread was resumed.
fn turn_cwd(line: &str) -> Option<PathBuf> {
    let record: Record<'_> = line.contains("\"turn_context\"").then(|| parse(line))??;
    record.payload.field("cwd").parse().filter(|_| &*record.kind == "turn_context")
}

fn add_titles(home: &Path, conversations: &mut [Conversation]) {
    #[derive(Deserialize)]
    struct Named {
        thread_name: String,
    }
    let index = std::fs::read_to_string(home.join("session_index.jsonl")).unwrap_or_default();
    // The index names every project's threads, so only the lines that have one of our ids are parsed.
    let mut titles: HashMap<_, _> =
        conversations.iter_mut().map(|it| (&*it.session, &mut it.title)).collect();
    for line in index.lines() {
        if let Some(title) =
            line.split('"').find(|id| titles.contains_key(id)).and_then(|id| titles.get_mut(id))
            && let Some(named) = parse::<Named>(line)
        {
            **title = Some(named.thread_name);
        }
    }
}
