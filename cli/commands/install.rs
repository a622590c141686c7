//! `install` and `uninstall`.

use std::io;
use std::path::PathBuf;

use clap::Args;
use noloss::engines::{Addition, Edit, EngineRef, Scope};
use noloss::{Error, InstallTarget, Project, Remaining, SettingsChange};
use serde::Serialize;

use crate::error::{Exit, Failure, Result};
use crate::output::{BOLD, Output, WARNING, safe};

#[derive(Args)]
pub(crate) struct Target {
    /// The engine [default: each that is installed]
    engine: Option<String>,
    /// Your own settings, which hold for every project
    #[arg(long)]
    user: bool,
    /// This project's shared settings, to commit for a team [default: your personal ones for it, if the engine has any]
    #[arg(long, conflicts_with = "user")]
    project: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub(crate) struct Install {
    #[command(flatten)]
    target: Target,
    /// The hooks alone, without the MCP server
    #[arg(long)]
    no_mcp: bool,
}

#[derive(Serialize)]
struct Report {
    engine: EngineRef,
    scope: Scope,
    dry_run: bool,
    changes: Vec<Edit>,
    /// What the user has yet to do.
    remaining: Vec<String>,
}

impl Install {
    pub(super) fn run(
        self,
        project: &Project,
        out: &Output,
        executable: io::Result<PathBuf>,
    ) -> Result<Exit> {
        let executable = executable.map_err(|error| {
            Failure::new("io", format!("noloss can't find its own file ({error}); put it on PATH"))
        })?;
        let additions = if self.no_mcp { &[Addition::Hooks] } else { Addition::ALL };
        let engines = Vec::from_iter(project.installed_engines());
        let reports = self.target.change(project, out, engines, |target| {
            project.install(target, additions, &executable)
        })?;
        self.target.report(out, &reports, ["Added to", "Would add to"], |report| {
            let title = report.engine.title();
            match report.changes[..] {
                [] => format!("Already installed for {title}."),
                _ => {
                    format!("It holds from {title}'s next start. `noloss doctor` shows it working.")
                }
            }
        });
        Ok(Exit::Done)
    }
}

impl Target {
    pub(super) fn uninstall(self, project: &Project, out: &Output) -> Result<Exit> {
        // An engine that is gone may have left its settings.
        let engines = Vec::from_iter(project.engines().iter().filter(|it| it.hooks().is_some()));
        let reports = self.change(project, out, engines, |target| project.uninstall(target))?;
        self.report(out, &reports, ["Removed from", "Would remove from"], |report| {
            match report.changes[..] {
                [] => format!("Nothing to remove for {}.", report.engine.title()),
                _ => "The ledger stays.".to_owned(),
            }
        });
        Ok(Exit::Done)
    }

    /// Changes the settings of the engine that is named, or else of each of `by_default`.
    fn change(
        &self,
        project: &Project,
        out: &Output,
        by_default: Vec<&EngineRef>,
        change: impl Fn(&InstallTarget) -> noloss::Result<SettingsChange>,
    ) -> Result<Vec<Report>> {
        let engines = match &self.engine {
            Some(name) => vec![project.engine(name)?],
            None if by_default.is_empty() => return Err(Error::NoEngineInstalled.into()),
            None => by_default,
        };
        let target = |engine: &EngineRef, dry_run| -> noloss::Result<_> {
            let scope = match (self.user, self.project) {
                (true, _) => Scope::User,
                (_, true) => Scope::Project,
                _ => project.default_scope(engine)?,
            };
            let mut target = InstallTarget::new(engine.clone(), scope);
            target.dry_run = dry_run;
            Ok(target)
        };
        // One engine's broken settings are found before another's are changed.
        if engines.len() > 1 {
            engines.iter().try_for_each(|engine| change(&target(engine, true)?).map(drop))?;
        }
        let report = |engine: &EngineRef| {
            let target @ InstallTarget { scope, dry_run, .. } = target(engine, self.dry_run)?;
            let SettingsChange { edits, remaining, .. } = change(&target)?;
            let remaining = remaining.iter().map(|step| describe(out, engine, step)).collect();
            Ok(Report { engine: engine.clone(), scope, dry_run, changes: edits, remaining })
        };
        engines.into_iter().map(report).collect()
    }

    /// With `--json`: one object for an engine that was named, and else an array.
    fn report(
        &self,
        out: &Output,
        reports: &[Report],
        [did, would]: [&str; 2],
        conclusion: impl Fn(&Report) -> String,
    ) {
        match reports {
            [named] if out.is_json() && self.engine.is_some() => return out.json(named),
            _ if out.is_json() => return out.json(reports),
            _ => {}
        }
        for report in reports {
            for edit in &report.changes {
                let verb = if self.dry_run { would } else { did };
                out.say(format!("{verb} {BOLD}{}{BOLD:#}:", out.shown(&edit.path)));
                edit.entries.iter().for_each(|entry| out.say(format!("  {}", safe(entry))));
            }
            if !self.dry_run || report.changes.is_empty() {
                out.say(conclusion(report));
            }
            for step in &report.remaining {
                out.say(format!("{WARNING}Left to do:{WARNING:#} {}.", safe(step)));
            }
        }
    }
}

/// The flag that chooses these settings, with a space before it.
pub(super) fn flag(scope: Scope) -> &'static str {
    match scope {
        Scope::User => " --user",
        Scope::Project => " --project",
        _ => "",
    }
}

pub(super) fn describe(out: &Output, engine: &EngineRef, step: &Remaining) -> String {
    match step {
        Remaining::Approval(step) => step.clone(),
        Remaining::NotReadHere => format!(
            "{} reads the project's settings only if it starts in the project's root; start it there, or run `noloss install {engine} --user`",
            engine.title()
        ),
        Remaining::AlsoIn(scope) => {
            let whose = if *scope == Scope::User { "your own" } else { "this project's" };
            format!(
                "It is still in {whose} settings; `noloss uninstall {engine}{}` takes it out",
                flag(*scope)
            )
        }
        Remaining::Edited(path) => {
            format!(
                "An entry of noloss that you edited is still in {}; remove it there",
                out.shown(path)
            )
        }
    }
}
