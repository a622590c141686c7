//! Follows a Codex thread across files: a rewind or a fork starts one without the earlier history.

use std::path::{Path, PathBuf};

use super::find::{home_of, ids, meta, rollouts, rollouts_below};
use super::read::{Cut, Reader};
use super::wire::{Base, Meta};
use crate::reading::log::{self, Place};
use crate::reading::sink::Sink;
use crate::{Cursor, EntryKind, ReadError};

/// The ways of storing a history in which the rollouts are known to hold all of it.
const HISTORY_MODES: [&str; 2] = ["legacy", "paginated"];

/// An earlier file of the history.
struct Segment {
    path: PathBuf,
    cut: Cut,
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
    for Segment { path, cut, successor } in earlier_segments(path, sink)?.into_iter().rev() {
        reader.cut = Some(cut);
        log::read_from(&path, Place::default(), &mut reader, sink)?;
        if let Some(to) = reader.cut.take().and_then(|cut| cut.first_taken_back) {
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
        let is_base = |path: &PathBuf| ids(path).is_some_and(|(_, last)| last == base.thread_id);
        let Some(index) = unvisited.iter().position(is_base) else {
            if successor.history_base.is_some() {
                let place = format!("rollout {}", base.thread_id);
                sink.unreadable(place, "it holds the earlier history, and is missing".into(), "");
            }
            break;
        };
        later = unvisited.swap_remove(index);
        let is_rewind = ids(&later).is_some_and(|(thread, _)| thread == successor.id);
        let cut = Cut { end: base.end_ordinal_exclusive, is_rewind, first_taken_back: None };
        segments.push(Segment { path: later.clone(), cut, successor });
    }
    Ok(segments)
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
        (None, Some(folder)) => rollouts_below(folder, 0)?,
        (None, None) => Vec::new(),
    };
    paths.retain(|other| other != path);
    Ok(paths)
}
