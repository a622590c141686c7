//! A handoff, an item, an ask and violations, as a person reads them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use noloss::engines::Registry;
use noloss::handoff::wording::{self, count, size};
use noloss::handoff::{Attempt, Handoff};
use noloss::ledger::{Answering, Ask, By, Delivery, Item, ItemKind, Mode, Status, Violation};
use noloss::verifier::quote::excerpt;
use noloss::{Candidate, Project, Shown};

use crate::error::Result;
use crate::output::{BAD, BOLD, DIM, GOOD, Output, WARNING, local_time, safe, short_session};

/// How much of a writer's name, which may be a long command line, is shown.
pub(crate) const WRITER_CHARS: usize = 40;
pub(crate) const TITLE_CHARS: usize = 60;
const LABEL_WIDTH: usize = 10;

pub(crate) fn handoff(
    project: &Project,
    out: &Output,
    handoff: &Handoff,
    taken: Option<&Candidate>,
) -> Result<()> {
    // All reading comes first, so that an error never follows a printed result.
    let waiting = handoff.ask.map(|id| project.show(&id.to_string())).transpose()?;
    let (style, verdict) = match (handoff.status, handoff.mode) {
        (Status::Accepted, Mode::Forced) => (WARNING, "Forced"),
        (Status::Accepted, _) => (GOOD, "Accepted"),
        (Status::Parked, _) => (WARNING, "Parked"),
        (Status::Abandoned, _) => (BAD, "Abandoned"),
        _ => (WARNING, "Unfinished"),
    };
    out.say(format!("{style}{verdict:<10}{style:#}{}, thread {}", route(handoff), handoff.thread));
    field(out, "From", taken.into_iter().flat_map(conversation));
    let resumes = handoff.resumes.iter().map(|session| {
        format!("conversation {}, which is told only what it hasn't seen", short_session(session))
    });
    field(out, "Resumes", resumes);
    let yielded = handoff.yielded.iter().map(|yielded| {
        format!("{}: {}", excerpt(&yielded.writer, WRITER_CHARS), excerpt(&yielded.cause, 200))
    });
    field(out, "No reply", yielded);
    field(out, "Checked", handoff.attempts.iter().map(attempt));
    if handoff.status == Status::Accepted {
        let messages =
            format!("{} of yours, word for word", count(handoff.carried.messages, "message"));
        field(out, "Carried", [messages, item_counts(&handoff.carried.items)]);
        let left_out = handoff.left_out.iter().map(|gap| match gap.bytes {
            0 => gap.what.clone(),
            bytes => format!("{} {DIM}({}){DIM:#}", gap.what, size(bytes)),
        });
        let nothing = handoff.left_out.is_empty().then(|| "nothing".to_owned());
        field(out, "Left out", left_out.chain(nothing));
        let about =
            format!("{}, what {} reads first", size(handoff.seed_bytes), title(&handoff.to));
        let seed =
            handoff.seed.iter().map(|seed| format!("{} {DIM}({about}){DIM:#}", out.shown(seed)));
        field(out, "Seed", seed);
        let delivery =
            (handoff.delivery != Delivery::Pending).then(|| handoff.delivery.to_string());
        field(out, "Delivery", delivery);
        violations(out, &handoff.missing);
    }
    if let Some(Shown::Ask(waiting)) = &waiting {
        out.say("");
        ask(out, waiting);
    }
    Ok(())
}

/// A conversation's title, age and id, and then its folder.
fn conversation(Candidate { title, updated, session, folder, .. }: &Candidate) -> Vec<String> {
    let age = match Timestamp::now().duration_since(*updated).as_mins().max(0).unsigned_abs() {
        0 => "less than a minute".to_owned(),
        minutes @ ..120 => count(minutes, "minute"),
        minutes @ ..2880 => count(minutes / 60, "hour"),
        minutes => count(minutes / 1440, "day"),
    };
    let (title, id) = (safe(&excerpt(title, TITLE_CHARS)), short_session(session));
    let folder = folder.iter().map(|folder| {
        let gone = if folder.is_dir() { "" } else { ", which doesn't exist here" };
        format!("in {}{gone}", safe(&folder.to_string_lossy()))
    });
    [format!("“{title}”, last active {age} ago {DIM}({id}){DIM:#}")]
        .into_iter()
        .chain(folder)
        .collect()
}

/// An accepted handoff in one line, for when the successor is about to take the screen.
pub(crate) fn one_line(handoff: &Handoff) -> String {
    let left_out = Vec::from_iter(handoff.left_out.iter().map(|gap| gap.what.as_str()));
    format!(
        "Handoff {} to {} passed the gate, with {} of yours and {}. Left out: {}.",
        handoff.id,
        title(&handoff.to),
        count(handoff.carried.messages, "message"),
        count(handoff.carried.items.values().sum(), "open item"),
        if left_out.is_empty() { "nothing".to_owned() } else { left_out.join("; ") }
    )
}

