//! How pi takes a seed. It runs headless whenever it is given stdin, so in its interface a
//! temporary extension brings the seed.
//!
//! Only the start of a prompt can name a file or a skill, so a seed needs no escaping.

use std::ffi::OsString;
use std::process::Command;
use std::{fs, io};

use serde_json::json;

use super::Pi;
use crate::launch::args::has_option;
use crate::{Launcher, Placeholder, Start, Surface};

impl Launcher for Pi {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = start.command();
        if start.surface == Surface::Headless && !self.is_headless(start.args) {
            command.arg("--print");
        }
        command.args(start.resume.iter().flat_map(|session| ["--session", session]));
        match start.seed.zip(start.placeholder(Placeholder::NotLoaded)) {
            Some((seed, placeholder)) if start.surface == Surface::Terminal => {
                let folder = start.private_folder()?;
                let extension = folder.join("noloss-seed.js");
                fs::write(&extension, include_str!("seed_extension.js"))?;
                let texts = json!({"placeholder": placeholder, "seed": seed});
                fs::write(folder.join("seed.json"), texts.to_string())?;
                command.arg("--extension").arg(extension).arg(placeholder);
            }
            _ => start.seed_on_stdin(&mut command)?,
        }
        command.args(start.args);
        Ok(command)
    }

    fn is_headless(&self, args: &[OsString]) -> bool {
        has_option(args, &["-p", "--print"]) || args.windows(2).any(|it| it == ["--mode", "json"])
    }

    fn can_resume(&self) -> bool {
        true
    }
}
