//! Parses a transcript and prepares its tools' texts on one core, while another stores its entries.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{Builder, scope};

use noloss_engines::{Conversation, Cursor, Entry, EntryKind, ReadError, Reading};
use noloss_ledger::{Prepared, Preparer};

use crate::capture::without_colours;
use crate::error::Result;

/// A batch ends at so many entries, or so many bytes of the transcript.
const BATCH_ENTRIES: usize = 128;
const BATCH_BYTES: u64 = 512 << 10;
/// How many batches the reader may be ahead, which bounds its memory.
const BATCHES_AHEAD: usize = 8;

/// Gives `receiver` every entry after `cursor`, in order, until it fails.
pub(super) fn read(
    conversation: &Conversation,
    cursor: &Cursor,
    preparer: Preparer,
    mut receiver: impl FnMut(Entry, Option<Prepared>) -> Result<()>,
) -> Result<Reading> {
    scope(|scope| {
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        let send = move || send_batches(conversation, cursor, preparer, &sender);
        let Ok(reader) = Builder::new().spawn_scoped(scope, send) else {
            return super::read(conversation, cursor, |entry| receiver(entry, None).map(Continue));
        };
        batches
            .into_iter()
            .flatten()
            .try_for_each(|(entry, prepared)| receiver(entry, prepared))?;
        Ok(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
    })
}

fn send_batches(
    conversation: &Conversation,
    cursor: &Cursor,
    mut preparer: Preparer,
    sender: &SyncSender<Vec<(Entry, Option<Prepared>)>>,
) -> Result<Reading, ReadError> {
    let (mut batch, mut sent_up_to) = (Vec::new(), 0);
    let reading = conversation.read(cursor, &mut |mut entry| {
        let (position, prepared) = (entry.position, prepare(&mut preparer, &mut entry.what));
        batch.push((entry, prepared));
        if batch.len() < BATCH_ENTRIES && position.abs_diff(sent_up_to) < BATCH_BYTES {
            return Continue(());
        }
        sent_up_to = position;
        sender
            .send(std::mem::replace(&mut batch, Vec::with_capacity(BATCH_ENTRIES)))
            .map_or(Break(()), Continue)
    })?;
    // If nobody is listening, the receiver has failed, and that is what gets reported.
    let _ = sender.send(batch);
    Ok(reading)
}

fn prepare(preparer: &mut Preparer, entry: &mut EntryKind) -> Option<Prepared> {
    match entry {
        EntryKind::Call { input, .. } => Some(preparer.prepare(input)),
        EntryKind::Result { output, .. } => {
            // First, since a colour code in the middle of a secret would hide it.
            *output = without_colours(std::mem::take(output));
            Some(preparer.prepare(output))
        }
        _ => None,
    }
}
