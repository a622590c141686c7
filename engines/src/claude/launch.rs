//! How Claude Code takes a seed: on stdin, in its interface too.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

use crate::launch::plan::{self, Channel, Plan};
use crate::reading::json::{Raw, parse};
use crate::{Engine, Environment, LaunchError};

const MAX_STDIN_BYTES: usize = 10_000_000;

pub(crate) fn is_headless(args: &[OsString]) -> bool {
    plan::has_option(args, &["-p", "--print"])
}

pub(crate) fn plan(seed: String, args: Vec<OsString>) -> Result<Plan, LaunchError> {
    plan::check_size(Engine::Claude, &seed, MAX_STDIN_BYTES)?;
    Ok(Plan { args, channel: Channel::Stdin(seed) })
}

/// The folder in which each running interface keeps a file named after its process.
pub(crate) fn process_records(environment: &Environment) -> Option<PathBuf> {
    Some(super::find::home(environment)?.join("sessions"))
}

/// The conversation that a process is in now.
pub(crate) fn session_of(records: &Path, process: Pid) -> Option<String> {
    let record = fs::read_to_string(records.join(format!("{}.json", process.as_raw_pid()))).ok()?;
    parse::<Raw<'_>>(&record)?.field("sessionId").parse()
}
