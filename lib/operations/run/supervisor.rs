//! A run in progress: staying with each engine, and handing its work to the next.

use noloss_engines::{EngineRef, Launch, Surface};
use noloss_handoff::Handoff;
use noloss_ledger::{Id, Status};
use schemars::JsonSchema;
use serde::Serialize;

use super::Runner;
use super::decide::{Next, Rotation};
use super::watch::{Left, Watch, budget_spent};
use crate::call::Call;
use crate::error::Result;
use crate::frontend::{Remark, WindDown};
use crate::operations::attend::Exit;
use crate::operations::launch::{Start, not_launched};
use crate::operations::models::Models;

/// How a run ended.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "Run")]
#[non_exhaustive]
pub struct RunReport {
    /// Whether it waits for a person.
    pub status: RunStatus,
    /// The thread, unless nothing was said.
    pub thread: Option<String>,
    /// Oldest first, each as it now stands.
    pub handoffs: Vec<Handoff>,
    /// What a parked run waits for.
    pub ask: Option<Id>,
}

/// Whether a run waits for a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    /// Its last engine ended by itself.
    #[default]
    Finished,
    /// It stopped at an ask.
    Parked,
}

pub(super) struct Supervisor<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) runners: Vec<&'a Runner>,
    /// How the first engine is started.
    pub(super) start: Start,
    pub(super) models: Models,
    pub(super) phase: Option<&'a str>,
    pub(super) rotation: Rotation,
    pub(super) report: RunReport,
}

impl<'a> Supervisor<'a> {
    fn runner(&self) -> &'a Runner {
        self.runners[self.rotation.current()]
    }

    /// The first launch of a run that begins with a handoff.
    pub(super) fn carry(&mut self) -> Result<Option<Launch>> {
        let (call, thread) = (self.call, self.call.thread_to_write()?);
        if call.ledger()?.find_thread(&thread)?.is_none_or(|thread| thread.head.seq == 0) {
            return Err(call.no_conversation(None));
        }
        let Some(handoff) = self.hand_off(&thread, None)? else { return Ok(None) };
        call.remark_if_it_may_resume(&thread)?;
        call.supersede_wind_downs(&thread)?;
        call.seeded_launch(&handoff, &self.runner().engine, &self.start).map(Some)
    }

    /// Runs one engine to its end, and gives the launch of the next, if one is to follow.
    pub(super) fn supervise(&mut self, launch: Launch) -> Result<Option<Launch>> {
        let (call, engine) = (self.call, &self.runner().engine);
        let seeded_by = self.report.handoffs.last().cloned();
        let naming_seed = |error| match &seeded_by {
            Some(handoff) => not_launched(handoff)(error),
            None => error,
        };
        let seed = seeded_by.as_ref().map(|handoff| handoff.id);
        let mut watch = Watch::new(call, engine.clone(), launch.surface(), seed)?;
        let exit = call
            .attend(launch.self_contained(), |running| self.rotation.due(&watch.look(running)?))
            .map_err(naming_seed)?;
        let Some(Left { thread, limit, user_spoke }) = watch.finish()? else {
            return exit.check(engine).map(|()| None).map_err(naming_seed);
        };
        self.report.thread = Some(thread.clone());
        // A user who leaves the only engine at its limit wants no successor.
        let was_left = matches!(exit, Exit::Finished)
            && self.runners.len() == 1
            && self.start.surface == Surface::Terminal;
        let may_be_limit = match (&exit, engine.launcher()) {
            (Exit::Failed(status), Some(launcher)) => launcher.may_be_limit(*status),
            _ => true,
        };
        let cause = match (&exit, limit) {
            (Exit::Stopped(cause), _) => *cause,
            (Exit::Finished | Exit::Failed(_), Some(resets_at)) if !was_left && may_be_limit => {
                WindDown::Limit { resets_at }
            }
            _ => return exit.check(engine).map(|()| None),
        };
        call.remark(Remark::WoundDown { engine: engine.title(), cause });

        let next = self.rotation.pass(cause, user_spoke, call.project.now());
        let Some(handoff) = self.hand_off(&thread, Some((engine, cause)))? else { return Ok(None) };
        if let Next::Ask(stop) = next {
            let ask =
                call.announcing(|| call.ask_to_go_on(stop, &handoff), |own, ask| own.id == ask.id)?;
            self.report.ask = Some(ask.id);
            return Ok(None);
        }
        let Runner { engine, args } = self.runner();
        call.seeded_launch(&handoff, engine, &Start { args: args.clone(), ..self.start.clone() })
            .map(Some)
    }

    /// Hands the thread to the engine whose turn it is. `None` if the gate parked it.
    fn hand_off(
        &mut self,
        thread: &str,
        from: Option<(&EngineRef, WindDown)>,
    ) -> Result<Option<Handoff>> {
        let call = self.call;
        let to = self.runner().engine.name();
        let mut options = call.options_with(&self.models, thread, to)?;
        let has_had_a_turn = self.report.handoffs.iter().any(|it| it.from.as_deref() == Some(to));
        if has_had_a_turn && from.is_some_and(|(_, cause)| self.rotation.resumes_after(cause)) {
            options.trigger = call.way_back(thread, Some(to), None)?.trigger;
        }
        options.from = from.map(|(engine, _)| engine.name().to_owned());
        options.reason = from.map(|(_, cause)| reason(cause).to_owned());
        options.phase = self.phase.map(str::to_owned);
        let handoff = call.hand_off(&options)?;
        self.rotation.begin_at(budget_spent(call, thread)?);
        self.report.thread = Some(thread.to_owned());
        self.report.handoffs.push(handoff.clone());
        if handoff.status != Status::Accepted {
            self.report.ask = handoff.ask;
            return Ok(None);
        }
        call.remark(Remark::HandedOff(&handoff));
        Ok(Some(handoff))
    }

    pub(super) fn finish(self) -> Result<RunReport> {
        let mut report = self.report;
        for handoff in &mut report.handoffs {
            *handoff = self.call.with_receipt(handoff)?;
        }
        report.status = if report.ask.is_some() { RunStatus::Parked } else { RunStatus::Finished };
        Ok(report)
    }
}

/// The `reason` of the handoff that follows a wind-down.
fn reason(cause: WindDown) -> &'static str {
    match cause {
        WindDown::Limit { .. } => "usage limit",
        WindDown::Reset => "limit reset",
        WindDown::Silence => "no response",
        WindDown::ContextShare => "full context",
        WindDown::BudgetShare | WindDown::Cap => "budget",
    }
}
