//! The `noloss` command: arguments, settings and output. The work is done by the library crates.

mod args;
mod attend;
mod commands;
mod context;
mod engines;
mod error;
mod hook_log;
mod input;
mod output;
mod picker;
mod project;
mod reminders;
mod settings;
mod source;
mod table;
mod threads;
mod trust;

use std::process::ExitCode;

use context::Context;
use output::Output;

fn main() -> ExitCode {
    let exit = run();
    // Engines take a hook's other statuses as an order to stop.
    if exit != ExitCode::SUCCESS && args::name_the_hook() { ExitCode::SUCCESS } else { exit }
}

fn run() -> ExitCode {
    let cli = match args::parse() {
        Ok(cli) => cli,
        Err(error) => return args::report(&error),
    };
    let out = Output::new(cli.global.json);
    let result = Context::new(cli.global, &out).and_then(|context| {
        let exit = cli.command.run(&context)?;
        context.report_redactions();
        context.report_absent_ledger();
        Ok(exit)
    });
    out.finish(result).into()
}
