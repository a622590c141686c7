//! The `noloss` command.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    noloss::cli::run(env::args_os().collect(), env::current_exe()).into()
}
