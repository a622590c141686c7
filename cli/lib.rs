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

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use noloss::Project;
use noloss::handoff::wording::count;

use args::{Cli, Global};
use error::{Exit, Failure, Result};
use output::Output;

/// Runs a command line, whose first word is the program's name, and gives the exit status.
///
/// `executable` is the program that `install` has engines run.
pub fn run(args: Vec<OsString>, executable: io::Result<PathBuf>) -> u8 {
    let exit = match args::parse(&args) {
        Ok(cli) => {
            let out = Arc::new(Output::new(cli.global.json));
            out.finish(dispatch(cli, &out, executable).map_err(|failure| out.describe(&failure)))
        }
        Err(error) => args::report(&args, &error),
    };
    // Engines take a hook's other statuses as an order to stop.
    if exit != Exit::Done && args::name_the_hook(&args) { Exit::Done as u8 } else { exit as u8 }
}

fn dispatch(
    Cli { global, command }: Cli,
    out: &Arc<Output>,
    executable: io::Result<PathBuf>,
) -> Result<Exit> {
    let project = open(&global, out)?;
    out.locate(&project, global.db.as_deref());
    let exit = match command {
        Some(command) => command.run(&project, out, executable)?,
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
