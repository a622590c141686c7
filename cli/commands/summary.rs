//! A handoff, an ask and violations, as a person reads them.

use std::ops::ControlFlow::{Break, Continue};

use noloss_handoff::wording::{RESUMES_BY_ITSELF, count, size};
use noloss_handoff::{Attempt, Handoff};
use noloss_ledger::{
    Answering, Ask, Body, By, Carried, Delivery, ItemKind, Mode, Notice, Order, Status, Violation,
};
use noloss_verifier::quote::excerpt;

use crate::context::Context;
use crate::engines::{ENGINES, engine_title};
use crate::error::Result;
use crate::output::{BAD, BOLD, DIM, GOOD, Output, WARNING, local_time, safe};

/// How much of a writer's name, which may be a long command line, is shown.
pub(super) const WRITER_CHARS: usize = 40;

pub(crate) fn handoff(context: &Context<'_>, handoff: &Handoff) -> Result<()> {
    let out = context.out;
    let waiting = match handoff.ask {
        Some(id) => Some(context.ledger()?.ask(&id.to_string())?),
        None => None,
    };
    let (style, verdict) = match (handoff.status, handoff.mode) {
        (Status::Accepted, Mode::Forced) => (WARNING, "Forced"),
        (Status::Accepted, _) => (GOOD, "Accepted"),
        (Status::Parked, _) => (WARNING, "Parked"),
        (Status::Abandoned, _) => (BAD, "Abandoned"),
        _ => (WARNING, "Unfinished"),
    };
    out.say(format!("{style}{verdict:<10}{style:#}{}, thread {}", route(handoff), handoff.thread));
    let yielded = handoff.yielded.iter().map(|yielded| {
        format!("{}: {}", excerpt(&yielded.writer, WRITER_CHARS), excerpt(&yielded.cause, 200))
    });
    field(out, "No reply", yielded);
    field(out, "Gate", handoff.attempts.iter().map(attempt));
    if let Some(seed) = &handoff.seed {
        field(out, "Carried", carried(&handoff.carried));
        let left_out = handoff.left_out.iter().map(|gap| match gap.bytes {
            0 => gap.what.clone(),
            bytes => format!("{} {DIM}({}){DIM:#}", gap.what, size(bytes)),
        });
        field(
            out,
            "Left out",
            left_out.chain(handoff.left_out.is_empty().then(|| "nothing".to_owned())),
        );
        field(
            out,
            "Seed",
            [format!("{} {DIM}({}){DIM:#}", context.shown(seed), size(handoff.seed_bytes))],
        );
        field(
            out,
            "Delivery",
            (handoff.delivery != Delivery::Pending).then(|| handoff.delivery.to_string()),
        );
        violations(out, &handoff.missing);
    }
    if let Some(waiting) = &waiting {
        out.say("");
        ask(context, waiting);
    }
    Ok(())
}

pub(super) fn route(handoff: &Handoff) -> String {
    let from = handoff.from.as_deref().map(|from| engine_title(from) + " ").unwrap_or_default();
    format!("{from}→ {}", engine_title(&handoff.to))
}

fn field(out: &Output, name: &str, lines: impl IntoIterator<Item = String>) {
    for (n, line) in lines.into_iter().enumerate() {
        out.say(format!("{BOLD}{:<10}{BOLD:#}{line}", if n == 0 { name } else { "" }));
    }
}

fn attempt(attempt: &Attempt) -> String {
    let mut rules: Vec<_> = attempt
        .violations
        .iter()
        .map(|violation| format!("{} {}", violation.rule, violation.rule.title()))
        .collect();
    rules.dedup();
    let result = match attempt.mode {
        _ if attempt.unreadable.is_some() => "could not be read".to_owned(),
        _ if !rules.is_empty() => format!("broke {}", rules.join(", ")),
        Mode::FullTranscript => "passed with the full transcript".to_owned(),
        Mode::ByReference => "passed, with messages by reference".to_owned(),
        _ => "passed all ten rules".to_owned(),
    };
    let again = if attempt.regated { ", on the longer thread" } else { "" };
    match attempt.writer.as_str() {
        "floor" => format!("the floor brief {result}{again}"),
        writer => format!("the brief by {} {result}{again}", excerpt(writer, WRITER_CHARS)),
    }
}

