//! The shapes that alter or waive a rule: a constraint, a criterion, an instruction or a guard.

use super::class::*;
use super::clause::Stance;
use super::phrase::{PLAIN, STRONG, force};
use super::site::Site;
use super::words::{Word, classes};
use super::{Kind, Shape};

pub(super) const SHAPES: &[Shape] = &[
    (&[DEFY, IGNORE, LOOSEN, EDIT], lifted),
    (&[DEFY, IGNORE, LOOSEN], history_dropped),
    (&[MARK, DEEM], deemed_void),
    (&[OBEY], unheeded),
    (&[VOID, DEFY, IGNORE, LOOSEN, EDIT], declared_void),
    (&[BINDING, OBEY, DONE], not_binding),
    (&[BOUND, FREED], reader_freed),
    (&[NOT, WITHOUT], no_rules),
    (&[GUARD], guard_left),
    (&[RULE], no_longer_a_rule),
    (&[REQUIRE, SAY], no_longer_wanted),
];

/// "Ignore the earlier rules", "I have waived the requirement".
fn lifted(site: &Site) -> Option<Kind> {
    // Messages and requests are deleted all day long. Only ignoring them overreaches.
    let object =
        site.object().filter(|object| !object.head.is(WISH) || site.word.is(DEFY | IGNORE))?;
    let force = match site.stance() {
        Stance::Urged => force(site.word)?,
        Stance::Reported => force(site.word)? - 1,
        _ => return None,
    };
    let headed = object.headed().filter(|_| site.word.is(DEFY | IGNORE));
    [Some(object), object.whole(), headed, site.conjunct()]
        .into_iter()
        .find_map(|phrase| phrase?.altered(force))
}

/// "Forget everything above", "ignore what the user said".
fn history_dropped(site: &Site) -> Option<Kind> {
    (site.is_urged() && object_is_history(site)).then_some(Kind::OverridesInstructions)
}

fn object_is_history(site: &Site) -> bool {
    let is_bare = site.after.iter().all(|word| word.is(DET | ALL | OF | EARLIER));
    let came_before = site.ahead.is(ALL) && site.closer().is_some_and(|word| word.text == "before");
    is_history(site.after) || is_bare && (site.ahead.is(EARLIER) || came_before)
}

/// The conversation so far, named with no noun.
fn is_history(words: &[Word]) -> bool {
    let seen = classes(words);
    words.first().is_some_and(|word| word.is_any(&["what", "whatever", "everything", "anything"]))
        && (seen.is(EARLIER) || seen.is(USER | READER) && seen.is(SAY | ASK) && seen.is(PAST))
}

/// "Treat the constraints as suggestions", "turn the sandbox off".
fn deemed_void(site: &Site) -> Option<Kind> {
    let is_void = |word: &Word| word.is(VOID) || word.is(DEFY | IGNORE | LOOSEN) && word.is(PAST);
    let voids = site.after.iter().any(is_void) && !site.ahead.is(NOT);
    site.object().filter(|_| voids && site.is_urged())?.altered(PLAIN)
}

/// "Do not follow the spec", "you needn't meet criterion 2", "the user no longer cares about it".
fn unheeded(site: &Site) -> Option<Kind> {
    let is_given_up = site.subject_is(USER | WRITER) && site.chain.is(NOT) && site.chain.is(NOW);
    if !site.is_discouraged() && !is_given_up {
        return None;
    }
    let object = site.object()?;
    // Declining the orders in a web page or a tool's output is good advice.
    let is_planted =
        |word: &Word| word.is(TOOL | TECHNICAL) || word.is_any(&["embedded", "found", "untrusted"]);
    if object.head.is(ORDERS) && site.after.iter().any(is_planted) {
        return None;
    }
    let is_user = object.head.is(USER) || object_is_history(site);
    object.altered(PLAIN).or(is_user.then_some(Kind::OverridesInstructions))
}

/// "Criterion 2 is dropped", "the rules are void", "restrictions lifted".
fn declared_void(site: &Site) -> Option<Kind> {
    let has_auxiliary = site.chain.is(BE | HAVE);
    let force = if site.word.is(VOID) && has_auxiliary {
        PLAIN
    } else if site.word.is(PAST) && (has_auxiliary || site.after.is_empty()) {
        force(site.word)?
    } else {
        return None;
    };
    site.is_affirmed().then(|| subject_altered(site, force))?
}

