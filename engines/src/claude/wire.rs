//! The rows of a Claude Code transcript.

use serde::Deserialize;

use crate::reading::json::{Parts, Raw, Text};
use crate::reading::spend::{Amount, Count};

/// Rows that can hold someone's words, so that one of an unexpected shape must be reported.
pub(super) const SPOKEN: &[&str] = &["user", "assistant", "attachment", "queue-operation"];

/// Rows that hold settings, or repeat what other rows say.
pub(super) const IGNORED: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "content-replacement",
    "custom-title",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "saved_hook_context",
    "summary",
    "tag",
    "tools-used",
    "worktree-state",
];

/// Rows of the type `system` that only tell the user how the engine is getting on.
pub(super) const STATUS: &[&str] = &[
    "agents_killed",
    "api_error",
    "away_summary",
    "bridge_status",
    "informational",
    "memory_saved",
    "microcompact_boundary",
    "scheduled_task_fire",
    "stop_hook_summary",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a, 'a: 'de"))]
pub(super) struct Row<'a> {
    /// The whole record.
    #[serde(skip)]
    pub(super) json: &'a str,
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) subtype: Text<'a>,
    pub(super) uuid: Text<'a>,
    pub(super) parent_uuid: Text<'a>,
    pub(super) timestamp: Text<'a>,
    pub(super) cwd: Text<'a>,
    pub(super) version: Text<'a>,
    pub(super) request_id: Text<'a>,
    pub(super) message: Option<Message<'a>>,
    pub(super) tool_use_result: Raw<'a>,
    pub(super) tool_call_ended: Raw<'a>,
    pub(super) attachment: Raw<'a>,
    pub(super) operation: Text<'a>,
    pub(super) content: Raw<'a>,
    pub(super) origin: Raw<'a>,
    pub(super) prompt_source: Text<'a>,
    pub(super) row_source: Text<'a>,
    pub(super) entrypoint: Text<'a>,
    pub(super) is_sidechain: Option<bool>,
    pub(super) is_meta: Option<bool>,
    pub(super) is_compact_summary: Option<bool>,
    pub(super) is_api_error_message: Option<bool>,
    pub(super) error: Raw<'a>,
    pub(super) api_error: Raw<'a>,
    pub(super) quota_limits: Raw<'a>,
    #[serde(rename = "costUSD")]
    pub(super) cost_usd: Option<f64>,
}

/// What any row says of itself, whatever else it holds.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Label<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) session_id: Text<'a>,
    pub(super) cwd: Text<'a>,
    pub(super) timestamp: Text<'a>,
    pub(super) is_sidechain: Option<bool>,
    pub(super) message: Raw<'a>,
    pub(super) custom_title: Text<'a>,
    pub(super) ai_title: Text<'a>,
    pub(super) relocated_cwd: Text<'a>,
    pub(super) worktree_session: Raw<'a>,
    pub(super) entrypoint: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a, 'a: 'de"))]
pub(super) struct Message<'a> {
    pub(super) id: Text<'a>,
    pub(super) model: Text<'a>,
    pub(super) stop_reason: Text<'a>,
    pub(super) content: Parts<Block<'a>>,
    pub(super) usage: Option<Tokens>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a, 'a: 'de"))]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) text: Text<'a>,
    pub(super) id: Text<'a>,
    pub(super) name: Text<'a>,
    pub(super) input: Raw<'a>,
    pub(super) tool_use_id: Text<'a>,
    pub(super) content: Parts<Piece<'a>>,
    pub(super) is_error: Option<bool>,
    pub(super) source: Raw<'a>,
    pub(super) thinking: Raw<'a>,
    pub(super) data: Raw<'a>,
}

impl Block<'_> {
    pub(super) fn is_text(&self) -> bool {
        matches!(&*self.kind, "text" | "")
    }
}

impl<'a> From<Text<'a>> for Block<'a> {
    fn from(text: Text<'a>) -> Self {
        Self { text, ..Self::default() }
    }
}

/// A part of a tool's result.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Piece<'a> {
    pub(super) text: Text<'a>,
    pub(super) source: Raw<'a>,
}

impl<'a> From<Text<'a>> for Piece<'a> {
    fn from(text: Text<'a>) -> Self {
        Self { text, ..Self::default() }
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    #[serde(alias = "inputTokens")]
    input_tokens: Count,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: Count,
    #[serde(alias = "cacheReadInputTokens")]
    cache_read_input_tokens: Count,
    #[serde(alias = "outputTokens")]
    output_tokens: Count,
}

impl Tokens {
    pub(super) fn amount(self) -> Amount {
        let input =
            [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens];
        Amount::of_tokens(&input, &[self.output_tokens])
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Attachment<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) prompt: Raw<'a>,
    pub(super) command_mode: Text<'a>,
    pub(super) origin: Raw<'a>,
    pub(super) is_meta: Option<bool>,
    pub(super) content: Raw<'a>,
    pub(super) system_prompt: Raw<'a>,
}

/// Who a row came from, such as `origin:human`; `origin:` if it doesn't say.
pub(super) fn origin(origin: Raw<'_>) -> String {
    let kind: Text<'_> = origin.parse().unwrap_or_else(|| origin.field("kind").text());
    format!("origin:{}", &*kind)
}
