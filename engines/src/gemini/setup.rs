//! Noloss in Gemini CLI's settings.

use std::path::Path;

use serde_json::Value;

use super::find::home;
use crate::setup::hooks::{Group, HookFile, handlers_in};
use crate::setup::server::{Form, Server};
use crate::setup::{SettingsEntry, json, read};
use crate::{Addition, Setup, SetupError};

const MILLISECONDS: u32 = 60_000;
/// No event follows a compression, so the three whose output reaches the model look for one.
const GROUPS: &[Group] = &[
    Group { flags: &["--uncapped"], ..Group::on("BeforeAgent", MILLISECONDS) },
    Group { flags: &["--uncapped"], ..Group::on("AfterTool", MILLISECONDS) },
    Group { flags: &["--uncapped"], ..Group::on("BeforeModel", MILLISECONDS) },
    Group { matcher: Some("resume"), ..Group::on("SessionStart", MILLISECONDS) },
    Group::on("AfterAgent", MILLISECONDS),
    Group::on("SessionEnd", MILLISECONDS),
];

pub(super) fn settings(
    setup: &Setup<'_>,
    addition: Addition,
) -> Result<Box<dyn SettingsEntry>, SetupError> {
    let path = setup.folder(".gemini", home)?.join("settings.json");
    Ok(match addition {
        Addition::Hooks => Box::new(HookFile::new(setup, path, GROUPS)),
        Addition::Mcp => Box::new(Server {
            path,
            within: Vec::new(),
            list: "mcpServers",
            transport: None,
            form: Form::Apart,
        }),
    })
}

pub(super) fn pending_approvals(setup: &Setup<'_>) -> Result<Vec<String>, SetupError> {
    let own = home(setup.environment).ok_or(SetupError::NoHome)?;
    let user = json::read(&own.join("settings.json"))?;
    let project = json::read(&setup.project.join(".gemini/settings.json"))?;
    let switches = [&project["hooksConfig"], &user["hooksConfig"]];
    let path = setup.folder(".gemini", home)?.join("settings.json");
    let handlers = handlers_in(&read(&path)?).map_err(SetupError::malformed(&path))?;
    let mut disabled = switches.iter().filter_map(|set| set["disabled"].as_array()).flatten();
    let mut pending = Vec::new();
    if switches.iter().find_map(|set| set["enabled"].as_bool()) == Some(false)
        || disabled.any(|name| handlers.iter().any(|own| own.settings["command"] == *name))
    {
        pending.push("Gemini CLI has these hooks off; see `hooksConfig` in its settings".into());
    }
    let listed = setup.environment.path("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let listed = json::read(&listed.unwrap_or_else(|| own.join("trustedFolders.json")))?;
    let is_trusted = match setup.environment.text("GEMINI_CLI_TRUST_WORKSPACE") {
        Some(forced @ ("true" | "false")) => forced == "true",
        _ => user["security"]["folderTrust"]["enabled"] == false || trusts(&listed, setup.project),
    };
    if !is_trusted {
        let remedy = "start `gemini` here and accept";
        pending.push(format!("Gemini CLI doesn't trust this folder yet; {remedy}"));
    }
    Ok(pending)
}

/// Of the rules that cover the folder, the one with the longest path decides.
pub(crate) fn trusts(rules: &Value, folder: &Path) -> bool {
    let covers = |(path, level): &(&String, &Value)| {
        let parent = Path::new(path).parent().filter(|_| *level == "TRUST_PARENT");
        folder.starts_with(parent.unwrap_or(Path::new(path)))
    };
    let covering = rules.as_object().into_iter().flatten().filter(covers);
    covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
