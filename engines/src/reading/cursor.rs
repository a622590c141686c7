//! Where a read stopped.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Raised whenever a reader comes to find words that it missed, or its saved state changes its
/// meaning. Conversations that an earlier version imported are then read again from their start.
pub const READER_VERSION: u32 = 3;

/// How many open calls and the like a reader remembers, so that a cursor stays small.
pub(crate) const REMEMBERED: usize = 64;
/// How many prompts it remembers, where a rewind names none of their entries.
pub(crate) const REMEMBERED_PROMPTS: usize = 2000;

/// Where a read stopped, so that the next reads only what is new.
///
/// It holds none of the conversation's text. The default one, and any that doesn't fit the
/// transcript or that another version wrote, reads from the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cursor(serde_json::Value);

impl Cursor {
    /// A cursor that holds a reader's state.
    pub fn pack(saved: &impl Serialize) -> Self {
        Self(serde_json::to_value((READER_VERSION, saved)).unwrap_or_default())
    }

    /// The state that [`Cursor::pack`] was given, unless the reader must start again.
    pub fn unpack<T: DeserializeOwned>(&self) -> Option<T> {
        (self.0[0] == READER_VERSION).then(|| T::deserialize(&self.0[1]).ok())?
    }

    /// The tentative entries that have been passed on and not settled, by their keys.
    pub(super) fn unsettled(&self) -> Recent<String> {
        Recent::deserialize(&self.0[2]).unwrap_or_default()
    }

    pub(super) fn with_unsettled(mut self, entries: &Recent<String>) -> Self {
        if let Some(parts) = self.0.as_array_mut() {
            parts.truncate(2);
            parts.extend(serde_json::to_value(entries).ok().filter(|_| !entries.0.is_empty()));
        }
        self
    }
}

/// How a read ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// Where the next read starts.
    pub cursor: Cursor,
    /// How many pieces of each kind of boilerplate this read passed over.
    pub boilerplate: BTreeMap<&'static str, u64>,
    /// The size of a half-written last line, which waits for the next read.
    pub unfinished_bytes: u64,
}

/// The last few things that a reader must remember, oldest first.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Recent<T, const LIMIT: usize = REMEMBERED>(Vec<(String, T)>);

impl<T, const LIMIT: usize> Default for Recent<T, LIMIT> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const LIMIT: usize> Recent<T, LIMIT> {
    pub(crate) fn push(&mut self, key: impl Into<String>, value: T) {
        if self.0.len() >= LIMIT {
            self.0.remove(0);
        }
        self.0.push((key.into(), value));
    }

    /// Removes the oldest value of this key.
    pub(crate) fn take(&mut self, key: &str) -> Option<T> {
        self.take_if(|known, _| known == key)
    }

    pub(crate) fn take_if(&mut self, wanted: impl Fn(&str, &T) -> bool) -> Option<T> {
        let index = self.0.iter().position(|(key, value)| wanted(key, value))?;
        Some(self.0.remove(index).1)
    }

    /// Removes the newest value of this key.
    pub(crate) fn take_last(&mut self, key: &str) -> Option<T> {
        let index = self.0.iter().rposition(|(known, _)| known == key)?;
        Some(self.0.remove(index).1)
    }

    /// Removes the newest `count`, and gives the key of the oldest of those.
    pub(crate) fn unwind(&mut self, count: usize) -> Option<String> {
        self.0.drain(self.0.len().saturating_sub(count)..).next().map(|(key, _)| key)
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
