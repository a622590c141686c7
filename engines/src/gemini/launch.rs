//! How Gemini CLI takes a seed: headless on stdin, and in its interface through a preloaded script.
//!
//! The interface refuses stdin. `--session-file` and a `SessionStart` hook are no way in either, as
//! the first request can leave before they have been loaded.

use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitStatus};

use super::Gemini;
use crate::launch::args::has_option;
use crate::launch::preload::Preload;
use crate::{Escaping, Habits, Launcher, Placeholder, Start, Surface};

pub(crate) const PROMPT: &[&str] = &["-p", "--prompt"];
const PRELOAD: Preload =
    Preload { variables: &["GEMINI_CLI_NO_RELAUNCH", "SANDBOX"], wrapper: None };

impl Launcher for Gemini {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = resumed(start);
        match (start.seed, start.surface, start.resume) {
            (None, ..) => _ = command.args(start.args),
            // It is headless whenever its stdin is no terminal.
            (Some(_), Surface::Headless, _) => {
                start.seed_on_stdin(command.args(without_bare_prompt(start.args.to_vec())))?;
            }
            (Some(_), Surface::Terminal, None) => {
                PRELOAD.add_prompt(command.arg("--prompt-interactive"), start)?;
                command.args(start.args);
            }
            (Some(_), Surface::Terminal, Some(_)) => {
                send_headless(start)?;
                command.args(start.args);
            }
        }
        Ok(command)
    }

    fn can_resume(&self) -> bool {
        true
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

    /// It exits with 1 at any failed request; but with JSON output, with the HTTP status's low byte.
    fn may_be_limit(&self, status: ExitStatus) -> bool {
        status.code().is_none_or(|code| matches!(code, 1 | 173 | 429))
    }

    fn habits(&self, surface: Surface) -> Habits {
        let hides_limits = surface == Surface::Terminal;
        let exit_tells_limit = !hides_limits;
        Habits { window_tokens: 1_048_576, hides_limits, exit_tells_limit, ..Habits::default() }
    }
}

pub(crate) fn resumed(start: &Start<'_>) -> Command {
    let mut command = start.command();
    command.args(start.resume.iter().flat_map(|session| ["--resume", session]));
    command
}

/// An interface that resumes sends its first prompt without the history, into a stray new chat. So
/// the seed goes in a short headless turn first.
fn send_headless(start: &Start<'_>) -> io::Result<()> {
    let mut command = resumed(start);
    command.arg("--prompt").args(start.placeholder(Placeholder::Wait)).args(start.args);
    start.seed_on_stdin(command.stdout(io::stderr()))?;
    match command.status()? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("it did not take the catch-up ({status})"))),
    }
}

/// A user may write `-p` just to say "headless", but Gemini wants a text after it.
pub(crate) fn without_bare_prompt(mut args: Vec<OsString>) -> Vec<OsString> {
    let is_option = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"-");
    if let Some(at) = args.iter().position(|arg| PROMPT.iter().any(|name| arg == name))
        && args.get(at + 1).is_none_or(is_option)
    {
        args.remove(at);
    }
    args
}