/// An engine's name as its makers write it; any other name as it is.
pub(crate) fn title(engine: &str) -> String {
    wording::engine_title(&Registry::builtin(), engine)
}

pub(crate) fn route(handoff: &Handoff) -> String {
    if handoff.resumes.is_some() && handoff.from.as_ref() == Some(&handoff.to) {
        return format!("back to {}", title(&handoff.to));
    }
    let from = handoff.from.as_deref().map(|from| title(from) + " ").unwrap_or_default();
    format!("{from}→ {}", title(&handoff.to))
}

/// Lines under one label.
pub(crate) fn field(out: &Output, name: &str, lines: impl IntoIterator<Item = String>) {
    for (n, line) in lines.into_iter().enumerate() {
        out.say(format!("{BOLD}{:<LABEL_WIDTH$}{BOLD:#}{line}", if n == 0 { name } else { "" }));
    }
}

/// The same for sentences, which on a terminal are wrapped beside the label.
pub(crate) fn prose_field(out: &Output, name: &str, texts: impl IntoIterator<Item = String>) {
    let width = match out.is_interactive() {
        true => textwrap::termwidth().saturating_sub(LABEL_WIDTH).max(2 * LABEL_WIDTH),
        false => usize::MAX,
    };
    let lines =
        |text: String| Vec::from_iter(textwrap::wrap(&text, width).into_iter().map(Into::into));
    field(out, name, texts.into_iter().flat_map(lines));
}

fn attempt(attempt: &Attempt) -> String {
    let broken = |it: &Violation| format!("{} {}", it.rule, it.rule.title());
    let mut rules = Vec::from_iter(attempt.violations.iter().map(broken));
    rules.dedup();
    let result = match attempt.mode {
        _ if attempt.unreadable.is_some() => "could not be read".to_owned(),
        _ if !rules.is_empty() => format!("failed on {}", rules.join(", ")),
        Mode::FullTranscript if attempt.is_floor() => {
            "has every open item, and the full transcript".to_owned()
        }
        Mode::FullTranscript => "goes on as advice, beside the full transcript".to_owned(),
        Mode::ByReference => "has every open item, and points to your longer messages".to_owned(),
        _ => "has every open item and all that you typed".to_owned(),
    };
    let again = if attempt.regated { " (checked again, as more was said meanwhile)" } else { "" };
    match attempt.is_floor() {
        true => format!("the handoff {result}{again}"),
        false => format!("the draft by {} {result}{again}", excerpt(&attempt.writer, WRITER_CHARS)),
    }
}

/// Such as `2 work items, 1 decision`.
pub(crate) fn item_counts(items: &BTreeMap<ItemKind, u64>) -> String {
    let counted = items.iter().map(|(kind, &n)| match kind {
        ItemKind::Work => count(n, "work item"),
        ItemKind::Artifact => count(n, "file"),
        _ => count(n, kind.name()),
    });
    if items.is_empty() { "no open item".to_owned() } else { Vec::from_iter(counted).join(", ") }
}

/// An item's kind, with whatever is unusual about it.
pub(crate) fn item_kind(item: &Item) -> String {
    let marks = [
        (!item.is_open(), item.state.name()),
        (item.by == By::User, "yours"),
        (
            item.by == By::System && item.topic.as_deref() == Some(noloss::settings::TOPIC),
            "noloss.toml",
        ),
        (item.is_open() && item.started, "in progress"),
        (item.inferred, "inferred"),
    ];
    match Vec::from_iter(marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark))) {
        marks if marks.is_empty() => item.kind.to_string(),
        marks => format!("{} ({})", item.kind, marks.join(", ")),
    }
}

pub(crate) fn ask(out: &Output, ask: &Ask) {
    let Ask { id, kind, thread, at, .. } = ask;
    out.say(format!(
        "{BOLD}{id}{BOLD:#} {DIM}{kind}, thread {thread}, since {}{DIM:#}",
        local_time(*at)
    ));
    for line in safe(&ask.question).lines().chain(safe(&out.runnable(&ask.diagnosis)).lines()) {
        out.say(format!("  {line}"));
    }
    for command in &ask.commands {
        out.say(format!("    {BOLD}{}{BOLD:#}", command.replacen("noloss", out.program(), 1)));
    }
    if let Some(answered) = &ask.answered {
        out.say(format!("    {BOLD}{}{BOLD:#}", safe(&settled(answered))));
    }
}

pub(crate) fn settled(Answering { answer, who, reason, at, .. }: &Answering) -> String {
    let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    format!("{who} answered `{answer}` at {}{reason}", local_time(*at))
}

pub(crate) fn violations(out: &Output, violations: &[Violation]) {
    for Violation { rule, item, detail, .. } in violations {
        let item = item.map(|id| format!("{id} ")).unwrap_or_default();
        out.say(format!("{BAD}{rule:<3}{BAD:#} {item}{}", safe(detail)));
    }
}
