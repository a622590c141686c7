//! How Gemini CLI takes a seed: headless on stdin, and in its interface through a preloaded script.
//!
//! The interface refuses stdin. `--session-file` and a `SessionStart` hook are no way in either, as
//! the first request can leave before they have been loaded.

use std::ffi::OsString;
use std::process::Command;
use std::{fs, io};

use serde_json::json;

use super::Gemini;
use crate::launch::args::has_option;
use crate::{Escaping, Habits, Launcher, Placeholder, Start, Surface};

const PROMPT: &[&str] = &["-p", "--prompt"];
const NODE_OPTIONS: &str = "NODE_OPTIONS";

impl Launcher for Gemini {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = resumed(start);
        match (start.seed, start.surface, start.resume) {
            (None, ..) => _ = command.args(start.args),
            // It is headless whenever its stdin is no terminal.
            (Some(_), Surface::Headless, _) => {
                start.seed_on_stdin(command.args(without_bare_prompt(start.args.to_vec())))?;
            }
            (Some(seed), Surface::Terminal, None) => {
                add_first_prompt(&mut command, seed, start)?;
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

    fn habits(&self, surface: Surface) -> Habits {
        let hides_limits = surface == Surface::Terminal;
        Habits { window_tokens: 1_048_576, hides_limits, ..Habits::default() }
    }
}

fn resumed(start: &Start<'_>) -> Command {
    let mut command = start.command();
    command.args(start.resume.iter().flat_map(|session| ["--resume", session]));
    command
}

/// Gives a placeholder as the first prompt, and has Node load a script that swaps it for the seed.
fn add_first_prompt(command: &mut Command, seed: &str, start: &Start<'_>) -> io::Result<()> {
    let (folder, placeholder) =
        (start.private_folder()?, start.placeholder(Placeholder::NotLoaded));
    let (script, own_options) = (folder.join("preload.cjs"), start.environment.text(NODE_OPTIONS));
    fs::write(&script, include_str!("preload.cjs"))?;
    let texts = json!({"placeholder": placeholder, "seed": seed, "nodeOptions": own_options});
    fs::write(folder.join("seed.json"), texts.to_string())?;
    // Node reads a quoted option much as JSON does.
    let options = format!(
        "{} --require {}",
        own_options.unwrap_or_default(),
        serde_json::to_string(&script)?
    );
    command.env(NODE_OPTIONS, options).arg("--prompt-interactive").args(placeholder);
    Ok(())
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
fn without_bare_prompt(mut args: Vec<OsString>) -> Vec<OsString> {
    let is_option = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"-");
    if let Some(at) = args.iter().position(|arg| PROMPT.iter().any(|name| arg == name))
        && args.get(at + 1).is_none_or(is_option)
    {
        args.remove(at);
    }
    args
}
