//! Follows a Codex thread across files: a rewind or a fork starts one without the earlier history.

use std::path::{Path, PathBuf};

use super::find::{home_of, ids, is_rollout, meta, rollouts};
use super::read::{Earlier, Reader};
use super::wire::{Base, Meta};
use crate::reading::files::files_below;
use crate::reading::log::{self, Place};
use crate::reading::sink::Sink;
use crate::{Cursor, EntryKind, ReadError};

/// The ways of storing a history in which the rollouts are known to hold all of it.
const HISTORY_MODES: [&str; 2] = ["legacy", "paginated"];

/// An earlier file of the history.
struct Segment {
    path: PathBuf,
    /// Where the history that the successor keeps ends: in this file, or in one before it.
    base: Base,
    /// What a rewind leaves out did happen, and is taken back. What a fork leaves out is another's.
    is_rewind: bool,
    /// The file that goes on from it.
    successor: Meta,
}

pub(crate) fn read(cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
    let path = &sink.conversation.path;
    let mode = meta(path)?.and_then(|meta| meta.history_mode);
    if let Some(mode) = mode.filter(|mode| !HISTORY_MODES.contains(&mode.as_str())) {
        return Err(ReadError::too_new(path, format!("its history is stored as {mode:?}")));
    }
    let (place, mut reader) = match log::resume(path, cursor) {
        Some(resumed) => resumed,
        None => (Place::default(), read_earlier(path, sink)?),
    };
    let next = log::read_from(path, place, &mut reader, sink)?;
    Ok(if reader.proposal.is_some() { cursor.clone() } else { next })
}

/// Reads the files before `path`, and gives the reader as they leave it.
fn read_earlier(path: &Path, sink: &mut Sink<'_>) -> Result<Reader, ReadError> {
    let mut reader = Reader::default();
    // The files that have been read, each with its prompts that stand.
    let mut history: Vec<(PathBuf, Vec<(u64, String)>)> = Vec::new();
    for segment in earlier_segments(path, sink)?.into_iter().rev() {
        let Segment { path, base, is_rewind, successor } = segment;
        let end = base.end_ordinal_exclusive;
        reader.earlier = Some(Earlier { end: (!is_rewind).then_some(end), prompts: Vec::new() });
        log::read_from(&path, Place::default(), &mut reader, sink)?;
        history.push((path, reader.earlier.take().unwrap_or_default().prompts));
        let Some(last_kept) = history.iter().position(|(path, _)| is_named(path, &base.thread_id))
        else {
            continue;
        };
        let later = history.split_off(last_kept + 1).into_iter().flat_map(|(_, prompts)| prompts);
        let prompts = &mut history[last_kept].1;
        let dropped = prompts.split_off(prompts.partition_point(|(ordinal, _)| *ordinal < end));
        if let Some((_, to)) = dropped.into_iter().chain(later).next() {
            sink.begin(&[&successor.id, &successor.timestamp], successor.timestamp.parse().ok());
            sink.emit(EntryKind::Rewound { to });
        }
    }
    Ok(reader)
}

/// The files before `path`, latest first. One that is gone is reported.
fn earlier_segments(path: &Path, sink: &mut Sink<'_>) -> Result<Vec<Segment>, ReadError> {
    let mut segments = Vec::new();
    let mut later = path.to_owned();
    let mut unvisited = None;
    while let Some(successor) = meta(&later)? {
        let Some(base) = base(&later, &successor) else { break };
        let unvisited = match &mut unvisited {
            Some(paths) => paths,
            None => unvisited.insert(neighbours(path)?),
        };
        let Some(mut index) = unvisited.iter().position(|it| is_named(it, &base.thread_id)) else {
            if successor.history_base.is_some() {
                let place = format!("rollout {}", base.thread_id);
                sink.unreadable(place, "it holds the earlier history, and is missing".into(), "");
            }
            break;
        };
        let is_own = |path: &Path| ids(path).is_some_and(|(thread, _)| thread == successor.id);
        // A fork that is rewound into what it inherited names its parent's file, not its own first.
        if !is_own(&unvisited[index]) {
            index = unvisited.iter().position(|it| is_named(it, &successor.id)).unwrap_or(index);
        }
        later = unvisited.swap_remove(index);
        let is_rewind = is_own(&later);
        segments.push(Segment { path: later.clone(), base, is_rewind, successor });
    }
    Ok(segments)
}

/// Whether this is the rollout that a [`Base`] names by this id.
fn is_named(path: &Path, id: &str) -> bool {
    ids(path).is_some_and(|(_, last)| last == id)
}

/// A later segment that names no base was rewound to before the thread's first prompt.
fn base(path: &Path, meta: &Meta) -> Option<Base> {
    meta.history_base.clone().or_else(|| {
        let (thread, _) = ids(path).filter(|(thread, segment)| thread != segment)?;
        Some(Base { thread_id: thread.to_owned(), end_ordinal_exclusive: 0 })
    })
}

/// The other rollouts of the same Codex home or, for a file that was copied out, the same folder.
fn neighbours(path: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let mut paths = match (home_of(path), path.parent()) {
        (Some(home), _) => rollouts(home)?,
        (None, Some(folder)) => files_below(folder, 0, is_rollout)?,
        (None, None) => Vec::new(),
    };
    paths.retain(|other| other != path);
    paths.sort();
    Ok(paths)
}
