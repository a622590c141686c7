//! Keeps the survey's memory from following the length of what the assistant has said.

use noloss_ledger::{Ledger, Thread};

use super::history::History;
use super::turn::{Prose, Turn};
use crate::excerpts::ends;

/// This much of the latest prose is held whole, which is more than any seed shows.
const WHOLE_BYTES: usize = 1 << 20;
/// What is held of an older turn's reply: enough to say that it was done, and what it asked.
const OLD_REPLY_BYTES: usize = 600;

/// Counts the prose that has been added since the last trim.
#[derive(Default)]
pub(super) struct Trim {
    added: usize,
}

impl Trim {
    pub(super) fn after_adding(&mut self, bytes: usize, history: &mut History) {
        self.added += bytes;
        if self.added > WHOLE_BYTES {
            self.added = 0;
            trim(history);
        }
    }
}

fn trim(History { turns, older_prose, context, .. }: &mut History) {
    let mut room = WHOLE_BYTES;
    let mut fits = |prose: &Prose| {
        room = room.saturating_sub(prose.text.len());
        room > 0
    };
    for turn in turns.iter_mut().rev() {
        let reply = turn.reply().map(|reply| reply.id);
        turn.prose.reverse();
        turn.prose.retain_mut(|prose| {
            if fits(prose) {
                return true;
            }
            if Some(prose.id) != reply {
                older_prose.add(1, prose.whole_bytes);
                return false;
            }
            if prose.text.len() > OLD_REPLY_BYTES {
                (prose.text, prose.blob) = (ends(&prose.text, OLD_REPLY_BYTES).into_owned(), None);
            }
            true
        });
        turn.prose.reverse();
        let attached = turn.said.iter_mut().flat_map(|said| {
            said.attached.extract_if(.., |attached| !fits(attached)).collect::<Vec<_>>()
        });
        let dropped: Vec<_> = attached.collect();
        for prose in dropped.into_iter().chain(turn.prompt.take_if(|prompt| !fits(prompt))) {
            context.add(1, prose.whole_bytes);
        }
    }
}

/// Reports and summaries are stored as tool text is, so even modest ones are in blobs.
pub(super) fn load_blobs(history: &mut History, ledger: &Ledger, thread: &Thread) {
    let mut room = WHOLE_BYTES as u64;
    for prose in history.turns.iter_mut().flat_map(|Turn { prose, .. }| prose).rev() {
        if let Some(blob) = prose.blob.filter(|blob| blob.bytes <= room)
            && let Ok(text) = ledger.blob(thread, blob)
        {
            room -= blob.bytes;
            (prose.text, prose.blob) = (text, None);
        }
    }
}
