//! Recognises the messages that Gemini CLI writes again, under new ids.
//!
//! A compression and `/chat resume` both write a whole history in one burst. Only the second has no
//! mark at its start, and it may also bring in a chat that this file has never held.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::wire::Record;
use crate::reading::json::{Raw, parse};
use crate::reading::text::short_digest;

/// The longest pause within a burst that is known to be one, and within one that is in doubt.
const PAUSE: SignedDuration = SignedDuration::from_secs(2);
const PAUSE_IN_DOUBT: SignedDuration = SignedDuration::from_millis(250);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Copies {
    /// A digest of each prompt as it was sent.
    seen: BTreeSet<String>,
    /// Whether a burst of copies is under way.
    pub(super) is_copying: bool,
}

impl Copies {
    /// Notes a prompt, and tells whether the file has had it before.
    pub(super) fn is_repeat(&mut self, prompt: &str) -> bool {
        !self.seen.insert(short_digest(prompt))
    }

    pub(super) fn has(&self, prompt: &str) -> bool {
        self.seen.contains(&short_digest(prompt))
    }

    /// Ends the burst, unless this message goes on with it.
    pub(super) fn follow(&mut self, message: &Record<'_>, pause: Option<SignedDuration>) {
        self.is_copying &= could_be_copy(message) && pause.is_none_or(|pause| pause < PAUSE);
    }
}

/// Whether this message follows the one before as closely as the copies of one burst do.
pub(super) fn is_close_behind(message: &Record<'_>, pause: Option<SignedDuration>) -> bool {
    could_be_copy(message) && pause.is_some_and(|pause| pause < PAUSE_IN_DOUBT)
}

/// Whether it is a reply in the form that the model is sent. A live one is a string.
pub(super) fn is_copied_reply(message: &Record<'_>) -> bool {
    let content = || parse::<Raw<'_>>(message.json).unwrap_or_default().field("content");
    &*message.kind == "gemini" && content().json().starts_with('[')
}

/// A copy has only what the model was sent.
pub(super) fn could_be_copy(message: &Record<'_>) -> bool {
    matches!(&*message.kind, "user" | "gemini")
        && message.tokens.is_none()
        && message.model.is_empty()
        && message.display_content.0.is_empty()
}
