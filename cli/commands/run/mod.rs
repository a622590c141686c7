//! `run`: one engine after another, with a gated handoff between each two.

mod ask;
mod decide;
mod settings;
mod signs;
mod watch;

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::num::NonZeroU32;
use std::str::FromStr;

use clap::Args;
use jiff::Timestamp;
use noloss_engines::{Engine, Launch, Surface};
use noloss_handoff::Handoff;
use noloss_handoff::wording::{count, engine_title};
use noloss_ledger::{Hash, Id, Status};
use serde::Serialize;

use super::handoff::{Drafting, Models};
use super::{launch, summary};
use crate::attend::Ended;
use crate::context::Context;
use crate::error::{Exit, Failure, Result};
pub(super) use ask::answer;
use decide::{Cause, Relay, Then};
pub(crate) use settings::RunSettings;
use settings::Share;
use watch::{Left, Watch, budget_spent};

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
        let engine = words.next().unwrap_or_default().parse::<Engine>();
        let engine = engine.map_err(|error| error.to_string())?;
        Ok(Self { engine, args: words.map(OsString::from).collect() })
    }
}

/// How a run ended.
#[derive(Default, Serialize)]
struct Report {
    status: Ending,
    /// The thread, unless nothing was said.
    thread: Option<String>,
    /// Oldest first, each as it now stands.
    handoffs: Vec<Handoff>,
    /// What a parked run waits for.
    ask: Option<Id>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "snake_case")]
enum Ending {
    #[default]
    Finished,
    Parked,
}

impl Run {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let runners: Vec<_> = [&self.first].into_iter().chain(&self.then).collect();
        let first_args = [self.first.args.as_slice(), &self.first_args].concat();
        let unseeded = |engine, args: &[OsString]| {
            let environment = context.successor_environment();
            Launch::unseeded(engine, context.surface(), args, &context.here, &environment)
        };
        // Whatever would fail at a wind-down, with nobody there, fails now.
        let first = unseeded(self.first.engine, &first_args)?;
        self.then.iter().try_for_each(|then| unseeded(then.engine, &then.args).map(drop))?;
        let models = self.drafting.models(context)?;
        let relay = Relay::new(self.settings(context)?, runners.len());
        let _alone = lock_folder(context)?;
        context.ledger()?;

        let (surface, phase) = (first.surface(), self.phase.as_deref());
        let mut race =
            Race { context, runners, surface, models, phase, relay, report: Report::default() };
        let mut next = match self.carry {
            true => race.carry(&first_args)?,
            false => Some(first),
        };
        while let Some(launch) = next {
            next = race.leg(launch)?;
        }
        race.conclude()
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

/// A run in progress.
struct Race<'a> {
    context: &'a Context<'a>,
    runners: Vec<&'a Runner>,
    surface: Surface,
    models: Models<'a>,
    phase: Option<&'a str>,
    relay: Relay,
    report: Report,
}

