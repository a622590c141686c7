//! For each engine: what is installed, what it trusts, and when that was last seen working.

use jiff::Timestamp;
use noloss_engines::{Addition, EngineRef, Installed, Scope};
use noloss_handoff::{Handoff, Options, UnknownShape, handoffs, unknown_shapes};
use noloss_ledger::{Delivery, Id, Mode, Status};
use serde::Serialize;

use super::hook::{HookLog, HookRun};
use super::install::Remaining;
use crate::error::{Error, Result};
use crate::project::Project;

/// How noloss stands with each engine.
#[derive(Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    /// One for each engine that takes hooks.
    pub engines: Vec<EngineHealth>,
    /// Why the settings or the ledger can't be read, if they can't.
    pub problem: Option<Error>,
    /// The last call of a hook that could not be understood.
    pub last_bad_input: Option<HookRun>,
    /// What the readers didn't know in the imported conversations, and in each engine's newest one
    /// here. It was kept as context, so it needs no attention.
    pub unknown_shapes: Vec<UnknownShape>,
}

impl Diagnosis {
    /// Whether nothing needs attention.
    pub fn is_ok(&self) -> bool {
        self.problem.is_none() && self.engines.iter().all(|engine| engine.problems.is_empty())
    }
}

/// How noloss stands with one engine.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct EngineHealth {
    /// The engine.
    pub engine: EngineRef,
    /// Whether its program is on the `PATH`.
    pub on_path: bool,
    /// What its settings hold of noloss.
    pub installed: Vec<Installed>,
    /// Whether the engine will run the hooks here, as far as can be seen. Unknown if there are none.
    pub trusted: Option<bool>,
    /// The last hook that worked.
    pub last_worked: Option<HookRun>,
    /// The last hook that failed.
    pub last_failed: Option<HookRun>,
    /// The last handoff that was made after a compaction.
    pub last_seed: Option<LastSeed>,
    /// What needs attention.
    #[serde(skip)]
    pub problems: Vec<EngineProblem>,
}

/// A handoff that was made after a compaction.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct LastSeed {
    /// Its id.
    pub handoff: Id,
    /// When it began.
    pub at: Timestamp,
    /// Where it stands.
    pub status: Status,
    /// The terms on which it ended.
    pub mode: Mode,
    /// Whether the seed arrived.
    pub delivery: Delivery,
}

/// Why an engine's hooks may not work.
#[derive(Debug)]
pub enum EngineProblem {
    /// Its settings can't be read.
    Unreadable(Error),
    /// These settings name a noloss program that is not there.
    ProgramMissing(Scope, String),
    /// The hooks in these settings are incomplete or out of date.
    Outdated(Scope),
    /// A step is left to the user.
    Remaining(Remaining),
    /// Its last hook failed.
    LastHookFailed,
    /// The seed of this handoff did not reach the model whole.
    SeedIncomplete(Id),
}

impl Project {
    /// Says what is installed, trusted and last seen working. What can't be read is a finding, not an error.
    pub fn doctor(&self) -> Diagnosis {
        let read =
            self.call(|call| call.settings().and_then(|_| Ok(handoffs(call.ledger_if_any()?)?)));
        let (all, problem) = read.map_or_else(|error| (Vec::new(), Some(error)), |all| (all, None));
        let hooked = self.engines.iter().filter(|engine| engine.hooks().is_some());
        Diagnosis {
            engines: hooked.map(|engine| self.health(engine, &all)).collect(),
            problem,
            last_bad_input: HookLog::of(&self.folders, None).last_failure(),
            unknown_shapes: self.unknown_shapes().unwrap_or_default(),
        }
    }

    fn unknown_shapes(&self) -> Result<Vec<UnknownShape>> {
        self.call(|call| {
            let newest = |engine| call.conversations(Some(engine)).ok()?.into_iter().next();
            let newest: Vec<_> = self.engines.iter().filter_map(newest).collect();
            Ok(unknown_shapes(call.ledger_if_any().ok(), &newest)?)
        })
    }

    fn health(&self, engine: &EngineRef, handoffs: &[Handoff]) -> EngineHealth {
        let log = HookLog::of(&self.folders, Some(engine));
        let is_own = |handoff: &&Handoff| {
            handoff.to == engine.name() && handoff.reason.as_deref() == Some(Options::COMPACTION)
        };
        let mut health = EngineHealth {
            engine: engine.clone(),
            on_path: engine.is_installed(&self.environment),
            installed: Vec::new(),
            trusted: None,
            last_worked: log.last_success(),
            last_failed: log.last_failure(),
            last_seed: handoffs.iter().rfind(is_own).map(|handoff| {
                let &Handoff { id: handoff, at, status, mode, delivery, .. } = handoff;
                LastSeed { handoff, at, status, mode, delivery }
            }),
            problems: Vec::new(),
        };
        for &scope in Scope::ALL {
            for &addition in Addition::ALL {
                if let Err(error) = self.inspect(&mut health, scope, addition) {
                    health.problems.push(EngineProblem::Unreadable(error));
                }
            }
        }
        health.problems.extend(log.unresolved_failure().map(|_| EngineProblem::LastHookFailed));
        if let Some(LastSeed { handoff, status, delivery, .. }) = health.last_seed
            && (status == Status::Parked || delivery == Delivery::Partial)
        {
            health.problems.push(EngineProblem::SeedIncomplete(handoff));
        }
        health
    }

    fn inspect(&self, health: &mut EngineHealth, scope: Scope, addition: Addition) -> Result<()> {
        let EngineHealth { engine, installed, trusted, problems, .. } = health;
        let setup = self.setup(engine, scope)?;
        // In the home folder, the project's settings are the user's.
        let is_listed = |new: &Installed| {
            installed.iter().any(|old| (&old.path, old.addition) == (&new.path, new.addition))
        };
        let Some(found) = setup.inspect(addition)?.filter(|found| !is_listed(found)) else {
            return Ok(());
        };
        if !found.runnable {
            problems.push(EngineProblem::ProgramMissing(scope, found.program.clone()));
        }
        problems.extend((!found.current).then_some(EngineProblem::Outdated(scope)));
        installed.push(found);
        if addition == Addition::Hooks {
            let approvals = setup.pending_approvals()?;
            *trusted = Some(approvals.is_empty() && *trusted != Some(false));
            let misses = setup.misses(&self.folders.here).then_some(Remaining::NotReadHere);
            let steps = approvals.into_iter().map(Remaining::Approval).chain(misses);
            problems.extend(steps.map(EngineProblem::Remaining));
        }
        Ok(())
    }
}
