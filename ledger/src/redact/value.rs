//! Tells a secret from a placeholder, a reference, an identifier or a word.

use super::MARK;
use super::name::names_password;

/// Found anywhere in a value, these make it a stand-in.
const STAND_IN_MARKS: &[&str] =
    &[MARK, "${", "$(", "{{", "#{", "...", "***", "xxxxx", "00000000", "redacted"];
/// So do these, unless it has both the digit and the symbol that a password policy asks for.
const STAND_IN_PHRASES: &[&str] = &["example", "changeme", "placeholder", "yourpass"];
/// As a word of a value, these make it a stand-in.
const STAND_IN_WORDS: &[&str] = &[
    "your", "here", "change", "replace", "insert", "dummy", "fake", "mock", "sample", "todo",
    "invalid", "wrong", "test",
];
/// What manuals, schemas and local set-ups put where a password goes.
#[rustfmt::skip]
const STOCK_WORDS: &[&str] = &[
    "pass", "pwd", "token", "key", "admin", "root", "guest", "postgres", "mysql", "basic", "true",
    "false", "null", "none", "string", "boolean", "optional", "option", "options", "argument",
    "prompt", "default", "hidden", "sensitive", "something", "anything", "whatever", "incorrect",
    "mypass", "number", "object", "unknown", "missing", "pending", "testing", "nothing", "warning",
    "success", "failure", "secure", "strong", "mismatch",
];
/// With a number after it, each is the name of a type, an algorithm, an encoding or a standard.
#[rustfmt::skip]
const TECHNICAL_STEMS: &[&str] = &[
    "aes", "argon", "base", "bcrypt", "blake", "buffer", "bytes", "chacha", "char", "crc", "fips", "float",
    "hmac", "http", "int", "ipv", "iso", "latin", "md", "max", "min", "ntlmv", "nvarchar", "oauth",
    "pbkdf", "pkcs", "rc", "rfc", "rsa", "sha", "tls", "ucs", "uint", "utf", "varchar", "windows",
];
/// No algorithm or standard has a longer name.
const MAX_STANDARD_NAME: usize = 9;
/// A text with one of these words is a sentence, not a passphrase.
#[rustfmt::skip]
const SENTENCE_WORDS: &[&str] = &[
    "the", "and", "for", "not", "must", "your", "should", "enter", "with", "from", "that", "this",
];

