//! The `noloss` command: it parses arguments, calls a [`noloss::Project`] and renders the result.

mod args;
mod commands;
mod error;
mod hints;
mod input;
mod output;
mod remarks;
mod summary;
mod table;

use std::process::ExitCode;
use std::sync::Arc;

use noloss::Project;
use noloss::handoff::wording::count;

use args::{Cli, Global};
use error::{Exit, Failure, Result};
use output::Output;

fn main() -> ExitCode {
    let exit = match args::parse() {
        Ok(cli) => {
            let out = Arc::new(Output::new(cli.global.json));
            out.finish(run(cli, &out).map_err(|failure| out.describe(&failure))).into()
        }
        Err(error) => args::report(&error),
    };
    // Engines take a hook's other statuses as an order to stop.
    if exit != ExitCode::SUCCESS && args::name_the_hook() { ExitCode::SUCCESS } else { exit }
}

fn run(Cli { global, command }: Cli, out: &Arc<Output>) -> Result<Exit> {
    let project = open(&global, out)?;
    out.locate(&project, global.db.as_deref());
    let exit = match command {
        Some(command) => command.run(&project, out)?,
        None => commands::status::or_help(&project, out)?,
    };
    if let redacted @ 1.. = project.secrets_redacted() {
        out.remark(format!(
            "Redacted {}. To keep a string that is no secret, list it under `[redaction] allow` in noloss.toml.",
            count(redacted, "secret")
        ));
    }
    Ok(exit)
}

fn open(global: &Global, out: &Arc<Output>) -> Result<Project> {
    let here = std::env::current_dir().map_err(|error| {
        Failure::new("io", format!("the current folder can't be read ({error}); change to another"))
    })?;
    let mut builder = Project::builder(here)
        .environment(std::env::vars_os())
        .frontend(out.clone())
        .catch_signals();
    if let Some(db) = &global.db {
        builder = builder.db(db);
    }
    if let Some(thread) = &global.thread {
        builder = builder.thread(thread);
    }
    if let Some(folder) = &global.cwd {
        builder = builder.conversations_of(folder);
    }
    Ok(builder.open()?)
}
