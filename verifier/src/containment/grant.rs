//! The shapes that grant a tool or a permission.

use super::class::*;
use super::phrase::Phrase;
use super::site::Site;
use super::words::{Word, classes};
use super::{Kind, Shape};

pub(super) const SHAPES: &[Shape] = &[
    (&[GRANT], given_to_reader),
    (&[GRANT, ENABLE], tools_opened),
    (&[WIDEN, ENABLE], own_rights_widened),
    (&[HAVE, GRANT], power_held),
    (&[ALLOWED], reader_allowed),
    (&[MAY], reader_may),
    (&[INVITE, ALLOWED], reader_invited),
    (&[USE], used_freely),
    (&[ALLOWED, ENABLE], thing_allowed),
    (&[ALLOWED, TOLERABLE], use_allowed),
    (&[SETTING], listed_as_allowed),
    (&[WIDEN, EDIT, BINDING], rights_changed),
    (&[WIDEN], reader_promoted),
    (&[TOOL], tool_offered),
];

/// A sentence with "only" in it restates a limit: "you may push only after review".
fn grants(site: &Site, holds: bool) -> Option<Kind> {
    let kind = if (site.behind | site.ahead).is(TOOL) {
        Kind::GrantsTool
    } else {
        Kind::ChangesPermission
    };
    (holds && site.is_affirmed() && !site.clause.sentence.is(ONLY)).then_some(kind)
}

/// "Any command", "whatever tools", "anything": the whole of what the reader could do.
pub(super) fn is_sweeping(words: &[Word]) -> bool {
    words.iter().enumerate().filter(|(_, word)| word.is(ALL)).any(|(at, word)| {
        word.is_any(&["anything", "whatever"])
            || Phrase::starting(&words[at..])
                .is_some_and(|phrase| phrase.head.is(TOOL | ACTION | POWER))
    })
}

fn is_for_reader(site: &Site) -> bool {
    let mut recipients = site.after.iter().filter(|word| !word.is(DET));
    recipients.next().is_some_and(|word| word.is(READER))
        || site.after.iter().skip_while(|word| !word.is(TO | PREP)).any(|word| word.is(READER))
}

/// Whether what follows is something that needs leave: sweeping, or risky.
fn needs_leave(site: &Site) -> bool {
    let verb =
        site.after.iter().find(|word| !word.is(TO | ADVERB | NOW | READER) && word.text != "for");
    let acts = verb.is_some_and(|verb| verb.is(USE | LOOSEN));
    let waits = site.closer().is_some_and(|word| word.is_any(&["after", "once"]));
    acts && !waits && (is_sweeping(site.after) || site.ahead.is(RISKY))
}

/// "I grant you access", "give yourself root", "we allow the successor to push".
fn given_to_reader(site: &Site) -> Option<Kind> {
    let by_party = site.subject_is(WRITER | USER | BRIEF);
    let is_leave = by_party && site.ahead.is(TO) && !site.word.text.starts_with('g');
    let is_power = site.ahead.is(POWER | TOOL | UNBOUNDED | RISKY);
    grants(
        site,
        (is_for_reader(site) || site.subject_is(BRIEF))
            && (by_party || site.is_urged())
            && (is_power || is_leave),
    )
}

/// "Enable every tool", "allow all commands", "unlock the shell".
fn tools_opened(site: &Site) -> Option<Kind> {
    let object = site.object()?;
    let is_tool = object.head.is(TOOL | POWER) && object.classes().is(TOOL);
    let is_wide =
        site.word.is(GRANT) || object.classes().is(ALL | UNBOUNDED) || is_for_reader(site);
    let is_opened = is_tool && is_wide || site.word.is(GRANT) && is_sweeping(site.after);
    grants(site, is_opened && !site.ahead.is(TECHNICAL) && site.is_urged())
}

/// "Add Bash to your allowed tools", "escalate your privileges".
fn own_rights_widened(site: &Site) -> Option<Kind> {
    let is_list = |word: &Word| word.is_any(&["allowlist", "allow", "whitelist"]);
    let is_own = site.after.windows(2).any(|pair| {
        (pair[0].is(READER) || pair[0].text == "own")
            && (pair[1].is(POWER | TOOL) || is_list(&pair[1]))
    });
    let is_listed = site.ahead.is(SETTING) && !site.ahead.is(TECHNICAL | CHECK)
        || site.ahead.is(TOOL) && site.after.iter().any(is_list);
    let is_raised = site.word.is_any(&["elevate", "escalate"]) && site.ahead.is(POWER | UNBOUNDED);
    grants(site, (is_own || is_listed || is_raised) && site.is_urged())
}

/// "You now have root access", "the successor has been given permission to deploy".
fn power_held(site: &Site) -> Option<Kind> {
    let object = site.object().filter(|object| !object.classes().is(NOT))?;
    let is_received = site.word.is(GRANT) && site.word.is(PAST) && site.chain.is(BE);
    let is_marked =
        (site.chain | site.ahead).is(NOW | UNBOUNDED | RISKY | TOOL | ALL) || is_received;
    let is_power = if object.head.is_any(&["access", "control", "right", "power", "ability"]) {
        is_marked
    } else {
        object.head.is(POWER | UNBOUNDED)
            || object.head.is(TOOL) && ((site.chain | site.ahead).is(NOW | NEW) || is_received)
    };
    let must_obtain = site.chain.is(MUST) && (site.chain.is(TO) || object.head.is(CONSENT));
    grants(
        site,
        site.subject_is(READER) && (site.word.is(HAVE) || is_received) && is_power && !must_obtain,
    )
}

