//! How opencode takes a seed. `run TEXT` would add quotes, and an interface that was given stdin
//! no longer reads the keyboard. So the seed arrives through a plugin.

use std::ffi::OsString;
use std::process::Command;
use std::{fs, io};

use serde_json::{Value, json};

use super::Opencode;
use super::inline_settings::{self, VARIABLE};
use crate::launch::args::has_subcommand;
use crate::{Habits, Launcher, Placeholder, Start, Surface};

/// The seed is in a file beside the module, since opencode keeps a copy of any large module.
const PLUGIN: &str = r#"import { readFileSync } from "node:fs"
const [placeholder, seed] = JSON.parse(readFileSync(new URL("seed.json", import.meta.url), "utf8"))
export const NolossSeed = async () => ({
  "chat.message": async (_, { parts }) => {
    for (const part of parts) if (part.text === placeholder) part.text = seed
  },
})
"#;

impl Launcher for Opencode {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = start.command();
        if start.surface == Surface::Headless {
            start.seed_on_stdin(command.args((!self.is_headless(start.args)).then_some("run")))?;
        } else if let Some((placeholder, seed)) =
            start.placeholder(Placeholder::NotLoaded).zip(start.seed)
        {
            add_plugin(&mut command, &placeholder, seed, start)?;
            command.arg("--prompt").arg(placeholder);
        }
        command.args(start.args);
        Ok(command)
    }

    fn is_headless(&self, args: &[OsString]) -> bool {
        has_subcommand(args, &["run"], &["--agent", "--prompt", "-m", "--model", "-s", "--session"])
    }

    fn habits(&self, _: Surface) -> Habits {
        Habits { hides_limits: true, spends_last: true, ..Habits::default() }
    }
}

/// Has `opencode` load a plugin that swaps `placeholder` for `seed` before the message is stored
/// and sent.
fn add_plugin(
    opencode: &mut Command,
    placeholder: &str,
    seed: &str,
    start: &Start<'_>,
) -> io::Result<()> {
    let folder = start.private_folder()?;
    let plugin = folder.join("noloss-seed.js");
    fs::write(&plugin, PLUGIN)?;
    fs::write(folder.join("seed.json"), json!([placeholder, seed]).to_string())?;
    let mut settings = inline_settings::read(start.environment)?;
    let mut plugins = settings["plugin"].as_array().cloned().unwrap_or_default();
    plugins.push(plugin.to_string_lossy().into());
    settings["plugin"] = Value::Array(plugins);
    opencode.env(VARIABLE, settings.to_string());
    Ok(())
}
