//! Messages that the user sent through Claude Code's queue.
//!
//! Such a message may leave no other trace than its place in the queue, so it is reported as it is
//! queued, and recognised when it comes again as a prompt or an attachment.

use serde::{Deserialize, Serialize};

use crate::EntryKind;
use crate::reading::cursor::Recent;
use crate::reading::text::digest;
use crate::reading::{Class, Partition, Role, Sink};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Queue {
    /// The messages that have been reported, by their digests.
    messages: Recent<Queued>,
    /// The entries of the messages that were pulled back since the user last sent one.
    drafts: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Queued {
    pub(super) length: usize,
    pub(super) entry: String,
    /// The key under which the entry is tentative.
    pub(super) key: String,
    /// Whether no turn seemed to be under way, so that it is likely to start the next.
    pub(super) is_between_turns: bool,
}

impl Queue {
    pub(super) fn push(&mut self, words: &str, queued: Queued) {
        self.messages.push(digest(&[words]), queued);
    }

    /// Marks the queued messages that `message` starts with, which the engine may have joined, and
    /// gives their entries.
    pub(super) fn deliver(
        &mut self,
        message: &mut Partition<'_>,
        sink: &mut Sink<'_>,
    ) -> Vec<String> {
        let (words, mut entries) = (message.words(), Vec::new());
        let mut rest = &*words;
        while let Some(Queued { length, entry, key, .. }) =
            self.messages.take_if(|known, queued| {
                rest.split_at_checked(queued.length).is_some_and(|(start, after)| {
                    (after.is_empty() || after.starts_with('\n')) && digest(&[start]) == known
                })
            })
        {
            rest = rest[length..].trim_start_matches('\n');
            sink.settle(&key, true);
            entries.push(entry);
        }
        let repeated = words.len() - rest.len();
        message.mark_repeated(repeated);
        entries
    }

    /// Voids the message with these words that was queued between turns, unless it has been passed
    /// on, and tells whether it did. Its own row names its author and its place, and a fork has it.
    pub(super) fn replace(&mut self, words: &str, sink: &mut Sink<'_>) -> bool {
        let replaced = self.messages.take_if(|known, queued| {
            queued.is_between_turns && sink.is_waiting(&queued.key) && digest(&[words]) == known
        });
        replaced.map(|queued| sink.settle(&queued.key, false)).is_some()
    }

    /// Takes back the queued message that has these words, and tells whether there was one.
    pub(super) fn withdraw(&mut self, words: &str, sink: &mut Sink<'_>) -> bool {
        let Some(Queued { entry, key, .. }) = self.messages.take_last(&digest(&[words])) else {
            return false;
        };
        sink.settle(&key, false);
        sink.emit(EntryKind::Withdrawn { entry });
        true
    }

    /// The user has pulled these words back into the input box. They were never said, but they may
    /// be all that tells what the user wants next.
    pub(super) fn pull_back(&mut self, words: &str, sink: &mut Sink<'_>) {
        if self.withdraw(words, sink) {
            let draft = format!("A draft that the user pulled back and has not sent:\n{words}");
            sink.context(&draft, Class::Context("unsent draft", Role::Attached));
            self.drafts.push(sink.last_id().to_owned());
        }
    }

    /// What the user sends next takes the place of the drafts.
    pub(super) fn drop_drafts(&mut self, sink: &mut Sink<'_>) {
        self.drafts.drain(..).for_each(|entry| drop(sink.emit(EntryKind::Withdrawn { entry })));
    }
}
