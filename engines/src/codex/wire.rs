//! The records of a Codex rollout.

use serde::Deserialize;

use crate::Driver;
use crate::reading::json::{Parts, Raw, Text, parse};
use crate::reading::spend::{Amount, Count};

/// One line. Before version 0.32 a line was a bare payload.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    pub(super) timestamp: Text<'a>,
    pub(super) ordinal: Option<u64>,
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) payload: Raw<'a>,
    pub(super) record_type: Text<'a>,
}

/// A response item, an event or a completed item. Their fields overlap, and vary in type.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) id: Text<'a>,
    pub(super) call_id: Text<'a>,
    pub(super) role: Text<'a>,
    pub(super) name: Text<'a>,
    pub(super) content: Raw<'a>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    pub(super) metadata: Raw<'a>,
    pub(super) message: Raw<'a>,
    pub(super) text: Raw<'a>,
    #[serde(rename = "kind")]
    pub(super) message_kind: Raw<'a>,
    pub(super) questions: Raw<'a>,
    pub(super) item: Raw<'a>,
    pub(super) arguments: Raw<'a>,
    pub(super) input: Raw<'a>,
    pub(super) action: Raw<'a>,
    pub(super) output: Raw<'a>,
    pub(super) command: Raw<'a>,
    pub(super) cwd: Raw<'a>,
    pub(super) target: Raw<'a>,
    pub(super) source: Raw<'a>,
    pub(super) status: Raw<'a>,
    pub(super) exit_code: Option<i64>,
    pub(super) aggregated_output: Raw<'a>,
    pub(super) stdout: Raw<'a>,
    pub(super) stderr: Raw<'a>,
    pub(super) changes: Raw<'a>,
    pub(super) server: Raw<'a>,
    pub(super) tool: Raw<'a>,
    pub(super) result: Raw<'a>,
    pub(super) error: Raw<'a>,
    pub(super) codex_error_info: Raw<'a>,
    pub(super) reason: Raw<'a>,
    pub(super) goal: Raw<'a>,
    pub(super) num_turns: Option<usize>,
    pub(super) usage: Raw<'a>,
    pub(super) info: Raw<'a>,
    pub(super) rate_limits: Raw<'a>,
    pub(super) model_context_window: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Part<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) text: Text<'a>,
    pub(super) image_url: Raw<'a>,
}

impl<'a> From<Text<'a>> for Part<'a> {
    fn from(text: Text<'a>) -> Self {
        Self { text, ..Self::default() }
    }
}

pub(super) fn parts(content: Raw<'_>) -> Vec<Part<'_>> {
    content.or_default::<Parts<Part<'_>>>().0
}

/// The text of all parts, a line or more each.
pub(super) fn joined(parts: &[Part<'_>]) -> String {
    parts.iter().filter_map(|part| part.text.filled()).collect::<Vec<_>>().join("\n")
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    input_tokens: Count,
    output_tokens: Count,
}

impl Tokens {
    pub(super) fn amount(self) -> Amount {
        Amount::of_tokens(&[self.input_tokens], &[self.output_tokens])
    }
}

/// What the first line says of the thread.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Meta {
    pub(super) id: String,
    pub(super) timestamp: String,
    pub(super) cwd: Option<String>,
    /// For a sub-agent, the thread that the user is talking to.
    pub(super) session_id: Option<String>,
    pub(super) history_base: Option<Base>,
    /// How the thread's history is stored.
    pub(super) history_mode: Option<String>,
    /// For a sub-agent, the first ordinal that is not a copy of its parent's history.
    pub(super) subagent_history_start_ordinal: Option<u64>,
    pub(super) cli_version: Option<String>,
    thread_source: Option<String>,
    originator: Option<String>,
    source: serde_json::Value,
}

/// The start of a thread's history, which lies in another file.
#[derive(Clone, Deserialize)]
pub(super) struct Base {
    /// The last id in that file's name.
    pub(super) thread_id: String,
    pub(super) end_ordinal_exclusive: u64,
}

impl Meta {
    pub(super) fn of(line: &str, record: &Record<'_>) -> Option<Self> {
        let meta: Self = match &*record.kind {
            "session_meta" => record.payload.parse()?,
            "" if line.contains("\"instructions\"") => parse(line)?,
            _ => return None,
        };
        (!meta.id.is_empty()).then_some(meta)
    }

    pub(super) fn driver(&self) -> Driver {
        // The app server serves editors, and also the plugins of other agents, which sign as those.
        let originator = self.originator.as_deref().unwrap_or_default().to_lowercase();
        let is_program = matches!(self.source.as_str(), Some("exec" | "mcp"))
            || ["exec", "sdk", "plugin", "claude code"].iter().any(|it| originator.contains(it));
        match (self.is_sub_agent(), is_program) {
            (true, _) => Driver::Agent,
            (false, true) => Driver::Program,
            (false, false) => Driver::Person,
        }
    }

    pub(super) fn is_sub_agent(&self) -> bool {
        self.thread_source.as_deref() == Some("subagent") || self.source.get("subagent").is_some()
    }
}