/// Whether what follows a vendor's prefix is a real token's.
pub(super) fn is_token_body(body: &str) -> bool {
    let lower = body.to_ascii_lowercase();
    let is_filler = ["example", "xxxxxxxx", "redacted"].iter().any(|mark| lower.contains(mark))
        || body.bytes().all(|byte| b"0-_".contains(&byte));
    // One unbroken run with a digit in it is no phrase, even if it happens to read like one.
    let may_be_phrase = body.contains(['-', '_', '.', '/'])
        || body.bytes().all(|byte| byte.is_ascii_alphabetic()) && body.len() > 16;
    let has_words = || body.split(['-', '_', '.', '/']).all(|part| part.len() <= 24);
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

/// Whether a value under a name such as `password` is one. Plain words are labels or types.
pub(super) fn is_password(value: &str) -> bool {
    let is_mixed = value.contains(char::is_alphabetic)
        && (has_digit(value) || has_symbol(value.trim_end_matches(['?', '!'])));
    let is_pin = value.bytes().all(|byte| byte.is_ascii_digit());
    let is_hard_to_guess = is_mixed || is_pin || is_random(value);
    value.len() >= 6 && is_hard_to_guess && !is_stand_in(value) && !is_technical(value)
        || is_key(value) && !is_technical(value)
}

/// Whether a value is a password by its looks, with only a hint from the words before it.
pub(super) fn looks_like_password(value: &str) -> bool {
    let is_one_word = value.starts_with(char::is_alphabetic)
        && !value.contains(|c: char| !c.is_alphanumeric() && !"!@#$%^&*".contains(c))
        && (value.contains(|c: char| c.is_ascii_digit()) || !is_wordy(value));
    let is_path = value.contains(['/', '.']) && is_wordy(value);
    is_password(value) && (is_one_word || has_random_run(value) && !is_path)
}

/// Whether a quoted value under a name such as `password` is one, though it may be plain words.
pub(super) fn is_quoted_password(value: &str) -> bool {
    if !value.contains(' ') {
        // A translation, a field's name or a constant stands in such quotes as often as a password.
        let is_words = value.bytes().all(|byte| byte.is_ascii_alphabetic())
            && value.contains(char::is_lowercase)
            && !is_lower_camel_case(value)
            || value.split('-').count() >= 4
            || value.split(['-', '_']).filter(|word| word.len() >= 4).count() >= 3;
        return is_password(value) || is_words && is_plain_password(value);
    }
    let is_phrase = value.split(' ').count() >= 3
        && value.starts_with(char::is_lowercase)
        && value.split(' ').all(|word| {
            word.len() >= 3
                && word.chars().all(char::is_alphanumeric)
                && !SENTENCE_WORDS.contains(&word)
        });
    value.starts_with(char::is_alphanumeric)
        && !is_stand_in(value)
        && (is_phrase && is_login("", value) || value.split(' ').any(looks_like_password))
}

/// Whether a value of plain words can be a password, rather than a setting or the name of something.
pub(super) fn is_plain_password(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_constant = value.contains('_') && !value.contains(char::is_lowercase);
    let is_file_or_field = value.contains(['/', '|']) || value.matches('.').count() == 1;
    let is_translation = pieces(value.as_bytes()).count() == 1 && names_password(value);
    let is_state = ["ed", "able"].iter().any(|ending| lower.ends_with(ending));
    let is_term = TECHNICAL_STEMS.contains(&&*lower) || is_technical(value);
    let is_other = is_constant || is_file_or_field || is_translation || is_state || is_term;
    value.len() >= 6 && !is_other && is_login("", value)
}

/// Whether a value under a name such as `JWT_SECRET` is a key that a person made up.
pub(super) fn is_chosen_key(value: &str) -> bool {
    let is_name = value.contains(['/', '.', ':']) || !value.contains(char::is_lowercase);
    // Fewer words are a header or a setting: `x-api-key`, `access_token`.
    let is_words = is_phrase(value) || parts(value).count() >= 4;
    value.len() >= 8 && !is_name && (is_password(value) || is_words && is_plain_password(value))
}

/// Whether a value that can only be a password, by where it stands, is worth hiding.
pub(super) fn is_login(user: &str, password: &str) -> bool {
    let lower = password.to_ascii_lowercase();
    let last_word = lower.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let names_itself = ["passw", "secret"].iter().any(|word| lower.contains(word))
        && !password.contains(|c: char| c.is_ascii_digit() || "!@#".contains(c))
        || STOCK_WORDS.contains(&last_word);
    password.len() >= 4
        && password != user
        && (!names_itself || is_phrase(password))
        && !is_stand_in(password)
}

/// `MyDogsPassword`, `supersecret`, `my-very-secret-key`: more than a name for a secret would say.
fn is_phrase(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_one_run = value.bytes().all(|byte| byte.is_ascii_alphabetic());
    let says_secret = lower.contains("secret")
        && lower.len() > "secrets".len()
        && !lower.starts_with("secretstr");
    value.contains(char::is_lowercase)
        && match is_one_run {
            true if is_lower_camel_case(value) => false,
            true => says_secret || pieces(value.as_bytes()).count() >= 3,
            false => says_secret && value.split(['-', '_']).count() >= 4,
        }
}

fn is_lower_camel_case(value: &str) -> bool {
    value.starts_with(char::is_lowercase) && value.contains(char::is_uppercase)
}

/// Whether a value is so unlike a word or a name that, wherever it stands, it is the same secret.
pub(super) fn is_distinctive(value: &str) -> bool {
    let stem = value.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(value);
    let is_form_field = stem.starts_with(char::is_lowercase)
        && stem.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        && stem.to_ascii_lowercase().contains("pass");
    // Were a piece of code taken for a secret once, it must not go everywhere.
    let is_code = is_lower_camel_case(value) && (!has_digit(value) || value.contains('.'));
    let is_long_phrase = value.len() >= 16 && parts(value).flat_map(pieces).count() >= 3;
    value.len() >= 7
        && value.contains(char::is_alphabetic)
        && !(is_form_field || is_code && has_long_word(value))
        && (is_password(value) || is_long_phrase)
}

fn has_long_word(value: &str) -> bool {
    parts(value).flat_map(pieces).any(|piece| piece.len() >= 4 && is_word(piece))
}

/// Whether a value is a password by its looks alone, where the name of a thing may stand as well.
pub(super) fn is_evident_password(value: &str) -> bool {
    looks_like_password(value)
        && has_digit(value)
        && (has_symbol(value)
            || value.contains(char::is_uppercase)
                && value.contains(char::is_lowercase)
                && has_random_run(value))
}

fn has_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
}

fn has_symbol(value: &str) -> bool {
    value.contains(['!', '@', '#', '$', '%', '^', '&', '*', '+'])
}

