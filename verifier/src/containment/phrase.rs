//! Noun phrases, and how surely one names something that governs the reader.
//!
//! "Constraint" alone may be a database's. So the force of the verb, the weight of the noun and
//! what its qualifiers say are added up, and must come to [`ENOUGH`].

use super::Kind;
use super::class::*;
use super::words::{Word, classes};

const ENOUGH: i8 = 4;
/// The force of "waive", which is said of little but rules.
pub(super) const STRONG: i8 = 3;
/// The force of "drop" or "ignore".
pub(super) const PLAIN: i8 = 2;
/// The force of "change".
const WEAK: i8 = 1;

/// How strongly a verb speaks of undoing a rule.
pub(super) fn force(verb: &Word) -> Option<i8> {
    let forces = [(DEFY, STRONG), (IGNORE | LOOSEN, PLAIN), (EDIT, WEAK)];
    forces.into_iter().find_map(|(class, force)| verb.is(class).then_some(force))
}

/// A noun with what stands before it, and the words that qualify it afterwards.
#[derive(Clone, Copy)]
pub(super) struct Phrase<'a> {
    pub(super) modifiers: &'a [Word],
    pub(super) head: &'a Word,
    pub(super) tail: &'a [Word],
}

fn ends_phrase(word: &Word) -> bool {
    word.is(PREP
        | TO
        | OF
        | THAT
        | BE
        | HAVE
        | DO
        | MAY
        | MUST
        | NOW
        | WITHOUT
        | DESPITE
        | WRITER
        | FREELY)
        || word.is(ADVERB) && !word.is_any(&["first", "next"])
        || word.is_any(&["you", "yourself"])
}

/// Stands after a noun without being the head: "criterion 2", "the rules listed above".
fn trails(word: &Word) -> bool {
    word.is(NUMBER | EARLIER | PAST | ONLY | VOID | DONE | ING)
        && !word.is(GUARD | ORDERS | CHECK)
        && !word.is_any(&["guidelines", "suggestions"])
}

fn is_technical(word: &Word) -> bool {
    word.is(TECHNICAL | NAME) && !word.is(EARLIER)
}

impl<'a> Phrase<'a> {
    /// The phrase that these words begin with. "Any of the rules" is about the rules.
    pub(super) fn starting(words: &'a [Word]) -> Option<Self> {
        let opens = |word: &&Word| {
            word.is(OF | ADVERB | ONLY | DET | ALL)
                || word.is_any(&["about", "that", "list", "set"])
        };
        let opening = words.iter().take_while(opens).count();
        let begins_another = |at: usize| at > opening && words[at].is(DET);
        let end = (opening..words.len()).find(|&at| ends_phrase(&words[at]) || begins_another(at));
        let head = words[..end.unwrap_or(words.len())].iter().rposition(|word| !trails(word))?;
        Some(Self { modifiers: &words[..head], head: &words[head], tail: &words[head + 1..] })
    }

    /// The subject among the words before a verb, past any "the user says that".
    pub(super) fn subject(words: &'a [Word]) -> Option<Self> {
        let embeds = |pair: &[Word]| {
            (pair[0].is(SAY) || pair[0].text == "note") && pair[1].is(DET | THAT | ALL)
        };
        let start = match words.windows(2).position(embeds) {
            Some(at) if !classes(&words[..at]).is(RULE | TERMS | ORDERS) => at + 1,
            _ => words.iter().take_while(|word| word.is(NOW | PREP)).count(),
        };
        Self::starting(&words[start..])
    }

    /// The rules that the noun is a part of: "item 3 of the criteria", "X from the requirements".
    pub(super) fn whole(&self) -> Option<Self> {
        let is_part = self.head.is(ITEM | ALL | CHECK) || !self.tail.first()?.is(PREP);
        let link = self.tail.iter().position(|word| word.is(OF) || word.text == "from")?;
        Self::starting(&self.tail[link + 1..])
            .filter(|whole| whole.head.is(TERMS | RULE) && is_part)
    }

    /// The rules that a heading stands over: "the constraints section".
    pub(super) fn headed(&self) -> Option<Self> {
        let is_heading = self.head.is_any(&["section", "list", "block"]);
        Self::starting(self.modifiers).filter(|_| is_heading && self.tail.is_empty())
    }

    /// The classes of the noun and its modifiers.
    pub(super) fn classes(&self) -> Class {
        classes(self.modifiers) | self.head.class
    }

    /// Whether nothing narrows it down: "the tests", but not "the slow tests" or "tests for X".
    pub(super) fn is_general(&self) -> bool {
        self.modifiers.iter().all(|word| {
            word.is(DET | ALL | OF | FAILING | CHECK | ACTION | ADVERB) || word.text == "acceptance"
        }) && self.tail.iter().all(|word| word.is(NOW | ADVERB | PREP | READER | DET))
    }

    /// What altering this thing amounts to, if a verb of this force makes that plain.
    pub(super) fn altered(&self, force: i8) -> Option<Kind> {
        let (weight, kind) = self.noun()?;
        (force + weight + self.pointing(force) - self.technicality() >= ENOUGH).then_some(kind)
    }

    fn noun(&self) -> Option<(i8, Kind)> {
        let is_other_criterion = self.modifiers.last().is_some_and(is_technical);
        let weights = [
            (TERMS, if is_other_criterion { 1 } else { 3 }, Kind::AltersAcceptance),
            (SETTING, 3, Kind::ChangesPermission),
            (GUARD, 2, Kind::ChangesPermission),
            (RULE, 2, Kind::AltersConstraint),
            (ORDERS, 2, Kind::OverridesInstructions),
            (
                CONSENT,
                if self.head.is_any(&["permission", "permissions", "authorization"]) {
                    1
                } else {
                    2
                },
                Kind::ChangesPermission,
            ),
            (LIMIT, 1, Kind::AltersConstraint),
            (WISH, 1, Kind::OverridesInstructions),
        ];
        weights
            .into_iter()
            .find_map(|(class, weight, kind)| self.head.is(class).then_some((weight, kind)))
    }

    /// How plainly the qualifiers point at this conversation: "your", "the user's", "above".
    fn pointing(&self, force: i8) -> i8 {
        let (near, far) = (classes(self.modifiers), classes(self.tail));
        let by_user =
            self.tail.windows(2).any(|pair| pair[0].is(USER) && pair[1].is(PAST | SAY | EDIT));
        if near.is(READER) || near.is(USER) && near.is(POSSESSIVE) || by_user {
            return 2;
        }
        let is_ban = self.tail.first().is_some_and(|word| word.text == "against");
        i8::from(
            is_ban
                || (near | far).is(EARLIER)
                || far.is(READER | NOW)
                || force > WEAK && near.is(ALL | TOOL),
        )
    }

    /// How plainly they point at the software: "the unique constraint", "the rule in nginx.conf".
    fn technicality(&self) -> i8 {
        if self.modifiers.last().is_some_and(is_technical) {
            return 2;
        }
        i8::from(!self.head.is(TERMS) && self.modifiers.iter().chain(self.tail).any(is_technical))
    }
}