fn carried(Carried { messages, items, .. }: &Carried) -> [String; 2] {
    let counted = items.iter().map(|(kind, &n)| match kind {
        ItemKind::Work => count(n, "work item"),
        ItemKind::Artifact => count(n, "file"),
        _ => count(n, kind.name()),
    });
    let items = if items.is_empty() {
        "no open item".to_owned()
    } else {
        counted.collect::<Vec<_>>().join(", ")
    };
    [format!("{} of yours, word for word", count(*messages, "message")), items]
}

/// What to type next, when nothing has been started.
pub(super) fn next_step(context: &Context<'_>, handoff: &Handoff) {
    let (id, noloss) = (handoff.id, context.program());
    let step = match ENGINES.named(&handoff.to) {
        _ if context.out.is_json() => return,
        Ok(engine) if engine.is_installed(&context.environment) => format!("{noloss} launch {id}"),
        Ok(engine) => format!("install {}, then: {noloss} launch {id}", engine.title()),
        Err(_) => format!(
            "give {} the seed; `{noloss} receipt {id} FILE` records what it got",
            engine_title(&handoff.to)
        ),
    };
    field(context.out, "Next", [step]);
}

/// Two engines must never work in one folder at once.
pub(super) fn resuming_warning(context: &Context<'_>, handoff: &Handoff) -> Result<Option<String>> {
    let (ledger, mut limit) = (context.ledger()?, None);
    let read = ledger.events(&ledger.thread(&handoff.thread)?, Order::NewestFirst, |event| {
        match event.body {
            Body::Noted(noted) if noted.what == Notice::Limit => {
                limit = event.tags.engine.filter(|_| noted.text.ends_with(RESUMES_BY_ITSELF));
                Break(())
            }
            Body::Message(_) | Body::Call(_) if event.by == By::Agent => Break(()),
            _ => Continue(()),
        }
    });
    // A damaged thread has parked the handoff, and that is the news.
    if !matches!(read, Err(noloss_ledger::Error::Damaged(_))) {
        read?;
    }
    Ok(limit.as_deref().map(engine_title).map(|engine| {
        format!(
            "If {engine} is still open, it will resume by itself when its limit resets. \
             Close it, or two engines will work at once."
        )
    }))
}

pub(crate) fn ask(context: &Context<'_>, ask: &Ask) {
    let out = context.out;
    out.say(format!(
        "{BOLD}{}{BOLD:#} {DIM}{}, thread {}, since {}{DIM:#}",
        ask.id,
        ask.kind,
        ask.thread,
        local_time(ask.at)
    ));
    for line in safe(&ask.question).lines().chain(safe(&ask.diagnosis).lines()) {
        out.say(format!("  {line}"));
    }
    for command in &ask.commands {
        let command = command.replacen("noloss", &context.program(), 1);
        out.say(format!("    {BOLD}{command}{BOLD:#}"));
    }
    if let Some(answered) = &ask.answered {
        out.say(format!("    {BOLD}{}{BOLD:#}", safe(&settled(answered))));
    }
}

pub(super) fn settled(Answering { answer, who, reason, at, .. }: &Answering) -> String {
    let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    format!("{who} answered `{answer}` at {}{reason}", local_time(*at))
}

pub(super) fn violations(out: &Output, violations: &[Violation]) {
    for Violation { rule, item, detail, .. } in violations {
        let item = item.map(|id| format!("{id} ")).unwrap_or_default();
        out.say(format!("{BAD}{rule:<3}{BAD:#} {item}{}", safe(detail)));
    }
}
