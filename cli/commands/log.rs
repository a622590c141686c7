//! `log`, `search` and `export`: going through a thread's events.

use std::ops::ControlFlow::{self, Break, Continue};

use clap::Args;
use clap::builder::PossibleValuesParser;
use noloss_handoff::wording::describe;
use noloss_ledger::{Body, By, Event, Id, Line, Order};
use noloss_verifier::quote::excerpt;
use serde::Serialize;

use crate::context::Context;
use crate::error::{Exit, Failure, Result};
use crate::output::{BOLD, DIM, local_time};
use crate::threads::View;

const KINDS: [&str; 12] = [
    "message",
    "opened",
    "closed",
    "reopened",
    "started",
    "retired",
    "retracted",
    "spent",
    "capped",
    "call",
    "result",
    "noted",
];
/// Events are fetched in runs of this many, since the ledger can't be asked for a long text during a scan.
const RUN: usize = 500;
/// How much is shown on each side of a match.
const AROUND_BYTES: usize = 60;

#[derive(Args)]
pub(crate) struct Log {
    /// Only events by these: user, agent, tool, system
    #[arg(long, value_delimiter = ',', value_name = "WHO")]
    by: Vec<By>,
    /// Only events of these kinds
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(KINDS))]
    kind: Vec<String>,
    /// Only events after this seq
    #[arg(long, value_name = "SEQ", default_value_t = 0, hide_default_value = true)]
    after: u64,
    /// Print every text whole
    #[arg(long)]
    full: bool,
}

/// An event, with its whole text where the event holds only the ends.
#[derive(Serialize)]
pub(crate) struct Whole<'a> {
    #[serde(flatten)]
    pub(crate) event: &'a Event,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) whole_text: Option<String>,
}

impl Log {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let (view, out) = (context.view()?, context.out);
        let wanted = |line: &Line<'_>| {
            (self.by.is_empty() || self.by.iter().any(|&by| line.is_by(by)))
                && (self.kind.is_empty() || self.kind.iter().any(|kind| kind == line.kind()))
        };
        let mut separator = "[";
        view.each_event(self.after, wanted, |event| {
            if out.is_json() {
                let blob = event.body.blob().filter(|_| self.full);
                let whole_text =
                    blob.map(|blob| view.ledger.blob(&view.thread, blob)).transpose()?;
                let json = serde_json::to_vec(&Whole { event, whole_text })
                    .map_err(noloss_ledger::Error::from)?;
                return Ok(out.bytes(&[std::mem::replace(&mut separator, ",").as_bytes(), &json]));
            }
            if self.full {
                out.say(heading(event));
                return Ok(out.text(&(view.full_text(event)? + "\n\n")));
            }
            let text = excerpt(event.body.text().unwrap_or_default(), 90);
            out.say(format!(
                "{DIM}{:>5} {}{DIM:#} {:<6} {BOLD}{}{BOLD:#} {text}",
                event.seq,
                event.id,
                event.by,
                describe(event)
            ));
            Ok(out.bytes(&[]))
        })?;
        if out.is_json() {
            let _ = out.bytes(&[if separator == "[" { b"[]\n" } else { b"]\n" }]);
        }
        Ok(Exit::Done)
    }
}

/// The line above an event's text.
pub(super) fn heading(event: &Event) -> String {
    format!(
        "{BOLD}{} {}: {}{BOLD:#} {DIM}seq {}, {}{DIM:#}",
        event.id,
        event.by,
        describe(event),
        event.seq,
        local_time(event.at)
    )
}

#[derive(Args)]
pub(crate) struct Search {
    /// What to look for, literally, in either case
    text: String,
}

/// An event that holds what was searched for.
#[derive(Serialize)]
pub(crate) struct Match {
    pub(crate) seq: u64,
    pub(crate) id: Id,
    pub(crate) by: By,
    pub(crate) what: String,
    /// The text around the first match.
    pub(crate) text: String,
}

impl Search {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let view = context.view()?;
        context.out.report(&view.search(&self.text)?, |matches| {
            let row = |found: &Match| {
                vec![
                    found.id.to_string(),
                    format!("{}: {}", found.by, found.what),
                    found.text.clone(),
                ]
            };
            let none = format!("Nothing in thread {} holds that.", view.thread.name);
            context.out.table(&["id", "event", "text"], matches.iter().map(row), &none);
        });
        context.remind_of_unread()?;
        Ok(Exit::Done)
    }
}

pub(super) fn export(context: &Context<'_>) -> Result<Exit> {
    let View { ledger, thread } = context.view()?;
    ledger.lines(&thread, Order::After(0), |line| {
        Ok::<_, Failure>(context.out.bytes(&[line, b"\n"]))
    })?;
    Ok(Exit::Done)
}

impl View<'_> {
    /// The events that hold `text`, oldest first.
    pub(crate) fn search(&self, text: &str) -> Result<Vec<Match>> {
        let pattern = regex::RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        let pattern = pattern.map_err(|_| {
            Failure::invalid("that text is too long to search for; give a part of it")
        })?;
        let mut matches = Vec::new();
        self.each_event(
            0,
            |_| true,
            |event| {
                let whole = self.full_text(event)?;
                if let Some(found) = pattern.find(&whole).filter(|_| event.body.text().is_some()) {
                    let from =
                        whole.floor_char_boundary(found.start().saturating_sub(AROUND_BYTES));
                    let around = whole
                        .get(from..whole.ceil_char_boundary(found.end() + AROUND_BYTES))
                        .unwrap_or_default();
                    matches.push(Match {
                        seq: event.seq,
                        id: event.id,
                        by: event.by,
                        what: describe(event),
                        text: excerpt(around, usize::MAX),
                    });
                }
                Ok(Continue(()))
            },
        )?;
        Ok(matches)
    }

    /// All that an event says. One that only points at others says what they did.
    pub(crate) fn full_text(&self, event: &Event) -> Result<String> {
        let text_of =
            |event: &Event| Ok(self.ledger.whole_text(&self.thread, event)?.unwrap_or_default());
        let pointed_at = |ids: &[Id]| {
            let texts = ids.iter().map(|&id| text_of(&self.ledger.event(&self.thread, id)?));
            Ok(texts.collect::<Result<Vec<_>>>()?.join("\n\n"))
        };
        match &event.body {
            Body::Retired { retires } => pointed_at(&[*retires]),
            Body::Retracted { retracts } => pointed_at(retracts),
            Body::Opened(opened) if let Some(why) = &opened.why => {
                Ok(format!("{}\n\nWhy: {why}", opened.text))
            }
            Body::Message(message) if let Some(question) = &message.answers => {
                Ok(format!("{}\n\nIn answer to: {question}", message.text))
            }
            _ => text_of(event),
        }
    }

    fn each_event(
        &self,
        mut after: u64,
        wanted: impl Fn(&Line<'_>) -> bool,
        mut each: impl FnMut(&Event) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        loop {
            let mut run = Vec::<Event>::new();
            self.ledger.lines(&self.thread, Order::After(after), |bytes| {
                if Line::read(bytes).is_none_or(|line| wanted(&line)) {
                    run.push(serde_json::from_slice(bytes)?);
                }
                Ok::<_, noloss_ledger::Error>(if run.len() == RUN {
                    Break(())
                } else {
                    Continue(())
                })
            })?;
            for event in &run {
                if each(event)?.is_break() {
                    return Ok(());
                }
            }
            match run.get(RUN - 1) {
                Some(last) if last.seq > after => after = last.seq,
                _ => return Ok(()),
            }
        }
    }
}
