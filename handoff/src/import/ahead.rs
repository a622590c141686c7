//! Parses a transcript and prepares its tools' texts on one core, while another stores its entries.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{Builder, scope};

use noloss_engines::Reading;

use super::secrets::{Scanned, Scanner};
use crate::error::Result;

/// A batch ends at so many entries, or so many bytes of the transcript.
const BATCH_ENTRIES: usize = 128;
const BATCH_BYTES: u64 = 512 << 10;
/// How many batches the reader may be ahead, which bounds its memory.
const BATCHES_AHEAD: usize = 8;

/// Gives `receiver` every entry after the scanner's cursor, in order, until it fails.
pub(super) fn read(
    scanner: &mut Scanner<'_>,
    mut receiver: impl FnMut(Scanned) -> Result<()>,
) -> Result<Reading> {
    let on_two_cores = scope(|scope| {
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        let scanner = &mut *scanner;
        let reader =
            Builder::new().spawn_scoped(scope, move || send_batches(scanner, &sender)).ok()?;
        let received = batches.into_iter().flatten().try_for_each(&mut receiver);
        let reading = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Some(received.and(reading))
    });
    on_two_cores.unwrap_or_else(|| {
        super::read(scanner.conversation, scanner.cursor, |entry| {
            receiver(scanner.scan(entry)?).map(Continue)
        })
    })
}

fn send_batches(scanner: &mut Scanner<'_>, sender: &SyncSender<Vec<Scanned>>) -> Result<Reading> {
    let (mut batch, mut sent_up_to) = (Vec::new(), 0);
    let reading = super::read(scanner.conversation, scanner.cursor, |entry| {
        let position = entry.position;
        batch.push(scanner.scan(entry)?);
        if batch.len() < BATCH_ENTRIES && position.abs_diff(sent_up_to) < BATCH_BYTES {
            return Ok(Continue(()));
        }
        sent_up_to = position;
        let full = std::mem::replace(&mut batch, Vec::with_capacity(BATCH_ENTRIES));
        Ok(sender.send(full).map_or(Break(()), Continue))
    })?;
    // If nobody is listening, the receiver has failed, and that is what gets reported.
    let _ = sender.send(batch);
    Ok(reading)
}
