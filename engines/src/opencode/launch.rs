//! How opencode takes a seed. `run TEXT` would add quotes, and an interface that was given stdin
//! no longer reads the keyboard. So a seed too large for `--prompt` arrives through a plugin.

use std::ffi::OsString;
use std::process::Command;
use std::{fs, io};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::inline_settings::{self, VARIABLE};
use crate::launch::plan::{self, Channel, Plan};
use crate::{Environment, Surface};

/// What the model reads if the plugin did not run.
pub(crate) const NOT_LOADED: &str =
    "The seed was not loaded, since plugins are off. Say so, and do nothing.";

/// The seed is in a file beside the module, since opencode keeps a copy of any large module.
const PLUGIN: &str = r#"import { readFileSync } from "node:fs"
const [placeholder, seed] = JSON.parse(readFileSync(new URL("seed.json", import.meta.url), "utf8"))
export const NolossSeed = async () => ({
  "chat.message": async (_, { parts }) => {
    for (const part of parts) if (part.text === placeholder) part.text = seed
  },
})
"#;

pub(crate) fn is_headless(args: &[OsString]) -> bool {
    plan::has_subcommand(
        args,
        &["run"],
        &["--agent", "--prompt", "-m", "--model", "-s", "--session"],
    )
}

pub(crate) fn plan(seed: String, surface: Surface, mut args: Vec<OsString>) -> Plan {
    if surface == Surface::Headless {
        return Plan { args, channel: Channel::Stdin(seed) };
    }
    let (prompt, channel) = if plan::fits_an_argument(&seed) {
        (seed, Channel::Arguments)
    } else {
        let placeholder = plan::between_markers(&seed, NOT_LOADED);
        (placeholder.clone(), Channel::OpencodePlugin { placeholder, seed })
    };
    args.splice(..0, ["--prompt".into(), prompt.into()]);
    Plan { args, channel }
}

/// Has `opencode` load a plugin that swaps `placeholder` for `seed` before the message is stored
/// and sent. The plugin lasts as long as the private folder that is returned.
pub(crate) fn add_plugin(
    opencode: &mut Command,
    placeholder: &str,
    seed: &str,
    environment: &Environment,
) -> io::Result<TempDir> {
    let folder = crate::program::private_folder()?;
    let plugin = folder.path().join("noloss-seed.js");
    fs::write(&plugin, PLUGIN)?;
    fs::write(folder.path().join("seed.json"), json!([placeholder, seed]).to_string())?;
    let mut settings = inline_settings::read(environment)?;
    let mut plugins = settings["plugin"].as_array().cloned().unwrap_or_default();
    plugins.push(plugin.to_string_lossy().into());
    settings["plugin"] = Value::Array(plugins);
    opencode.env(VARIABLE, settings.to_string());
    Ok(folder)
}
