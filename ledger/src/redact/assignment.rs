//! Finds secrets by the name they are given: `NAME=value`, `"name": "value"`, headers, queries.

use std::ops::Range;

use memchr::memchr2_iter;

use super::{Secret, is_base64, is_word, run_end, value};

/// Names are read this far back from the sign.
const MAX_NAME: usize = 64;
/// Blanks, quotes and backslashes are skipped this far back from the sign.
const MAX_PADDING: usize = 32;

const PASSWORD_ENDINGS: &[&str] = &["password", "passwd", "passphrase"];
const PASSWORD_WORDS: &[&str] = &["pass", "pwd"];
const KEY_ENDINGS: &[&str] = &[
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "accountkey",
    "authkey",
    "masterkey",
    "signingkey",
    "encryptionkey",
    "subscriptionkey",
    "licensekey",
    "clientkeydata",
    "secretkeybase",
    "credential",
    "credentials",
    "auth",
    "amzsignature",
];
/// A name with one of these holds something that opens no door.
const HARMLESS: &[&str] = &[
    "public",
    "publishable",
    "page",
    "next",
    "continuation",
    "cursor",
    "sync",
    "cancel",
    "cache",
    "idempotency",
    "partition",
    "hashed",
    "gpg",
];

/// What a name says that its value is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Named {
    Password,
    Key,
    Authorization,
}

pub(super) fn find(text: &str, secrets: &mut Vec<Secret>) {
    let mut read = 0;
    for sign in memchr2_iter(b'=', b':', text.as_bytes()) {
        if sign >= read
            && let name = name_before(text, sign)
            && let Some(named) = Named::of(name)
            && let Some(start) = value_start(text, sign)
        {
            let is_setting = start == sign + 1 && text.as_bytes()[sign] == b'=' && is_shouted(name);
            read = judge(text, start, named, is_setting, secrets);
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
        _ if may_be_code && is_code(value, text.as_bytes().get(span.end)) => false,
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

impl Named {
    pub(super) fn of(name: &str) -> Option<Self> {
        // Most signs in a text follow no such name, and two letters tell.
        let [.., a, b] = name.as_bytes() else { return None };
        let ending = [a.to_ascii_lowercase(), b.to_ascii_lowercase()];
        if !matches!(
            &ending,
            b"rd"
                | b"wd"
                | b"se"
                | b"ss"
                | b"et"
                | b"en"
                | b"ey"
                | b"ta"
                | b"al"
                | b"ls"
                | b"th"
                | b"re"
                | b"on"
        ) {
            return None;
        }
        let letters = || {
            name.bytes()
                .rev()
                .filter(u8::is_ascii_alphanumeric)
                .map(|byte| byte.to_ascii_lowercase())
        };
        let ends_with = |ending: &&str| letters().take(ending.len()).eq(ending.bytes().rev());
        let last_word = name.rsplit(['_', '-']).next().unwrap_or_default();
        let is_last_word = |word: &&str| last_word.eq_ignore_ascii_case(word);
        let named = if PASSWORD_ENDINGS.iter().any(ends_with)
            || PASSWORD_WORDS.iter().any(is_last_word) && !matches!(name, "PWD" | "PASS" | "pass")
        {
            Self::Password
        } else if KEY_ENDINGS.iter().any(ends_with) || name.ends_with("_KEY") {
            Self::Key
        } else if ends_with(&"authorization") {
            Self::Authorization
        } else {
            return None;
        };
        let lower = name.to_ascii_lowercase().replace("nextauth", "");
        (!HARMLESS.iter().any(|word| lower.contains(word))
            || named == Self::Password
            || lower.contains("secret"))
        .then_some(named)
    }

    fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Key => "secret",
            Self::Authorization => "authorization",
        }
    }
}

fn name_before(text: &str, sign: usize) -> &str {
    let bytes = text.as_bytes();
    let back = |from: usize, limit: usize, accept: fn(u8) -> bool| {
        from - bytes[..from].iter().rev().take(limit).take_while(|&&byte| accept(byte)).count()
    };
    let mut end = back(sign, MAX_PADDING, |byte| matches!(byte, b' ' | b'\t'));
    if let [.., b'"' | b'\'', b']'] = bytes[..end] {
        end -= 1;
    }
    end = back(end, MAX_PADDING, |byte| matches!(byte, b'"' | b'\'' | b'\\' | b'*' | b'`'));
    let start = back(end, MAX_NAME, is_word);
    let is_escape = start < end && matches!(bytes[..=start], [.., b'\\', b'n' | b'r' | b't']);
    &text[start + usize::from(is_escape)..end]
}

/// Where the value begins after `=`, `:`, `:=` or `=>`. A comparison or a path has none.
fn value_start(text: &str, sign: usize) -> Option<usize> {
    let after = match text.as_bytes()[sign..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b':', b'=' | b'-', ..] | [b'=', b'>', ..] => sign + 2,
        [b':', b'*', b'*', b' ', ..] => sign + 3,
        _ => sign + 1,
    };
    Some(run_end(text, after, |byte| matches!(byte, b' ' | b'\t')))
}

fn is_shouted(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// A call, an index, a generic type, a field, or a variable named for what it holds.
fn is_code(value: &str, next: Option<&u8>) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = value.bytes().all(|byte| is_word(byte) || b".:?!&*".contains(&byte))
        && (value.contains(['.', ':', '_'])
            || ["pass", "pwd", "hash", "str", "sha", "base64"]
                .iter()
                .any(|word| lower.contains(word))
                && !value.ends_with('!'));
    matches!(next, Some(b'(' | b'[' | b'<')) || is_variable && value::is_wordy(value)
}

fn is_passphrase(value: &str) -> bool {
    value.len() >= 12 && !value.contains(['_', '/']) && value::is_login("", value)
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
