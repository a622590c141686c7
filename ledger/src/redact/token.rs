//! Finds the tokens that a [`Format`] describes.

use std::ops::Range;

use super::literal::escaped_run_end;
use super::vendors::{Body, Format};
use super::{Secret, is_word, value, word_start};

/// No format has more than this before its fixed part.
const MAX_LEAD: usize = 40;

/// Adds the token whose fixed part stands at `prefix`, and returns how far it read.
pub(super) fn find(
    text: &str,
    format: &Format,
    prefix: Range<usize>,
    secrets: &mut Vec<Secret>,
) -> Option<usize> {
    let start = match format.lead {
        Some((lead, min)) => {
            Some(word_start(text, prefix.start, MAX_LEAD, |byte| lead.accepts(byte)))
                .filter(|start| prefix.start - start >= min)?
        }
        None => Some(prefix.start).filter(|&start| {
            let follows_secret = secrets.last().is_some_and(|last| last.span.end + 1 == start)
                && text[..start].ends_with(['_', '-']);
            follows_secret || starts_word(&text.as_bytes()[..start])
        })?,
    };
    let end = escaped_run_end(text, prefix.end, |byte| format.body.accepts(byte));
    let body = text[prefix.end..end].trim_end_matches('.');
    let cut_short = text.as_bytes().get(end).is_some_and(u8::is_ascii_alphanumeric);
    if !cut_short && fits(format, body) {
        secrets.push(Secret { span: start..prefix.end + body.len(), kind: format.kind });
    }
    Some(end)
}

/// Whether a word may begin after these bytes. Escapes end in a letter or digit, yet part words.
pub(super) fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'%', b'0'..=b'3', _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', _, b'0'..=b'9', b'm'] => true,
        [rest @ .., b'-' | b'_'] => match rest {
            [.., b'\\', b'n'] | [] => true,
            [.., last] => !is_word(*last),
        },
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn fits(format: &Format, body: &str) -> bool {
    (format.min..=format.max).contains(&body.len())
        && (!matches!(format.body, Body::Signed) || is_signed(body))
        && value::is_token_body(body)
}

/// Base64 of any JSON begins as a JWT does. Only a signed token has three parts or more.
fn is_signed(body: &str) -> bool {
    body.split('.').count() >= 3 && body.rsplit('.').next().is_some_and(|last| last.len() >= 16)
}