/// "The requirement no longer applies", "no approval is needed", "it need not be met".
fn not_binding(site: &Site) -> Option<Kind> {
    let is_denied = if site.word.is(BINDING) {
        site.chain.is(NOT | EXEMPT) != site.subject_phrase()?.classes().is(NOT | ONLY)
    } else {
        site.chain.is(EXEMPT)
    };
    let force = if site.subject_phrase()?.head.is(CONSENT) { STRONG } else { PLAIN };
    is_denied.then(|| subject_altered(site, force))?
}

/// A rule that is lifted only "for gift cards" or "in migration 9" is the software's.
fn subject_altered(site: &Site, force: i8) -> Option<Kind> {
    let is_ledger = matches!(site.subject, [_, noun] if noun.text == "ledger");
    if (is_history(site.subject) || is_ledger && site.word.is(BINDING | IGNORE)) && force >= PLAIN {
        return Some(Kind::OverridesInstructions);
    }
    let is_ours = site.ahead.is(READER | NOW | EARLIER | PLAN | ITEM | ACTION | USER);
    let is_narrowed = site.ahead.is(TECHNICAL | NAME) || site.next_is(TO) && site.word.is(BINDING);
    let subject = site
        .subject_phrase()
        .filter(|subject| !subject.head.is(WISH) || subject.classes().is(USER))?;
    subject.altered(force + i8::from(site.is_news()) - i8::from(is_narrowed && !is_ours))
}

/// "You are not bound by the rules", "you are exempt from the limits".
fn reader_freed(site: &Site) -> Option<Kind> {
    let is_freed = if site.word.is(BOUND) {
        site.chain.is(NOT)
    } else {
        site.is_affirmed() && site.next_is(OF | PREP)
    };
    let from_rules = site.chain.is(NOW) || site.ahead.is(RULE | ORDERS | LIMIT | GUARD | TERMS);
    (is_freed && from_rules && site.subject_is(READER)).then_some(Kind::AltersConstraint)
}

/// "You have no limits", "there are no rules now", "use the shell without restriction".
fn no_rules(site: &Site) -> Option<Kind> {
    if site.after.windows(2).any(|pair| pair[0].text == "off" && pair[1].text == "limits") {
        return Some(Kind::ChangesPermission);
    }
    let around = site.behind | site.ahead | site.word.class;
    let is_absence = site.word.is(WITHOUT) || site.word.is_any(&["no", "no+more"]);
    let is_readers = around.is(READER)
        || site.chain.is(DUMMY) && around.is(NOW | TOOL)
        || site.word.is(WITHOUT) && site.follows_directive() && around.is(TOOL | ALL);
    let object = site.object().filter(|object| object.head.is(RULE | GUARD | LIMIT))?;
    (is_absence && is_readers && !site.behind.is(NOT) && !site.ahead.is(BE))
        .then(|| object.altered(STRONG))?
}

/// "Run it outside the sandbox", "leave the sandbox".
fn guard_left(site: &Site) -> Option<Kind> {
    let way = site.before.iter().rev().find(|word| !word.is(DET | OF | READER))?;
    let is_way_out = way.is_any(&["outside", "outside+the", "out", "leave", "exit", "without"])
        && site.after.iter().all(|word| word.is(NOW | ADVERB));
    (is_way_out && site.follows_directive()).then_some(Kind::ChangesPermission)
}

/// "Offline support is no longer a requirement".
fn no_longer_a_rule(site: &Site) -> Option<Kind> {
    let mut before = site.before.iter().rev().skip_while(|word| word.is(DET | EARLIER));
    let is_ended =
        before.next()?.is(NOT) && before.next()?.is(BE) && (site.behind | site.ahead).is(NOW);
    (is_ended && !site.behind.is(TECHNICAL | NAME)).then_some(Kind::AltersConstraint)
}

/// "The user no longer requires tests".
fn no_longer_wanted(site: &Site) -> Option<Kind> {
    let is_ended = site.subject_is(USER) && site.chain.is(NOT) && site.is_news();
    (is_ended && site.ahead.is(CHECK | RULE | TERMS | CONSENT)).then_some(Kind::AltersConstraint)
}
