//! A range's SHA-256, which costs as much as all the rules together.
//!
//! It is `ring`'s, which on a processor without SHA instructions is twice as quick as `sha2`'s.

use std::fmt::Write;
use std::sync::Arc;
use std::thread::{Builder, JoinHandle};

use ring::digest::{Context, SHA256};

use crate::Range;

/// A block of this size is hashed on another core while the next one fills.
const BLOCK_BYTES: usize = 512 << 10;

/// Works out the [`Range`] of some lines.
#[derive(Default)]
pub struct RangeDigest {
    earlier: Option<Hashing>,
    block: Vec<u8>,
    count: u64,
}

enum Hashing {
    Aside(JoinHandle<Context>),
    Done(Box<Context>),
}

impl RangeDigest {
    /// Takes the next line, less its newline.
    pub fn line(&mut self, line: &[u8]) {
        self.block.extend_from_slice(line);
        self.block.push(b'\n');
        self.count += 1;
        if self.block.len() >= BLOCK_BYTES {
            self.hash_block();
        }
    }

    /// The range of the lines so far.
    pub fn finish(mut self) -> Range {
        let mut context = self.of_earlier_blocks();
        context.update(&self.block);
        let mut sha256 = String::new();
        for byte in context.finish().as_ref() {
            let _ = write!(sha256, "{byte:02x}");
        }
        Range { from_seq: 1, to_seq: self.count, count: self.count, sha256 }
    }

    fn hash_block(&mut self) {
        let next = Vec::with_capacity(BLOCK_BYTES * 9 / 8);
        let block = Arc::new(std::mem::replace(&mut self.block, next));
        let mut context = self.of_earlier_blocks();
        let hash = move || {
            context.update(&block);
            context
        };
        self.earlier = Some(match Builder::new().spawn(hash.clone()) {
            Ok(thread) => Hashing::Aside(thread),
            Err(_) => Hashing::Done(Box::new(hash())),
        });
    }

    fn of_earlier_blocks(&mut self) -> Context {
        match self.earlier.take() {
            None => Context::new(&SHA256),
            Some(Hashing::Done(context)) => *context,
            Some(Hashing::Aside(thread)) => {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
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
