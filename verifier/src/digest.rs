//! A range's SHA-256, which costs as much as all the rules together.
//!
//! It is `ring`'s, which on a processor without SHA instructions is twice as quick as `sha2`'s.

use std::fmt::Write;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{Builder, JoinHandle};

use ring::digest::{Context, SHA256};

use crate::Range;

/// A block of this size is hashed on another core while the next one fills.
const BLOCK_BYTES: usize = 256 << 10;
/// Enough that the other core never waits for this one.
const BLOCKS_AHEAD: usize = 8;

/// Works out the [`Range`] of some lines.
#[derive(Default)]
pub struct RangeDigest {
    hashing: Option<Hashing>,
    block: Vec<u8>,
    count: u64,
}

enum Hashing {
    Aside(SyncSender<Vec<u8>>, JoinHandle<Context>),
    /// No thread could be started.
    Here(Box<Context>),
}

impl RangeDigest {
    /// Takes the next line, less its newline.
    pub fn line(&mut self, line: &[u8]) {
        self.block.extend_from_slice(line);
        self.block.push(b'\n');
        self.count += 1;
        if self.block.len() >= BLOCK_BYTES {
            let block = std::mem::replace(&mut self.block, Vec::with_capacity(BLOCK_BYTES * 9 / 8));
            self.hashing.get_or_insert_with(Hashing::start).take(block);
        }
    }

    /// The range of the lines so far.
    pub fn finish(self) -> Range {
        let mut context = self.hashing.map_or_else(|| Context::new(&SHA256), Hashing::finish);
        context.update(&self.block);
        let mut sha256 = String::new();
        for byte in context.finish().as_ref() {
            let _ = write!(sha256, "{byte:02x}");
        }
        Range { from_seq: 1, to_seq: self.count, count: self.count, sha256 }
    }
}

impl Hashing {
    fn start() -> Self {
        let (sender, blocks) = sync_channel::<Vec<u8>>(BLOCKS_AHEAD);
        let hash_all = move || {
            let mut context = Context::new(&SHA256);
            blocks.iter().for_each(|block| context.update(&block));
            context
        };
        match Builder::new().spawn(hash_all) {
            Ok(thread) => Self::Aside(sender, thread),
            Err(_) => Self::Here(Box::new(Context::new(&SHA256))),
        }
    }

    fn take(&mut self, block: Vec<u8>) {
        match self {
            // It fails only if the thread has panicked, which `finish` passes on.
            Self::Aside(sender, _) => drop(sender.send(block)),
            Self::Here(context) => context.update(&block),
        }
    }

    fn finish(self) -> Context {
        match self {
            Self::Aside(sender, thread) => {
                drop(sender);
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
            Self::Here(context) => *context,
        }
    }
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn the_digest_is_the_exports_wherever_blocks_end() {
        for (lines, width) in [(0, 0), (2, BLOCK_BYTES - 1), (3, BLOCK_BYTES * 2), (5000, 333)] {
            let (mut digest, mut plain) = (RangeDigest::default(), Sha256::new());
            for number in 0..lines {
                let line = vec![b'a' + (number % 26) as u8; width];
                digest.line(&line);
                plain.update([&line[..], b"\n"].concat());
            }
            let wanted: Vec<_> =
                plain.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
            assert_eq!(digest.finish().sha256, wanted.concat());
        }
    }
}
