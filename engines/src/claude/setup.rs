//! Noloss in Claude Code's settings.

use std::path::PathBuf;

use super::find::home;
use crate::reading::files::in_home;
use crate::setup::hooks::{Group, Hooks};
use crate::setup::server::{Form, Server};
use crate::setup::{Layout, json};
use crate::{Environment, Scope, Setup, SetupError};

const SECONDS: u32 = 60;
/// Each hook's output is capped, and these hold a whole seed between them.
const PARTS: &[&str] = &[
    "hook --part 1/5",
    "hook --part 2/5",
    "hook --part 3/5",
    "hook --part 4/5",
    "hook --part 5/5",
];
const GROUPS: &[Group] = &[
    Group { matcher: Some("compact"), commands: PARTS, ..Group::on("SessionStart", SECONDS) },
    Group::on("UserPromptSubmit", SECONDS),
    Group::on("PreCompact", SECONDS),
    Group::on("Stop", SECONDS),
    Group::on("SessionEnd", SECONDS),
];

/// The file with the user's servers.
fn state_file(environment: &Environment) -> Option<PathBuf> {
    let moved = environment.path("CLAUDE_CONFIG_DIR").map(|home| home.join(".claude.json"));
    moved.or_else(|| in_home(environment, ".claude.json"))
}

pub(crate) fn layout(setup: &Setup<'_>) -> Result<Layout, SetupError> {
    let path = setup.folder(".claude", home)?.join("settings.json");
    let servers = match setup.scope {
        Scope::Project => setup.project.join(".mcp.json"),
        Scope::User => state_file(setup.environment).ok_or(SetupError::NoHome)?,
    };
    let server =
        Server { path: servers, list: "mcpServers", transport: Some("stdio"), form: Form::Apart };
    Ok(Layout { hooks: Box::new(Hooks { path, groups: GROUPS }), server: Box::new(server) })
}

/// A folder's trust doesn't count: the interface won't start without it, and `-p` doesn't need it.
pub(crate) fn withheld(setup: &Setup<'_>) -> Result<Vec<String>, SetupError> {
    let project = ["settings.local.json", "settings.json"];
    let project = project.map(|name| setup.project.join(".claude").join(name));
    let user = home(setup.environment).map(|home| home.join("settings.json"));
    for path in project.into_iter().chain(user) {
        if let Some(is_off) = json::read(&path)?["disableAllHooks"].as_bool() {
            let remedy = format!("remove `disableAllHooks` from {}", path.display());
            let step = is_off.then(|| format!("Claude Code's hooks are off; {remedy}"));
            return Ok(Vec::from_iter(step));
        }
    }
    Ok(Vec::new())
}
