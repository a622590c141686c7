//! `log`, `search` and `export`: going through a thread's events.

use clap::Args;
use noloss::ledger::{By, EventKind};
use noloss::verifier::quote::excerpt;
use noloss::{LogFilter, Logged, Match, Project, Within};

use crate::args::one_of;
use crate::error::{Exit, Result};
use crate::output::{BOLD, DIM, Output, local_time, short};

#[derive(Args)]
pub(crate) struct Log {
    /// Only events by these: user, agent, tool, system
    #[arg(long, value_delimiter = ',', value_name = "WHO")]
    by: Vec<By>,
    /// Only events of these kinds
    #[arg(long, value_delimiter = ',', value_parser = one_of(EventKind::ALL))]
    kind: Vec<EventKind>,
    /// Only events after this seq
    #[arg(long, value_name = "SEQ", default_value_t = 0, hide_default_value = true)]
    after: u64,
    /// Print every text whole
    #[arg(long)]
    full: bool,
}

impl Log {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let mut filter = LogFilter::default();
        (filter.by, filter.kinds) = (self.by, self.kind);
        (filter.after, filter.full) = (self.after, self.full);
        let mut separator = "[";
        project.log(&filter, |logged| {
            if out.is_json() {
                return out.json_after(std::mem::replace(&mut separator, ","), &logged);
            }
            if let Some(text) = &logged.full_text {
                out.say(heading(&logged));
                return out.text(&format!("{text}\n\n"));
            }
            let (event, what) = (&logged.event, logged.description());
            let (seq, id, by) = (event.seq, short(event.id), event.by);
            let text = excerpt(event.body.text().unwrap_or_default(), 90);
            out.say(format!("{DIM}{seq:>5} {id}{DIM:#} {by:<6} {BOLD}{what}{BOLD:#} {text}"));
            out.bytes(&[])
        })?;
        if out.is_json() {
            let _ = out.bytes(&[if separator == "[" { b"[]\n" } else { b"]\n" }]);
        }
        Ok(Exit::Done)
    }
}

/// The line above an event's text.
pub(super) fn heading(logged: &Logged) -> String {
    let (event, what) = (&logged.event, logged.description());
    let (id, by, seq, at) = (event.id, event.by, event.seq, local_time(event.at));
    format!("{BOLD}{id} {by}: {what}{BOLD:#} {DIM}seq {seq}, {at}{DIM:#}")
}

#[derive(Args)]
pub(crate) struct Search {
    /// What to look for, literally, in either case
    text: String,
    /// Look in every thread
    #[arg(long, short)]
    all: bool,
}

impl Search {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let matches = project
            .search(&self.text, if self.all { Within::AllThreads } else { Within::Thread })?;
        let none = match self.all {
            true => "No thread holds that.".to_owned(),
            false => {
                let thread = project.current_thread()?;
                format!("Nothing in thread {thread} holds that; --all looks in every thread.")
            }
        };
        let row = |Match { id, by, what, text, thread, engine, at, .. }: &Match| {
            let engine = engine.as_ref().map(|engine| format!(", {engine}")).unwrap_or_default();
            let place = format!("{thread}{engine}, {}", local_time(*at));
            vec![short(*id), place, format!("{by}: {what}"), text.clone()]
        };
        out.report(&matches, |matches| {
            out.table(&["id", "where", "event", "text"], matches.iter().map(row), &none);
        });
        Ok(Exit::Done)
    }
}

pub(super) fn export(project: &Project, out: &Output) -> Result<Exit> {
    project.export(|line| out.bytes(&[line, b"\n"]))?;
    Ok(Exit::Done)
}
