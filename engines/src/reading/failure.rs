//! The errors that end a turn, in engines that keep only their wording.

use super::partition::Class;
use super::sink::Sink;
use crate::{EntryKind, Role};

/// How providers word a usage or rate limit, in lower case and with spaces for punctuation.
const LIMITS: [&str; 12] = [
    "rate limit",
    "usage limit",
    "usagelimit",
    "spend limit",
    "too many requests",
    "resource exhausted",
    "exhausted your",
    "credit balance",
    "insufficient credits",
    "out of budget",
    "extra usage",
    "daily quota",
];
/// What is said of a quota that has been used up.
const USED_UP: [&str; 8] =
    ["exceed", "exhaust", "insufficient", "reached", "out of", "used up", "remaining", "reset"];
/// Quotas that are not a provider's.
const OTHER_QUOTAS: [&str; 3] = ["disk quota", "edquot", "storage quota"];

/// Whether a provider's error is about a usage or rate limit.
pub(crate) fn tells_of_limit(error: &str) -> bool {
    let error = error.to_lowercase();
    let words =
        Vec::from_iter(error.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()));
    let plain = words.join(" ");
    let says = |wordings: &[&str]| wordings.iter().any(|wording| plain.contains(wording));
    let is_status = |pair: &[&str]| matches!(pair, ["status" | "code" | "error" | "http", "429"]);
    words.first() == Some(&"429")
        || words.windows(2).any(is_status)
        || says(&LIMITS)
        || (says(&["quota"]) && says(&USED_UP) && !says(&OTHER_QUOTAS))
}

impl Sink<'_> {
    /// Reports the error that ended a turn: as a limit if it says so, and else as context.
    pub(crate) fn failure(&mut self, text: &str) {
        if tells_of_limit(text) {
            self.emit(EntryKind::limit(text.to_owned()));
        } else {
            self.error(text);
        }
    }

    /// Keeps an error that is not a limit.
    pub(crate) fn error(&mut self, text: &str) {
        self.context(text, Class::Context("error", Role::Error));
    }

    /// Reports that a reply stopped at the most that the model may write.
    pub(crate) fn reached_output_limit(&mut self) {
        self.error("The reply was cut off at the model's limit on output.");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_told_from_an_error_that_only_mentions_a_quota_or_429() {
        for limit in [
            "429: {}",
            "API error (429)",
            r#"{"error":{"code":429}}"#,
            "insufficient_quota",
            "You exceeded your current quota",
            "Quota exceeded for metric 'requests'",
            "RESOURCE_EXHAUSTED",
            "FreeUsageLimitError",
        ] {
            assert!(tells_of_limit(limit), "{limit}");
        }
        for other in [
            "EDQUOT: disk quota exceeded, write",
            "[API Error: Quota project is not set (status 403)]",
            "Bad JSON at line 429",
            "Error 4290",
        ] {
            assert!(!tells_of_limit(other), "{other}");
        }
    }
}
