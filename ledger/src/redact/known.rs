//! Finds a secret again where nothing but its value gives it away.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use serde_json::Value;

use super::cue::{HASH_BITS, hash};
use super::{MARK, Secret};

/// A longer value is not looked for again, which keeps the cost linear.
const MAX_BYTES: usize = 1024;

/// Values that were found to be secrets. It has no `Debug`, so that it can't be shown by accident.
#[derive(Default)]
pub(crate) struct Known {
    kinds: BTreeMap<Vec<u8>, &'static str>,
    /// One bit for each hash of a value's first four bytes. Empty while there is no value.
    starts: Vec<u64>,
}

impl Known {
    pub(crate) fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.kinds.len()
    }

    pub(super) fn has(&self, value: &str) -> bool {
        self.kinds.contains_key(value.as_bytes())
    }

    /// Adds a value, also as it stands in a tool's input, which is JSON.
    pub(super) fn add(&mut self, value: &str, kind: &'static str) {
        if value.len() <= MAX_BYTES {
            let quoted = Value::from(value).to_string();
            self.insert(value.as_bytes(), kind);
            self.insert(&quoted.as_bytes()[1..quoted.len() - 1], kind);
        }
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        other.kinds.iter().for_each(|(value, kind)| self.insert(value, kind));
    }

    fn insert(&mut self, value: &[u8], kind: &'static str) {
        let Some(&start) = value.first_chunk() else { return };
        self.starts.resize((1 << HASH_BITS) / 64, 0);
        self.starts[hash(start) / 64] |= 1 << (hash(start) % 64);
        self.kinds.insert(value.to_vec(), kind);
    }

    /// Adds each place where a value stands, other than as a part of a longer word.
    pub(super) fn find(&self, text: &str, secrets: &mut Vec<Secret>) {
        if self.is_empty() {
            return;
        }
        let (bytes, mut read) = (text.as_bytes(), 0);
        for (at, &start) in bytes.array_windows().enumerate() {
            if self.starts[hash(start) / 64] >> (hash(start) % 64) & 1 == 1
                && at >= read
                && starts_word(&bytes[..at])
                && let Some((length, kind)) = self.longest_at(&bytes[at..])
                && !bytes.get(at + length).is_some_and(u8::is_ascii_alphanumeric)
            {
                read = at + length;
                secrets.push(Secret { span: at..read, kind });
            }
        }
    }

    /// The length and kind of the longest value that `text` begins with.
    fn longest_at(&self, mut text: &[u8]) -> Option<(usize, &'static str)> {
        loop {
            let (value, kind) =
                self.kinds.range::<[u8], _>((Unbounded, Included(text))).next_back()?;
            let shared = value.iter().zip(text).take_while(|(left, right)| left == right).count();
            if shared == value.len() {
                return Some((shared, kind));
            }
            text = &text[..shared];
        }
    }
}

/// Unlike a vendor's prefix, a whole value counts after `-` and `_` too.
fn starts_word(before: &[u8]) -> bool {
    (matches!(before, [.., b'-' | b'_']) || super::token::starts_word(before))
        && !before.ends_with(MARK.as_bytes())
}
