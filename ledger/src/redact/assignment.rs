//! Finds secrets by the name they are given: `NAME=value`, `"name": "value"`, headers, queries.

use std::ops::Range;

use memchr::memchr3_iter;

use super::name::{self, Named};
use super::{Secret, is_base64, is_word, run_end, value};

pub(super) fn find(text: &str, secrets: &mut Vec<Secret>) {
    let mut read = 0;
    for sign in memchr3_iter(b'=', b':', b'>', text.as_bytes()) {
        if sign >= read
            && let name = name::before(text, sign)
            && let Some(named) = Named::of(name)
            && let Some(start) = value_start(text, sign)
        {
            let is_setting = &text[sign..start] == "=" && is_shouted(name);
            read = judge(text, start, named, is_setting, secrets);
        }
    }
    // "The password is …", and SQL's `PASSWORD '…'`.
    let links = [(places_of!(" is ", text), 0, 4), (places_of!("PASSWORD '", text), 8, 9)];
    for (places, name_end, value_start) in links {
        for at in places {
            if let Some(named) = Named::of(name::before(text, at + name_end)) {
                judge(text, at + value_start, named, false, secrets);
            }
        }
    }
}

/// Judges the value at `start`, and returns how far it read. A setting's value is never code.
pub(super) fn judge(
    text: &str,
    start: usize,
    named: Named,
    is_setting: bool,
    secrets: &mut Vec<Secret>,
) -> usize {
    let Literal { span, is_quoted } = Literal::at(text, start, named);
    let value = &text[span.clone()];
    let may_be_code = !is_quoted && !is_setting;
    let is_secret = match named {
        _ if may_be_code && is_code(value, &text[span.end..]) => false,
        Named::Password if is_setting => value::is_password(value) || is_passphrase(value),
        Named::Password => value::is_password(value),
        Named::Key | Named::Authorization => value::is_key(value),
    };
    let read = span.end;
    if is_secret {
        secrets.push(Secret { span, kind: named.kind() });
    }
    read
}

/// Where the value begins after `=`, `:`, `:=`, `=>` or a tag. A comparison or a path has none.
fn value_start(text: &str, sign: usize) -> Option<usize> {
    let after = match text.as_bytes()[sign..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b':', b'=' | b'-', ..] | [b'=', b'>', ..] => sign + 2,
        [b':', b'*', b'*', b' ', ..] => sign + 3,
        [b'>', ..] if !opens_element(&text[..sign]) => return None,
        _ => sign + 1,
    };
    Some(run_end(text, after, |byte| matches!(byte, b' ' | b'\t')))
}

/// Whether the text ends in `<name`, but not as the generic type `Vec<Token` does.
fn opens_element(text: &str) -> bool {
    let before_name = text.trim_end_matches(|c: char| c.is_ascii() && is_word(c as u8));
    before_name
        .strip_suffix('<')
        .is_some_and(|rest| rest.ends_with("\\n") || !rest.ends_with(char::is_alphanumeric))
}

fn is_shouted(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// A call, an index, a generic type, a field, or a variable named for what it holds.
fn is_code(value: &str, rest: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = value.bytes().all(|byte| is_word(byte) || b".:?!&*".contains(&byte))
        && (value.contains(['.', ':', '_'])
            || ["pass", "pwd", "hash", "str", "sha", "base64"]
                .iter()
                .any(|word| lower.contains(word))
                && !value.ends_with('!'));
    rest.starts_with(['(', '[', '<']) && !rest.starts_with("</")
        || is_variable && value::is_wordy(value)
}

fn is_passphrase(value: &str) -> bool {
    value.len() >= 12 && !value.contains(['_', '/', '.']) && value::is_login("", value)
}

/// A value without its quotes or its scheme.
struct Literal {
    span: Range<usize>,
    is_quoted: bool,
}

impl Literal {
    fn at(text: &str, from: usize, named: Named) -> Self {
        let bytes = text.as_bytes();
        let opening = run_end(text, from, |byte| byte == b'\\');
        let quote = bytes.get(opening).copied().filter(|byte| b"\"'`".contains(byte));
        let mut start = if quote.is_some() { opening + 1 } else { from };
        if named != Named::Password {
            start = after_scheme(text, start);
        }
        let end = match (named, quote) {
            (Named::Password, Some(quote)) => run_end(text, start, |byte| {
                byte.is_ascii_graphic() && byte != quote && byte != b'\\'
            }),
            (Named::Password, None) => bare_password_end(text, start),
            _ => run_end(text, start, |byte| {
                is_word(byte) || is_base64(byte) || b".~%:!@#$^*|".contains(&byte)
            }),
        };
        let value = &text[start..end];
        let is_stop = quote.is_none() && !value.ends_with("...");
        let length = if is_stop { value.trim_end_matches(['.', ':']).len() } else { value.len() };
        Self { span: start..start + length, is_quoted: quote.is_some() }
    }
}

fn after_scheme(text: &str, start: usize) -> usize {
    let end = run_end(text, start, |byte| byte.is_ascii_alphabetic());
    let is_scheme = ["bearer", "basic", "token", "bot", "apikey"]
        .iter()
        .any(|scheme| text[start..end].eq_ignore_ascii_case(scheme));
    if is_scheme && text[end..].starts_with(' ') { end + 1 } else { start }
}

/// An `&` belongs to the password unless it brings the next field of a query.
fn bare_password_end(text: &str, start: usize) -> usize {
    let mut at = start;
    loop {
        at = run_end(text, at, |byte| {
            byte.is_ascii_graphic() && !b"\"'`\\,;&()[]<>}".contains(&byte)
        });
        let rest = &text[at..];
        let field_end = run_end(text, at + 1, is_word);
        if !rest.starts_with('&') || rest.starts_with("&&") || text[field_end..].starts_with('=') {
            return at;
        }
        at += 1;
    }
}
