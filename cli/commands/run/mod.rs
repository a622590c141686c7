//! `run`: one engine after another, with a gated handoff between each two.

mod ask;
mod decide;
mod settings;
mod signs;
mod supervisor;
mod watch;

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::num::NonZeroU32;
use std::str::FromStr;

use clap::Args;
use noloss_engines::Launch;
use noloss_ledger::Hash;

use super::handoff::Drafting;
use crate::context::Context;
use crate::engines::{ENGINES, Engine};
use crate::error::{Exit, Failure, Result};
pub(super) use ask::answer;
use decide::Relay;
pub(crate) use settings::RunSettings;
use settings::Share;
pub(super) use supervisor::Report;
use supervisor::Supervisor;

#[derive(Args)]
pub(crate) struct Run {
    /// The engine to start, with any arguments for each of its starts: claude, or 'claude --model opus'
    #[arg(value_name = "ENGINE")]
    first: Runner,
    /// An engine to take over, given the same way. Repeat it for more
    #[arg(long, value_name = "ENGINE")]
    then: Vec<Runner>,
    /// Begin with a handoff of the current thread
    #[arg(long)]
    carry: bool,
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

/// An engine, and the arguments that it always gets.
#[derive(Clone)]
struct Runner {
    engine: Engine,
    args: Vec<OsString>,
}

impl FromStr for Runner {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        let mut words = shlex::split(line).ok_or("a quote is never closed")?.into_iter();
        let engine = ENGINES.named(&words.next().unwrap_or_default());
        let engine = engine.map_err(|error| error.to_string())?;
        Ok(Self { engine, args: words.map(OsString::from).collect() })
    }
}

impl Run {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let runners: Vec<_> = [&self.first].into_iter().chain(&self.then).collect();
        let first_args = [self.first.args.as_slice(), &self.first_args].concat();
        let unseeded = |engine, args: &[OsString]| {
            let environment = context.successor_environment();
            Launch::new(&ENGINES, engine, context.surface(), args, &context.here, &environment)
        };
        // Whatever would fail at a wind-down, with nobody there, fails now.
        let first = unseeded(self.first.engine, &first_args)?;
        self.then.iter().try_for_each(|then| unseeded(then.engine, &then.args).map(drop))?;
        let models = self.drafting.models(context)?;
        let relay = Relay::new(self.settings(context)?, runners.len());
        let _alone = lock_folder(context)?;
        context.ledger()?;

        let (surface, phase) = (first.surface(), self.phase.as_deref());
        let report = Report::default();
        let mut supervisor = Supervisor { context, runners, surface, models, phase, relay, report };
        let mut next = if self.carry { supervisor.carry(&first_args)? } else { Some(first) };
        while let Some(launch) = next {
            next = supervisor.see_through(launch)?;
        }
        supervisor.conclude()
    }

    fn settings(&self, context: &Context<'_>) -> Result<RunSettings> {
        let (all, mut run) = (context.settings()?, context.settings()?.run.clone());
        run.context_share = self.context_share.or(run.context_share);
        run.budget_share = self.budget_share.or(run.budget_share);
        run.max_wind_downs = self.max_wind_downs.unwrap_or(run.max_wind_downs);
        if run.budget_share.is_some() && all.budget.caps().is_empty() {
            let remedy = format!("set one under [budget] in {}", crate::settings::FILE);
            return Err(Failure::new(
                "settings",
                format!("a share of the budget needs a cap; {remedy}"),
            ));
        }
        Ok(run)
    }
}

/// Two runs in one folder would have two engines work at once. The lock ends with the process.
fn lock_folder(context: &Context<'_>) -> Result<File> {
    let folder = Hash::of(context.here.as_os_str().as_encoded_bytes());
    let path = context.project.made_folder()?.join(format!("run-{folder:.16}.lock"));
    let file = File::create(&path).map_err(Failure::writing(&path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(Failure::writing(&path)(error)),
        Err(TryLockError::WouldBlock) => Err(Failure::new(
            "busy",
            "another `noloss run` is at work in this folder; end it, or use a worktree of your own",
        )),
    }
}
