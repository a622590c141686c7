//! The user's last prompts, so that a rewind, which names a message, can name an entry.

use serde::{Deserialize, Serialize};

use crate::reading::cursor::REMEMBERED_PROMPTS;
use crate::reading::text::short_digest;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Prompts(Vec<Prompt>);

#[derive(Serialize, Deserialize)]
struct Prompt {
    #[serde(rename = "m")]
    message: String,
    #[serde(rename = "e")]
    entry: String,
    #[serde(rename = "w")]
    words: String,
    /// Whether its turn ended in a reply.
    #[serde(rename = "a")]
    is_answered: bool,
}

/// What dropping a prompt, and all after it, amounts to.
pub(super) enum Dropped {
    /// The user took back this entry.
    Rewind(String),
    /// The engine rolled back a request that failed or was cancelled. The user's words stand.
    Rollback,
}

impl Prompts {
    pub(super) fn push(&mut self, message: &str, entry: String, words: &str) {
        if self.0.len() >= REMEMBERED_PROMPTS {
            self.0.remove(0);
        }
        let (message, words) = (short_digest(message), short_digest(words));
        self.0.push(Prompt { message, entry, words, is_answered: false });
    }

    pub(super) fn has(&self, message: &str) -> bool {
        let message = short_digest(message);
        self.0.iter().any(|prompt| prompt.message == message)
    }

    pub(super) fn is_last(&self, words: &str) -> bool {
        self.0.last().is_some_and(|last| last.words == short_digest(words))
    }

    pub(super) fn set_answered(&mut self, is_answered: bool) {
        if let Some(last) = self.0.last_mut() {
            last.is_answered = is_answered;
        }
    }

    /// The engine has copied a prompt under a new id, which a later rewind will use.
    pub(super) fn rename(&mut self, words: &str, message: &str) {
        let words = short_digest(words);
        if let Some(prompt) = self.0.iter_mut().rfind(|prompt| prompt.words == words) {
            prompt.message = short_digest(message);
        }
    }

    pub(super) fn drop_from(&mut self, message: &str) -> Option<Dropped> {
        let message = short_digest(message);
        let first = self.0.iter().rposition(|prompt| prompt.message == message)?;
        if self.0[first..].iter().any(|prompt| prompt.is_answered) {
            return self.0.drain(first..).next().map(|prompt| Dropped::Rewind(prompt.entry));
        }
        Some(Dropped::Rollback)
    }

    /// Takes back the last prompt.
    pub(super) fn pop(&mut self) -> Option<String> {
        self.0.pop().map(|prompt| prompt.entry)
    }

    /// The entry of the first of the last prompts whose messages' digests are all gone.
    pub(super) fn first_gone(&self, is_there: impl Fn(&str) -> bool) -> Option<String> {
        let gone = self.0.iter().rev().take_while(|prompt| !is_there(&prompt.message));
        gone.last().map(|prompt| prompt.entry.clone())
    }
}
