//! How the engine takes a seed. Headless, it reads stdin. An interface that was given stdin no
//! longer reads the keyboard, so there a temporary plugin brings the seed.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::{fs, io};

use serde_json::json;

use super::Variant;
use super::database::{Database, Version};
use super::program::add_plugin;
use crate::launch::args::{has_option, has_subcommand};
use crate::{Habits, Launcher, Placeholder, Start, Surface};

const PLUGIN: &str = include_str!("seed_plugin.js");
/// The options that take a value.
const VALUED: &[&str] = &["--agent", "--prompt", "-m", "--model", "-s", "--session"];

impl Launcher for Variant {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = start.command();
        let is_headless = start.surface == Surface::Headless;
        command.args((is_headless && !self.is_headless(start.args)).then_some("run"));
        // Ours must follow a subcommand, and come before anything that `--` makes text.
        let options = start.args.iter().take_while(|arg| *arg != "--").count();
        command.args(&start.args[..options]);
        if let Some(session) = start.resume {
            command.args(["--session", session]);
        }
        match start.seed.zip(start.placeholder(Placeholder::NotLoaded)) {
            Some((seed, placeholder)) if !is_headless => {
                self.seed_by_plugin(&mut command, seed, &placeholder, start)?;
            }
            _ => {
                start.seed_on_stdin(&mut command)?;
                if start.self_contained && !has_option(start.args, &["--server", "--standalone"]) {
                    self.standalone(&mut command, self.version(start)?);
                }
            }
        }
        command.args(&start.args[options..]);
        Ok(command)
    }

    fn is_headless(&self, args: &[OsString]) -> bool {
        has_subcommand(args, &["run"], VALUED)
    }

    fn can_resume(&self) -> bool {
        true
    }

    /// Each version sees only its own tables, and version 2 makes an empty session of an unknown id.
    fn has_history(&self, start: &Start<'_>) -> bool {
        let check = || {
            let (session, version) = (start.resume?, self.version(start).ok()?);
            match self.unmeasured(start.environment, session).ok()? {
                Some(found) => Database::open(&found.path).ok()?.sees_all(version, session).ok(),
                None => Some(version == Version::One),
            }
        };
        check().unwrap_or(false)
    }

    fn habits(&self, _: Surface) -> Habits {
        Habits { hides_limits: true, spends_last: true, ..Habits::default() }
    }
}

impl Variant {
    fn version(&self, start: &Start<'_>) -> io::Result<Version> {
        if !self.has_two_versions() {
            return Ok(Version::One);
        }
        let printed = start.command().arg("--version").stdin(Stdio::null()).output()?;
        Ok(Version::printed(&printed.stdout))
    }

    fn seed_by_plugin(
        &self,
        command: &mut Command,
        seed: &str,
        placeholder: &str,
        start: &Start<'_>,
    ) -> io::Result<()> {
        let version = self.version(start)?;
        if let Some(obstacle) = self.obstacle(start, version) {
            let remedy = "leave that out, or run it headless with `run`";
            return Err(io::Error::other(format!(
                "its interface would not get the seed, because of {obstacle}; {remedy}"
            )));
        }
        // Version 1 drops `--prompt` when it resumes a session.
        let resume = start.resume.filter(|_| version == Version::One);
        let folder = start.private_folder()?;
        fs::write(folder.join("index.js"), PLUGIN)?;
        fs::write(folder.join("seed.md"), seed)?;
        let launch = json!({"placeholder": placeholder, "resume": resume});
        fs::write(folder.join("launch.json"), launch.to_string())?;
        self.change_settings(command, start.environment, |settings| add_plugin(settings, folder))?;
        if !has_option(start.args, &["--standalone"]) {
            self.standalone(command, version);
        }
        if resume.is_none() {
            command.args(["--prompt", placeholder]);
        }
        Ok(())
    }

    /// What among the user's choices would keep the plugin from loading or the prompt from going out.
    fn obstacle(&self, start: &Start<'_>, version: Version) -> Option<String> {
        let options: &[&str] = match version {
            Version::One => &["--prompt", "--pure", "--session", "-s", "--continue", "-c"],
            Version::Two => &["--prompt", "--server"],
        };
        let option = options.iter().copied().find(|option| has_option(start.args, &[option]));
        let attaches = has_subcommand(start.args, &["attach"], VALUED).then_some("attach");
        let pure = self.variable("PURE");
        let is_pure = matches!(start.environment.text(&pure), Some("1" | "true"));
        let variable = (is_pure && version == Version::One).then_some(pure.as_str());
        option.or(attaches).or(variable).map(|name| format!("`{name}`"))
    }
}
