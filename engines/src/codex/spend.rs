//! Counts Codex's tokens once, and notices its limits.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::wire::{Payload, Tokens};
use crate::reading::failure::tells_of_limit;
use crate::reading::json::Raw;
use crate::reading::sink::Sink;
use crate::reading::spend::Amount;
use crate::{EntryKind, Usage};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Spend {
    /// Whether each response has a record of its own, which `token_count` only repeats.
    has_records: bool,
    /// The running total at the last `token_count`.
    total: Amount,
    pub(super) window: Option<u64>,
    /// When the fullest rate limit lifts.
    resets_at: Option<i64>,
    /// Whether the turn's limit has been reported.
    pub(super) is_limited: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    total_token_usage: Tokens,
    last_token_usage: Tokens,
    model_context_window: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Window {
    used_percent: f64,
    resets_at: Option<i64>,
}

impl Spend {
    pub(super) fn record(&mut self, payload: &Payload<'_>, sink: &mut Sink<'_>) {
        self.has_records = true;
        self.response(payload.usage.or_default(), sink);
    }

    /// `has_errors` is whether this version records the error that a limit causes.
    pub(super) fn count(&mut self, payload: &Payload<'_>, has_errors: bool, sink: &mut Sink<'_>) {
        // With no `info` the engine has just been resumed, and its total starts again.
        let info: Info = payload.info.or_default();
        self.window = info.model_context_window.or(self.window);
        let total = info.total_token_usage.amount();
        let has_moved = std::mem::replace(&mut self.total, total) != total;
        let is_response = has_moved && !info.last_token_usage.amount().is_zero();
        if is_response && !self.has_records {
            self.response(info.last_token_usage, sink);
        }
        let limits = payload.rate_limits.fields();
        let windows = ["primary", "secondary"].map(|name| limits.get(name)?.parse::<Window>());
        let fullest = windows.into_iter().flatten().max_by_key(|window| window.used_percent as u64);
        let Some(fullest) = fullest else { return };
        self.resets_at = fullest.resets_at;
        let credits = limits.get("credits").and_then(|c| c.field("has_credits").parse());
        if fullest.used_percent >= 100.0 && !is_response && !has_errors && credits != Some(true) {
            self.limit("The usage limit is 100% used.", sink);
        }
    }

    /// Reports an error that ended a turn.
    pub(super) fn error(&mut self, info: Raw<'_>, message: &str, sink: &mut Sink<'_>) {
        let info = info.json();
        if info.contains("limit_exceeded") || info.contains("429") || tells_of_limit(message) {
            self.limit(message, sink);
        } else {
            sink.error(message);
        }
    }

    fn response(&self, tokens: Tokens, sink: &mut Sink<'_>) {
        let usage = Usage { window_tokens: self.window, ..tokens.amount().response() };
        sink.emit(EntryKind::Usage(usage));
    }

    fn limit(&mut self, text: &str, sink: &mut Sink<'_>) {
        if !std::mem::replace(&mut self.is_limited, true) {
            let resets_at = self.resets_at.and_then(|at| Timestamp::from_second(at).ok());
            sink.emit(EntryKind::Limit { text: text.to_owned(), resets_at, resumes: false });
        }
    }
}
