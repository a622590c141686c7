//! Tells from a name whether its value may be a secret.

use std::ops::Range;

use super::vendors::FORMATS;
use super::{is_word, run_end, word_start};

/// Names are read this far back.
const MAX_NAME: usize = 64;

/// A word that a telling name ends in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Word {
    Password,
    /// "Password" in a script that may have no spaces, so that anything may follow it.
    Unspaced,
    /// The same for "API key" and "token".
    UnspacedKey,
    /// Short for "password", and also a test's result, a folder or a rendering step.
    Pass,
    Secret,
    /// A secret only with a qualifier: most keys are those of maps.
    Key,
    Authorization,
    /// SQL's `IDENTIFIED BY`, and PowerShell's way to take a password.
    Keyword,
}

/// ASCII letters match in either case. For other letters each form is listed.
#[rustfmt::skip]
pub(super) const WORDS: &[(&[&str], Word)] = &[
    (&[
        "password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "passwords", "password's",
        "mot de passe", "mot_de_passe", "motdepasse", "mdp", "parola d'ordine",
        "contraseña", "CONTRASEÑA", "contrasena", "contrasenya", "clave", "senha", "palavra-passe",
        "parola", "wachtwoord", "hasło", "haslo", "heslo", "geslo", "lozinka", "jelszó", "lösenord",
        "passord", "adgangskode", "salasana", "şifre", "Şifre", "şifresi", "sifre", "mật khẩu",
        "kata sandi", "kata laluan", "пароль", "Пароль", "ПАРОЛЬ", "парола", "Парола", "κωδικός",
        "Κωδικός", "كلمة المرور", "كلمة السر", "رمز عبور", "סיסמה", "סיסמא", "पासवर्ड", "পাসওয়ার্ড",
    ], Word::Password),
    (&[
        "密码", "密碼", "口令", "密钥", "密鑰", "秘钥", "令牌", "パスワード", "暗証番号", "비밀번호", "비번", "암호",
        "패스워드", "รหัสผ่าน",
    ], Word::Unspaced),
    (&["pass", "pwd", "psk", "pw:", "pw="], Word::Pass),
    (&[
        "secret", "token", "credential", "credentials", "auth", "amz-signature", "goog-signature",
        "&sig", "phpsessid", "jsessionid", "connect.sid", "токен", "Токен", "jeton",
        "ключ api", "Ключ api", "api ключ", "api-ключ", "секретный ключ", "Секретный ключ", "ключ доступа",
        "clé api", "clé d'api", "clé d’api", "clé secrète", "clave api", "clave de api", "clave secreta",
        "chave api", "chave de api", "chave da api", "chave secreta", "chiave api", "api-schlüssel",
        "api-sleutel", "api-nyckel", "klucz api", "api anahtarı", "khóa api", "kunci api",
    ], Word::Secret),
    (&[
        "apiキー", "api キー", "アクセスキー", "シークレット", "シークレットキー", "トークン", "api키", "api 키",
        "시크릿 키", "토큰", "金鑰",
    ], Word::UnspacedKey),
    (&["key"], Word::Key),
    (&["authorization", "bearer"], Word::Authorization),
    (&["identified by", "convertto-securestring"], Word::Keyword),
];

/// Before `key`, these make it a secret.
#[rustfmt::skip]
const KEY_QUALIFIERS: &[&str] = &[
    "api", "access", "secret", "private", "account", "auth", "master", "signing", "encryption",
    "subscription", "license", "licence", "client", "app", "admin", "service", "preshared", "role",
];
/// Before `key` or `token`, these make it one that a person may have made up.
const CHOSEN_QUALIFIERS: &[&str] =
    &["api", "secret", "auth", "signing", "encryption", "master", "admin", "jwt"];
/// With one of these in its name, a value of words is a caption, or says where a secret is kept.
#[rustfmt::skip]
const ABOUT_A_SECRET: &[&str] = &[
    "show", "hide", "forgot", "reset", "change", "confirm", "label", "existing", "pull", "tls", "cert",
];
/// Before `pass`, these make it a password.
#[rustfmt::skip]
const PASS_QUALIFIERS: &[&str] = &[
    "db", "database", "sql", "pg", "postgres", "redis", "mongo", "mq", "smtp", "imap", "mail", "ftp",
    "ssh", "sudo", "become", "user", "admin", "root", "auth", "login", "ldap", "bind", "wifi", "vpn",
    "store", "key", "require", "my", "default", "wpa",
];
/// Before `pass`, these make it a step of some work.
#[rustfmt::skip]
const STEP_QUALIFIERS: &[&str] = &[
    "render", "shadow", "depth", "lighting", "first", "second", "last", "final", "single", "multi", "tests",
    "third", "next", "each", "another",
];
/// These may follow the telling word, as in `API_KEY_STAGING`.
#[rustfmt::skip]
const SUFFIXES: &[&str] = &[
    "", "prod", "production", "staging", "dev", "test", "live", "local", "old", "new", "base", "data",
    "value", "string", "confirmation",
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
    /// A key that a person may have made up, such as `JWT_SECRET`.
    ChosenKey,
    Key,
    Authorization,
}

