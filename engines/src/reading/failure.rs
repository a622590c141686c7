//! The errors that end a turn, in engines that keep only their wording.

use super::partition::Class;
use super::sink::Sink;
use crate::{EntryKind, Role};

/// How providers word a usage or rate limit, in lower case and with spaces for underscores.
const LIMITS: [&str; 9] = [
    "rate limit",
    "usage limit",
    "spend limit",
    "quota",
    "too many requests",
    "resource exhausted",
    "exhausted your capacity",
    "credit balance",
    "insufficient credits",
];

/// Whether a provider's error is about a usage or rate limit.
pub(crate) fn tells_of_limit(error: &str) -> bool {
    let plain = error.to_lowercase().replace(['_', '-'], " ");
    LIMITS.iter().any(|limit| plain.contains(limit))
}

impl Sink<'_> {
    /// Reports the error that ended a turn: as a limit if it says so, and else as context.
    pub(crate) fn failure(&mut self, text: &str) {
        if tells_of_limit(text) {
            self.emit(EntryKind::limit(text.to_owned()));
        } else {
            self.context(text, Class::Context("error", Role::Background));
        }
    }
}
