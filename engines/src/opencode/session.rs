//! A session's own record, and the fields that the messages of both versions share.

use jiff::Timestamp;
use serde::Deserialize;

use crate::reading::spend::{Amount, Count};

/// A session as an export gives it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Session {
    pub(super) id: String,
    /// Set in a sub-agent's session.
    #[serde(rename = "parentID")]
    pub(super) parent: Option<String>,
    pub(super) directory: Option<String>,
    /// Where an export of version 2 has the directory.
    pub(super) location: Option<Location>,
    pub(super) title: Option<String>,
    /// The engine's version when the session began.
    pub(super) version: String,
    pub(super) time: Times,
    pub(super) revert: Option<Revert>,
    pub(super) permission: Option<Vec<Rule>>,
}

impl Session {
    /// Version 1's `run` forbids questions, since nobody is there to answer. Version 2 leaves no sign.
    pub(super) fn is_headless(&self) -> bool {
        let mut rules = self.permission.iter().flatten();
        rules.any(|rule| rule.permission == "question" && rule.action == "deny")
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Rule {
    permission: String,
    action: String,
}

#[derive(Deserialize)]
pub(super) struct Location {
    pub(super) directory: String,
}

/// The mark of an undo. What it covers stays until the next prompt deletes it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Revert {
    #[serde(rename = "messageID")]
    pub(super) message: String,
    /// Set if only the end of that message is undone.
    #[serde(rename = "partID")]
    pub(super) part: Option<String>,
}

/// In milliseconds.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Times {
    pub(super) created: i64,
    pub(super) updated: i64,
    pub(super) streamed: Option<i64>,
    pub(super) completed: Option<i64>,
    pub(super) end: Option<i64>,
}

pub(super) fn timestamp(milliseconds: i64) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds).ok()
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    input: Count,
    output: Count,
    reasoning: Count,
    cache: Cache,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: Count,
    write: Count,
}

impl Tokens {
    pub(super) fn costing(self, dollars: Option<f64>) -> Amount {
        let Self { input, output, reasoning, cache } = self;
        let tokens = Amount::of_tokens(&[input, cache.read, cache.write], &[output, reasoning]);
        tokens.plus(Amount::of_dollars(dollars))
    }
}
