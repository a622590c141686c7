//! `doctor`: for each engine, what is installed, what it trusts, and when that was last seen working.

use noloss::handoff::UnknownShape;
use noloss::ledger::Status;
use noloss::{EngineHealth, EngineProblem, HookRun, LastSeed, Project};
use serde::Serialize;

use super::install;
use crate::error::{Exit, Result};
use crate::output::{BAD, BOLD, DIM, GOOD, Output, local_time, safe};

#[derive(Serialize)]
struct Report<'a> {
    ok: bool,
    engines: Vec<EngineReport<'a>>,
    /// Those that are no one engine's.
    problems: Vec<String>,
    last_bad_input: Option<&'a HookRun>,
    unknown_shapes: &'a [UnknownShape],
}

#[derive(Serialize)]
struct EngineReport<'a> {
    #[serde(flatten)]
    health: &'a EngineHealth,
    problems: Vec<String>,
}

pub(super) fn run(project: &Project, out: &Output) -> Result<Exit> {
    let diagnosis = project.doctor();
    let report = Report {
        ok: diagnosis.is_ok(),
        engines: diagnosis.engines.iter().map(|health| EngineReport::of(out, health)).collect(),
        problems: diagnosis.problem.iter().map(|error| out.with_hint(error)).collect(),
        last_bad_input: diagnosis.last_bad_input.as_ref(),
        unknown_shapes: &diagnosis.unknown_shapes,
    };
    out.report(&report, |report| {
        report.engines.iter().for_each(|engine| engine.print(out));
        if let Some(run) = report.last_bad_input {
            out.say(format!("A hook was not understood at {}", described(run)));
        }
        print_unknown(out, report.unknown_shapes);
        for problem in &report.problems {
            out.say(format!("{BAD}Problem:{BAD:#} {}.", safe(problem)));
        }
    });
    Ok(Exit::passed(report.ok))
}

impl<'a> EngineReport<'a> {
    fn of(out: &Output, health: &'a EngineHealth) -> Self {
        let engine = &health.engine;
        let again = |scope| format!("run `noloss install {engine}{}` again", install::flag(scope));
        let mut problems = Vec::new();
        for problem in &health.problems {
            let text = match problem {
                EngineProblem::Unreadable(error) => out.with_hint(error),
                EngineProblem::ProgramMissing(scope, program) => {
                    format!("`{program}` is not there to be run; {}", again(*scope))
                }
                EngineProblem::Outdated(scope) => {
                    format!("the hooks are incomplete or out of date; {}", again(*scope))
                }
                EngineProblem::Remaining(step) => install::describe(out, engine, step),
                EngineProblem::LastHookFailed => "its last hook failed".to_owned(),
                EngineProblem::SeedIncomplete(handoff) => format!(
                    "its last seed did not reach the model whole; `noloss show {handoff}` says why"
                ),
            };
            let text = out.runnable(&text);
            problems.extend((!problems.contains(&text)).then_some(text));
        }
        Self { health, problems }
    }

    fn print(&self, out: &Output) {
        let EngineHealth { engine, on_path, installed, trusted, last_worked, .. } = self.health;
        let verdict = match (self.problems.is_empty(), trusted, last_worked) {
            (false, ..) => format!("{BAD}needs attention{BAD:#}"),
            (_, Some(_), Some(_)) => format!("{GOOD}working{GOOD:#}"),
            (_, Some(_), None) => "hooks installed, and not yet seen working here".to_owned(),
            (_, None, _) => format!("no hooks; `noloss install {engine}` adds them"),
        };
        let absent = if *on_path { "" } else { " (not on PATH)" };
        out.say(format!("{BOLD}{}{BOLD:#}{DIM}{absent}{DIM:#}: {verdict}", engine.title()));
        let row = |name: &str, text: &str| out.say(format!("  {name:<12} {text}"));
        for found in installed {
            row(&found.addition.to_string(), &out.shown(&found.path));
        }
        // Only a hook that has worked proves trust, since not every engine's can be looked up.
        if let Some(trusted) = trusted.filter(|&trusted| !trusted || last_worked.is_some()) {
            row("trusted", if trusted { "yes" } else { "no" });
        }
        if let Some(run) = last_worked.as_ref().filter(|_| !installed.is_empty()) {
            row("last worked", &described(run));
        }
        if let Some(run) = &self.health.last_failed {
            row("last failed", &described(run));
        }
        if let Some(LastSeed { handoff, at, status, mode, delivery, .. }) = self.health.last_seed {
            let end = if status == Status::Accepted { delivery.name() } else { status.name() };
            row("last seed", &format!("{}, {mode}, {end}: {handoff}", local_time(at)));
        }
        for problem in &self.problems {
            out.say(format!("  {BAD}problem{BAD:#}      {}", safe(problem)));
        }
    }
}

fn print_unknown(out: &Output, shapes: &[UnknownShape]) {
    if !shapes.is_empty() {
        out.say("Kept as context, but not recognised. This list holds no text, so it can go in a bug report:");
    }
    for UnknownShape { engine, version, shape, count, .. } in shapes {
        let version = version.as_deref().unwrap_or("(version not recorded)");
        out.say(safe(&format!("  {engine} {version}: {shape} ({count})")));
    }
}

fn described(run: &HookRun) -> String {
    let event = run.event.as_ref().map(|event| format!(", at {event}")).unwrap_or_default();
    let cause = run.failure.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
    safe(&format!("{}{event}{cause}", local_time(run.at)))
}
