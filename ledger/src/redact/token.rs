//! Finds the tokens that [`FORMATS`] describes.

use super::vendors::{FORMATS, Format, JWT};
use super::{Secret, is_word, run_end, value};

/// For each of a prefix's first three bytes, the formats that have it there, a bit each.
static OPENINGS: [[u64; 256]; 3] = {
    assert!(FORMATS.len() <= u64::BITS as usize);
    let mut table = [[0; 256]; 3];
    let mut index = 0;
    while index < FORMATS.len() {
        let mut prefixes = FORMATS[index].prefixes;
        while let [prefix, rest @ ..] = prefixes {
            let bytes = prefix.as_bytes();
            table[0][bytes[0] as usize] |= 1 << index;
            table[1][bytes[1] as usize] |= 1 << index;
            table[2][bytes[2] as usize] |= 1 << index;
            prefixes = rest;
        }
        index += 1;
    }
    table
};

pub(super) fn find(text: &str, secrets: &mut Vec<Secret>) {
    let mut from = 0;
    while let Some((start, mut candidates)) = next_opening(text.as_bytes(), from) {
        from = start + 1;
        let follows_secret = secrets.last().is_some_and(|last| last.span.end + 1 == start)
            && text[..start].ends_with(['_', '-']);
        if !follows_secret && !starts_word(&text.as_bytes()[..start]) {
            continue;
        }
        while let Some(format) = FORMATS.get(candidates.trailing_zeros() as usize) {
            candidates &= candidates - 1;
            let Some(body) = body_after_prefix(format, text, start) else { continue };
            let end = run_end(text, body, |byte| format.body.accepts(byte));
            from = from.max(end);
            let token = text[body..end].trim_end_matches('.');
            let cut_short = text.as_bytes().get(end).is_some_and(u8::is_ascii_alphanumeric);
            if !cut_short && fits(format, token) {
                secrets.push(Secret { span: start..body + token.len(), kind: format.kind });
                break;
            }
        }
    }
}

fn next_opening(bytes: &[u8], from: usize) -> Option<(usize, u64)> {
    let [first, second, third] = &OPENINGS;
    bytes.get(from..)?.array_windows().enumerate().find_map(|(offset, &[a, b, c])| {
        let candidates = first[usize::from(a)] & second[usize::from(b)] & third[usize::from(c)];
        (candidates != 0).then_some((from + offset, candidates))
    })
}

/// Whether a word may begin after these bytes. Escapes end in a letter or digit, yet part words.
fn starts_word(before: &[u8]) -> bool {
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

fn body_after_prefix(format: &Format, text: &str, start: usize) -> Option<usize> {
    let rest = &text.as_bytes()[start..];
    let prefix = format.prefixes.iter().find(|prefix| rest.starts_with(prefix.as_bytes()))?;
    Some(start + prefix.len())
}

fn fits(format: &Format, body: &str) -> bool {
    (format.min..=format.max).contains(&body.len())
        && (format.kind != JWT || is_signed(body))
        && value::is_token_body(body)
}

/// Base64 of any JSON begins as a JWT does. Only a JWT has three parts or more.
fn is_signed(body: &str) -> bool {
    body.split('.').count() >= 3 && body.rsplit('.').next().is_some_and(|last| last.len() >= 16)
}
