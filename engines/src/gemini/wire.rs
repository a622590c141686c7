//! The records of a Gemini CLI chat.

use serde::Deserialize;

use crate::reading::json::{Parts, Raw, Text};
use crate::reading::spend::{Amount, Count};

/// A header, a message, or an edit to the list of messages.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a, 'a: 'de"))]
pub(super) struct Record<'a> {
    /// The whole record.
    #[serde(skip)]
    pub(super) json: &'a str,
    /// In a header, whose chat it is.
    #[serde(rename = "kind")]
    pub(super) owner: Raw<'a>,
    pub(super) id: Text<'a>,
    pub(super) timestamp: Text<'a>,
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) content: Parts<Part<'a>>,
    pub(super) display_content: Parts<Part<'a>>,
    pub(super) thoughts: Raw<'a>,
    pub(super) tokens: Option<Tokens>,
    pub(super) model: Text<'a>,
    pub(super) tool_calls: Option<Vec<ToolCall<'a>>>,
    pub(super) session_id: Text<'a>,
    #[serde(rename = "$set")]
    pub(super) set: Raw<'a>,
    #[serde(rename = "$patch")]
    pub(super) patch: Raw<'a>,
    #[serde(rename = "$rewindTo")]
    pub(super) rewind_to: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(crate) struct Part<'a> {
    pub(crate) text: Text<'a>,
    pub(crate) thought: Raw<'a>,
    pub(super) inline_data: Raw<'a>,
    pub(super) function_response: Raw<'a>,
}

impl<'a> From<Text<'a>> for Part<'a> {
    fn from(text: Text<'a>) -> Self {
        Self { text, ..Self::default() }
    }
}

impl<'a> Record<'a> {
    pub(super) fn parse(json: &'a str) -> serde_json::Result<Self> {
        Ok(Self { json, ..serde_json::from_str(json)? })
    }
}

/// The text of the parts that are not thoughts.
pub(crate) fn visible(parts: &Parts<Part<'_>>) -> String {
    let is_visible = |part: &&Part<'_>| matches!(part.thought.json(), "" | "false");
    parts.0.iter().filter(is_visible).map(|part| &*part.text).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a, 'a: 'de"))]
pub(super) struct ToolCall<'a> {
    pub(super) id: Text<'a>,
    pub(super) name: Text<'a>,
    pub(super) args: Raw<'a>,
    pub(super) status: Text<'a>,
    pub(super) result: Parts<Part<'a>>,
    pub(super) result_display: Raw<'a>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    input: Count,
    output: Count,
    thoughts: Count,
    tool: Count,
}

impl Tokens {
    pub(super) fn amount(self) -> Amount {
        Amount::of_tokens(&[self.input, self.tool], &[self.output, self.thoughts])
    }
}
