//! A run in progress: seeing each engine through, and handing its work to the next.

use std::ffi::OsString;

use jiff::Timestamp;
use noloss_engines::{Launch, Surface};
use noloss_handoff::Handoff;
use noloss_handoff::wording::count;
use noloss_ledger::{Id, Status};
use schemars::JsonSchema;
use serde::Serialize;

use super::decide::{Cause, Relay, Then};
use super::watch::{Left, Watch, budget_spent};
use super::{Runner, ask};
use crate::attend::Ended;
use crate::commands::handoff::Models;
use crate::commands::{launch, summary};
use crate::context::Context;
use crate::engines::{Engine, engine_title};
use crate::error::{Exit, Result};

/// How a run ended.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "Run")]
pub(in crate::commands) struct Report {
    status: Ending,
    /// The thread, unless nothing was said.
    thread: Option<String>,
    /// Oldest first, each as it now stands.
    handoffs: Vec<Handoff>,
    /// What a parked run waits for.
    ask: Option<Id>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Ending {
    #[default]
    Finished,
    Parked,
}

pub(super) struct Supervisor<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) runners: Vec<&'a Runner>,
    pub(super) surface: Surface,
    pub(super) models: Models<'a>,
    pub(super) phase: Option<&'a str>,
    pub(super) relay: Relay,
    pub(super) report: Report,
}

impl<'a> Supervisor<'a> {
    fn runner(&self) -> &'a Runner {
        self.runners[self.relay.current()]
    }

    /// The first launch of a run that begins with a handoff.
    pub(super) fn carry(&mut self, args: &[OsString]) -> Result<Option<Launch>> {
        let thread = self.context.thread_to_write()?;
        if self.context.ledger()?.find_thread(&thread)?.is_none() {
            return Err(self.context.no_conversation(None));
        }
        let Some(handoff) = self.hand_off(&thread, None)? else { return Ok(None) };
        if let Some(warning) = summary::resuming_warning(self.context, &handoff)? {
            self.context.out.remark(warning);
        }
        ask::supersede(self.context, &thread)?;
        launch::prepare(self.context, &handoff, self.runner().engine, self.surface, args).map(Some)
    }

    /// Runs one engine to its end, and gives the launch of the next, if one is to follow.
    pub(super) fn see_through(&mut self, launch: Launch) -> Result<Option<Launch>> {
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
        launch::prepare(context, &handoff, engine, self.surface, args).map(Some)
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

    pub(super) fn conclude(mut self) -> Result<Exit> {
        let (ledger, out) = (self.context.ledger()?, self.context.out);
        for handoff in &mut self.report.handoffs {
            *handoff = Handoff::load(ledger, handoff.id)?;
            launch::warn_if_cut(self.context, handoff);
        }
        let ask = self.report.ask.map(|id| ledger.ask(&id.to_string())).transpose()?;
        self.report.status = if ask.is_some() { Ending::Parked } else { Ending::Finished };
        out.report(&self.report, |_| ask.iter().for_each(|ask| summary::ask(self.context, ask)));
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
            Self::ContextShare => "full context",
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
