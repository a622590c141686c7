//! Preparing a tool's text for storage on another thread.
//!
//! Redacting, hashing and compressing need no connection, so an import does them on the core that
//! parses, and leaves the other to the store. That core is the first to see each text, so it also
//! collects the conversation's secrets, whose repeats both cores then redact.

use std::borrow::Cow;

use crate::Ledger;
use crate::blob::{Compressed, Compressor, TOOL_EXCERPT_BYTES, TOOL_TEXT_BYTES, head_and_tail};
use crate::erase::Fingerprints;
use crate::redact::{Asked, Known, Redactor};

/// Does to a tool's text what [`Writer::append`](crate::Writer::append) would, on any thread.
pub struct Preparer {
    redactor: Redactor,
    erased: Fingerprints,
    compressor: Compressor,
    /// The secrets of the texts so far, and those of them that the ledger has yet to be given.
    known: Known,
    new: Known,
}

/// Secrets that a [`Preparer`] has met for the first time.
pub struct NewSecrets(Known);

/// While it lasts, the ledger redacts every repeat of the secrets added to it. None is stored.
#[must_use]
pub struct Repeats<'a>(&'a Ledger);

impl Repeats<'_> {
    /// Redacts these too, from here on.
    pub fn add(&self, secrets: &NewSecrets) {
        self.0.known.borrow_mut().extend(&secrets.0);
    }
}

impl Drop for Repeats<'_> {
    fn drop(&mut self) {
        self.0.known.take();
    }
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
        let (known, new) = Default::default();
        Preparer { redactor, erased, compressor: Compressor::default(), known, new }
    }

    /// Starts to redact the repeats of one conversation's secrets.
    pub fn repeats(&self) -> Repeats<'_> {
        Repeats(self)
    }
}

impl Preparer {
    /// Collects the secrets of a text. `asked` is what the message that it answers asked for.
    pub fn read(&mut self, text: &str, asked: Option<Asked>) {
        let mut new = Known::default();
        if let Some(asked) = asked {
            self.redactor.read_reply(text, asked, &self.known, &mut new);
        }
        self.redact(text, new);
    }

    /// A count that grows with each secret that is collected.
    pub fn secrets_known(&self) -> usize {
        self.known.len()
    }

    /// The secrets that were collected since the last call, if any.
    pub fn take_new_secrets(&mut self) -> Option<NewSecrets> {
        (!self.new.is_empty()).then(|| NewSecrets(std::mem::take(&mut self.new)))
    }

    fn redact<'a>(&mut self, text: &'a str, mut new: Known) -> (Cow<'a, str>, u64) {
        let redacted = self.redactor.redact(text, &self.known, &mut new);
        self.known.extend(&new);
        self.new.extend(&new);
        redacted
    }

    /// Redacts a tool's input or output in place, and compresses it if it is long.
    pub fn prepare(&mut self, text: &mut String) -> Prepared {
        let (clean, secrets) = self.redact(text, Known::default());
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
