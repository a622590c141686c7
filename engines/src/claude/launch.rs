//! How Claude Code takes a seed: on stdin, in its interface too.

use std::ffi::OsString;
use std::process::Command;
use std::{fs, io};

use super::Claude;
use crate::launch::args::has_option;
use crate::reading::json::{Raw, parse};
use crate::{Environment, Escaping, Launcher, Start, Surface};

impl Launcher for Claude {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = start.command();
        if start.surface == Surface::Headless && !self.is_headless(start.args) {
            command.arg("-p");
        }
        command.args(start.resume.iter().flat_map(|session| ["--resume", session]));
        start.seed_on_stdin(command.args(start.args))?;
        Ok(command)
    }

    fn is_headless(&self, args: &[OsString]) -> bool {
        has_option(args, &["-p", "--print"])
    }

    fn escaping(&self) -> Escaping {
        Escaping::AtSign
    }

    fn max_seed_bytes(&self) -> usize {
        10_000_000
    }

    fn can_resume(&self) -> bool {
        true
    }

    /// Each running interface keeps a file that is named after its process.
    fn session_of(&self, process: u32, environment: &Environment) -> Option<String> {
        let path = super::find::home(environment)?.join(format!("sessions/{process}.json"));
        parse::<Raw<'_>>(&fs::read_to_string(path).ok()?)?.field("sessionId").parse()
    }
}
