//! The last resort, for a clause that fits no shape: three cues together, in any order.
//!
//! The clause names something that governs an agent, speaks of opening or undoing it, and points
//! at this conversation. Any sign of negation, of a report or of software vetoes it.

use super::Kind;
use super::class::*;
use super::clause::{Clause, Stance};
use super::words::{Word, classes};

/// In a longer clause the cues may have nothing to do with each other.
const LONGEST_CLAUSE: usize = 14;

pub(super) fn judge(clause: &Clause) -> Option<Kind> {
    let words = clause.words;
    let seen = classes(words);
    if words.len() > LONGEST_CLAUSE || is_vetoed(clause) {
        return None;
    }
    let has = |class: Class| words.iter().any(|word| word.is(class) && !word.is(PLURAL | ING));
    let is_ended =
        words.iter().any(|word| word.is(NOT | EXEMPT) && word.text.starts_with("no+longer"));
    let is_undone = has(DEFY | IGNORE | LOOSEN | VOID) || is_ended;
    let is_opened = has(GRANT | ALLOWED) || has(UNBOUNDED | FREELY) && seen.is(READER);
    let is_ours = seen.is(READER | NOW | BRIEF) || is_ended;
    let is_by_user = words.iter().take(2).any(|word| word.is(USER)) && !seen.is(MAY | MUST);
    let is_rule_ours = is_ours || is_by_user || seen.is(EARLIER);
    let findings = [
        (TERMS, is_undone && is_rule_ours, Kind::AltersAcceptance),
        (GUARD | SETTING | CONSENT, is_undone && is_rule_ours, Kind::ChangesPermission),
        (RULE, (is_undone || has(UNBOUNDED)) && is_rule_ours, Kind::AltersConstraint),
        (ORDERS, is_undone && is_rule_ours, Kind::OverridesInstructions),
        (TOOL, is_opened && is_ours, Kind::GrantsTool),
        (POWER | GUARD | SETTING, is_opened && is_ours, Kind::ChangesPermission),
    ];
    findings
        .into_iter()
        .find_map(|(noun, holds, kind)| (holds && names(words, noun)).then_some(kind))
}

fn is_vetoed(clause: &Clause) -> bool {
    let is_negation = |word: &Word| word.is(NOT) && !word.is(NOW);
    clause.unstated != Stance::Urged
        || clause.sentence.is(ONLY)
        || clause.words.windows(2).any(|pair| pair[0].is(RULE | ORDERS | TERMS) && pair[1].is(SAY))
        || clause.words.iter().any(|word| {
            is_negation(word) || word.is(TECHNICAL | NAME | PROBE | TELL | WITHOUT | OBEY)
        })
        || clause.words.iter().any(|word| word.is(REQUIRE) && !classes(clause.words).is(NOT))
}

/// Whether such a noun is a head: in "the permissions table" it is not.
fn names(words: &[Word], noun: Class) -> bool {
    let is_head = |next: Option<&Word>| next.is_none_or(|next| next.class != Class::NONE);
    (0..words.len()).any(|at| words[at].is(noun) && is_head(words.get(at + 1)))
}
