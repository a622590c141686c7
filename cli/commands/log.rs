//! `log`, `search` and `export`: going through a thread's events.

use clap::Args;
use clap::builder::PossibleValuesParser;
use noloss_ledger::{By, Event, Line, Order};
use noloss_verifier::quote::excerpt;
use serde::Serialize;

use super::history::{Match, Rewound};
use crate::context::Context;
use crate::error::{Exit, Failure, Result};
use crate::output::{BOLD, DIM, local_time};
use crate::threads::View;

const KINDS: &[&str] = &[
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
    "context",
    "received",
];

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
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) rewound: bool,
}

impl Log {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let (view, out) = (context.view()?, context.out);
        let wanted = |line: &Line<'_>| {
            (self.by.is_empty() || self.by.iter().any(|&by| line.is_by(by)))
                && (self.kind.is_empty() || self.kind.iter().any(|kind| kind == line.kind()))
        };
        let (mut separator, rewound) = ("[", view.rewound_after(self.after)?);
        view.each_event(self.after, wanted, |event| {
            if out.is_json() {
                let blob = event.body.blob().filter(|_| self.full);
                let whole_text =
                    blob.map(|blob| view.ledger.blob(&view.thread, blob)).transpose()?;
                let whole = Whole { event, whole_text, rewound: rewound.holds(event) };
                let json = serde_json::to_vec(&whole).map_err(noloss_ledger::Error::from)?;
                return Ok(out.bytes(&[std::mem::replace(&mut separator, ",").as_bytes(), &json]));
            }
            if self.full {
                out.say(heading(event, &rewound));
                return Ok(out.text(&(view.full_text(event)? + "\n\n")));
            }
            let text = excerpt(event.body.text().unwrap_or_default(), 90);
            out.say(format!(
                "{DIM}{:>5} {}{DIM:#} {:<6} {BOLD}{}{BOLD:#} {text}",
                event.seq,
                event.id,
                event.by,
                rewound.describe(event)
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
pub(super) fn heading(event: &Event, rewound: &Rewound) -> String {
    format!(
        "{BOLD}{} {}: {}{BOLD:#} {DIM}seq {}, {}{DIM:#}",
        event.id,
        event.by,
        rewound.describe(event),
        event.seq,
        local_time(event.at)
    )
}

#[derive(Args)]
pub(crate) struct Search {
    /// What to look for, literally, in either case
    text: String,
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
