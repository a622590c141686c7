//! Tells from a name whether its value may be a secret.

use super::is_word;

/// Names are read this far back.
const MAX_NAME: usize = 64;
/// Blanks, quotes and backslashes are skipped this far back.
const MAX_PADDING: usize = 32;

const STRING_TYPES: &[&str] = &[": &str", ": str", ": string", ": String"];
const PASSWORD_ENDINGS: &[&str] = &["password", "passwd", "passphrase"];
#[rustfmt::skip]
const KEY_ENDINGS: &[&str] = &[
    "secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "authkey",
    "masterkey", "signingkey", "encryptionkey", "subscriptionkey", "licensekey", "clientkeydata",
    "secretkeybase", "credential", "credentials", "auth", "amzsignature",
];
/// The last two letters of every name above. They rule out most names at a glance.
const LAST_LETTERS: [[u8; 2]; 13] = [
    *b"rd", *b"wd", *b"se", *b"ss", *b"et", *b"en", *b"ey", *b"ta", *b"al", *b"ls", *b"th", *b"re",
    *b"on",
];
/// A key or token with one of these in its name opens no door.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "public", "publishable", "pagetoken", "nexttoken", "continuation", "cursor", "synctoken",
    "cancel", "cachekey", "idempotency", "partition", "gpgkey",
];

/// What a name says that its value is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Named {
    Password,
    Key,
    Authorization,
}

impl Named {
    pub(super) fn of(name: &str) -> Option<Self> {
        if !may_end_name(name.as_bytes()) {
            return None;
        }
        let letters =
            || name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
        let ends_with = |ending: &&str| letters().rev().take(ending.len()).eq(ending.bytes().rev());
        if PASSWORD_ENDINGS.iter().any(ends_with) || is_short_for_password(name) {
            Some(Self::Password)
        } else if KEY_ENDINGS.iter().any(ends_with) || name.ends_with("_KEY") {
            let whole: String = letters().map(char::from).collect();
            (!HARMLESS.iter().any(|word| whole.contains(word))).then_some(Self::Key)
        } else {
            ends_with(&"authorization").then_some(Self::Authorization)
        }
    }

    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Key => "secret",
            Self::Authorization => "authorization",
        }
    }
}

fn may_end_name(bytes: &[u8]) -> bool {
    bytes
        .last_chunk()
        .is_some_and(|last| LAST_LETTERS.contains(&last.map(|byte| byte.to_ascii_lowercase())))
}

/// Alone, `PASS` is a test's result and `PWD` a folder.
fn is_short_for_password(name: &str) -> bool {
    matches!(name, "pwd" | "Pwd")
        || name.rsplit_once(['_', '-']).is_some_and(|(_, last)| {
            last.eq_ignore_ascii_case("pass") || last.eq_ignore_ascii_case("pwd")
        })
}

/// The name that ends just before `sign`, without the quotes, brackets or markup around it.
/// It is empty if its last letters already rule it out.
pub(super) fn before(text: &str, sign: usize) -> &str {
    let bytes = text.as_bytes();
    let mut end = run_start(bytes, sign, MAX_PADDING, |byte| matches!(byte, b' ' | b'\t'));
    if let [.., b'r' | b'g'] = bytes[..end] {
        let unannotated =
            STRING_TYPES.iter().find_map(|annotation| text[..end].strip_suffix(annotation));
        end = unannotated.map_or(end, str::len);
    }
    if let [.., b'"' | b'\'', b']'] = bytes[..end] {
        end -= 1;
    }
    end = run_start(bytes, end, MAX_PADDING, |byte| {
        matches!(byte, b'"' | b'\'' | b'\\' | b'*' | b'`')
    });
    if !may_end_name(&bytes[..end]) {
        return "";
    }
    let mut start = run_start(bytes, end, MAX_NAME, is_word);
    if text[start..end].eq_ignore_ascii_case("key") && text[..start].ends_with(' ') {
        // In prose the name is two words: "API key".
        start = run_start(bytes, start - 1, MAX_NAME, is_word);
    }
    let is_escape = start < end && matches!(bytes[..=start], [.., b'\\', b'n' | b'r' | b't']);
    &text[start + usize::from(is_escape)..end]
}

fn run_start(bytes: &[u8], end: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    end - bytes[..end].iter().rev().take(limit).take_while(|&&byte| accept(byte)).count()
}
