//! Finds the secret in a short reply to a message that asked for one.

use serde::{Deserialize, Serialize};

use super::cue::{self, Cue};
use super::name::{self, Named};
use super::{before, value};

/// A message asks for something within this many bytes of its end.
const MAX_ASKING: usize = 600;
/// A reply with more words is about something else too.
const MAX_REPLY_WORDS: usize = 6;
/// These make a request of a sentence that has no question mark.
const REQUESTS: &[&str] = &["need", "please", "provide", "paste", "send", "enter", "give", "tell"];
/// A question that begins with one of these is about a secret, and doesn't ask for it.
const OTHER_QUESTIONS: &[&str] = &["where", "how", "why", "should", "shall"];

/// The kind of secret that a message asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Asked {
    /// A key or a token.
    Key,
    /// A password.
    Password,
}

impl Asked {
    /// What the end of a message asks for, if it is a secret.
    pub fn by(message: &str) -> Option<Self> {
        // The line break lets a cue of three bytes end the text.
        let end = format!("{}\n", before(message, message.len(), MAX_ASKING));
        let mut asked = None;
        let lines = end.split_inclusive(['\n', '。']).flat_map(|line| line.split_inclusive(". "));
        for sentence in lines.flat_map(|part| part.split_inclusive("? ")).filter(|it| asks(it)) {
            cue::for_each(sentence, |cue, at| {
                let Cue::Name(word) = cue else { return };
                asked = match name::around(sentence, at, word).map(|name| name.named) {
                    Some(Named::Password) => Some(Self::Password),
                    named => asked.or(named.map(|_| Self::Key)),
                };
            });
        }
        asked
    }

    /// The words of a reply that are such a secret, and their kind.
    pub(super) fn in_reply(self, reply: &str) -> impl Iterator<Item = (&str, &'static str)> {
        let count = reply.split_whitespace().take(MAX_REPLY_WORDS + 1).count();
        let words = reply.split_whitespace().take(if count > MAX_REPLY_WORDS { 0 } else { count });
        let bare = words
            .map(|word| word.trim_end_matches(['.', ',', '。']).trim_matches(['`', '"', '\'']));
        bare.filter_map(move |word| {
            // A file, a variable or a ticket may be the answer to "which password?".
            let is_name = value::is_wordy(word)
                && (word.contains(['/', '.'])
                    || word.contains(char::is_uppercase)
                        && !word.contains(char::is_lowercase)
                        && word.contains(['_', '-']));
            let (fits, named) = match self {
                Self::Password if count == 1 => (value::is_password(word), Named::Password),
                Self::Password => (value::looks_like_password(word), Named::Password),
                Self::Key => (value::is_key(word) || value::is_evident_password(word), Named::Key),
            };
            (fits && !is_name).then_some((word, named.kind()))
        })
    }
}

fn asks(sentence: &str) -> bool {
    let lower = sentence.to_ascii_lowercase();
    let mut words =
        lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
    !words.peek().is_some_and(|first| OTHER_QUESTIONS.contains(first))
        && (lower.contains(['?', '？', '؟'])
            || lower.trim_end().ends_with([':', '：'])
            || words.any(|word| REQUESTS.contains(&word)))
}
