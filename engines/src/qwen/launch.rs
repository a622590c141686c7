//! How Qwen Code takes a seed: headless on stdin, and in its interface, which refuses stdin, through
//! a preloaded script.

use std::ffi::OsString;
use std::io;
use std::process::Command;

use super::Qwen;
use crate::gemini::launch::{PROMPT, resumed, without_bare_prompt};
use crate::launch::args::has_option;
use crate::launch::preload::Preload;
use crate::{Escaping, Launcher, Start, Surface};

const PRELOAD: Preload =
    Preload { variables: &["QWEN_CODE_NO_RELAUNCH", "SANDBOX"], wrapper: Some("cli-entry.js") };

impl Launcher for Qwen {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = resumed(start);
        match (start.seed, start.surface) {
            (None, _) => _ = command.args(start.args),
            // It is headless whenever its stdin is no terminal.
            (Some(_), Surface::Headless) => {
                start.seed_on_stdin(command.args(without_bare_prompt(start.args.to_vec())))?;
            }
            (Some(_), Surface::Terminal) => {
                PRELOAD.add_prompt(command.arg("--prompt-interactive"), start)?;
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

    /// It cuts its stdin there.
    fn max_seed_bytes(&self) -> usize {
        8 << 20
    }
}
