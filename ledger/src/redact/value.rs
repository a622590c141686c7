//! Tells a secret from a placeholder, a reference, an identifier or a word.

use super::MARK;

/// Found anywhere in a value, these make it a stand-in.
const STAND_IN_MARKS: &[&str] = &[
    MARK,
    "${",
    "$(",
    "{{",
    "#{",
    "%(",
    "...",
    "***",
    "xxxxx",
    "00000000",
    "example",
    "changeme",
    "redacted",
    "placeholder",
    "yourpass",
    "mypass",
];
/// As a word of a value, these make it a stand-in.
const STAND_IN_WORDS: &[&str] = &[
    "your", "here", "change", "replace", "insert", "dummy", "fake", "mock", "sample", "todo",
    "invalid", "wrong", "test",
];
/// What manuals and local set-ups put where a password goes.
const STOCK_PASSWORDS: &[&str] = &[
    "password", "passwd", "pass", "pwd", "secret", "token", "key", "admin", "root", "guest",
    "postgres", "mysql", "basic",
];

/// Whether what follows a vendor's prefix is a real token's.
pub(super) fn is_token_body(body: &str) -> bool {
    let lower = body.to_ascii_lowercase();
    let is_filler = ["example", "xxxxxxxx", "redacted"].iter().any(|mark| lower.contains(mark))
        || body.bytes().all(|byte| b"0-_".contains(&byte));
    // One unbroken run with a digit in it is no phrase, even if it happens to read like one.
    let may_be_phrase = body.contains(['-', '_', '.', '/'])
        || body.bytes().all(|byte| byte.is_ascii_alphabetic()) && body.len() > 16;
    let has_words = || body.split(['-', '_', '.', '/']).all(|part| part.len() <= 40);
    !(is_filler || may_be_phrase && has_words() && is_wordy(body))
}

/// Whether a value under a name such as `api_key` was made by a machine.
pub(super) fn is_key(value: &str) -> bool {
    let is_address = value.len() == 42 && value.starts_with("0x");
    value.len() >= 12
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && !is_address
        && !is_stand_in(value)
        && !is_wordy(value)
}

/// Whether a literal under a name such as `password` is one. Plain words are labels or types.
pub(super) fn is_password(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let has_symbol =
        value.trim_end_matches(['?', '!']).contains(['!', '@', '#', '$', '%', '^', '&', '*', '+']);
    let is_mixed = has(u8::is_ascii_alphabetic) && (has(u8::is_ascii_digit) || has_symbol);
    value.len() >= 6 && is_mixed && !is_stand_in(value) || is_key(value)
}

/// Whether a value that can only be a password, by where it stands, is worth hiding.
pub(super) fn is_login(user: &str, password: &str) -> bool {
    let lower = password.to_ascii_lowercase();
    let last_word = lower.rsplit(['_', '-']).next().unwrap_or_default();
    password.len() >= 4
        && password != user
        && !STOCK_PASSWORDS.contains(&last_word)
        && !is_stand_in(password)
}

fn is_stand_in(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:.".contains(&byte))
            && is_wordy(name)
    };
    let is_path = ["/", "./", "../", "~/"].iter().any(|root| value.starts_with(root));
    value.starts_with(['<', '{', '[', '('])
        || value
            .strip_prefix(['$', '%', '@', ':', '&', '*', '!'])
            .is_some_and(|name| is_variable(name.trim_end_matches('%')))
        || value.contains("://")
        || is_path && is_wordy(value)
        || STAND_IN_MARKS.iter().any(|mark| lower.contains(mark))
        || lower.split(['_', '-']).any(|word| STAND_IN_WORDS.contains(&word)) && is_wordy(value)
}

/// Whether a value reads as words and numbers, as `maxRetries2` and `my-key-2024` do.
///
/// Split at punctuation, digits and camel humps, random text falls into scraps; words don't.
pub(super) fn is_wordy(value: &str) -> bool {
    let (mut in_words, mut in_scraps) = (0, 0);
    for part in value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        let pieces = || part.chunk_by(|&left, &right| continues_piece(left, right));
        let stands_alone = pieces().nth(1).is_none();
        for piece in pieces() {
            if is_word(piece) {
                in_words += piece.len();
            } else if !stands_alone || piece.len() > 4 && !piece[0].is_ascii_digit() {
                // A number counts once, however long: `release20240101` is no secret.
                in_scraps += if piece[0].is_ascii_digit() { 1 } else { piece.len() };
            }
        }
    }
    in_words >= in_scraps * 2
}

fn continues_piece(left: u8, right: u8) -> bool {
    left.is_ascii_digit() == right.is_ascii_digit()
        && !(left.is_ascii_lowercase() && right.is_ascii_uppercase())
}

/// Letters in one case or capitalised, that can be pronounced.
fn is_word(piece: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let capitals = piece.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
    let small = piece.len() - capitals;
    // An acronym may lead a word, as in `URLPattern`.
    let piece = if small >= 5 { &piece[capitals.saturating_sub(1)..] } else { piece };
    (3..=20).contains(&piece.len())
        && (capitals <= 1 || small == 0 || small >= 5)
        && piece.iter().filter(|byte| is_vowel(byte)).count() * 6 >= piece.len()
        && piece.split(is_vowel).all(|consonants| consonants.len() <= 4)
}
