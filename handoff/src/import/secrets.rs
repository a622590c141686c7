//! Follows a conversation's secrets from entry to entry, so that their repeats are redacted too.
//!
//! A weak password could be guessed from any digest of it. So an import leaves for the next only
//! where in the transcript the secrets stand, and the next reads that part again.

use std::ops::ControlFlow::{Break, Continue};

use noloss_engines::{Conversation, Cursor, Entry, EntryKind, ReadError};
use noloss_ledger::{Asked, NewSecrets, Prepared, Preparer};
use serde::{Deserialize, Serialize};

use crate::capture::without_colours;

/// What one import leaves for the next. It holds no text.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Trail {
    /// What the assistant has asked for, and the user has yet to answer.
    asked: Option<Asked>,
    stretch: Option<Stretch>,
}

/// The part of a transcript in which each secret first stands.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Stretch {
    from: Cursor,
    /// What had been asked for at that point.
    asked: Option<Asked>,
    last_entry: String,
}

impl Trail {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// An entry, with what was worked out about it ahead of the store.
pub(super) struct Scanned {
    pub(super) entry: Entry,
    pub(super) prepared: Option<Prepared>,
    pub(super) secrets: Option<NewSecrets>,
}

/// Reads each entry of one import for secrets, and prepares its tools' texts.
pub(super) struct Scanner<'a> {
    pub(super) conversation: &'a Conversation,
    pub(super) cursor: &'a Cursor,
    preparer: Preparer,
    /// As the last import left it.
    earlier: Trail,
    pub(super) trail: Trail,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(
        conversation: &'a Conversation,
        cursor: &'a Cursor,
        preparer: Preparer,
        trail: Trail,
    ) -> Self {
        Self { conversation, cursor, preparer, earlier: trail.clone(), trail }
    }

    pub(super) fn scan(&mut self, mut entry: Entry) -> Result<Scanned, ReadError> {
        // Not before the first entry, so that an import with nothing new reads nothing.
        if let Some(stretch) = self.earlier.stretch.take() {
            self.read_again(&stretch)?;
        }
        let known = self.preparer.secrets_known();
        read_prose(&mut self.preparer, &entry.what, &mut self.trail.asked);
        let prepared = tool_text(&mut entry.what).map(|text| self.preparer.prepare(text));
        if self.preparer.secrets_known() > known {
            let (from, asked) = match self.trail.stretch.take() {
                Some(stretch) => (stretch.from, stretch.asked),
                None => (self.cursor.clone(), self.earlier.asked),
            };
            self.trail.stretch = Some(Stretch { from, asked, last_entry: entry.id.clone() });
        }
        Ok(Scanned { entry, prepared, secrets: self.preparer.take_new_secrets() })
    }

    fn read_again(&mut self, stretch: &Stretch) -> Result<(), ReadError> {
        let mut asked = stretch.asked;
        self.conversation.read(&stretch.from, &mut |mut entry| {
            match tool_text(&mut entry.what) {
                Some(text) => self.preparer.read(text, None),
                None => read_prose(&mut self.preparer, &entry.what, &mut asked),
            }
            if entry.id == stretch.last_entry { Break(()) } else { Continue(()) }
        })?;
        Ok(())
    }
}

fn tool_text(entry: &mut EntryKind) -> Option<&mut String> {
    match entry {
        EntryKind::Call { input, .. } => Some(input),
        EntryKind::Result { output, .. } => {
            // First, since a colour code in the middle of a secret would hide it.
            *output = without_colours(std::mem::take(output));
            Some(output)
        }
        _ => None,
    }
}

fn read_prose(preparer: &mut Preparer, entry: &EntryKind, asked: &mut Option<Asked>) {
    match entry {
        EntryKind::Assistant { text } => {
            *asked = Asked::by(text);
            preparer.read(text, None);
        }
        // A tool may put several questions before the first is answered.
        EntryKind::Question { text, .. } => *asked = Asked::by(text).or(*asked),
        EntryKind::Answer { text, .. } => preparer.read(text, *asked),
        EntryKind::User { text, .. } => preparer.read(text, asked.take()),
        EntryKind::Context { text, .. }
        | EntryKind::Injected { text }
        | EntryKind::Instructions { text, .. }
        | EntryKind::Report { text }
        | EntryKind::Compacted { summary: text } => preparer.read(text, None),
        _ => {}
    }
}
