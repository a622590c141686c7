//! `install` and `uninstall`.

use std::path::Path;

use clap::Args;
use noloss_engines::{Addition, Edit, Invocation, Scope, Setup};
use serde::Serialize;

use crate::context::{Context, Place};
use crate::engines::{self, Engine};
use crate::error::{Exit, Failure, Result};
use crate::output::{BOLD, WARNING, safe};

#[derive(Args)]
pub(crate) struct Target {
    /// claude, codex, gemini or opencode
    #[arg(value_parser = engines::named)]
    engine: Engine,
    /// Your own settings, which hold for every project
    #[arg(long)]
    user: bool,
    /// This project's settings [default]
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
struct Report<'a> {
    engine: Engine,
    scope: Scope,
    dry_run: bool,
    changes: &'a [Edit],
    /// What the user has yet to do.
    remaining: &'a [String],
}

impl Install {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let executable = std::env::current_exe().map_err(|error| {
            Failure::new("io", format!("noloss can't find its own file ({error}); put it on PATH"))
        })?;
        let noloss = Invocation::new(&executable, db_to_pass(context)?, &context.environment)?;
        let additions = if self.no_mcp { &[Addition::Hooks] } else { Addition::ALL };
        let (target, setup) = (&self.target, self.target.setup(context, self.target.scope())?);
        let edits = target.apply(setup.install(additions, &noloss)?)?;
        let mut remaining = match target.dry_run {
            true => Vec::new(),
            false => setup.pending_approvals().unwrap_or_else(|error| vec![error.to_string()]),
        };
        remaining.extend(out_of_reach(target.engine, &setup, &context.here));
        let title = target.engine.title();
        target.report(
            context,
            &edits,
            &remaining,
            ["Added to", "Would add to"],
            || match &*edits {
                [] => format!("Already installed for {title}."),
                _ => {
                    format!("It holds from {title}'s next start. `noloss doctor` shows it working.")
                }
            },
        );
        Ok(Exit::Done)
    }
}

/// What to do if these settings would not be read by an engine that starts in `folder`.
pub(super) fn out_of_reach(engine: Engine, setup: &Setup<'_>, folder: &Path) -> Option<String> {
    setup.misses(folder).then(|| {
        format!(
            "{} reads the project's settings only if it starts in {}; start it there, or run `noloss install {engine} --user`",
            engine.title(),
            setup.project.display(),
        )
    })
}

/// `--db`, as it must be written to hold in any folder.
fn db_to_pass(context: &Context<'_>) -> Result<Option<String>> {
    let Some(db) = &context.global.db else { return Ok(None) };
    if let Place::File(path) = context.place(Some(db)) {
        return Ok(Some(path.display().to_string()));
    }
    let Some((_, place)) = db.split_once("://") else {
        return Err(Failure::invalid("--db is no file and no URL; give postgres://USER@HOST/NAME"));
    };
    let login = place.rsplit_once('@').map_or("", |(login, _)| login);
    if login.contains(':') || place.contains("password=") {
        return Err(Failure::invalid(
            "the ledger's URL would be written into the engine's settings with its password; \
             leave that out, and set PGPASSWORD where the engine runs",
        ));
    }
    Ok(Some(db.clone()))
}

impl Target {
    pub(super) fn uninstall(self, context: &Context<'_>) -> Result<Exit> {
        let edits = self.apply(self.setup(context, self.scope())?.uninstall()?)?;
        let (other, whose, flag) = match self.user {
            true => (Scope::Project, "this project's", ""),
            false => (Scope::User, "your own", " --user"),
        };
        let elsewhere = self.setup(context, other)?.inspect(Addition::Hooks).ok().flatten();
        let elsewhere = elsewhere.filter(|found| edits.iter().all(|edit| edit.path != found.path));
        let mut remaining = Vec::from_iter(elsewhere.map(|_| {
            let command = format!("noloss uninstall {}{flag}", self.engine);
            format!("It is still in {whose} settings; `{command}` takes it out")
        }));
        if !self.dry_run
            && let Some(kept) = self.setup(context, self.scope())?.inspect(Addition::Hooks)?
        {
            let path = context.shown(&kept.path);
            remaining.push(format!("A hook that you added to is still in {path}; edit it there"));
        }
        self.report(context, &edits, &remaining, ["Removed from", "Would remove from"], || {
            if edits.is_empty() { "Nothing to remove." } else { "The ledger stays." }.to_owned()
        });
        Ok(Exit::Done)
    }

    fn scope(&self) -> Scope {
        if self.user { Scope::User } else { Scope::Project }
    }

    fn setup<'a>(&self, context: &'a Context<'_>, scope: Scope) -> Result<Setup<'a>> {
        Ok(Setup::new(self.engine, scope, &context.project.root, &context.environment)?)
    }

    fn apply(&self, edits: Vec<Edit>) -> Result<Vec<Edit>> {
        edits.iter().filter(|_| !self.dry_run).try_for_each(Edit::apply)?;
        Ok(edits)
    }

    fn report(
        &self,
        context: &Context<'_>,
        changes: &[Edit],
        remaining: &[String],
        [did, would]: [&str; 2],
        conclusion: impl FnOnce() -> String,
    ) {
        let (&Self { engine, dry_run, .. }, out) = (self, context.out);
        out.report(&Report { engine, scope: self.scope(), dry_run, changes, remaining }, |_| {
            for edit in changes {
                let verb = if dry_run { would } else { did };
                out.say(format!("{verb} {BOLD}{}{BOLD:#}:", context.shown(&edit.path)));
                edit.entries.iter().for_each(|entry| out.say(format!("  {}", safe(entry))));
            }
            if !dry_run || changes.is_empty() {
                out.say(conclusion());
            }
            for step in remaining {
                out.say(format!("{WARNING}Left to do:{WARNING:#} {}.", safe(step)));
            }
        });
    }
}
