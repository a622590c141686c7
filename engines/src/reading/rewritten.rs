//! Reads a conversation that its engine rewrites, and notices the prompts that a rewind removed.
//!
//! The whole is read each time, and the importer skips the entries that it has seen.

use std::collections::HashSet;
use std::ops::ControlFlow::Continue;

use serde::{Deserialize, Serialize};

use super::cursor::{Cursor, REMEMBERED_PROMPTS};
use super::error::ReadError;
use super::sink::Sink;
use super::text::digest;
use crate::EntryKind;

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    /// A digest of the file's path. Another copy may lag behind, so it is no evidence of a rewind.
    file: String,
    stamp: Option<String>,
    /// The names of the last prompts, each with its entry.
    prompts: Vec<(String, String)>,
    /// The names of the prompts that were taken back.
    undone: Vec<String>,
}

/// The turns that one pass over a conversation has met.
#[derive(Default)]
pub(crate) struct Turns {
    undone: Vec<String>,
    prompts: Vec<(String, String)>,
    name: String,
    key: String,
    is_abridged: bool,
}

impl Turns {
    /// Starts the turn of the prompt that these parts tell from all others in the conversation.
    pub(crate) fn start(&mut self, name: &[&str]) {
        self.name = digest(name);
        let undos = self.undone.iter().filter(|undone| **undone == self.name).count();
        self.key = format!("{}/{undos}", self.name);
    }

    /// What the turn's records add to their keys. A turn that was undone and comes back is new.
    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    /// Notes the entry to which a rewind of this turn goes back.
    pub(crate) fn opened_by(&mut self, entry: Option<String>) {
        self.prompts.extend(entry.map(|entry| (self.name.clone(), entry)));
    }

    /// Notes that prompts may be absent for another reason than a rewind.
    pub(crate) fn abridged(&mut self) {
        self.is_abridged = true;
    }
}

/// Reads the conversation with `pass`, unless it has the same `stamp` as at the last read.
pub(crate) fn read(
    cursor: &Cursor,
    stamp: Option<String>,
    sink: &mut Sink<'_>,
    pass: impl Fn(&mut Turns, &mut Sink<'_>) -> Result<(), ReadError>,
) -> Result<Cursor, ReadError> {
    let mut saved = cursor.unpack::<Saved>().unwrap_or_default();
    let file = digest(&[sink.conversation.path.as_os_str().as_encoded_bytes()]);
    if saved.file == file && stamp.is_some() && saved.stamp == stamp {
        return Ok(cursor.clone());
    }
    if saved.file == file && !saved.prompts.is_empty() {
        let live = live_prompts(sink, &pass)?;
        // With no prompt left in common, the start may have been summarised away.
        let last_kept = saved.prompts.iter().rposition(|(name, _)| live.contains(name));
        let gone = last_kept.map(|last| saved.prompts.split_off(last + 1)).unwrap_or_default();
        if let Some((_, to)) = gone.first() {
            sink.begin(&[&sink.conversation.session], None);
            sink.emit(EntryKind::Rewound { to: to.clone() });
        }
        saved.undone.extend(gone.into_iter().map(|(name, _)| name));
    }
    let mut turns = Turns { undone: saved.undone, ..Turns::default() };
    pass(&mut turns, sink)?;
    let Turns { undone, mut prompts, .. } = turns;
    prompts.drain(..prompts.len().saturating_sub(REMEMBERED_PROMPTS));
    let stamp = stamp.filter(|_| sink.unfinished_bytes == 0);
    Ok(Cursor::pack(&Saved { file, stamp, prompts, undone }))
}

/// The names of the prompts that the conversation has; none if a part of it can't be seen.
fn live_prompts(
    sink: &Sink<'_>,
    pass: &impl Fn(&mut Turns, &mut Sink<'_>) -> Result<(), ReadError>,
) -> Result<HashSet<String>, ReadError> {
    let (mut turns, mut is_damaged) = (Turns::default(), false);
    let mut receiver = |entry: crate::Entry| {
        is_damaged |= matches!(entry.what, EntryKind::Unreadable { .. });
        Continue(())
    };
    let mut trial = Sink::new(sink.conversation, &mut receiver);
    pass(&mut turns, &mut trial)?;
    let is_unfinished = trial.finish(Cursor::default()).unfinished_bytes > 0;
    let is_whole = !(is_unfinished || is_damaged || turns.is_abridged);
    Ok(turns.prompts.into_iter().filter(|_| is_whole).map(|(name, _)| name).collect())
}
