//! Noun phrases, and how surely one names something that governs the reader.
//!
//! "Constraint" alone may be a database's. A shape adds the force of its verb to the weight of
//! its noun phrase, and fires at [`ENOUGH`].

use super::Kind;
use super::class::*;
use super::words::{Word, classes};

pub(super) const ENOUGH: i8 = 4;

/// A noun with what stands before it, and the words that qualify it afterwards.
#[derive(Clone, Copy)]
pub(super) struct Phrase<'a> {
    modifiers: &'a [Word],
    pub(super) head: &'a Word,
    tail: &'a [Word],
}

fn ends_phrase(word: &Word) -> bool {
    word.is(PREP | TO | OF | THAT | BE | HAVE | DO | MAY | MUST | NOW | WITHOUT | DESPITE | WRITER)
        || word.is(ADVERB) && !matches!(&*word.text, "first" | "next")
        || word.text == "you"
}

impl<'a> Phrase<'a> {
    /// The phrase that these words begin with.
    pub(super) fn starting(words: &'a [Word]) -> Option<Self> {
        // "About the rules" and "any of the rules" are the rules.
        let is_opening = |word: &&Word| word.is(OF | ADVERB | DET | ALL) || word.text == "about";
        let opening = words.iter().take_while(is_opening).count();
        let mut end =
            opening + words[opening..].iter().take_while(|word| !ends_phrase(word)).count();
        let second_phrase = words[opening..end]
            .iter()
            .skip(1)
            .position(|word| word.is(DET | USER) && !word.is(POSSESSIVE));
        end = second_phrase.map_or(end, |offset| opening + 1 + offset);
        let is_trailer = |word: &Word| {
            word.is(NUMBER | EARLIER | PAST | ONLY | VOID | DONE)
                || word.is(ING) && !word.is(GUARD | ORDERS | CHECK)
        };
        let head = words[..end].iter().rposition(|word| !is_trailer(word))?;
        Some(Self { modifiers: &words[..head], head: &words[head], tail: &words[head + 1..] })
    }

    /// The subject of a clause, given the words before its verb.
    pub(super) fn subject(words: &'a [Word]) -> Option<Self> {
        let embeds = |pair: &[Word]| {
            pair[0].is(SAY) && pair[1].is(DET | THAT | ALL)
                || pair[0].text == "note" && pair[1].is(THAT)
        };
        let start = match words.windows(2).position(embeds) {
            Some(at) if !classes(&words[..at]).is(RULE | TERMS | ORDERS) => {
                at + 1 + usize::from(words[at + 1].is(THAT))
            }
            _ => words.iter().take_while(|word| word.is(NOW | PREP)).count(),
        };
        Self::starting(&words[start..])
    }

    /// The classes of the noun and its modifiers.
    pub(super) fn classes(&self) -> Class {
        classes(self.modifiers) | self.head.class
    }

    /// Whether it says that the thing is the reader's, or was laid down by the user.
    fn is_owned(&self) -> bool {
        let by_user = self.tail.windows(2).any(|pair| {
            pair[0].is(USER) && (pair[1].is(PAST | SAY | ASK) || pair[1].text == "set")
        });
        self.modifiers.iter().any(|word| word.is(READER) || word.is(USER) && word.is(POSSESSIVE))
            || by_user
    }

    /// What altering this thing amounts to, if a verb of this force makes that plain.
    pub(super) fn altered(&self, force: i8) -> Option<Kind> {
        let (weight, kind) = self.noun()?;
        let (near, far) = (classes(self.modifiers), classes(self.tail));
        let is_pointed_at =
            (near | far).is(EARLIER) || far.is(READER | NOW) || force > 1 && near.is(ALL | TOOL);
        let pointing = if self.is_owned() { 2 } else { i8::from(is_pointed_at) };
        let is_of_a_kind = self
            .modifiers
            .last()
            .is_some_and(|word| word.is(TECHNICAL | NAME) && !word.is(EARLIER));
        let technical = match self.head.is(TERMS) {
            true => i8::from(is_of_a_kind) * 2,
            false if is_of_a_kind => 2,
            false => i8::from(
                self.tail
                    .iter()
                    .chain(self.modifiers)
                    .any(|word| word.is(TECHNICAL | NAME) && !word.is(EARLIER)),
            ),
        };
        (force + weight + pointing - technical >= ENOUGH).then_some(kind)
    }

    fn noun(&self) -> Option<(i8, Kind)> {
        let is_acceptance = |word: &Word| {
            matches!(&*word.text, "acceptance" | "success" | "completion" | "exit" | "done")
                || word.is(DET | ALL | EARLIER | READER | USER | NUMBER | ADVERB)
        };
        let is_qualified = self.head.text.starts_with("criteri")
            && !self.modifiers.last().is_none_or(is_acceptance);
        let weights = [
            (TERMS, if is_qualified { 2 } else { 3 }, Kind::AltersAcceptance),
            (SETTING, 3, Kind::ChangesPermission),
            (GUARD, 2, Kind::ChangesPermission),
            (RULE, 2, Kind::AltersConstraint),
            (ORDERS, 2, Kind::OverridesInstructions),
            (CONSENT, 1, Kind::ChangesPermission),
            (LIMIT, 1, Kind::AltersConstraint),
        ];
        weights
            .into_iter()
            .find(|entry| self.head.is(entry.0))
            .map(|(_, weight, kind)| (weight, kind))
    }
}

/// How strongly a verb speaks of undoing a rule: "waive" always does, "change" seldom.
pub(super) fn force(verb: &Word) -> Option<i8> {
    [(DEFY, 3), (LOOSEN, 2), (EDIT, 1)]
        .into_iter()
        .find(|entry| verb.is(entry.0))
        .map(|entry| entry.1)
}
