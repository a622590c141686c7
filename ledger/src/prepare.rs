//! Preparing a tool's text for storage on another thread.
//!
//! Redacting, hashing and compressing need no connection, so an import does them on the core that
//! parses, and leaves the other to the store.

use std::borrow::Cow;

use crate::Ledger;
use crate::blob::{Compressed, Compressor, TOOL_EXCERPT_BYTES, TOOL_TEXT_BYTES, head_and_tail};
use crate::erase::Fingerprints;
use crate::redact::Redactor;

/// Does to a tool's text what [`Writer::append`](crate::Writer::append) would, on any thread.
pub struct Preparer {
    redactor: Redactor,
    erased: Fingerprints,
    compressor: Compressor,
}

/// A tool's text as it is stored. It goes in the [`Draft`](crate::Draft) of that call or result.
#[derive(Clone, Debug, PartialEq)]
pub struct Prepared {
    /// How many secrets were redacted.
    pub(crate) secrets: u64,
    /// `None` leaves the rest of the work to the writer.
    pub(crate) stored: Option<(String, Option<Compressed>)>,
}

impl Ledger {
    /// A preparer for the current transaction. Another may have more texts to erase.
    pub fn preparer(&self) -> Preparer {
        let (redactor, erased) = (self.redactor.clone(), self.erased.borrow().clone());
        Preparer { redactor, erased, compressor: Compressor::default() }
    }
}

impl Preparer {
    /// Redacts a tool's input or output in place, and compresses it if it is long.
    pub fn prepare(&mut self, text: &mut String) -> Prepared {
        let (clean, secrets) = self.redactor.redact(text);
        let (clean, erased) = self.erased.remove_from(clean);
        if let Cow::Owned(clean) = clean {
            *text = clean;
        }
        let stored = match text.len() {
            ..=TOOL_TEXT_BYTES => Some((text.clone(), None)),
            _ => self
                .compressor
                .compress(text)
                .ok()
                .map(|compressed| (head_and_tail(text, TOOL_EXCERPT_BYTES), Some(compressed))),
        };
        Prepared { secrets: secrets + erased, stored }
    }
}