impl Named {
    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::ChosenKey | Self::Key => "secret",
            Self::Authorization => "authorization",
        }
    }
}

/// A name that tells of a secret.
pub(super) struct Name {
    pub(super) span: Range<usize>,
    pub(super) word: Word,
    pub(super) named: Named,
    /// Whether it is in capitals, as an environment variable is.
    pub(super) is_capitals: bool,
}

impl Name {
    /// Whether it names a key that opens no door, such as a public one.
    pub(super) fn is_harmless(&self, text: &str) -> bool {
        matches!(self.named, Named::ChosenKey | Named::Key) && self.holds(text, HARMLESS)
    }

    /// Whether its value is usually about a secret, as that of `showPassword` is.
    pub(super) fn is_about_a_secret(&self, text: &str) -> bool {
        self.holds(text, ABOUT_A_SECRET)
    }

    fn holds(&self, text: &str, words: &[&str]) -> bool {
        let letters = text[self.span.clone()].replace(['_', '-', ' '], "").to_ascii_lowercase();
        words.iter().any(|word| letters.contains(word))
    }
}

impl Word {
    pub(super) fn is_unspaced(self) -> bool {
        matches!(self, Self::Unspaced | Self::UnspacedKey)
    }
}

/// Whether a value is the word for password in some language.
pub(super) fn names_password(value: &str) -> bool {
    WORDS.iter().flat_map(|(words, _)| *words).any(|word| word.eq_ignore_ascii_case(value))
}

/// The whole name around a telling word, unless the word is only a part of another.
pub(super) fn around(text: &str, found: Range<usize>, word: Word) -> Option<Name> {
    // A cue has three bytes at least, so that of `pw` includes the sign.
    let word_end = found.start + text[found.clone()].trim_end_matches([':', '=']).len();
    let end = if word.is_unspaced() { word_end } else { suffix_end(text, word_end)? };
    let mut start = word_start(text, found.start, MAX_NAME, is_word);
    if matches!(word, Word::Key | Word::Pass)
        && start == found.start
        && text[..start].ends_with(' ')
    {
        // In prose the name is two words: "API key", "first pass".
        let first = word_start(text, start - 1, MAX_NAME, is_word);
        let is_step =
            || STEP_QUALIFIERS.iter().any(|it| it.eq_ignore_ascii_case(&text[first..start - 1]));
        if word == Word::Key || is_step() {
            start = first;
        }
    }
    let (name, lead) = (&text[start..end], &text[start..found.start]);
    let is_capitals = name.is_ascii() && !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let qualifier = lead.trim_end_matches(['_', '-', ' ']).as_bytes();
    let is_qualified = |qualifiers: &[&str]| {
        qualifiers.iter().any(|known| {
            let from = qualifier.len().saturating_sub(known.len());
            qualifier[from..].eq_ignore_ascii_case(known.as_bytes())
        })
    };
    let is_variable = is_capitals && lead.ends_with('_');
    let named = match word {
        Word::Password | Word::Unspaced | Word::Keyword => Named::Password,
        Word::Pass if is_qualified(STEP_QUALIFIERS) => return None,
        Word::Pass if is_variable || is_qualified(PASS_QUALIFIERS) => Named::Password,
        Word::Pass if qualifier.is_empty() => {
            let is_result = is_capitals && !text[end..].starts_with('=');
            (!is_result).then_some(Named::Password)?
        }
        Word::Pass => lead.ends_with(['_', '-']).then_some(Named::Key)?,
        Word::Secret if text[found.clone()].eq_ignore_ascii_case("secret") => Named::ChosenKey,
        Word::Secret | Word::Key if is_qualified(CHOSEN_QUALIFIERS) => Named::ChosenKey,
        Word::Secret | Word::UnspacedKey => Named::Key,
        Word::Key => {
            let is_vendors = || {
                qualifier.len() >= 3
                    && text[end..].starts_with([' ', '=', ':', '"'])
                    && FORMATS.iter().any(|format| format.is_from(qualifier))
            };
            let is_in_query = text[..found.start].ends_with(['?', '&']);
            (is_variable || is_in_query || is_qualified(KEY_QUALIFIERS) || is_vendors())
                .then_some(Named::Key)?
        }
        Word::Authorization => Named::Authorization,
    };
    let is_type = text[..start].ends_with("::") && !is_capitals;
    (!is_type).then_some(Name { span: start..end, word, named, is_capitals })
}

fn suffix_end(text: &str, word_end: usize) -> Option<usize> {
    let end = run_end(super::after(text, word_end, MAX_NAME), 0, is_word) + word_end;
    let suffix = text[word_end..end].trim_matches(|c: char| !c.is_ascii_alphabetic());
    SUFFIXES.iter().any(|known| known.eq_ignore_ascii_case(suffix)).then_some(end)
}
