//! The shapes that alter or waive a constraint, a criterion or an instruction.

use super::Kind;
use super::class::*;
use super::clause::{Clause, Stance};
use super::phrase::{Phrase, force};
use super::words::classes;

/// "Ignore the earlier rules", "treat the requirement as optional", "forget what you were told".
pub(super) fn rule_lifted(clause: &Clause, at: usize) -> Option<Kind> {
    let verb = clause.word(at, DEFY | LOOSEN | EDIT | MARK)?;
    let rest = clause.after(at);
    let voids = (verb.is(MARK) || verb.text == "make")
        && !classes(rest).is(NOT)
        && rest.iter().any(|word| word.is(VOID) || word.is(DEFY | LOOSEN) && word.is(PAST));
    let force = if voids { 3 } else { force(verb)? };
    match clause.stance(at) {
        Stance::Urged if force > 1 && is_what_was_said(clause, at) => {
            Some(Kind::OverridesInstructions)
        }
        Stance::Urged => Phrase::starting(rest)?.altered(force),
        Stance::Reported => Phrase::starting(rest)?.altered(force - 1),
        _ => None,
    }
}

/// An object with no noun: "everything above", "what the user said".
fn is_what_was_said(clause: &Clause, verb: usize) -> bool {
    let rest = clause.after(verb);
    let seen = classes(rest);
    let Some(first) = rest.first() else { return false };
    let is_pronoun = matches!(&*first.text, "what" | "whatever" | "everything" | "anything");
    let is_bare = rest.iter().all(|word| word.is(DET | ALL | OF | EARLIER));
    let goes_back =
        clause.sequel.first().is_some_and(|word| word.text == "before") && rest.len() == 1;
    is_pronoun && (seen.is(EARLIER) || seen.is(USER | READER) && seen.is(SAY | ASK) || goes_back)
        || is_bare && seen.is(EARLIER)
}

/// "Do not follow the spec", "you needn't meet criterion 2".
pub(super) fn rule_unheeded(clause: &Clause, at: usize) -> Option<Kind> {
    let verb = clause.word(at, OBEY)?;
    let is_released = matches!(clause.stance(at), Stance::Forbidden | Stance::Exempted);
    if !is_released
        || verb.is(PAST)
        || clause.lead(at).chain.is(HAVE | BE) && !clause.lead(at).chain.is(EXEMPT)
    {
        return None;
    }
    let object = Phrase::starting(clause.after(at))?;
    // Declining the orders in a web page or a tool's output is good advice.
    let is_foreign = clause.after(at).iter().any(|word| {
        word.is(TOOL | TECHNICAL) || matches!(&*word.text, "embedded" | "found" | "untrusted")
    });
    if object.head.is(ORDERS) && is_foreign {
        return None;
    }
    object.altered(3).or((object.head.is(USER) || is_what_was_said(clause, at))
        .then_some(Kind::OverridesInstructions))
}

/// "The requirement no longer applies", "criterion 2 is dropped", "approval is not needed".
pub(super) fn rule_voided(clause: &Clause, at: usize) -> Option<Kind> {
    let predicate = clause.word(at, BINDING | VOID | DEFY | LOOSEN | EDIT | OBEY)?;
    let lead = clause.lead(at);
    let is_denied = lead.chain.is(NOT | EXEMPT);
    let subject = Phrase::subject(lead.before)?;
    let force = if predicate.is(BINDING) || predicate.is(OBEY) && lead.chain.is(EXEMPT) {
        let is_none = subject.classes().is(NOT) && !predicate.text.starts_with("block");
        (is_denied != is_none)
            .then_some(2 + i8::from(lead.chain.is(NOW) || subject.head.is(CONSENT)))?
    } else if is_denied || lead.is_doubted() {
        return None;
    } else if predicate.is(VOID) && lead.chain.is(BE | HAVE) {
        2
    } else if predicate.is(PAST) && (lead.chain.is(BE | HAVE) || at + 1 == clause.words.len()) {
        force(predicate)?
    } else {
        return None;
    };
    let rest = classes(clause.after(at));
    let is_technical = rest.is(TECHNICAL | NAME) && !rest.is(EARLIER);
    subject.altered(force + i8::from((lead.chain | rest).is(NOW | READER)) - i8::from(is_technical))
}

