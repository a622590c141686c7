//! Where Codex keeps its rollouts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::wire::{Meta, Payload, Record, joined, parts};
use crate::reading::files::{self, Folder, children};
use crate::reading::json::parse;
use crate::reading::text::inside;
use crate::{Conversation, Environment, ReadError};

const ROOTS: [&str; 2] = ["sessions", "archived_sessions"];

/// The engine's own folder.
pub(crate) fn home(environment: &Environment) -> Option<PathBuf> {
    environment.path("CODEX_HOME").or_else(|| files::in_home(environment, ".codex"))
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

/// The rollouts in a folder, and in its folders by year, month and day.
pub(super) fn rollouts_below(folder: &Path, depth: u8) -> Result<Vec<PathBuf>, ReadError> {
    let mut found = Vec::new();
    for path in children(folder)? {
        if ids(&path).is_some() {
            found.push(path);
        } else if depth > 0 {
            found.extend(rollouts_below(&path, depth - 1)?);
        }
    }
    Ok(found)
}

pub(super) fn rollouts(home: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let [live, archived] = ROOTS.map(|root| rollouts_below(&home.join(root), 3));
    Ok([live?, archived?].concat())
}

/// Each thread's newest file. A rewind starts a segment, whose id sorts by time.
fn threads(home: &Path) -> Result<BTreeMap<String, PathBuf>, ReadError> {
    let mut paths = rollouts(home)?;
    paths.sort_by_cached_key(|path| {
        let segment = ids(path).filter(|(thread, segment)| thread != segment);
        (segment.map(|(_, segment)| segment.to_owned()), files::name(path).ends_with(".jsonl"))
    });
    Ok(paths.into_iter().filter_map(|path| Some((ids(&path)?.0.to_owned(), path))).collect())
}

/// The engine's own folder that a rollout lies in, unless it was copied out.
pub(super) fn home_of(rollout: &Path) -> Option<&Path> {
    rollout.ancestors().take(5).find(|folder| ROOTS.contains(&files::name(folder)))?.parent()
}

pub(crate) fn newest_beside(rollout: &Path, session: &str) -> Result<Option<PathBuf>, ReadError> {
    home_of(rollout).map_or(Ok(None), |home| Ok(threads(home)?.remove(session)))
}

pub(crate) fn in_folder(
    environment: &Environment,
    folder: &Folder,
) -> Result<Vec<Conversation>, ReadError> {
    let Some(home) = home(environment) else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for path in threads(&home)?.into_values() {
        // Every project's rollouts lie together, so a damaged one must not hide the others.
        let Ok(Some(meta)) = meta(&path) else { continue };
        if !meta.is_sub_agent() && meta.cwd.as_ref().is_some_and(|cwd| folder.is(cwd)) {
            found.push(conversation(&path, meta)?);
        }
    }
    add_titles(&home, &mut found);
    Ok(found)
}

pub(crate) fn by_session(
    environment: &Environment,
    session: &str,
) -> Result<Option<Conversation>, ReadError> {
    let Some(home) = home(environment) else { return Ok(None) };
    let threads = threads(&home)?;
    let Some(own) = threads.get(session) else { return Ok(None) };
    let root = meta(own)?.filter(Meta::is_sub_agent).and_then(|meta| meta.session_id);
    let mut found = describe(root.and_then(|root| threads.get(&root)).unwrap_or(own))?;
    add_titles(&home, found.as_mut_slice());
    Ok(found)
}

/// The conversation in a file, if Codex wrote it.
pub(crate) fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    match meta(path)? {
        Some(meta) if meta.is_sub_agent() => Err(ReadError::sub_agent(path)),
        meta => meta.map(|meta| conversation(path, meta)).transpose(),
    }
}

pub(super) fn meta(path: &Path) -> Result<Option<Meta>, ReadError> {
    let mut found: Option<Meta> = None;
    files::in_head(path, |line| {
        let record: Record<'_> = parse(line)?;
        if found.is_none() {
            // Its first line may be the damaged one.
            let is_rollout = matches!(&*record.kind, "response_item" | "event_msg");
            found = Meta::of(line, &record).or_else(|| is_rollout.then(Meta::default));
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
    let named = ids(path).map_or(files::name(path), |(thread, _)| thread);
    let session = if meta.id.is_empty() { named } else { &meta.id };
    let mut conversation = Conversation::in_file(super::Codex, session, path)?;
    conversation.cwd = meta.cwd.map(PathBuf::from);
    let last =
        files::tail(path).lines().rev().find_map(|l| parse::<Record<'_>>(l)?.timestamp.time());
    // Compressing a rollout, long after its last turn, makes a new file.
    let began = || meta.timestamp.parse().ok().filter(|_| files::name(path).ends_with(".zst"));
    conversation.updated = last.or_else(began).unwrap_or(conversation.updated);
    Ok(conversation)
}

fn add_titles(home: &Path, conversations: &mut [Conversation]) {
    #[derive(Deserialize)]
    struct Named {
        id: String,
        thread_name: String,
    }
    let index = std::fs::read_to_string(home.join("session_index.jsonl")).unwrap_or_default();
    let named = index.lines().filter_map(parse::<Named>);
    let mut titles: BTreeMap<_, _> = named.map(|named| (named.id, named.thread_name)).collect();
    for conversation in conversations {
        conversation.title = titles.remove(&conversation.session);
    }
}
