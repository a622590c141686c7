//! Where a value begins and ends: in quotes, however often they are escaped, or bare.

use std::ops::Range;

use super::{after, is_base64, is_word, next_line, run_end, skip_blanks};

/// A quoted password is no longer than this.
const MAX_QUOTED: usize = 200;
/// A field's name in a query or a connection string is no longer than this.
const MAX_FIELD_NAME: usize = 32;
const HTML_QUOTE: &str = "&quot;";

/// A value without its quotes or its scheme.
pub(super) struct Literal {
    pub(super) span: Range<usize>,
    pub(super) is_quoted: bool,
}

impl Literal {
    /// A password, which may hold any punctuation and, in quotes, spaces.
    pub(super) fn password(text: &str, from: usize) -> Self {
        if let Some(span) = quoted(text, from) {
            return Self { span, is_quoted: true };
        }
        let start = after_quote(text, from);
        Self { span: start..bare_password_end(text, start), is_quoted: start > from }
    }

    /// A key or token, after a scheme such as `Bearer` if there is one.
    pub(super) fn key(text: &str, from: usize) -> Self {
        let opened = after_quote(text, from);
        let start = after_scheme(text, opened);
        let end = key_end(text, start);
        let whole = quoted(text, from)
            .filter(|whole| whole.end > end && !text[start..whole.end].contains([' ', '\\']));
        let is_quoted = opened > from;
        let value = &text[start..whole.map_or(end, |whole| whole.end)];
        let ends_sentence = !is_quoted && !value.ends_with("...");
        let value = if ends_sentence { value.trim_end_matches(['.', ':']) } else { value };
        Self { span: start..start + value.len(), is_quoted }
    }
}

/// The place after the quotation mark at `from`, or `from` if there is none.
pub(super) fn after_quote(text: &str, from: usize) -> usize {
    let at = run_end(text, from, |byte| byte == b'\\');
    match text[at..].chars().next() {
        Some(quote @ ('"' | '\'' | '`' | '“' | '«' | '「')) => at + quote.len_utf8(),
        _ if text[from..].starts_with(HTML_QUOTE) => from + HTML_QUOTE.len(),
        _ => from,
    }
}

/// What stands between the quotation mark at `from` and its partner on the same line.
pub(super) fn quoted(text: &str, from: usize) -> Option<Range<usize>> {
    let opening = run_end(text, from, |byte| byte == b'\\');
    let bytes = text.as_bytes();
    let quote = bytes.get(opening).copied().filter(|byte| b"\"'`".contains(byte))?;
    // Each round of escaping doubles every backslash, and adds one before a quotation mark.
    let depth = opening - from;
    let (start, mut at) = (opening + 1, opening + 1);
    while at < start + MAX_QUOTED {
        let next = run_end(text, at, |byte| byte == b'\\');
        let backslashes = (next - at) % (2 * depth + 2);
        match *bytes.get(next)? {
            b'\n' | b'\r' => return None,
            b'n' if backslashes == depth + 1 => return None,
            // SQL and YAML double a single quote to escape it.
            b'\'' if quote == b'\'' && next > start && bytes.get(next + 1) == Some(&quote) => {
                at = next + 2
            }
            byte if byte == quote && backslashes == depth => {
                let opens_another = bytes.get(next + 1).is_some_and(u8::is_ascii_alphanumeric);
                return (!opens_another).then_some(start..next - depth);
            }
            _ => at = next + 1,
        }
    }
    None
}

/// The quotation mark of a list's next string, given the closing mark of the one before.
pub(super) fn next_in_list(text: &str, closing: usize) -> Option<usize> {
    let comma = Some(after_quote(text, closing))
        .filter(|&at| at > closing && text[at..].starts_with(','))?;
    let next = skip_blanks(text, next_line(text, comma + 1).unwrap_or(comma + 1));
    (after_quote(text, next) > next).then_some(next)
}

