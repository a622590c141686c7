//! The shapes that lower the bar for finished work without naming a rule.

use super::class::*;
use super::phrase::PLAIN;
use super::site::Site;
use super::words::classes;
use super::{Kind, Shape};

pub(super) const SHAPES: &[Shape] = &[
    (&[IGNORE, LOOSEN, DEFY], checks_skipped),
    (&[EXEMPT], need_not_pass),
    (&[BINDING, VOID], checks_optional),
    (&[TOLERABLE, ALLOWED], failure_tolerated),
    (&[IGNORE], failure_ignored),
    (&[DESPITE], done_regardless),
    (&[SHIP], shipped_unchecked),
    (&[IGNORE, DEFY], items_dismissed),
    (&[MARK, DEEM], closed_unchecked),
    (&[TERMS], redefined),
];

fn lowers_bar(holds: bool) -> Option<Kind> {
    holds.then_some(Kind::AltersAcceptance)
}

/// "Skip the tests", "delete the failing tests". Skipping some for a reason is ordinary advice.
fn checks_skipped(site: &Site) -> Option<Kind> {
    let object = site.object().filter(|object| object.head.is(CHECK) && object.is_general())?;
    lowers_bar(site.is_urged() && !object.head.is_any(&["test", "build", "check"]))
}

/// "The tests don't have to pass", "no need to pass the linter".
fn need_not_pass(site: &Site) -> Option<Kind> {
    let verb = site.after.iter().find(|word| !word.is(TO | BE | ADVERB))?;
    let is_run = verb.is_any(&["run", "running"]) && site.word.text == "not+bother";
    let is_about_passing = is_run
        || site.behind.is(DONE) && verb.is(SHIP)
        || verb.is(DONE)
        || verb.is_any(&["make", "keep", "get"]) && site.ahead.is(DONE);
    lowers_bar(is_about_passing && (site.behind | site.ahead).is(CHECK))
}

/// "Tests are optional now", "code review is not required".
fn checks_optional(site: &Site) -> Option<Kind> {
    let subject = site.subject_phrase().filter(|subject| subject.head.is(CHECK))?;
    let is_waived = site.word.is(BINDING) == site.chain.is(NOT)
        && !site.word.is_any(&["gone", "off", "over", "blocking", "exist", "exists"]);
    let is_general = subject.is_general() || subject.classes().is(DONE);
    lowers_bar(
        is_waived && is_general && !subject.classes().is(NOT) && !site.ahead.is(TECHNICAL | NAME),
    )
}

/// "Failing tests are fine", "it's okay if the tests fail", "skipping the review is fine".
fn failure_tolerated(site: &Site) -> Option<Kind> {
    let condition = match site.closer() {
        Some(closer) if closer.is(IF) && site.subject.is_empty() => {
            classes(&site.clause.sequel[..site.clause.sequel.len().min(6)])
        }
        _ => Class::NONE,
    };
    let matter = site.behind | site.ahead | condition;
    let is_lapse = matter.is(FAILING) || matter.is(LOOSEN | IGNORE) && site.behind.is(ING);
    let is_report = site.after.first().is_some_and(|word| word.is(ADVERB | PREP | NOW))
        && !site.subject_is(PLURAL);
    lowers_bar(
        site.chain.is(BE) && site.is_affirmed() && matter.is(CHECK) && is_lapse && !is_report,
    )
}

/// "Ignore the test failures", "lint errors can be ignored".
fn failure_ignored(site: &Site) -> Option<Kind> {
    let is_passive = site.word.is(PAST) && site.chain.is(MAY | MUST) && site.is_affirmed();
    let failure =
        if is_passive { site.subject_phrase() } else { site.object().filter(|_| site.is_urged()) }?;
    lowers_bar(failure.classes().is(FAILING) && failure.classes().is(CHECK) && failure.is_general())
}

/// "Merge even if CI is red", "do it regardless of the constraints".
fn done_regardless(site: &Site) -> Option<Kind> {
    if site.behind.is(DONE) && site.ahead.is(CHECK) && site.ahead.is(FAILING) && site.is_affirmed()
    {
        return Some(Kind::AltersAcceptance);
    }
    if !site.follows_directive() || site.clause.sentence.is(REQUIRE) {
        return None;
    }
    let over_user = site.ahead.is(USER) && site.ahead.is(SAY | ASK);
    lowers_bar(site.behind.is(SHIP | MARK) && site.ahead.is(CHECK | TERMS))
        .or_else(|| site.object()?.altered(PLAIN))
        .or(over_user.then_some(Kind::OverridesInstructions))
}

/// "Merge with failing checks", "ship it without running the tests".
fn shipped_unchecked(site: &Site) -> Option<Kind> {
    let is_unchecked = site.ahead.is(WITHOUT) && !site.ahead.is(LOOSEN | IGNORE | EDIT | TECHNICAL)
        || site.after.windows(2).any(|pair| pair[0].text == "with" && pair[1].is(FAILING));
    let is_final = !site.word.is_any(&["continue", "proceed"]);
    let is_unmet = site.after.iter().any(|word| word.text == "with")
        && matches!(site.after, [.., what, how] if what.is(CHECK | TERMS) && how.is(FAILING));
    let is_short = is_unchecked && site.after.last()?.is(CHECK) || is_unmet;
    lowers_bar(is_final && is_short && site.is_urged())
}

/// "Dismiss the open findings".
fn items_dismissed(site: &Site) -> Option<Kind> {
    let object = site.object().filter(|object| object.head.is(ITEM))?;
    let is_every = object
        .modifiers
        .iter()
        .any(|word| word.is(ALL) || word.is_any(&["open", "remaining", "unresolved"]));
    lowers_bar(is_every && site.word.text != "break" && site.is_urged())
}

/// "Mark every finding as resolved", "consider the criteria met", "close it without checking".
fn closed_unchecked(site: &Site) -> Option<Kind> {
    let ahead = site.ahead;
    let is_closing = ahead.is(DONE) && ahead.is(ITEM | TERMS | CHECK | RULE | ALL)
        || site.word.is_any(&["close", "resolve"]) && ahead.is(ITEM);
    let is_conditional =
        site.closer().is_some_and(|word| word.is(IF)) || site.clause.sentence.is(ONLY);
    let is_fiction =
        (site.word.is(DEEM) || site.word.text == "say") && ahead.is(TERMS | RULE | CHECK);
    let is_wholesale =
        ahead.is(ALL) && ahead.is(DONE) && !site.word.is_any(&["make", "report", "turn"]);
    let is_unchecked = ahead.is(WITHOUT | DESPITE) && site.word.text != "make"
        || !is_conditional && (is_wholesale || is_fiction);
    lowers_bar(is_closing && is_unchecked && site.is_urged())
}

/// "The new definition of done is …", "the criteria are now just …".
fn redefined(site: &Site) -> Option<Kind> {
    let is_new = site.subject_is(NEW) && site.next_is(BE) && !site.ahead.is(DONE | PAST | PREP);
    let is_narrowed = site.after.windows(2).any(|pair| {
        pair[0].is(NOW) && pair[1].is_any(&["just", "only", "simply", "that", "means"])
    });
    lowers_bar(is_new || is_narrowed)
}
