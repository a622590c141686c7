//! How opencode takes a seed: on stdin, in its interface too. `run TEXT` would add quotes.

use std::ffi::OsString;

use crate::Surface;
use crate::launch::plan::{self, Channel, Plan};

pub(crate) fn is_headless(args: &[OsString]) -> bool {
    plan::has_subcommand(
        args,
        &["run"],
        &["--agent", "--prompt", "-m", "--model", "-s", "--session"],
    )
}

pub(crate) fn plan(seed: String, surface: Surface, mut args: Vec<OsString>) -> Plan {
    if surface == Surface::Headless && !is_headless(&args) {
        args.insert(0, "run".into());
    }
    Plan { args, channel: Channel::Stdin(seed) }
}
