//! The records of a pi session file, as its `docs/session-format.md` gives them.

use serde::Deserialize;

use crate::reading::Sink;
use crate::reading::json::{Raw, Text};
use crate::reading::spend::{Amount, Count};

/// The newest format that is read.
pub(super) const FORMAT_VERSION: u64 = 3;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) id: Text<'a>,
    pub(super) parent_id: Text<'a>,
    pub(super) timestamp: Text<'a>,
    pub(super) version: Raw<'a>,
    pub(super) cwd: Raw<'a>,
    pub(super) name: Raw<'a>,
    pub(super) message: Raw<'a>,
    pub(super) content: Raw<'a>,
    pub(super) summary: Raw<'a>,
    pub(super) usage: Raw<'a>,
    pub(super) target_id: Raw<'a>,
    pub(super) replacement: Raw<'a>,
    pub(super) custom_type: Raw<'a>,
}

impl<'a> Record<'a> {
    /// Its message, or an empty one if it is of another type.
    pub(super) fn message(&self) -> serde_json::Result<Message<'a>> {
        match &*self.kind {
            "message" if self.message.is_present() => serde_json::from_str(self.message.json()),
            _ => Ok(Message::default()),
        }
    }

    /// An id has only 32 bits, so the time goes with it. A fork copies both.
    pub(super) fn begin(&self, sink: &mut Sink<'_>) {
        sink.begin(&[&self.id, &self.timestamp], self.timestamp.time());
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub(super) role: Text<'a>,
    pub(super) content: Raw<'a>,
    /// When it was made, in milliseconds. The record's own time is when it was sent.
    pub(super) timestamp: Raw<'a>,
    pub(super) usage: Raw<'a>,
    pub(super) stop_reason: Text<'a>,
    pub(super) error_message: Text<'a>,
    pub(super) tool_call_id: Text<'a>,
    pub(super) is_error: Option<bool>,
    pub(super) details: Raw<'a>,
    pub(super) nested_calls: Raw<'a>,
    pub(super) command: Text<'a>,
    pub(super) output: Text<'a>,
    pub(super) exit_code: Option<i64>,
    pub(super) cancelled: Option<bool>,
}

/// One part of a message's content, or a call that a script made.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    #[serde(skip)]
    pub(super) json: &'a str,
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) text: Text<'a>,
    pub(super) thinking: Raw<'a>,
    pub(super) data: Raw<'a>,
    pub(super) mime_type: Text<'a>,
    pub(super) id: Text<'a>,
    pub(super) name: Text<'a>,
    pub(super) arguments: Raw<'a>,
    pub(super) status: Text<'a>,
    pub(super) error: Text<'a>,
}

/// The parts of a content, which may be one string. A part of an unexpected shape has no type.
pub(super) fn blocks(content: Raw<'_>) -> Vec<Block<'_>> {
    let parts = content.parse::<Vec<Raw<'_>>>().unwrap_or_else(|| vec![content]);
    let parts = parts.into_iter().filter(|part| part.is_present());
    parts
        .map(|part| match part.parse() {
            Some(text) => Block { kind: "text".into(), text, ..Block::default() },
            None => Block { json: part.json(), ..part.or_default() },
        })
        .collect()
}

/// The spend in a `usage` field, whose `input` excludes the cache.
pub(super) fn amount(usage: Raw<'_>) -> Amount {
    let fields = usage.fields();
    let field = |name: &str| fields.get(name).copied().unwrap_or_default();
    let input = ["input", "cacheRead", "cacheWrite"].map(|name| field(name).or_default::<Count>());
    let dollars = Amount::of_dollars(field("cost").field("total").parse());
    Amount::of_tokens(&input, &[field("output").or_default()]).plus(dollars)
}
