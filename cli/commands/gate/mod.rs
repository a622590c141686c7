//! `gate`: the gates on the quality of work.

mod judges;
mod record;
mod review;
mod score;

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use clap::Subcommand;
use jiff::Timestamp;
use noloss_ledger::{Ask, Id};
use noloss_review::{Answer, Folder, Gatekeeper, Settled};
use serde::Serialize;

use crate::context::Context;
use crate::error::{Exit, Failure, Result};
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
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        match self {
            Self::Record(command) => command.run(context),
            Self::Refuse(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Calibrate(command) => command.run(context),
            Self::Score(command) => command.run(context),
            Self::Review(command) => command.run(context),
            Self::Route(command) => command.run(context),
        }
    }
}

/// Settles a gate's ask. Only an approval that could not be carried out is a refusal.
pub(super) fn answer(
    context: &Context<'_>,
    ask: &Ask,
    answer: Answer<'_>,
    who: &str,
) -> Result<Exit> {
    let settled = context.gatekeeper(&ask.thread)?.answer(ask, answer, who, Timestamp::now())?;
    let out = context.out;
    out.report(&settled, |settled| match settled {
        Settled::Record(write) => record::print(out, write),
        Settled::Score(scored) => score::print(out, scored),
        Settled::Step(answered) => review::print_answer(out, answered),
        _ => {}
    });
    Ok(match (answer, &settled) {
        (Answer::Approve(_), Settled::Record(write)) => record::exit(write),
        _ => Exit::Done,
    })
}

impl Context<'_> {
    fn gatekeeper<'a>(&'a self, thread: &'a str) -> Result<Gatekeeper<'a>> {
        Ok(Gatekeeper::new(self.ledger()?, thread, &self.settings()?.defaults))
    }

    /// Runs a gate in the thread that a write goes to, and says which that was.
    fn gated<T>(
        &self,
        gate: impl FnOnce(Gatekeeper<'_>) -> Result<T, noloss_review::Error>,
    ) -> Result<Gated<T>> {
        let thread = self.thread_to_write()?;
        Ok(Gated { result: gate(self.gatekeeper(&thread)?)?, thread })
    }

    fn workspace(&self) -> Result<Folder> {
        Ok(Folder::new(&self.project.root, &self.here)?)
    }
}

/// A gate's result, and the thread that holds it.
#[derive(Serialize)]
struct Gated<T> {
    #[serde(flatten)]
    result: T,
    thread: String,
}

impl<T: Serialize> Gated<T> {
    fn report(&self, out: &Output, print: fn(&Output, &T)) {
        out.report(self, |_| {
            print(out, &self.result);
            out.say(format!("{DIM}Recorded in thread {}.{DIM:#}", self.thread));
        });
    }
}

fn read(path: &Path) -> Result<String> {
    input::read_up_to(path, MAX_INPUT_BYTES)
}

/// Reads a file in one of the gates' formats, naming it in any error.
fn parse<T: FromStr<Err = noloss_review::Error>>(path: &Path) -> Result<T> {
    read(path)?.parse().map_err(|error| Failure::from(error).at(input::name(path)))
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
        out.say(format!(
            "A person decides: noloss answer {ask} --approve, or --reject --reason TEXT"
        ));
    }
}
