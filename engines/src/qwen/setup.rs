//! Noloss in Qwen Code's settings.

use super::find::{FOLDER, home};
use crate::gemini::setup::trusts;
use crate::setup::hooks::{Group, HookFile};
use crate::setup::server::{Form, Server};
use crate::setup::{SettingsEntry, json};
use crate::{Addition, Scope, Setup, SetupError};

const SETTINGS: &str = "settings.json";
const SECONDS: u32 = 60;
const UNCAPPED: &[&str] = &["--uncapped"];
const GROUPS: &[Group] = &[
    Group {
        matcher: Some("compact|resume"),
        flags: UNCAPPED,
        ..Group::on("SessionStart", SECONDS)
    },
    Group { flags: UNCAPPED, ..Group::on("UserPromptSubmit", SECONDS) },
    Group::on("PreCompact", SECONDS),
    Group::on("Stop", SECONDS),
    Group::on("SessionEnd", SECONDS),
];

pub(super) fn settings(
    setup: &Setup<'_>,
    addition: Addition,
) -> Result<Box<dyn SettingsEntry>, SetupError> {
    let path = setup.folder(FOLDER, home)?.join(SETTINGS);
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

/// A folder's trust counts only if the user has switched that on, and only for the project's hooks.
pub(super) fn pending_approvals(setup: &Setup<'_>) -> Result<Vec<String>, SetupError> {
    let own = home(setup.environment).ok_or(SetupError::NoHome)?;
    let user = json::read(&own.join(SETTINGS))?;
    let project = json::read(&setup.project.join(FOLDER).join(SETTINGS))?;
    let mut pending = Vec::new();
    if [&project, &user].iter().find_map(|it| it["disableAllHooks"].as_bool()) == Some(true) {
        pending
            .push("Qwen Code's hooks are off; remove `disableAllHooks` from its settings".into());
    }
    if setup.scope != Scope::User && user["security"]["folderTrust"]["enabled"] == true {
        let listed = setup.environment.path("QWEN_CODE_TRUSTED_FOLDERS_PATH");
        let listed = json::read(&listed.unwrap_or_else(|| own.join("trustedFolders.json")))?;
        if !trusts(&listed, setup.project) {
            pending.push(
                "Qwen Code doesn't trust this folder yet; start `qwen` here and accept".into(),
            );
        }
    }
    Ok(pending)
}
