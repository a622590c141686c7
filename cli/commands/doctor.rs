//! `doctor`: for each engine, what is installed, what it trusts, and when that was last seen working.

use std::path::Path;

use jiff::Timestamp;
use noloss_engines::{Addition, Installed, Scope, Setup};
use noloss_handoff::{Handoff, Options, handoffs};
use noloss_ledger::{Delivery, Id, Mode, Status};
use serde::Serialize;

use crate::context::Context;
use crate::engines::{ENGINES, Engine};
use crate::error::{Exit, Failure, Result};
use crate::hook_log::{HookLog, HookRun};
use crate::output::{BAD, BOLD, DIM, GOOD, local_time, safe};

#[derive(Serialize)]
struct Report {
    ok: bool,
    engines: Vec<Standing>,
    /// Those that are no one engine's.
    problems: Vec<String>,
    /// The last call of the hook that could not be understood.
    last_bad_input: Option<HookRun>,
}

#[derive(Serialize)]
struct Standing {
    engine: Engine,
    on_path: bool,
    installed: Vec<Installed>,
    /// Whether the engine will run the hooks here. Unknown if there are none.
    trusted: Option<bool>,
    last_worked: Option<HookRun>,
    last_failed: Option<HookRun>,
    last_seed: Option<Seeded>,
    problems: Vec<String>,
}

/// The handoff that was made after a compaction.
#[derive(Serialize)]
struct Seeded {
    handoff: Id,
    at: Timestamp,
    status: Status,
    mode: Mode,
    delivery: Delivery,
}

pub(super) fn run(context: &Context<'_>) -> Result<Exit> {
    let all = context.settings().and_then(|_| Ok(handoffs(context.ledger_if_any()?)?));
    let problems = Vec::from_iter(all.as_ref().err().map(|failure| failure.message.clone()));
    let all = all.unwrap_or_default();
    let engines: Vec<_> = ENGINES
        .iter()
        .filter(|engine| engine.hooks().is_some())
        .map(|engine| Standing::of(context, engine, &all))
        .collect();
    let ok = problems.is_empty() && engines.iter().all(|standing| standing.problems.is_empty());
    let last_bad_input = HookLog::of(context, None).last_failure();
    context.out.report(&Report { ok, engines, problems, last_bad_input }, |report| {
        report.engines.iter().for_each(|standing| standing.print(context));
        if let Some(run) = &report.last_bad_input {
            context.out.say(format!("A hook was not understood at {}", described(run)));
        }
        for problem in &report.problems {
            context.out.say(format!("{BAD}Problem:{BAD:#} {}.", safe(problem)));
        }
    });
    Ok(Exit::passed(ok))
}

impl Standing {
    fn of(context: &Context<'_>, engine: Engine, handoffs: &[Handoff]) -> Self {
        let setup = |scope| Setup::new(engine, scope, &context.project.root, &context.environment);
        let log = HookLog::of(context, Some(engine));
        let is_own = |handoff: &&Handoff| {
            handoff.to == engine.name() && handoff.reason.as_deref() == Some(Options::COMPACTION)
        };
        let mut standing = Self {
            engine,
            on_path: engine.is_installed(&context.environment),
            installed: Vec::new(),
            trusted: None,
            last_worked: log.last_success(),
            last_failed: log.last_failure(),
            last_seed: handoffs.iter().rfind(is_own).map(|handoff| {
                let &Handoff { id: handoff, at, status, mode, delivery, .. } = handoff;
                Seeded { handoff, at, status, mode, delivery }
            }),
            problems: Vec::new(),
        };
        for &scope in Scope::ALL {
            for &addition in Addition::ALL {
                let setup = setup(scope).map_err(Failure::from);
                if let Err(failure) =
                    setup.and_then(|it| standing.inspect(&it, addition, &context.here))
                {
                    standing.add_problem(failure.message);
                }
            }
        }
        if log.standing_failure().is_some() {
            standing.add_problem("its last hook failed".to_owned());
        }
        if let Some(Seeded { handoff, status, delivery, .. }) = standing.last_seed
            && (status == Status::Parked || delivery == Delivery::Partial)
        {
            let remedy = format!("`noloss show {handoff}` says why");
            standing.add_problem(format!("its last seed did not reach the model whole; {remedy}"));
        }
        standing
    }

    fn inspect(&mut self, setup: &Setup<'_>, addition: Addition, here: &Path) -> Result<()> {
        // In the home folder, the project's settings are the user's.
        let is_listed = |new: &Installed| {
            self.installed.iter().any(|old| (&old.path, old.addition) == (&new.path, new.addition))
        };
        let Some(found) = setup.inspect(addition)?.filter(|found| !is_listed(found)) else {
            return Ok(());
        };
        let flag = if found.scope == Scope::User { " --user" } else { "" };
        let remedy = format!("run `noloss install {}{flag}` again", self.engine);
        if !found.runnable {
            self.add_problem(format!("`{}` is not there to be run; {remedy}", found.program));
        }
        if !found.current {
            self.add_problem(format!("the hooks are incomplete or out of date; {remedy}"));
        }
        self.installed.push(found);
        if addition == Addition::Hooks {
            let withheld = setup.pending_approvals()?;
            self.trusted = Some(withheld.is_empty() && self.trusted != Some(false));
            withheld
                .into_iter()
                .chain(super::install::out_of_reach(self.engine, setup, here))
                .for_each(|step| self.add_problem(step));
        }
        Ok(())
    }

    fn add_problem(&mut self, problem: String) {
        self.problems.extend((!self.problems.contains(&problem)).then_some(problem));
    }

    fn print(&self, context: &Context<'_>) {
        let (out, engine, is_installed) = (context.out, self.engine, !self.installed.is_empty());
        let verdict = match (self.problems.is_empty(), self.trusted, &self.last_worked) {
            (false, ..) => format!("{BAD}needs attention{BAD:#}"),
            (_, Some(_), Some(_)) => format!("{GOOD}working{GOOD:#}"),
            (_, Some(_), None) => "installed, and not yet seen working here".to_owned(),
            (_, None, _) => format!("no hooks; `noloss install {engine}` adds them"),
        };
        let absent = if self.on_path { "" } else { " (not on PATH)" };
        out.say(format!("{BOLD}{}{BOLD:#}{DIM}{absent}{DIM:#}: {verdict}", engine.title()));
        let row = |name: &str, text: &str| out.say(format!("  {name:<12} {text}"));
        for found in &self.installed {
            row(&found.addition.to_string(), &context.shown(&found.path));
        }
        if let Some(trusted) = self.trusted {
            row("trusted", if trusted { "yes" } else { "no" });
        }
        if let Some(run) = self.last_worked.as_ref().filter(|_| is_installed) {
            row("last worked", &described(run));
        }
        if let Some(run) = &self.last_failed {
            row("last failed", &described(run));
        }
        if let Some(Seeded { handoff, at, status, mode, delivery }) = &self.last_seed {
            let end = if *status == Status::Accepted { delivery.name() } else { status.name() };
            row("last seed", &format!("{}, {mode}, {end}: {handoff}", local_time(*at)));
        }
        for problem in &self.problems {
            out.say(format!("  {BAD}problem{BAD:#}      {}", safe(problem)));
        }
    }
}

fn described(run: &HookRun) -> String {
    let event = run.event.as_ref().map(|event| format!(", at {event}")).unwrap_or_default();
    let cause = run.failure.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
    safe(&format!("{}{event}{cause}", local_time(run.at)))
}
