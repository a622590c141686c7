//! `run`: one engine after another, with a gated handoff between each two.

use std::ffi::OsString;
use std::num::NonZeroU32;

use clap::Args;
use noloss::settings::Share;
use noloss::{Project, RunRequest, Runner, Shown};

use super::launch::start;
use super::models::Drafting;
use crate::error::{Exit, Failure, Result};
use crate::output::Output;
use crate::summary;

#[derive(Args)]
pub(crate) struct Run {
    /// The engine to start, with any arguments for each of its starts: claude, or 'claude --model opus'
    #[arg(value_name = "ENGINE")]
    first: String,
    /// An engine to take over, given the same way. Repeat it for more
    #[arg(long, value_name = "ENGINE")]
    then: Vec<String>,
    /// Begin with a handoff of the current thread
    #[arg(long)]
    carry: bool,
    /// Go back to the first engine's conversation between two turns, once its limit has reset
    #[arg(long)]
    back: bool,
    /// Start a fresh conversation when this share of the context is full, such as 0.8
    #[arg(long, value_name = "SHARE")]
    context_share: Option<Share>,
    /// Change engine when this share of the budget is spent
    #[arg(long, value_name = "SHARE")]
    budget_share: Option<Share>,
    /// Stop and ask at this many wind-downs in a row [default: 5]
    #[arg(long, value_name = "N")]
    max_wind_downs: Option<NonZeroU32>,
    #[command(flatten)]
    drafting: Drafting,
    /// The phase of the work, for the audit
    #[arg(long, value_name = "P")]
    phase: Option<String>,
    /// Arguments for the first start only, such as a prompt or --resume
    #[arg(last = true, value_name = "ENGINE ARGS")]
    first_args: Vec<OsString>,
}

impl Run {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let mut request =
            RunRequest::new(runner(project, &self.first)?, start(out, self.first_args));
        request.then = self.then.iter().map(|line| runner(project, line)).collect::<Result<_>>()?;
        (request.carry, request.back, request.phase) = (self.carry, self.back, self.phase);
        (request.context_share, request.budget_share) = (self.context_share, self.budget_share);
        request.max_wind_downs = self.max_wind_downs;
        request.models = self.drafting.models(project)?;
        let report = project.run(&request)?;
        let ask = report.ask.map(|id| project.show(&id.to_string())).transpose()?;
        out.report(&report, |_| {
            if let Some(Shown::Ask(ask)) = &ask {
                summary::ask(out, ask);
            }
        });
        Ok(if ask.is_some() { Exit::Parked } else { Exit::Done })
    }
}

/// An engine's name, and then its arguments.
fn runner(project: &Project, line: &str) -> Result<Runner> {
    let unclosed =
        || Failure::new("usage", format!("a quote is never closed in `{line}`; close it"));
    let mut words = noloss::text::split_command_line(line).ok_or_else(unclosed)?.into_iter();
    let engine = project.engine(&words.next().unwrap_or_default())?.clone();
    Ok(Runner { engine, args: words.map(OsString::from).collect() })
}
