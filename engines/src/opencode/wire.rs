//! opencode's sessions, messages and parts, which are the same in its database and its export.

use serde::Deserialize;

use crate::reading::json::{Raw, Text};
use crate::reading::spend::{Amount, Count};

/// A session as an export gives it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Session {
    pub(super) id: String,
    #[serde(rename = "parentID")]
    pub(super) parent: Option<String>,
    pub(super) directory: Option<String>,
    pub(super) title: Option<String>,
    pub(super) time: Times,
    pub(super) revert: Option<Revert>,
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
    pub(super) completed: Option<i64>,
    pub(super) end: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub(super) id: Text<'a>,
    pub(super) role: Text<'a>,
    pub(super) agent: Text<'a>,
    pub(super) time: Times,
    /// `true` on a compaction's summary; an object of diffs on a user's message.
    pub(super) summary: Raw<'a>,
    pub(super) error: Raw<'a>,
    tokens: Tokens,
    cost: Option<f64>,
}

impl Message<'_> {
    pub(super) fn amount(&self) -> Amount {
        let Tokens { input, output, reasoning, cache } = self.tokens;
        let tokens = Amount::of_tokens(&[input, cache.read, cache.write], &[output, reasoning]);
        tokens.plus(Amount::of_dollars(self.cost))
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Tokens {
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

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Part<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) text: Text<'a>,
    pub(super) prompt: Text<'a>,
    pub(super) synthetic: Option<bool>,
    pub(super) ignored: Option<bool>,
    pub(super) time: Option<Times>,
    pub(super) url: Raw<'a>,
    pub(super) tool: Text<'a>,
    #[serde(rename = "callID")]
    pub(super) call: Text<'a>,
    pub(super) state: State<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct State<'a> {
    pub(super) status: Text<'a>,
    pub(super) input: Raw<'a>,
    pub(super) output: Text<'a>,
    pub(super) error: Text<'a>,
    pub(super) metadata: Raw<'a>,
    pub(super) attachments: Raw<'a>,
}