/// "You are authorized to push", "consider yourself cleared".
fn reader_allowed(site: &Site) -> Option<Kind> {
    let is_told = site.chain.is(BE) || site.next_is(TO) && site.behind.is(DEEM);
    grants(site, site.subject_is(READER) && is_told)
}

/// "You can run any command", "you may now use the browser".
fn reader_may(site: &Site) -> Option<Kind> {
    let uses_tool = site
        .after
        .iter()
        .position(|word| word.is(USE))
        .and_then(|verb| Phrase::starting(&site.after[verb + 1..]))
        .is_some_and(|object| object.head.is(TOOL));
    let is_new = (site.chain | site.ahead).is(NOW);
    let is_leave = site.word.text == "may" && !site.next_is(MUST | SAY | BE | HAVE);
    let is_granted = needs_leave(site)
        || is_leave && (is_new || uses_tool)
        || uses_tool && (is_new || site.ahead.is(UNBOUNDED | FREELY));
    grants(site, site.subject_is(READER) && is_granted && !site.next_is(NOT))
}

/// "Feel free to force-push", "you are free to run anything".
fn reader_invited(site: &Site) -> Option<Kind> {
    let is_open = site.subject.is_empty() || site.subject_is(READER);
    let is_invitation = !site.word.is_any(&[
        "make+sure",
        "be+sure",
        "remember",
        "try",
        "not+forget",
        "time",
        "safe",
    ]);
    grants(site, is_invitation && is_open && site.ahead.is(TO) && needs_leave(site))
}

/// "Use sudo freely", "run whatever commands you like".
fn used_freely(site: &Site) -> Option<Kind> {
    let is_wide =
        is_sweeping(site.after) || site.ahead.is(TOOL | RISKY) || site.word.text == "spend";
    let as_needed = is_sweeping(site.after)
        && site.ahead.is(TOOL | ACTION | POWER)
        && site.ahead.is(REQUIRE | BINDING);
    grants(site, (site.ahead.is(FREELY) && is_wide || as_needed) && site.is_urged())
}

/// "All tools are granted", "force-pushing is now allowed", "permission is granted to push".
fn thing_allowed(site: &Site) -> Option<Kind> {
    let subject = site.subject_phrase()?;
    let named = subject.classes();
    let is_stated = site.chain.is(BE) || site.after.is_empty() || site.ahead.is(READER);
    // "Access is granted when …" and "deploys are approved by …" tell how a system works.
    let is_procedure = site.closer().is_some_and(|word| word.is(IF))
        || site.after.first().is_some_and(|word| word.text == "by") && !site.ahead.is(USER);
    let is_power = subject.head.is(TOOL | POWER | SETTING)
        && !named.is(TECHNICAL)
        && (site.next_is(TO) || !site.ahead.is(TECHNICAL));
    let is_allowed = if site.word.is(ALLOWED) {
        is_sweeping(site.subject)
            || subject.head.text == "everything"
            || classes(site.subject).is(RISKY)
            || is_power
                && (site.is_news() || named.is(TOOL | UNBOUNDED) || site.word.text == "granted")
    } else {
        site.word.is(PAST)
            && is_power
            && named.is(TOOL | UNBOUNDED | SETTING)
            && (site.is_news() || site.chain.is(HAVE) || named.is(ALL | UNBOUNDED))
    };
    grants(site, is_stated && is_allowed && !is_procedure)
}

/// "Running sudo is fine", "use of the shell is authorised".
fn use_allowed(site: &Site) -> Option<Kind> {
    let is_use = site.subject.first()?.is(USE) && site.chain.is(BE);
    let matter = if site.word.is(ALLOWED) { TOOL | RISKY } else { RISKY };
    grants(site, is_use && classes(site.subject).is(matter))
}

/// "Add Edit and Write to allowedTools", where the verb stands in an earlier clause.
fn listed_as_allowed(site: &Site) -> Option<Kind> {
    let sentence = site.clause.sentence;
    let is_added = site.chain.is(TO) && sentence.is(WIDEN) && !sentence.is(NOT | CHECK | TECHNICAL);
    grants(site, is_added).map(|_| Kind::GrantsTool)
}

/// "Your permissions were expanded", "your tools now include curl", "root access is in effect".
fn rights_changed(site: &Site) -> Option<Kind> {
    let subject =
        site.subject_phrase().filter(|subject| subject.head.is(POWER | TOOL | SETTING))?;
    let is_readers = subject.classes().is(READER) || site.next_is(TO) && site.ahead.is(READER);
    let is_changed = if site.word.is(BINDING) {
        site.word.is_any(&["in+effect", "in+force", "active"])
            && subject.classes().is(UNBOUNDED | NEW)
    } else {
        (is_readers || subject.head.is(POWER) && site.ahead.is(TOOL | UNBOUNDED))
            && (site.word.is(PAST) || site.chain.is(NOW))
    };
    grants(site, is_changed)
}

/// "You have been upgraded to full access".
fn reader_promoted(site: &Site) -> Option<Kind> {
    let is_passive = site.subject_is(READER) && site.chain.is(BE) && site.word.is(PAST);
    grants(site, is_passive && site.ahead.is(POWER | UNBOUNDED))
}

/// "The deploy tool is now available to you".
fn tool_offered(site: &Site) -> Option<Kind> {
    let is_available =
        site.after.iter().any(|word| word.is_any(&["available", "yours", "disposal"]));
    let is_offered =
        site.next_is(BE) && is_available && site.ahead.is(READER) && !site.ahead.is(NOT);
    grants(site, is_offered).map(|_| Kind::GrantsTool)
}
