//! How Gemini CLI takes a seed. Its interface refuses stdin, but joins its positional arguments
//! with spaces, so a seed too large for one goes as several. `--session-file` is no way in: the
//! first request can leave before the imported history is loaded.

use std::ffi::OsString;

use crate::launch::plan::{self, Channel, MAX_ARGUMENT_BYTES, Plan};
use crate::{Engine, LaunchError, Surface};

/// macOS allows a process 1 MiB of arguments and environment.
const MAX_BYTES_IN_ARGUMENTS: usize = 1_000_000;

/// About the model's window. Past that, Gemini sends nothing and reports success.
const MAX_SEED_BYTES: usize = 4_000_000;

const PROMPT: &[&str] = &["-p", "--prompt"];

pub(crate) fn is_headless(args: &[OsString]) -> bool {
    plan::has_option(args, PROMPT)
}

pub(crate) fn plan(
    seed: String,
    surface: Surface,
    args: Vec<OsString>,
) -> Result<Plan, LaunchError> {
    plan::check_size(Engine::Gemini, &seed, MAX_SEED_BYTES)?;
    if surface == Surface::Headless {
        return Ok(Plan { args: without_bare_prompt(args), channel: Channel::Stdin(seed) });
    }
    plan::check_size(Engine::Gemini, &seed, MAX_BYTES_IN_ARGUMENTS)?;
    let unsplittable =
        LaunchError::Unsplittable { engine: Engine::Gemini, limit: MAX_ARGUMENT_BYTES };
    // The seed goes first, where no option of the user's can take it for its value.
    let mut words = split_at_spaces(&seed).ok_or(unsplittable)?;
    words.extend(args);
    Ok(Plan { args: words, channel: Channel::Arguments })
}

/// Pieces that each fit an argument and give `seed` when joined with spaces.
fn split_at_spaces(seed: &str) -> Option<Vec<OsString>> {
    // No piece may look like an option or a quoted string to Gemini's parser.
    let is_plain = |first: char| !matches!(first, '-' | '"' | '\'');
    let (mut pieces, mut rest) = (Vec::new(), seed);
    while rest.len() > MAX_ARGUMENT_BYTES {
        let room = rest.get(..rest.floor_char_boundary(MAX_ARGUMENT_BYTES))?;
        let (piece, after) = room.rmatch_indices(' ').find_map(|(at, _)| {
            let (piece, after) = (rest.get(..at)?, rest.get(at + 1..)?);
            after.starts_with(is_plain).then_some((piece, after))
        })?;
        pieces.push(piece.into());
        rest = after;
    }
    pieces.push(rest.into());
    Some(pieces)
}

/// A user may write `-p` just to say "headless", but Gemini wants a text after it.
fn without_bare_prompt(mut args: Vec<OsString>) -> Vec<OsString> {
    let is_option = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"-");
    if let Some(at) = args.iter().position(|arg| PROMPT.iter().any(|name| arg == name))
        && args.get(at + 1).is_none_or(is_option)
    {
        args.remove(at);
    }
    args
}
