//! How Claude Code takes a seed: on stdin, in its interface too.

use std::ffi::OsString;

use crate::launch::plan::{self, Channel, Plan};
use crate::{Engine, LaunchError, Surface};

const MAX_STDIN_BYTES: usize = 10_000_000;

pub(crate) fn is_headless(args: &[OsString]) -> bool {
    plan::has_option(args, &["-p", "--print"])
}

pub(crate) fn plan(
    seed: String,
    surface: Surface,
    mut args: Vec<OsString>,
) -> Result<Plan, LaunchError> {
    plan::check_size(Engine::Claude, &seed, MAX_STDIN_BYTES)?;
    if surface == Surface::Headless && !is_headless(&args) {
        args.insert(0, "-p".into());
    }
    Ok(Plan { args, channel: Channel::Stdin(seed) })
}
