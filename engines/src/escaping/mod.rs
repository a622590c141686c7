//! Keeps text from attaching a file or a skill when an engine gets it as a prompt.

mod invisible;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A reversible change that makes text inert in an engine's prompt.
///
/// It works within a line, so a text escaped whole holds each of its lines escaped alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Escaping {
    /// The text is inert as it is.
    #[default]
    None,
    /// A backslash goes before every `@`, which would attach a file. Invisible characters, which
    /// would be dropped, are spelled out, as in `⟦U+200B⟧`.
    AtSign,
    /// A backslash goes between `$` and a name, which would load a skill.
    DollarSign,
}

impl Escaping {
    /// Every escaping.
    pub const ALL: &[Self] = &[Self::None, Self::AtSign, Self::DollarSign];

    /// The name that a bundle's envelope records.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::AtSign => "at_sign",
            Self::DollarSign => "dollar_sign",
        }
    }

    /// Makes `text` inert.
    pub fn apply(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::None => text.into(),
            Self::AtSign => invisible::spell_out(text).replace('@', r"\@").into(),
            Self::DollarSign => escape_dollars(text).into(),
        }
    }

    /// Gives back exactly the text that [`apply`](Self::apply) was given.
    pub fn reverse(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::None => text.into(),
            Self::AtSign => invisible::restore(&text.replace(r"\@", "@")).into(),
            Self::DollarSign => text.replace(r"$\", "$").into(),
        }
    }

    /// Escapes `text`. If that changes it, the legend becomes its second line.
    pub fn apply_with_legend(self, text: &str) -> String {
        let escaped = self.apply(text);
        let legend = self.legend().filter(|legend| escaped != text && !text.contains(legend));
        match legend.zip(escaped.split_once('\n')) {
            Some((legend, (first, rest))) => format!("{first}\n{legend}\n{rest}"),
            None => escaped.into_owned(),
        }
    }

    /// A sentence that tells the reader how to undo it. No escaping changes that sentence.
    pub fn legend(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::AtSign => Some(
                "Below, one backslash was put before each at sign, so that no file is attached, \
                 and invisible characters are given by their code in double brackets. Read and \
                 quote the text with both undone.",
            ),
            Self::DollarSign => Some(
                "Below, one backslash was put between each dollar sign and a name, so that no \
                 skill is loaded. Read and quote the text without it.",
            ),
        }
    }
}

/// The backslash goes after the sign because one before it has no effect. A backslash already
/// there gets another, so that every `$\` in the result is ours. An amount is not a name.
fn escape_dollars(text: &str) -> String {
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ':');
    let mut escaped = String::with_capacity(text.len());
    for piece in text.split_inclusive('$') {
        let names = piece.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(in_name);
        if escaped.ends_with('$') && (names || piece.starts_with('\\')) {
            escaped.push('\\');
        }
        escaped.push_str(piece);
    }
    escaped
}

impl fmt::Display for Escaping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is no escaping's.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not an escaping that this version of noloss knows; upgrade noloss")]
pub struct UnknownEscaping(String);

impl FromStr for Escaping {
    type Err = UnknownEscaping;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.iter().copied().find(|escaping| escaping.name() == name);
        known.ok_or_else(|| UnknownEscaping(name.to_owned()))
    }
}
