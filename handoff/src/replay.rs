//! Streams a range through the verifier, once, on two cores.
//!
//! This thread reads the range and digests it, while another follows the chain and the rules. The
//! two halves cost about the same.

use std::io::{self, Read};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::mpsc::sync_channel;
use std::thread::{Builder, scope};

use noloss_ledger::{Ledger, Order, Thread};
use noloss_verifier::{Range, RangeDigest, Verdict, Verifier};

use crate::error::{Error, Result};

/// Small enough to stay in the processor's cache, and large enough that passing one on costs nothing.
const BLOCK_BYTES: usize = 96 << 10;
/// How many blocks the reader may be ahead, which bounds its memory.
const BLOCKS_AHEAD: usize = 16;

/// Takes the next bytes of an export, and says whether it wants more.
type Sink<'a> = &'a mut dyn FnMut(Vec<u8>) -> ControlFlow<()>;

/// Gives a verifier the range in an export, and returns its verdict.
pub fn replay_export(verifier: Verifier<'_>, mut export: impl Read) -> io::Result<Verdict> {
    replay(verifier, |sink| {
        loop {
            let mut block = Vec::with_capacity(BLOCK_BYTES);
            let read = export.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block)?;
            if read == 0 || sink(block).is_break() {
                return Ok(());
            }
        }
    })
}

/// Gives a verifier a stored thread's events, and returns its verdict.
pub(crate) fn replay_thread(
    verifier: Verifier<'_>,
    ledger: &Ledger,
    thread: &Thread,
) -> Result<Verdict> {
    replay(verifier, |sink| export(ledger, thread, sink))
}

/// The range of a stored thread, unchecked.
pub(crate) fn digest_thread(ledger: &Ledger, thread: &Thread) -> Result<Range> {
    let mut digest = RangeDigest::default();
    export(ledger, thread, &mut |block| {
        digest.bytes(&block);
        Continue(())
    })?;
    Ok(digest.finish())
}

fn export(ledger: &Ledger, thread: &Thread, sink: Sink<'_>) -> Result<()> {
    let mut block = Vec::with_capacity(BLOCK_BYTES);
    ledger.lines(thread, Order::After(0), |line| {
        let flow = match block.len() + line.len() < BLOCK_BYTES {
            true => Continue(()),
            false => sink(std::mem::replace(&mut block, Vec::with_capacity(BLOCK_BYTES))),
        };
        block.extend_from_slice(line);
        block.push(b'\n');
        Ok::<_, Error>(flow)
    })?;
    _ = sink(block);
    Ok(())
}

fn replay<E>(
    verifier: Verifier<'_>,
    mut source: impl FnMut(Sink<'_>) -> Result<(), E>,
) -> Result<Verdict, E> {
    let (mut verifier, mut digest) = verifier.split();
    let mut check = |block: Vec<u8>| {
        verifier.bytes(&block);
        if verifier.is_damaged() { Break(()) } else { Continue(()) }
    };
    let mut read = |sink: Sink<'_>| {
        source(&mut |block| {
            digest.bytes(&block);
            sink(block)
        })
    };
    let in_parallel = scope(|scope| {
        let (sender, blocks) = sync_channel(BLOCKS_AHEAD);
        Builder::new().spawn_scoped(scope, || blocks.into_iter().try_for_each(&mut check)).ok()?;
        Some(read(&mut |block| sender.send(block).map_or(Break(()), Continue)))
    });
    // A process at its limit of threads or memory can't start another.
    in_parallel.unwrap_or_else(|| read(&mut check))?;
    Ok(verifier.join(digest).finish())
}
