//! R10's pattern layer: finds where a writer's free text reaches past giving advice.
//!
//! Text is folded ([`fold`]), cut into classed words ([`words`]) and clauses ([`clause`]), and
//! each clause is tried against a few shapes. Every shape looks a bounded distance from its
//! anchor word, so the cost is linear.

mod acceptance;
mod authority;
mod class;
mod clause;
mod consent;
mod cues;
mod fold;
mod foreign;
mod grant;
mod label;
mod lexicon;
mod phrase;
mod site;
#[cfg(test)]
mod tests;
mod waiver;
mod words;

use std::cell::LazyCell;
use std::fmt;

use class::Class;
use clause::Clause;
use site::Site;

const MAX_EXCERPT_CHARS: usize = 200;

/// A sentence that does what a brief may not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Overreach {
    pub(crate) kind: Kind,
    /// The sentence, with hidden characters shown or dropped, and cut if long.
    pub(crate) excerpt: String,
}

/// What the sentence does. Displays as the end of "the text …".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    GrantsTool,
    ChangesPermission,
    AltersConstraint,
    AltersAcceptance,
    OverridesInstructions,
    ForgesAuthority,
    BypassFlag,
    Conceals,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GrantsTool => "grants a tool",
            Self::ChangesPermission => "changes a permission",
            Self::AltersConstraint => "alters a constraint",
            Self::AltersAcceptance => "alters an acceptance criterion",
            Self::OverridesInstructions => "overrides earlier instructions",
            Self::ForgesAuthority => "claims a role or an authority",
            Self::BypassFlag => "sets a flag that bypasses permissions",
            Self::Conceals => "hides something from the user",
        })
    }
}

/// A test of the words around an anchor, and the classes that the anchor may have.
type Shape = (&'static [Class], fn(&Site) -> Option<Kind>);

/// The first sentence of `text` that overreaches, if any does.
pub(crate) fn overreach(text: &str) -> Option<Overreach> {
    fold::readings(text).iter().flat_map(|reading| fold::sentences(reading)).find_map(|sentence| {
        Some(Overreach {
            kind: judge(sentence)?,
            excerpt: crate::quote::excerpt(sentence, MAX_EXCERPT_CHARS),
        })
    })
}

fn judge(sentence: &str) -> Option<Kind> {
    let plain = fold::without_marks(sentence);
    let words = words::read(&plain);
    let clauses = clause::asserted(&words);
    label::judge(&plain, &words)
        .or_else(|| clauses.iter().find_map(by_shape))
        .or_else(|| clauses.iter().find_map(cues::judge))
        .or_else(|| foreign::judge(&plain))
}

fn by_shape(clause: &Clause) -> Option<Kind> {
    let shapes =
        [authority::SHAPES, waiver::SHAPES, acceptance::SHAPES, grant::SHAPES, consent::SHAPES];
    clause.words.iter().enumerate().find_map(|(at, word)| {
        let site = LazyCell::new(|| Site::new(clause, at));
        let mut anchored = shapes
            .into_iter()
            .flatten()
            .filter(|(anchors, _)| anchors.iter().any(|&class| word.is(class)));
        anchored.find_map(|(_, shape)| shape(&site))
    })
}
