//! `gate`: the gates on the quality of work.

mod record;
mod review;
mod score;

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use clap::Subcommand;
use noloss::ledger::Id;
use noloss::review::Settled;
use noloss::{Gated, Project};
use serde::Serialize;

use crate::error::{Exit, Result};
use crate::input;
use crate::output::{BAD, DIM, GOOD, Output, WARNING, safe};

/// The most that a gates file, a patch, a contract, a review or a result may be.
const MAX_INPUT_BYTES: u64 = 1 << 20;

#[derive(Subcommand)]
pub(crate) enum Gate {
    /// Patch a record, if the declared gates let it make that transition
    Record(record::Record),
    /// Return a record that passed, as the seat that received it
    Refuse(record::Refuse),
    /// Show a record and where it stands, or list them all
    Show(record::Show),
    /// Measure a judge against a gate's reference cases
    Calibrate(record::Calibrate),
    /// Score a job's work against its criteria
    Score(score::Score),
    /// Check a reviewer's decision on a step, and act on it
    Review(review::Review),
    /// Say which role gets the work after this result
    Route(review::Route),
}

impl Gate {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        match self {
            Self::Record(command) => command.run(project, out),
            Self::Refuse(command) => command.run(project, out),
            Self::Show(command) => command.run(project, out),
            Self::Calibrate(command) => command.run(project, out),
            Self::Score(command) => command.run(project, out),
            Self::Review(command) => command.run(project, out),
            Self::Route(command) => command.run(project, out),
        }
    }
}

/// Prints what the answer to a gate's ask led to. Only an approval that could not be carried out is a refusal.
pub(super) fn report_answer(out: &Output, settled: &Settled, approved: bool) -> Exit {
    out.report(settled, |settled| match settled {
        Settled::Record(write) => record::print(out, write),
        Settled::Score(scored) => score::print(out, scored),
        Settled::Step(answered) => review::print_answer(out, answered),
        _ => {}
    });
    match settled {
        Settled::Record(write) if approved => record::exit(write),
        _ => Exit::Done,
    }
}

fn report<T: Serialize>(out: &Output, gated: &Gated<T>, print: fn(&Output, &T)) {
    out.report(gated, |_| {
        print(out, &gated.result);
        out.say(format!("{DIM}Recorded in thread {}.{DIM:#}", gated.thread));
    });
}

fn read(path: &Path) -> Result<String> {
    input::read_up_to(path, MAX_INPUT_BYTES)
}

/// Reads a file in one of the gates' formats, naming it in any error.
fn parse<T: FromStr<Err = noloss::review::Error>>(path: &Path) -> Result<T> {
    input::parse(path, MAX_INPUT_BYTES)
}

/// The first line of a result, coloured as its exit status.
fn headline(out: &Output, exit: Exit, word: impl Display, rest: &str) {
    let style = match exit {
        Exit::Done => GOOD,
        Exit::Parked => WARNING,
        Exit::Refused | Exit::Failed => BAD,
    };
    out.say(format!("{style}{word}{style:#}: {}", safe(rest)));
}

fn indented<'a>(out: &Output, texts: impl IntoIterator<Item = &'a String>) {
    for line in texts.into_iter().flat_map(|text| text.lines()) {
        out.say(format!("  {}", safe(line)));
    }
}

fn how_to_answer(out: &Output, ask: Option<Id>) {
    if let Some(ask) = ask {
        let noloss = out.program();
        out.say(format!(
            "A person decides: {noloss} answer {ask} --approve, or --reject --reason TEXT"
        ));
    }
}
