//! One engine after another, with a gated handoff between each two.

mod activity;
mod ask;
mod decide;
mod supervisor;
mod watch;

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::num::NonZeroU32;

use noloss_engines::EngineRef;

use super::launch::Start;
use super::models::Models;
use crate::call::Call;
use crate::error::{Error, Result};
use crate::folders::digest;
use crate::project::Project;
use crate::settings::{RunSettings, Share};
use decide::Rotation;
use supervisor::Supervisor;
pub use supervisor::{RunReport, RunStatus};

/// An engine of a run, and the arguments that it gets at each start.
#[derive(Clone, Debug)]
pub struct Runner {
    /// The engine.
    pub engine: EngineRef,
    /// Its own arguments.
    pub args: Vec<OsString>,
}

/// Which engines to run, and when to change. What is not given comes from `[run]` in the settings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunRequest {
    /// The engine to start.
    pub first: Runner,
    /// Those that take over, in order.
    pub then: Vec<Runner>,
    /// Where they run. Its arguments are for the first start only, such as a prompt.
    pub start: Start,
    /// Begin with a handoff of the current thread.
    pub carry: bool,
    /// Go back to the first engine's conversation once its limit has reset.
    pub back: bool,
    /// Start a fresh conversation when this share of the context is full.
    pub context_share: Option<Share>,
    /// Change engine when this share of the budget is spent.
    pub budget_share: Option<Share>,
    /// Stop and ask at this many wind-downs in a row.
    pub max_wind_downs: Option<NonZeroU32>,
    /// The writers and the extractor of each handoff.
    pub models: Models,
    /// The phase of the work, for the audit.
    pub phase: Option<String>,
}

impl RunRequest {
    /// A run of one engine.
    pub fn new(first: Runner, start: Start) -> Self {
        Self {
            first,
            then: Vec::new(),
            start,
            carry: false,
            back: false,
            context_share: None,
            budget_share: None,
            max_wind_downs: None,
            models: Models::default(),
            phase: None,
        }
    }
}

impl Project {
    /// Runs an engine, and hands off by itself at a usage limit, a full context or a spent budget.
    pub fn run(&self, request: &RunRequest) -> Result<RunReport> {
        self.call(|call| {
            let RunRequest { first, then, start, .. } = request;
            let first_start =
                Start { args: [&first.args[..], &start.args].concat(), ..start.clone() };
            // Whatever would fail at a wind-down, with nobody there, fails now.
            let launch = call.plain_launch(&first.engine, &first_start)?;
            for Runner { engine, args } in then {
                drop(call.plain_launch(engine, &Start { args: args.clone(), ..start.clone() })?);
            }
            let models = call.models(&request.models)?;
            let runners = Vec::from_iter([first].into_iter().chain(then));
            let rotation = Rotation::new(call.run_settings(request)?, runners.len());
            let _only_run = call.lock_folder()?;
            call.ledger()?;

            let start = Start { surface: launch.surface(), ..first_start };
            let (phase, report) = (request.phase.as_deref(), RunReport::default());
            let mut supervisor =
                Supervisor { call, runners, start, models, phase, rotation, report };
            let mut next = if request.carry { supervisor.carry()? } else { Some(launch) };
            while let Some(launch) = next {
                next = supervisor.supervise(launch)?;
            }
            supervisor.finish()
        })
    }
}

impl Call<'_> {
    fn run_settings(&self, request: &RunRequest) -> Result<RunSettings> {
        let (all, mut run) = (self.settings()?, self.settings()?.run.clone());
        run.back |= request.back;
        run.context_share = request.context_share.or(run.context_share);
        run.budget_share = request.budget_share.or(run.budget_share);
        run.max_wind_downs = request.max_wind_downs.unwrap_or(run.max_wind_downs);
        if run.budget_share.is_some() && all.budget.caps().is_empty() {
            return Err(Error::NoCap);
        }
        for name in run.context_tokens.keys() {
            self.project
                .engine(name)
                .map_err(|error| error.at("run.context_tokens in noloss.toml"))?;
        }
        Ok(run)
    }

    /// Two runs in one folder would have two engines work at once. The lock ends with the process.
    fn lock_folder(&self) -> Result<File> {
        let folders = &self.project.folders;
        let path = folders.make_private()?.join(format!("run-{:.16}.lock", digest(&folders.here)));
        let file = File::create(&path).map_err(Error::writing(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::Error(error)) => Err(Error::writing(&path)(error)),
            Err(TryLockError::WouldBlock) => Err(Error::RunInProgress),
        }
    }
}
