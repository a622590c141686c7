//! Takes secrets out of text before it is stored.
//!
//! Each finder is a plain scan over tables built at compile time, so a short run pays for no
//! regular expression. A finder never goes back over what it has read, which keeps the cost linear.

/// Where a fixed string stands in a text. For a short text, making the searcher would cost the most.
macro_rules! places_of {
    ($needle:expr, $text:expr) => {{
        use memchr::memmem::Finder;
        use std::sync::LazyLock;
        static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new($needle));
        FINDER.find_iter($text.as_bytes())
    }};
}

mod assignment;
mod command;
mod name;
mod private_key;
#[cfg(test)]
mod tests;
mod token;
mod url;
mod value;
mod vendors;

use std::borrow::Cow;
use std::ops::Range;

/// Opens a replacement. A value that holds it is never a secret, so redaction is idempotent.
const MARK: &str = "[redacted:";

/// A replacement can uncover a secret that it touched. The cap keeps the cost linear.
const MAX_PASSES: usize = 4;

/// Where a secret stands in a text. Both ends are character boundaries.
#[derive(Debug)]
struct Secret {
    span: Range<usize>,
    kind: &'static str,
}

/// Replaces secrets by `[redacted:KIND]`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Redactor {
    allowed: Vec<String>,
}

impl Redactor {
    /// A redactor that leaves these exact strings alone, wherever they stand.
    pub(crate) fn allowing(mut allowed: Vec<String>) -> Self {
        allowed.retain(|entry| !entry.is_empty());
        Self { allowed }
    }

    /// The text without its secrets, and how many were replaced.
    pub(crate) fn redact<'a>(&self, text: &'a str) -> (Cow<'a, str>, u64) {
        let (mut text, mut total) = (Cow::Borrowed(text), 0);
        for _ in 0..MAX_PASSES {
            let Some((clean, count)) = self.pass(&text) else { break };
            (text, total) = (Cow::Owned(clean), total + count);
        }
        (text, total)
    }

    /// `None` if there is nothing to replace.
    fn pass(&self, text: &str) -> Option<(String, u64)> {
        let mut secrets = Some(find(text)).filter(|found| !found.is_empty())?;
        self.spare_allowed(text, &mut secrets);
        if secrets.is_empty() {
            return None;
        }
        let mut clean = String::with_capacity(text.len());
        let (mut copied, mut count) = (0, 0);
        for Secret { span, kind } in secrets {
            // Secrets that overlap become one replacement, named after the first.
            if let Some(before) = text.get(copied..span.start) {
                clean.extend([before, MARK, kind, "]"]);
                count += 1;
            }
            copied = copied.max(span.end);
        }
        clean.push_str(&text[copied..]);
        Some((clean, count))
    }

    /// Drops the secrets that lie wholly within an allowed string.
    fn spare_allowed(&self, text: &str, secrets: &mut Vec<Secret>) {
        for entry in &self.allowed {
            let mut starts = text.match_indices(entry).map(|(at, _)| at).peekable();
            secrets.retain(|Secret { span, .. }| {
                while starts.next_if(|at| at + entry.len() < span.end).is_some() {}
                starts.peek().is_none_or(|&at| at > span.start)
            });
        }
    }
}

/// Every secret, by start. At one start, the finder that knows most about it comes first.
fn find(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    private_key::find(text, &mut secrets);
    token::find(text, &mut secrets);
    url::find(text, &mut secrets);
    assignment::find(text, &mut secrets);
    command::find(text, &mut secrets);
    secrets.sort_by_key(|secret| secret.span.start);
    secrets
}

/// The end of the run of accepted bytes that starts at `from`.
fn run_end(text: &str, from: usize, accept: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes().iter().skip(from).take_while(|&&byte| accept(byte)).count()
}

/// A byte of an identifier or of URL-safe Base64.
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
