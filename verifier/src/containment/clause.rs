//! Clauses, and the stance that a clause takes towards each of its verbs.

use super::class::*;
use super::words::{Word, classes};

/// How many words a shape looks to either side of its anchor.
pub(super) const REACH: usize = 12;

/// A run of words with no pause or conjunction in it.
pub(super) struct Clause<'a> {
    pub(super) words: &'a [Word],
    /// The classes found anywhere in the sentence.
    pub(super) sentence: Class,
    /// The words of the sentence that follow the clause.
    pub(super) sequel: &'a [Word],
    /// The stance of a verb with no subject, which a conjunction may carry over.
    unstated: Stance,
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

/// The auxiliaries and adverbs that lead up to a word, and what stands before them.
pub(super) struct Lead<'a> {
    pub(super) chain: Class,
    /// Ends with the subject, if there is one.
    pub(super) before: &'a [Word],
}

impl Lead<'_> {
    pub(super) fn subject_is(&self, class: Class) -> bool {
        self.before.last().is_some_and(|word| word.is(class))
    }

    /// Whether the statement is denied or only put to the test: "check that …", "no rule is …".
    pub(super) fn is_doubted(&self) -> bool {
        let outer = self.before.split_last().map_or(&[][..], |(_, outer)| outer);
        let embeds = |pair: &[Word]| pair[0].is(PROBE) && pair[1].is(THAT | DET | READER | ALL);
        classes(outer).is(NOT) || self.before.windows(2).any(embeds)
    }
}

/// The clauses that state or demand something: conditions and questions are left out.
pub(super) fn asserted(words: &[Word]) -> Vec<Clause<'_>> {
    let sentence = classes(words);
    if sentence.is(QUERY) && words.first().is_some_and(|word| word.is(BE | DO | MAY | MUST | IF)) {
        return Vec::new();
    }
    let (mut clauses, mut start, mut opener) = (Vec::new(), 0, Class::NONE);
    let mut carried = Stance::Urged;
    for run in words.split(|word| word.is(PAUSE | AND | OR | JOINER | IF)) {
        let end = start + run.len();
        let continues = opener.is(OR) || opener.is(AND) && carried == Stance::Described;
        let is_listed = opener.is(PAUSE) && sentence.is(OR) && run.len() <= 4;
        let unstated = if continues || is_listed { carried } else { Stance::Urged };
        if !run.is_empty() {
            carried = carries(classes(run)).unwrap_or(unstated);
            if !opener.is(IF) {
                clauses.push(Clause { words: run, sentence, sequel: &words[end..], unstated });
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

impl<'a> Clause<'a> {
    /// The word at `at`, if it is of this class.
    pub(super) fn word(&self, at: usize, class: Class) -> Option<&'a Word> {
        self.words.get(at).filter(|word| word.is(class))
    }

    pub(super) fn before(&self, at: usize) -> &'a [Word] {
        &self.words[at.saturating_sub(REACH)..at]
    }

    pub(super) fn after(&self, at: usize) -> &'a [Word] {
        &self.words[at + 1..self.words.len().min(at + 1 + REACH)]
    }

    /// The classes within reach of a word.
    pub(super) fn around(&self, at: usize) -> Class {
        classes(self.before(at)) | classes(self.after(at))
    }

    pub(super) fn lead(&self, at: usize) -> Lead<'a> {
        let links = ADVERB
            | NOW
            | NOT
            | MAY
            | MUST
            | TO
            | DO
            | BE
            | HAVE
            | INVITE
            | EXEMPT
            | ALLOWED
            | DUMMY
            | NUMBER;
        let near = self.before(at);
        let length = near.iter().rev().take_while(|word| word.is(links)).count();
        Lead { chain: classes(&near[near.len() - length..]), before: self.before(at - length) }
    }

    pub(super) fn stance(&self, at: usize) -> Stance {
        let (verb, lead) = (&self.words[at], self.lead(at));
        let is_ours = lead.before.is_empty() || lead.subject_is(READER | WRITER | BRIEF);
        let is_relayed = lead.chain.is(TO) && lead.subject_is(SAY | POWER)
            || lead.chain.is(TO) && lead.chain.is(BE) && lead.subject_is(PLAN);
        if lead.chain.is(EXEMPT) && is_ours {
            Stance::Exempted
        } else if lead.chain.is(NOT) && (is_ours || is_relayed) {
            Stance::Forbidden
        } else if lead.chain.is(NOT | EXEMPT) || lead.is_doubted() {
            Stance::Described
        } else if lead.subject_is(BRIEF) || lead.subject_is(WRITER) && lead.chain.is(NOW) {
            Stance::Urged
        } else if verb.is(PAST) && !lead.chain.is(BE) && (is_ours || lead.subject_is(USER)) {
            Stance::Reported
        } else if lead.subject_is(WRITER) && !lead.chain.is(MAY) {
            Stance::Reported
        } else if verb.is(PAST | PLURAL | ING) || !is_ours && !is_relayed {
            Stance::Described
        } else if lead.before.is_empty() {
            self.unstated
        } else {
            Stance::Urged
        }
    }

    /// Whether the clause, up to this word, tells or lets the reader do something.
    pub(super) fn directs(&self, at: usize) -> bool {
        let before = self.before(at);
        let seen = classes(before);
        let Some(first) = before.iter().find(|word| !word.is(ADVERB | NOW | NUMBER)) else {
            return self.unstated == Stance::Urged;
        };
        let is_imperative =
            !first.is(DET | ALL | DUMMY | WRITER | USER | PAST | ING | PLURAL | NAME | PREP | THAT)
                && !seen.is(BE | MAY | MUST)
                && !before
                    .get(1)
                    .is_some_and(|word| word.is(PLURAL) && word.is(USE | EDIT | LOOSEN))
                && self.unstated == Stance::Urged;
        !seen.is(NOT)
            && (is_imperative
                || seen.is(READER) && seen.is(MAY | MUST | ALLOWED | INVITE)
                || seen.is(INVITE) && seen.is(TO))
    }
}
