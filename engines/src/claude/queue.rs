//! Messages that the user sent while Claude Code was working.
//!
//! Such a message may leave no other trace than its place in the queue, so it is reported as it is
//! queued, and recognised when it comes again as a prompt or an attachment.

use serde::{Deserialize, Serialize};

use crate::EntryKind;
use crate::reading::cursor::Recent;
use crate::reading::text::digest;
use crate::reading::{Partition, Sink};

/// The length and the entry of each message that has been reported, by its digest.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Queue(Recent<(usize, String)>);

impl Queue {
    pub(super) fn push(&mut self, words: &str, entry: String) {
        self.0.push(digest(&[words]), (words.len(), entry));
    }

    /// Marks the queued messages that `message` starts with, which the engine may have joined, and
    /// gives their entries.
    pub(super) fn deliver(&mut self, message: &mut Partition<'_>) -> Vec<String> {
        let (words, mut entries) = (message.words(), Vec::new());
        let mut rest = &*words;
        while let Some((length, entry)) = self.0.take_if(|known, (length, _)| {
            rest.split_at_checked(*length).is_some_and(|(start, after)| {
                (after.is_empty() || after.starts_with('\n')) && digest(&[start]) == known
            })
        }) {
            rest = rest[length..].trim_start_matches('\n');
            entries.push(entry);
        }
        let repeated = words.len() - rest.len();
        message.mark_repeated(repeated);
        entries
    }

    /// Takes back the queued message that has these words, if there is one.
    pub(super) fn withdraw(&mut self, words: &str, sink: &mut Sink<'_>) {
        if let Some((_, entry)) = self.0.take_last(&digest(&[words])) {
            sink.emit(EntryKind::Withdrawn { entry });
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}