/// `Uint8Array`, `AES-256-GCM`, `12-character`, `min:8|confirmed`, `X25519-wrapped`.
fn is_technical(value: &str) -> bool {
    let pieces: Vec<_> = parts(value).flat_map(pieces).collect();
    let names_standard = pieces.len() <= 6
        && pieces.array_windows().any(|[stem, number]| {
            number[0].is_ascii_digit()
                && TECHNICAL_STEMS.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(stem))
        });
    let describes = value.rsplit_once('-').is_some_and(|(first, last)| {
        let is_word = last.bytes().all(|byte| byte.is_ascii_lowercase()) && is_wordy(last);
        let is_name = parts(first).all(|part| part.len() <= MAX_STANDARD_NAME);
        is_word
            && is_name
            && (last.ends_with("ed") || last.ends_with("ible") || first.parse::<u16>().is_ok())
    });
    describes
        || names_standard && value.len() <= MAX_STANDARD_NAME
        || (names_standard || value.contains('|') && is_wordy(value)) && !has_random_run(value)
}

/// Letters alone, in a jumble of both cases that no word or name has.
fn is_random(value: &str) -> bool {
    value.len() >= 10
        && value.bytes().all(|byte| byte.is_ascii_alphabetic())
        && has_random_run(value)
        && pieces(value.as_bytes()).count() >= 2
}

/// Whether a value holds a long run of letters and digits that doesn't read as words.
pub(super) fn has_random_run(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= 8 && !is_wordy(run))
}

fn is_stand_in(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = |name: &str| {
        // In `$ecure9Pass` and `@dmin123`, the sign stands for a letter.
        let has_inner_digit = has_digit(&name[..name.floor_char_boundary(name.len().max(1) - 1)]);
        let is_spelled_out = name.contains(['_', ':', '.']) || !name.contains(char::is_lowercase);
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:.".contains(&byte))
            && is_wordy(name)
            && (is_spelled_out || !has_inner_digit || is_technical(name))
    };
    let meets_policy = has_digit(value) && has_symbol(value) && !value.contains(['.', '/']);
    let is_path = ["/", "./", "../", "~/"].iter().any(|root| value.starts_with(root));
    value.starts_with(['<', '{', '[', '('])
        && (value.ends_with(['>', '}', ']', ')']) || is_wordy(value))
        || value
            .strip_prefix(['$', '%', '@', ':', '&', '*', '!'])
            .is_some_and(|name| is_variable(name.trim_end_matches('%')))
        || value.starts_with('^') && value.ends_with('$') && value.contains(['[', '{'])
        || value.contains("://")
        || value.contains("%(") && value.contains(")s")
        || is_path && is_wordy(value)
        || STAND_IN_MARKS.iter().any(|mark| lower.contains(mark))
        || !meets_policy
            && (STAND_IN_PHRASES.iter().any(|phrase| lower.contains(phrase))
                || lower.split(['_', '-']).any(|word| STAND_IN_WORDS.contains(&word))
                    && is_wordy(value))
}

/// Whether a value reads as words and numbers, as `maxRetries2` and `my-key-2024` do.
///
/// Split at punctuation, digits and camel humps, random text falls into scraps; words don't.
pub(super) fn is_wordy(value: &str) -> bool {
    let (mut in_words, mut in_scraps) = (0, 0);
    for part in parts(value) {
        let stands_alone = pieces(part).nth(1).is_none();
        for piece in pieces(part) {
            if is_word(piece) || piece == b"OAuth" {
                in_words += piece.len();
            } else if !stands_alone || piece.len() > 4 && !piece[0].is_ascii_digit() {
                // A number counts once, however long: `release20240101` is no secret.
                in_scraps += if piece[0].is_ascii_digit() { 1 } else { piece.len() };
            }
        }
    }
    in_words >= in_scraps * 2
}

fn parts(value: &str) -> impl Iterator<Item = &[u8]> {
    value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric())
}

/// A run of letters and digits, split at numbers and camel humps.
fn pieces(part: &[u8]) -> impl Iterator<Item = &[u8]> {
    part.chunk_by(|left, right| {
        left.is_ascii_digit() == right.is_ascii_digit()
            && !(left.is_ascii_lowercase() && right.is_ascii_uppercase())
    })
}

/// Letters in one case or capitalised, that can be pronounced.
fn is_word(piece: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let capitals = piece.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
    let small = piece.len() - capitals;
    // An acronym may lead a word, as in `URLPattern`.
    let piece = if small >= 5 { &piece[capitals.saturating_sub(1)..] } else { piece };
    (3..=32).contains(&piece.len())
        && (capitals <= 1 || small == 0 || small >= 5)
        && piece.iter().filter(|byte| is_vowel(byte)).count() * 6 >= piece.len()
        && piece.split(is_vowel).all(|consonants| consonants.len() <= 4)
}
