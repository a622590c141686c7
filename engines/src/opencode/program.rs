//! Running the engine's program with settings of ours.

use std::io;
use std::path::Path;
use std::process::Command;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use super::database::Version;
use super::{SharedServer, Variant};
use crate::Environment;

impl Version {
    /// From what `--version` prints. Version 1 prints the number alone.
    pub(super) fn printed(text: &[u8]) -> Self {
        if text.starts_with(b"opencode v") { Self::Two } else { Self::One }
    }
}

impl Variant {
    /// Whether only `--version` can tell how the program is to be run: both versions have one name.
    pub(super) fn has_two_versions(&self) -> bool {
        matches!(self.server, SharedServer::SinceVersion2)
    }

    /// Has the program run a server of its own, which obeys its settings and ends with it.
    pub(super) fn standalone(&self, command: &mut Command, version: Version) {
        match (self.server, version) {
            (SharedServer::Unless(variable), _) => _ = command.env(variable, "1"),
            (SharedServer::SinceVersion2, Version::Two) => _ = command.arg("--standalone"),
            (SharedServer::SinceVersion2, Version::One) => {}
        }
    }

    /// Gives the program the settings of its environment, as `change` leaves them. The user's own
    /// may name the provider, so they have to be kept.
    pub(super) fn change_settings(
        &self,
        command: &mut Command,
        environment: &Environment,
        change: impl FnOnce(&mut Value),
    ) -> io::Result<()> {
        let variable = self.variable("CONFIG_CONTENT");
        let text = environment.text(&variable).unwrap_or("{}");
        let root = CstRootNode::parse(text, &ParseOptions::default()).ok();
        let is_usable = |settings: &Value| {
            settings.is_object() && settings.get("agent").is_none_or(Value::is_object)
        };
        let mut settings =
            root.and_then(|root| root.to_serde_value()).filter(is_usable).ok_or_else(|| {
                io::Error::other(format!(
                    "{variable} is not a JSON object of settings; fix or unset it"
                ))
            })?;
        change(&mut settings);
        command.env(variable, settings.to_string());
        Ok(())
    }
}

/// Adds the plugin whose `index.js` is in `folder`. Version 2 loads none by the path of its file.
pub(super) fn add_plugin(settings: &mut Value, folder: &Path) {
    let mut plugins = settings["plugin"].as_array().cloned().unwrap_or_default();
    plugins.push(folder.to_string_lossy().into());
    settings["plugin"] = plugins.into();
}
