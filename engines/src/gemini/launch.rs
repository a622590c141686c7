//! How Gemini CLI takes a seed. Its interface refuses stdin, but joins its positional arguments
//! with spaces, so a seed too large for one goes as several. `--session-file` is no way in: the
//! first request can leave before the imported history is loaded.

use std::ffi::OsString;
use std::io;
use std::process::Command;

use super::Gemini;
use crate::launch::args::has_option;
use crate::{Escaping, Habits, Launcher, Start, Surface};

/// Linux allows one argument 128 KiB.
const MAX_ARGUMENT_BYTES: usize = 128_000;
const PROMPT: &[&str] = &["-p", "--prompt"];

impl Launcher for Gemini {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = start.command();
        match (start.seed, start.surface) {
            (None, _) => _ = command.args(start.args),
            // It is headless whenever its stdin is no terminal.
            (Some(_), Surface::Headless) => {
                start.seed_on_stdin(command.args(without_bare_prompt(start.args.to_vec())))?;
            }
            // The seed goes first, where no option of the user's can take it for its value.
            (Some(seed), Surface::Terminal) => {
                let unsplittable = || io::Error::other("the seed can't be split into arguments");
                command.args(split_at_spaces(seed).ok_or_else(unsplittable)?).args(start.args);
            }
        }
        Ok(command)
    }

    fn is_headless(&self, args: &[OsString]) -> bool {
        has_option(args, PROMPT)
    }

    fn escaping(&self) -> Escaping {
        Escaping::AtSign
    }

    /// About the model's window. Past that, Gemini sends nothing and reports success.
    fn max_seed_bytes(&self) -> usize {
        4_000_000
    }

    fn habits(&self, surface: Surface) -> Habits {
        let hides_limits = surface == Surface::Terminal;
        Habits { window_tokens: 1_048_576, hides_limits, ..Habits::default() }
    }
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
