//! How a seed gets into an engine, and what the engines' plans share.

use std::ffi::OsString;

use super::LaunchError;
use crate::{Engine, SEED_MARK};

/// Linux allows one argument 128 KiB; the rest is room for an option's name.
pub(crate) const MAX_ARGUMENT_BYTES: usize = 128_000;

/// An engine's arguments, and the way that the seed takes.
pub(crate) struct Plan {
    pub(crate) args: Vec<OsString>,
    pub(crate) channel: Channel,
}

pub(crate) enum Channel {
    /// The seed, if there is one, is among the arguments.
    Arguments,
    Stdin(String),
    /// The seed is put into a new thread, which the interface resumes.
    CodexThread(String),
    /// A plugin puts the seed in the place of the first prompt.
    OpencodePlugin {
        placeholder: String,
        seed: String,
    },
}

/// Whether `seed` passes whole as one argument. Interfaces rewrite a carriage return.
pub(crate) fn fits_an_argument(seed: &str) -> bool {
    seed.len() <= MAX_ARGUMENT_BYTES && !seed.contains(['\0', '\r'])
}

pub(crate) fn check_size(engine: Engine, seed: &str, limit: usize) -> Result<(), LaunchError> {
    if seed.len() > limit {
        return Err(LaunchError::TooLarge { engine, bytes: seed.len(), limit });
    }
    Ok(())
}

/// A sentence of ours between the seed's own markers, so that it is not taken for the user's words.
pub(crate) fn between_markers(seed: &str, sentence: &str) -> String {
    let is_marker = |line: &&str| line.starts_with(SEED_MARK);
    let (first, last) = (seed.lines().next(), seed.lines().next_back());
    let lines = [first.filter(is_marker), Some(sentence), last.filter(is_marker)];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// Whether one of `names` is given as an option, alone or with `=VALUE`.
pub(crate) fn has_option(args: &[OsString], names: &[&str]) -> bool {
    let options = args.iter().take_while(|arg| *arg != "--").filter_map(|arg| arg.to_str());
    options.filter_map(|option| option.split('=').next()).any(|name| names.contains(&name))
}

/// Whether one of `names` is given as a word of its own, not as the value of one of `valued`.
pub(crate) fn has_subcommand(args: &[OsString], names: &[&str], valued: &[&str]) -> bool {
    let mut args = args.iter().take_while(|arg| *arg != "--");
    while let Some(arg) = args.next() {
        if names.iter().any(|name| arg == name) {
            return true;
        }
        if valued.iter().any(|option| arg == option) {
            args.next();
        }
    }
    false
}