impl<'a> Race<'a> {
    fn runner(&self) -> &'a Runner {
        self.runners[self.relay.current()]
    }

    fn carry(&mut self, args: &[OsString]) -> Result<Option<Launch>> {
        let thread = self.context.thread_to_write()?;
        let Some(handoff) = self.hand_off(&thread, None)? else { return Ok(None) };
        summary::warn_of_resuming(self.context, &handoff)?;
        ask::supersede(self.context, &thread)?;
        launch::prepare(self.context, &handoff, self.runner().engine, self.surface, args).map(Some)
    }

    /// Runs one engine to its end, and gives the launch of the next, if one is to follow.
    fn leg(&mut self, launch: Launch) -> Result<Option<Launch>> {
        let (context, engine) = (self.context, self.runner().engine);
        let seeded_by = self.report.handoffs.last().cloned();
        let naming_seed = |failure| match &seeded_by {
            Some(handoff) => launch::naming_seed(context, handoff)(failure),
            None => failure,
        };
        let seed = seeded_by.as_ref().map(|handoff| handoff.id);
        let mut watch = Watch::new(context, engine, launch.surface(), seed)?;
        let ended = context
            .attend(launch.self_contained(), |running| self.relay.due(&watch.look(running)?))
            .map_err(naming_seed)?;
        let Some(Left { thread, limit, user_spoke }) = watch.finish()? else {
            return ended.check(engine).map(|()| None).map_err(naming_seed);
        };
        self.report.thread = Some(thread.clone());
        // A user who leaves the only engine at its limit wants no successor.
        let was_left = matches!(ended, Ended::Well)
            && self.runners.len() == 1
            && self.surface == Surface::Terminal;
        let cause = match (&ended, limit) {
            (Ended::For(cause), _) => *cause,
            (Ended::Well | Ended::Failed(_), Some(lifts)) if !was_left => Cause::Limit { lifts },
            _ => return ended.check(engine).map(|()| None),
        };
        context.out.remark(format!("{} {}.", engine.title(), cause.told()));

        let then = self.relay.pass(cause, user_spoke, Timestamp::now());
        let Some(handoff) = self.hand_off(&thread, Some((engine, cause)))? else { return Ok(None) };
        if let Then::Ask(stop) = then {
            self.report.ask = Some(ask::put(context, stop, &handoff)?.id);
            return Ok(None);
        }
        let Runner { engine, args } = self.runner();
        launch::prepare(context, &handoff, *engine, self.surface, args).map(Some)
    }

    /// Hands the thread to the engine whose turn it is. `None` if the gate parked it.
    fn hand_off(&mut self, thread: &str, from: Option<(Engine, Cause)>) -> Result<Option<Handoff>> {
        let context = self.context;
        let mut options = self.models.options(context, thread, self.runner().engine.name())?;
        options.from = from.map(|(engine, _)| engine.to_string());
        options.reason = from.map(|(_, cause)| cause.reason().to_owned());
        options.phase = self.phase.map(str::to_owned);
        let handoff = context.hand_off(&options)?;
        self.relay.begin_at(budget_spent(context, thread)?);
        self.report.thread = Some(thread.to_owned());
        self.report.handoffs.push(handoff.clone());
        if handoff.status != Status::Accepted {
            self.report.ask = handoff.ask;
            return Ok(None);
        }
        context.out.remark(passed(&handoff));
        Ok(Some(handoff))
    }

    fn conclude(mut self) -> Result<Exit> {
        let (ledger, out) = (self.context.ledger()?, self.context.out);
        for handoff in &mut self.report.handoffs {
            *handoff = Handoff::load(ledger, handoff.id)?;
            launch::warn_if_cut(self.context, handoff);
        }
        let ask = self.report.ask.map(|id| ledger.ask(&id.to_string())).transpose()?;
        self.report.status = if ask.is_some() { Ending::Parked } else { Ending::Finished };
        out.report(&self.report, |_| ask.iter().for_each(|ask| summary::ask(out, ask)));
        Ok(if ask.is_some() { Exit::Parked } else { Exit::Done })
    }
}

/// An accepted handoff in one line, since the successor is about to take the screen.
fn passed(handoff: &Handoff) -> String {
    let left_out = handoff.left_out.iter().map(|gap| gap.what.as_str()).collect::<Vec<_>>();
    format!(
        "Handoff {} to {} passed the gate, with {} of yours and {}. Left out: {}.",
        handoff.id,
        engine_title(&handoff.to),
        count(handoff.carried.messages, "message"),
        count(handoff.carried.items.values().sum(), "open item"),
        if left_out.is_empty() { "nothing".to_owned() } else { left_out.join("; ") }
    )
}

impl Cause {
    /// The handoff's `reason`.
    fn reason(self) -> &'static str {
        match self {
            Self::Limit { .. } => "usage limit",
            Self::Silence => "no response",
            Self::ContextShare => "context",
            Self::BudgetShare | Self::Cap => "budget",
        }
    }

    fn told(self) -> &'static str {
        match self {
            Self::Limit { .. } => "reached its usage limit",
            Self::Silence => "got no response from its model, as at a usage limit",
            Self::ContextShare => "filled the set share of its context",
            Self::BudgetShare => "reached the set share of the budget",
            Self::Cap => "spent the last of the budget",
        }
    }
}
