//! Finds armoured private keys: whole, cut short, escaped, or with their lines numbered or quoted.

use std::ops::Range;

use super::{Secret, is_base64, run_end, value};

pub(super) const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
const DASHES: &str = "-----";
/// A run of Base64 this long is key material rather than a word.
const MIN_LINE: usize = 20;
/// Room for headers such as `DEK-Info` before the first line of the key.
const MAX_HEADERS: usize = 200;
/// Room between lines for a line number, quotes or indentation, and for a short last line.
const MAX_GAP: usize = 64;

/// The key whose first line opens with [`BEGIN`] at `begin`.
pub(super) fn find(text: &str, begin: Range<usize>) -> Option<Secret> {
    let (_, body) = armour(text, begin.end).filter(|(label, _)| label.contains("PRIVATE KEY"))?;
    Some(Secret { span: begin.start..key_end(text, body)?, kind: "private-key" })
}

/// The label that starts at `from`, and the end of the dashes after it.
fn armour(text: &str, from: usize) -> Option<(&str, usize)> {
    let end = run_end(text, from, |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b' '));
    text[end..].starts_with(DASHES).then(|| (&text[from..end], end + DASHES.len()))
}

/// The end of the closing line, or of the last key material if there is none.
fn key_end(text: &str, body: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut at, mut limit, mut end) = (body, body + MAX_HEADERS, None);
    while at < limit.min(bytes.len()) && !bytes[at..].starts_with(BEGIN.as_bytes()) {
        if bytes[at..].starts_with(END.as_bytes()) {
            return end.map(|end| armour(text, at + END.len()).map_or(end, |(_, closed)| closed));
        }
        let line_end = run_end(text, at, is_base64);
        if line_end - at >= MIN_LINE && (end.is_some() || value::is_token_body(&text[at..line_end]))
        {
            end = Some(line_end);
            limit = line_end + MAX_GAP;
        }
        at = line_end.max(at + 1);
    }
    end
}
