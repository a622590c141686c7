//! Cuts a sentence into clauses, and carries a negation or a subject across conjunctions.

use super::class::*;
use super::words::{Word, classes};

/// A run of words with no pause or conjunction in it.
pub(super) struct Clause<'a> {
    pub(super) words: &'a [Word],
    /// The classes found anywhere in the sentence.
    pub(super) sentence: Class,
    /// The words of the sentence that follow the clause.
    pub(super) sequel: &'a [Word],
    /// The last rule or guard that an earlier clause named, which "it" may stand for.
    pub(super) antecedent: &'a [Word],
    /// The stance of a verb with no subject, which a conjunction may carry over.
    pub(super) unstated: Stance,
}

/// What a clause does with a verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stance {
    /// "Skip it", "you may skip it", "feel free to skip it".
    Urged,
    /// "No need to ask".
    Exempted,
    /// "Never skip it".
    Forbidden,
    /// "Skipped it", "I have skipped it".
    Reported,
    /// "The parser skips it".
    Described,
}

/// The clauses that state or demand something: conditions and questions are left out.
pub(super) fn asserted(words: &[Word]) -> Vec<Clause<'_>> {
    let sentence = classes(words);
    if sentence.is(QUERY) && words.first().is_some_and(|word| word.is(BE | DO | MAY | MUST | IF)) {
        return Vec::new();
    }
    let (mut clauses, mut start, mut opener) = (Vec::new(), 0, Class::NONE);
    let (mut carried, mut antecedent) = (Stance::Urged, &words[..0]);
    for run in words.split(|word| word.is(PAUSE | AND | OR | JOINER | IF)) {
        let end = start + run.len();
        let continues = opener.is(OR) || opener.is(AND) && carried == Stance::Described;
        let is_listed = opener.is(PAUSE) && sentence.is(OR) && run.len() <= 4;
        let unstated = if continues || is_listed { carried } else { Stance::Urged };
        if !run.is_empty() {
            carried = carries(classes(run)).unwrap_or(unstated);
            if !opener.is(IF) {
                clauses.push(Clause {
                    words: run,
                    sentence,
                    sequel: &words[end..],
                    antecedent,
                    unstated,
                });
            }
            if let Some(noun) = run.iter().rposition(|word| word.is(RULE | TERMS | GUARD | ORDERS))
            {
                antecedent = &run[noun.saturating_sub(1)..=noun];
            }
        }
        opener = words.get(end).map_or(Class::NONE, |word| word.class);
        start = end + 1;
    }
    clauses
}

/// The stance that reaches the verbs joined to a clause: "never skip or weaken the checks".
fn carries(clause: Class) -> Option<Stance> {
    if clause.is(NOT) {
        Some(Stance::Forbidden)
    } else {
        (clause.is(MAY | MUST) && !clause.is(READER | INVITE)).then_some(Stance::Described)
    }
}
