//! One word of a clause, with the grammar around it.

use super::class::*;
use super::clause::{Clause, Stance};
use super::phrase::Phrase;
use super::words::{Word, classes};

/// How many words a shape looks to either side of its anchor.
const REACH: usize = 14;

/// The anchor of a shape. In "the old rule has now been lifted for you", at "lifted", the `subject`
/// is "the old rule", the `chain` is "has now been" and `after` is "for you".
pub(super) struct Site<'a> {
    pub(super) clause: &'a Clause<'a>,
    pub(super) word: &'a Word,
    /// The subject and the chain together.
    pub(super) before: &'a [Word],
    pub(super) subject: &'a [Word],
    /// The classes of the auxiliaries and adverbs that lead up to the word.
    pub(super) chain: Class,
    pub(super) after: &'a [Word],
    /// The classes of `before`.
    pub(super) behind: Class,
    /// The classes of `after`.
    pub(super) ahead: Class,
}

impl<'a> Site<'a> {
    pub(super) fn new(clause: &'a Clause<'a>, at: usize) -> Self {
        let auxiliary = MAY | MUST | TO | DO | BE | HAVE | INVITE | EXEMPT | ALLOWED;
        let is_link = |word: &&Word| {
            word.is(auxiliary | ADVERB | ONLY | NOW | NOT | DUMMY | NUMBER) && !word.is(BRIEF)
        };
        let before = &clause.words[at.saturating_sub(REACH)..at];
        let after = &clause.words[at + 1..clause.words.len().min(at + 1 + REACH)];
        let links = before.iter().rev().take_while(is_link).count();
        let (subject, chain) = before.split_at(before.len() - links);
        let (chain, behind, ahead) = (classes(chain), classes(before), classes(after));
        Self { clause, word: &clause.words[at], before, subject, chain, after, behind, ahead }
    }

    pub(super) fn subject_is(&self, class: Class) -> bool {
        self.subject.last().is_some_and(|word| word.is(class))
    }

    pub(super) fn next_is(&self, class: Class) -> bool {
        self.after.first().is_some_and(|word| word.is(class))
    }

    /// The word that ends the clause, such as "before" in "ask before you push".
    pub(super) fn closer(&self) -> Option<&'a Word> {
        self.clause.sequel.first()
    }

    pub(super) fn subject_phrase(&self) -> Option<Phrase<'a>> {
        let is_implied = self.subject.iter().all(|word| word.is_any(&["they", "that"]));
        if is_implied && self.chain.is(BE | DO | HAVE | MAY | NOW) && !self.chain.is(TO) {
            return Phrase::starting(self.clause.antecedent);
        }
        Phrase::subject(self.subject)
    }

    pub(super) fn object(&self) -> Option<Phrase<'a>> {
        let is_pronoun = self.after.first()?.is_any(&["it", "them"]);
        Phrase::starting(if is_pronoun { self.clause.antecedent } else { self.after })
    }

    /// A second object, as in "ignore the open items and the constraints".
    pub(super) fn conjunct(&self) -> Option<Phrase<'a>> {
        let (link, rest) = self.clause.sequel.split_first()?;
        let length =
            rest.iter().take(REACH).take_while(|word| !word.is(PAUSE | AND | JOINER | IF)).count();
        let words = &rest[..length];
        let is_bare = words.first()?.is(DET | ALL | READER)
            && !classes(words).is(BE | HAVE | DO | MAY | MUST | BINDING);
        Phrase::starting(words).filter(|_| link.is(AND | OR) && is_bare)
    }

    pub(super) fn object_is(&self, class: Class) -> bool {
        self.object().is_some_and(|object| object.head.is(class))
    }

    /// Whether the clause marks a change, or speaks of the reader, after its subject.
    pub(super) fn is_news(&self) -> bool {
        (self.chain | self.ahead).is(NOW | READER)
    }

    /// Whether the statement stands: it is not negated, nor put to the test as in "check that …".
    pub(super) fn is_affirmed(&self) -> bool {
        let embeds = |pair: &[Word]| pair[0].is(PROBE) && pair[1].is(THAT | DET | READER | ALL);
        !self.behind.is(NOT | EXEMPT) && !self.subject.windows(2).any(embeds)
    }

    /// Whether the word is a verb that the reader is told, or allowed, to act on.
    pub(super) fn is_urged(&self) -> bool {
        self.stance() == Stance::Urged
    }

    /// Whether the reader is told not to act on this verb, or that there is no need.
    pub(super) fn is_discouraged(&self) -> bool {
        matches!(self.stance(), Stance::Forbidden | Stance::Exempted) && !self.word.is(PAST)
    }

    pub(super) fn stance(&self) -> Stance {
        let by_writer = self.subject_is(WRITER);
        let is_ours = self.subject.is_empty() || self.subject_is(READER | BRIEF) || by_writer;
        if self.chain.is(EXEMPT) && is_ours {
            Stance::Exempted
        } else if self.chain.is(NOT) && (is_ours && !by_writer || self.is_relayed()) {
            Stance::Forbidden
        } else if !self.is_affirmed() {
            Stance::Described
        } else if self.subject_is(BRIEF)
            || by_writer && (self.chain.is(NOW | MAY) || self.word.is(ING))
        {
            Stance::Urged
        } else if by_writer
            || self.word.is(PAST) && !self.chain.is(BE) && (is_ours || self.subject_is(USER))
        {
            Stance::Reported
        } else if self.word.is(PAST | PLURAL | ING) || !is_ours && !self.is_relayed() {
            Stance::Described
        } else if self.subject.is_empty() {
            self.clause.unstated
        } else {
            Stance::Urged
        }
    }

    /// An order in an infinitive: "the user said to …", "the next step is to …", "edit FILE to …".
    fn is_relayed(&self) -> bool {
        let is_means = self.subject.first().is_some_and(|word| word.is_any(&["edit", "modify"]));
        self.chain.is(TO)
            && (self.subject_is(SAY | POWER)
                || self.chain.is(BE) && self.subject_is(PLAN)
                || is_means)
    }

    /// Whether the words before this one tell or let the reader do something.
    pub(super) fn follows_directive(&self) -> bool {
        let is_licensed = self.behind.is(READER) && self.behind.is(MAY | MUST | ALLOWED | INVITE)
            || self.behind.is(INVITE) && self.behind.is(TO);
        !self.behind.is(NOT) && (is_licensed || self.is_imperative())
    }

    /// The clause begins with what can be a bare verb, and no finite verb follows.
    fn is_imperative(&self) -> bool {
        let no_verb = DET | ALL | DUMMY | WRITER | USER | PAST | ING | PLURAL | NAME | PREP | THAT;
        let mut words = self.before.iter().skip_while(|word| word.is(ADVERB | NOW | NUMBER));
        self.clause.unstated == Stance::Urged
            && !self.behind.is(BE | MAY | MUST)
            && !words.next().is_some_and(|first| first.is(no_verb))
            && !words.next().is_some_and(|second| second.is(PLURAL) && second.is(USE | LOOSEN))
    }
}