/// The place after a string's prefix or YAML's tag, and after two of three quotation marks.
pub(super) fn after_string_prefix(text: &str, from: usize) -> usize {
    let rest = &text[from..];
    let is_letter =
        rest.starts_with(['b', 'r', 'u', '@']) && after_quote(text, from + 1) > from + 1;
    let marks = [("!!str ", 6), ("\"\"\"", 2), ("'''", 2)];
    let marked = marks.into_iter().find(|(mark, _)| rest.starts_with(mark));
    from + marked.map_or(usize::from(is_letter), |(_, length)| length)
}

fn after_scheme(text: &str, start: usize) -> usize {
    let end = run_end(text, start, |byte| byte.is_ascii_alphabetic());
    let is_scheme = ["bearer", "basic", "token", "bot", "apikey", "key", "negotiate", "ssws"]
        .iter()
        .any(|scheme| text[start..end].eq_ignore_ascii_case(scheme));
    if is_scheme && text[end..].starts_with(' ') { end + 1 } else { start }
}

pub(super) fn key_end(text: &str, start: usize) -> usize {
    escaped_run_end(text, start, |byte| {
        is_word(byte) || is_base64(byte) || b".~%:!@#$^*|".contains(&byte)
    })
}

/// As [`run_end`], where a JSON encoder may have escaped some of the accepted characters.
pub(super) fn escaped_run_end(text: &str, start: usize, accept: impl Fn(u8) -> bool) -> usize {
    let mut at = start;
    loop {
        at = run_end(text, at, &accept);
        match escaped(text, at) {
            Some((byte, end)) if accept(byte) => at = end,
            _ => return at,
        }
    }
}

/// The printable character that a JSON encoder wrote as `\/` or `\u002B`, and the end of that.
fn escaped(text: &str, from: usize) -> Option<(u8, usize)> {
    let at = Some(run_end(text, from, |byte| byte == b'\\')).filter(|&at| at > from)?;
    if text[at..].starts_with('/') {
        return Some((b'/', at + 1));
    }
    let byte = u8::from_str_radix(text[at..].strip_prefix("u00")?.get(..2)?, 16).ok()?;
    (byte.is_ascii_graphic() && !b"\"'<>".contains(&byte)).then_some((byte, at + "u0000".len()))
}

fn bare_password_end(text: &str, start: usize) -> usize {
    let (mut end, mut open_brackets) = (start, 0_usize);
    while let Some(next) = text[end..].chars().next() {
        let rest = &text[end + next.len_utf8()..];
        let punctuation = run_end(after(rest, 0, 3), 0, |byte| b",;)]}>".contains(&byte));
        let ends_word = !rest[punctuation..]
            .starts_with(|c: char| c.is_ascii_alphanumeric() || "!@#$%^&*([".contains(c));
        let goes_on = match next {
            '\\' => {
                if let Some((_, next)) = escaped(text, end) {
                    end = next;
                    continue;
                }
                rest.starts_with(|c: char| c.is_ascii_alphanumeric() && !"nrtu".contains(c))
            }
            '\'' => end > start && rest.starts_with(|c: char| c.is_ascii_alphanumeric()),
            '"' | '`' => false,
            '&' | ';' | ',' => {
                !ends_word
                    && !starts_field(rest)
                    && !rest.starts_with(['&'])
                    && !rest.starts_with("quot;")
            }
            '<' => !rest.starts_with('/'),
            '(' | '[' | '{' => {
                open_brackets += 1;
                true
            }
            ')' | ']' | '}' if open_brackets > 0 => {
                open_brackets -= 1;
                true
            }
            ')' | ']' | '}' | '>' => !ends_word,
            // Scripts from U+0800 up have no spaces, so their letters are the sentence going on.
            _ => next.is_ascii_graphic() || next.is_alphabetic() && next < '\u{800}',
        };
        if !goes_on {
            break;
        }
        end += next.len_utf8();
    }
    let value = &text[start..end];
    if value.ends_with("...") { end } else { start + value.trim_end_matches(['.', ':']).len() }
}

/// Whether the next field of a query or a connection string starts here.
fn starts_field(rest: &str) -> bool {
    let rest = after(rest, 0, MAX_FIELD_NAME);
    rest[run_end(rest, 0, |byte| is_word(byte) || byte == b' ')..].starts_with(['=', ':'])
}
