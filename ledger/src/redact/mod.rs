//! Takes secrets out of text before it is stored.
//!
//! One pass looks for [cues](cue): a vendor's prefix, a word such as `password`, a program's name.
//! Only there does a finder look closer. No finder reads far twice, which keeps the cost linear.

mod assignment;
mod command;
mod connection;
mod cookie;
mod cue;
mod known;
mod literal;
mod login;
mod name;
mod private_key;
mod reply;
#[cfg(test)]
mod tests;
mod token;
mod value;
mod vendors;

use std::borrow::Cow;
use std::ops::Range;

use cue::Cue;
pub(crate) use known::Known;
pub use reply::Asked;

/// Opens a replacement. A value that holds it is never a secret, so redaction is idempotent.
const MARK: &str = "[redacted:";

/// A replacement can uncover a secret that it touched. The cap keeps the cost linear.
const MAX_PASSES: usize = 4;

/// Cues inside a long value are skipped, except within this many bytes of its end.
const MAX_REREAD: usize = 256;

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

    /// The text without its secrets and the `known` ones, and how many were replaced.
    ///
    /// `new` gets the values that are worth looking for in later texts.
    pub(crate) fn redact<'a>(
        &self,
        text: &'a str,
        known: &Known,
        new: &mut Known,
    ) -> (Cow<'a, str>, u64) {
        let (mut text, mut total) = (Cow::Borrowed(text), 0);
        for _ in 0..MAX_PASSES {
            let Some((clean, count)) = self.pass(&text, known, new) else { break };
            (text, total) = (Cow::Owned(clean), total + count);
        }
        (text, total)
    }

    /// Adds to `new` the secret that a reply gives to one who asked for it.
    pub(crate) fn read_reply(&self, reply: &str, asked: Asked, known: &Known, new: &mut Known) {
        for (value, kind) in asked.in_reply(reply) {
            if !known.has(value) && !self.allowed.iter().any(|entry| entry == value) {
                new.add(value, kind);
            }
        }
    }

    /// `None` if there is nothing to replace.
    fn pass(&self, text: &str, known: &Known, new: &mut Known) -> Option<(String, u64)> {
        let mut secrets = find(text);
        self.spare_allowed(text, &mut secrets);
        for Secret { span, kind } in &secrets {
            let value = &text[span.clone()];
            // A vendor's token is found wherever it stands, with no need to remember it.
            if !known.has(value) && value::is_distinctive(value) && find(value).is_empty() {
                new.add(value, kind);
            }
        }
        known.find(text, &mut secrets);
        new.find(text, &mut secrets);
        secrets.sort_by_key(|secret| secret.span.start);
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
            if secrets.is_empty() {
                return;
            }
            let mut starts = text.match_indices(entry).map(|(at, _)| at).peekable();
            secrets.retain(|Secret { span, .. }| {
                while starts.next_if(|at| at + entry.len() < span.end).is_some() {}
                starts.peek().is_none_or(|&at| at > span.start)
            });
        }
    }
}

/// Every secret, by start. At one start, a vendor's format comes first, since it says the most.
fn find(text: &str) -> Vec<Secret> {
    let (mut secrets, mut by_context) = (Vec::new(), Vec::new());
    let (mut tokens_read, mut values_read, mut cookies_read) = (0, 0, 0);
    cue::for_each(text, |cue, at| {
        let unless_read = |read: &mut usize, find: &mut dyn FnMut() -> Option<usize>| {
            if at.start + MAX_REREAD >= *read {
                *read = find().unwrap_or_default().max(*read);
            }
        };
        let found = &mut by_context;
        match cue {
            Cue::Prefix(format) => unless_read(&mut tokens_read, &mut || {
                token::find(text, format, at.clone(), &mut secrets)
            }),
            Cue::Name(word) => unless_read(&mut values_read, &mut || {
                assignment::find(text, &name::around(text, at.clone(), word)?, found)
            }),
            Cue::Cookie => {
                unless_read(&mut cookies_read, &mut || cookie::in_header(text, at.end, found));
            }
            Cue::CookieJar => found.extend(cookie::in_jar(text, at.start)),
            Cue::Program(program) => command::in_arguments(text, program, at, found),
            Cue::ReadsPassword => found.extend(command::piped_to(text, at.start)),
            Cue::Login => found.extend(login::find(text, at.end)),
            Cue::Url => found.extend(connection::in_url(text, at.end)),
            Cue::GoAddress => found.extend(connection::in_go_address(text, at.start)),
            Cue::Port => found.extend(connection::in_pgpass(text, at.start)),
            Cue::Armour => found.extend(private_key::find(text, at)),
        }
    });
    secrets.append(&mut by_context);
    secrets.sort_by_key(|secret| secret.span.start);
    secrets
}

/// The end of the run of accepted bytes that starts at `from`.
fn run_end(text: &str, from: usize, accept: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes().iter().skip(from).take_while(|&&byte| accept(byte)).count()
}

/// The start of the run of at most `limit` accepted bytes that ends at `end`.
fn run_start(text: &str, end: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    let before = text.as_bytes()[..end].iter().rev().take(limit);
    end - before.take_while(|&&byte| accept(byte)).count()
}

/// As [`run_start`], but without the letter of a `\n` or `\t` that the run begins with.
fn word_start(text: &str, end: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    let start = run_start(text, end, limit, accept);
    let is_escape =
        start < end && matches!(text.as_bytes()[..=start], [.., b'\\', b'n' | b'r' | b't']);
    start + usize::from(is_escape)
}

/// The last `limit` bytes before `end`, or a few less so as to start at a character.
fn before(text: &str, end: usize, limit: usize) -> &str {
    &text[text.ceil_char_boundary(end.saturating_sub(limit))..end]
}

/// The first `limit` bytes from `start`, or a few less so as to end at a character.
fn after(text: &str, start: usize, limit: usize) -> &str {
    &text[start..text.floor_char_boundary(start + limit)]
}

fn skip_blanks(text: &str, from: usize) -> usize {
    run_end(text, from, |byte| matches!(byte, b' ' | b'\t'))
}

/// The start of the next line, if a line ends at `at`, be it by an escape.
fn next_line(text: &str, at: usize) -> Option<usize> {
    let control = |at: usize, raw: u8, letter: u8| {
        let end = run_end(text, at, |byte| byte == b'\\');
        let expected = if end == at { raw } else { letter };
        (text.as_bytes().get(end) == Some(&expected)).then_some(end + 1)
    };
    control(control(at, b'\r', b'r').unwrap_or(at), b'\n', b'n')
}

/// Whether only blanks stand between `at` and the end of a line or of a string.
fn ends_line(text: &str, at: usize) -> bool {
    let at = skip_blanks(text, at);
    matches!(text.as_bytes().get(at), None | Some(b'"' | b'\'' | b'`' | b'\r' | b'\n' | b'\\'))
}

/// A byte of an identifier or of URL-safe Base64.
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
