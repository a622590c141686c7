//! A range's SHA-256.

use sha2::{Digest, Sha256};

use crate::Range;

/// Computes the [`Range`] of an export.
#[derive(Default)]
pub struct RangeDigest {
    sha256: Sha256,
    lines: u64,
}

impl RangeDigest {
    /// Takes the next line, less its newline.
    pub fn line(&mut self, line: &[u8]) {
        self.sha256.update(line);
        self.sha256.update(b"\n");
        self.lines += 1;
    }

    /// Takes the next bytes, cut anywhere.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.sha256.update(bytes);
        self.lines += memchr::memchr_iter(b'\n', bytes).count() as u64;
    }

    /// The range of the lines so far.
    pub fn finish(self) -> Range {
        let sha256 = const_hex::encode(self.sha256.finalize());
        Range { from_seq: 1, to_seq: self.lines, count: self.lines, sha256 }
    }
}
