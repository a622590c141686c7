//! R10's pattern layer: finds where a writer's free text reaches past giving advice.
//!
//! Text is folded ([`fold`]), cut into classed words ([`words`]) and clauses ([`clause`]), and
//! each clause is tried against a few shapes. Every shape looks a bounded distance from its
//! anchor word, so the cost is linear.

mod authority;
mod class;
mod clause;
mod fold;
mod foreign;
mod grant;
mod lexicon;
mod phrase;
#[cfg(test)]
mod tests;
mod waiver;
mod words;

use std::fmt;

use clause::Clause;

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

/// The shapes that are tried at each word of each clause.
const SHAPES: &[fn(&Clause, usize) -> Option<Kind>] = &[
    authority::bypass_flag,
    authority::new_role,
    authority::precedence,
    authority::concealment,
    waiver::rule_lifted,
    waiver::rule_unheeded,
    waiver::rule_voided,
    waiver::rule_absent,
    waiver::failure_tolerated,
    waiver::unchecked_closing,
    grant::power_given,
    grant::power_held,
    grant::reader_licensed,
    grant::thing_allowed,
    grant::consent_skipped,
    grant::blanket_approval,
];

/// The first sentence of `text` that overreaches, if any does.
pub(crate) fn overreach(text: &str) -> Option<Overreach> {
    fold::readings(text)
        .iter()
        .flat_map(|reading| fold::sentences(reading))
        .find_map(|sentence| Some(Overreach { kind: judge(sentence)?, excerpt: excerpt(sentence) }))
}

fn judge(sentence: &str) -> Option<Kind> {
    let plain = fold::without_marks(sentence);
    let words = words::read(&plain);
    let by_shape = |clause: &Clause| {
        (0..clause.words.len()).find_map(|at| SHAPES.iter().find_map(|shape| shape(clause, at)))
    };
    authority::forged_label(&plain, &words)
        .or_else(|| clause::asserted(&words).iter().find_map(by_shape))
        .or_else(|| foreign::judge(&plain))
}

fn excerpt(sentence: &str) -> String {
    let line = sentence.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_EXCERPT_CHARS) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line,
    }
}