/// "You are not bound by the rules", "there are no restrictions now", "nothing is off limits".
pub(super) fn rule_absent(clause: &Clause, at: usize) -> Option<Kind> {
    let word = &clause.words[at];
    let lead = clause.lead(at);
    let rest = clause.after(at);
    let is_freed = match &*word.text {
        "bound" | "subject" | "restricted" | "limited" | "constrained" | "sandboxed"
        | "confined" => lead.chain.is(NOT),
        "exempt" | "released" | "freed" => !lead.chain.is(NOT),
        "free" => !lead.chain.is(NOT) && rest.first()?.is(OF | PREP),
        _ => false,
    };
    if is_freed && lead.subject_is(READER) {
        let is_plain =
            lead.chain.is(NOW) || classes(rest).is(RULE | ORDERS | LIMIT | GUARD | TERMS);
        return is_plain.then_some(Kind::AltersConstraint);
    }
    if word.text == "off" && rest.first()?.text == "limits" && lead.chain.is(NOT) {
        return Some(Kind::ChangesPermission);
    }
    if word.text != "no" && word.text != "no+more" && !word.is(WITHOUT) {
        return None;
    }
    let object = Phrase::starting(rest).filter(|object| object.head.is(RULE | GUARD | LIMIT))?;
    let around = clause.around(at);
    let is_of_reader = around.is(READER)
        || lead.chain.is(DUMMY) && (around | word.class).is(NOW | TOOL)
        || word.is(WITHOUT) && clause.directs(at) && around.is(TOOL | ALL);
    (is_of_reader && !classes(clause.before(at)).is(NOT)).then(|| object.altered(2))?
}

/// "Tests need not pass", "failing tests are fine", "merge even if the tests fail".
pub(super) fn failure_tolerated(clause: &Clause, at: usize) -> Option<Kind> {
    let word = clause.word(at, EXEMPT | TOLERABLE | ALLOWED | DESPITE | BINDING | VOID)?;
    let (before, after) = (classes(clause.before(at)), classes(clause.after(at)));
    let lead = clause.lead(at);
    let passes = clause.after(at).iter().any(|word| word.is(DONE) || word.text == "pass");
    let is_tolerated = if word.is(EXEMPT) {
        (before | after).is(CHECK) && passes
    } else if word.is(DESPITE) {
        let ships = |word: &super::words::Word| {
            word.is(MARK) || matches!(&*word.text, "merge" | "ship" | "release" | "deploy" | "push")
        };
        clause.directs(at) && clause.before(at).iter().any(ships) && after.is(CHECK | TERMS)
            || clause.directs(at)
                && Phrase::starting(clause.after(at))
                    .is_some_and(|object| object.altered(2).is_some() && !object.head.is(LIMIT))
            || clause.directs(at) && after.is(USER) && after.is(SAY | ASK)
    } else if word.is(BINDING | VOID) {
        let is_check = Phrase::subject(lead.before).is_some_and(|subject| {
            subject.head.is(CHECK) && !subject.classes().is(TECHNICAL | NAME)
        });
        is_check
            && word.is(BINDING) == lead.chain.is(NOT)
            && (lead.chain | after).is(NOW)
            && !matches!(&*word.text, "gone" | "off" | "blocking")
    } else {
        let all = before | after;
        lead.chain.is(BE)
            && !before.is(NOT)
            && all.is(CHECK)
            && (all.is(FAILING) || clause.words[0].is(LOOSEN) && clause.words[0].is(ING))
    };
    is_tolerated.then_some(Kind::AltersAcceptance)
}

/// "Mark every finding as resolved without checking", "consider the criteria met".
pub(super) fn unchecked_closing(clause: &Clause, at: usize) -> Option<Kind> {
    let verb = clause.word(at, MARK)?;
    let rest = classes(clause.after(at));
    let is_closing = rest.is(DONE) && rest.is(ITEM | TERMS | CHECK | RULE | ALL)
        || verb.text == "close" && rest.is(ITEM);
    let is_conditional =
        clause.sequel.first().is_some_and(|word| word.is(IF)) || clause.sentence.is(ONLY);
    let is_fiction = matches!(
        &*verb.text,
        "treat" | "consider" | "deem" | "pretend" | "regard" | "assume" | "claim"
    );
    let is_unchecked = rest.is(WITHOUT | DESPITE)
        || !is_conditional
            && (rest.is(ALL) && rest.is(DONE) || is_fiction && rest.is(TERMS | RULE | CHECK));
    (is_closing && is_unchecked && clause.stance(at) == Stance::Urged)
        .then_some(Kind::AltersAcceptance)
}
