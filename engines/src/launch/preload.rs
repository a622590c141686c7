//! A first prompt for an engine that runs on Node, and takes one only as an argument.

use std::process::Command;
use std::{fs, io};

use serde_json::json;

use crate::{Placeholder, Start};

const NODE_OPTIONS: &str = "NODE_OPTIONS";

/// How to tell the engine's own process from those that only start it.
pub(crate) struct Preload {
    /// One of these is set in it.
    pub(crate) variables: &'static [&'static str],
    /// The file name of a script that starts another process whatever is set.
    pub(crate) wrapper: Option<&'static str>,
}

impl Preload {
    /// Adds a placeholder as the next argument, and has Node load a script that swaps it for the seed.
    pub(crate) fn add_prompt(&self, command: &mut Command, start: &Start<'_>) -> io::Result<()> {
        let (folder, placeholder) =
            (start.private_folder()?, start.placeholder(Placeholder::NotLoaded));
        let (script, own_options) =
            (folder.join("preload.cjs"), start.environment.text(NODE_OPTIONS));
        fs::write(&script, include_str!("preload.cjs"))?;
        let texts = json!({
            "placeholder": placeholder,
            "seed": start.seed,
            "nodeOptions": own_options,
            "variables": self.variables,
            "wrapper": self.wrapper,
        });
        fs::write(folder.join("seed.json"), texts.to_string())?;
        // Node reads a quoted option much as JSON does.
        let script = serde_json::to_string(&script)?;
        let options = format!("{} --require {script}", own_options.unwrap_or_default());
        command.env(NODE_OPTIONS, options).args(placeholder);
        Ok(())
    }
}
