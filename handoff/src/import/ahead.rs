//! Parses a transcript on one core while its entries are stored on another.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{Builder, scope};

use noloss_engines::{Conversation, Cursor, Entry, ReadError, Reading};

use crate::error::Result;

/// A batch ends at so many entries, or so many bytes of the transcript.
const BATCH_ENTRIES: usize = 128;
const BATCH_BYTES: u64 = 512 << 10;
/// How many batches the reader may be ahead, which bounds its memory.
const BATCHES_AHEAD: usize = 2;

/// Gives `receiver` every entry after `cursor`, in order, until it fails.
pub(super) fn read(
    conversation: &Conversation,
    cursor: &Cursor,
    mut receiver: impl FnMut(Entry) -> Result<()>,
) -> Result<Reading> {
    scope(|scope| {
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        let send = move || send_batches(conversation, cursor, &sender);
        let Ok(reader) = Builder::new().spawn_scoped(scope, send) else {
            return super::read(conversation, cursor, |entry| receiver(entry).map(Continue));
        };
        batches.into_iter().flatten().try_for_each(&mut receiver)?;
        Ok(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
    })
}

fn send_batches(
    conversation: &Conversation,
    cursor: &Cursor,
    sender: &SyncSender<Vec<Entry>>,
) -> Result<Reading, ReadError> {
    let (mut batch, mut sent_up_to) = (Vec::new(), 0);
    let reading = conversation.read(cursor, &mut |entry| {
        let position = entry.position;
        batch.push(entry);
        if batch.len() < BATCH_ENTRIES && position.abs_diff(sent_up_to) < BATCH_BYTES {
            return Continue(());
        }
        sent_up_to = position;
        sender.send(std::mem::take(&mut batch)).map_or(Break(()), Continue)
    })?;
    // If nobody is listening, the receiver has failed, and that is what gets reported.
    let _ = sender.send(batch);
    Ok(reading)
}
