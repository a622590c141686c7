//! The messages that Claude Code writes in the model's place when a request fails.

use jiff::Timestamp;

use super::wire::Row;
use crate::EntryKind;
use crate::reading::Sink;
use crate::reading::failure::tells_of_limit;

/// Reports a limit or another error. The rest of these messages only fill the model's turn.
pub(super) fn report(row: &Row<'_>, text: &str, sink: &mut Sink<'_>) {
    let is_limit = match &*row.error.text() {
        "rate_limit" | "billing_error" => true,
        "server_error" | "authentication_failed" => false,
        _ if text.contains("Context") => false,
        _ => {
            tells_of_limit(text)
                || text.contains("limit reached")
                || text.contains("hit your limit")
        }
    };
    if is_limit {
        // Older versions end the message with `|` and the time.
        let quoted = || text.rsplit_once('|')?.1.parse().ok();
        let seconds = row.quota_limits.field("resetsAt").parse().or_else(quoted);
        sink.emit(EntryKind::Limit {
            text: text.to_owned(),
            resets_at: seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()),
            resumes: &*row.api_error.text() == "usage_limit_reached" && &*row.entrypoint == "cli",
        });
    } else if row.is_api_error_message == Some(true) {
        sink.error(text);
    }
}
