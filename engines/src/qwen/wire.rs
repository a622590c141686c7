//! The records of a Qwen Code chat.

use serde::Deserialize;

use crate::Usage;
use crate::reading::json::{Raw, Text};
use crate::reading::spend::{Amount, Count};

/// One line of a chat.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    /// The whole record.
    #[serde(skip)]
    pub(super) json: &'a str,
    pub(super) uuid: Text<'a>,
    pub(super) parent_uuid: Text<'a>,
    pub(super) session_id: Text<'a>,
    pub(super) timestamp: Text<'a>,
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) subtype: Text<'a>,
    /// Who it is from. Older versions don't say.
    pub(super) provenance: Text<'a>,
    pub(super) cwd: Text<'a>,
    pub(super) version: Text<'a>,
    pub(super) is_sidechain: Option<bool>,
    pub(super) message: Raw<'a>,
    pub(super) system_payload: Raw<'a>,
    pub(super) tool_call_result: Raw<'a>,
    usage_metadata: Raw<'a>,
    context_window_size: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tokens {
    prompt_token_count: Count,
    total_token_count: Count,
}

impl<'a> Record<'a> {
    pub(super) fn parse(json: &'a str) -> serde_json::Result<Self> {
        Ok(Self { json, ..serde_json::from_str(json)? })
    }

    /// The parts of its message. It is an error if the message has another shape.
    pub(super) fn parts(&self) -> serde_json::Result<Vec<Raw<'a>>> {
        #[derive(Deserialize)]
        struct Message<'a> {
            #[serde(borrow)]
            parts: Vec<Raw<'a>>,
        }
        match self.message.json() {
            "" => Ok(Vec::new()),
            json => Ok(serde_json::from_str::<Message<'a>>(json)?.parts),
        }
    }

    /// Providers differ in whether their output count includes reasoning, but their total does.
    pub(super) fn usage(&self) -> Option<Usage> {
        let Tokens { prompt_token_count: input, total_token_count: total } =
            self.usage_metadata.parse()?;
        let amount = Amount::of_tokens(&[input], &[total]).minus(Amount::of_tokens(&[], &[input]));
        Some(Usage { window_tokens: self.context_window_size.parse(), ..amount.response() })
    }
}
