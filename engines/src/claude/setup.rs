//! Noloss in Claude Code's settings.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::find::home;
use crate::reading::files::in_home;
use crate::setup::hooks::{Group, HookFile};
use crate::setup::server::{Form, Server};
use crate::setup::{SettingsEntry, json};
use crate::{Addition, Environment, Scope, Setup, SetupError};

const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
const SECONDS: u32 = 60;
/// Each hook's output is capped, and these hold a whole seed between them.
const PARTS: &[&str] = &["--part 1/5", "--part 2/5", "--part 3/5", "--part 4/5", "--part 5/5"];
const GROUPS: &[Group] = &[
    Group { matcher: Some("compact|resume"), flags: PARTS, ..Group::on("SessionStart", SECONDS) },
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

pub(super) fn settings(
    setup: &Setup<'_>,
    addition: Addition,
) -> Result<Box<dyn SettingsEntry>, SetupError> {
    if addition == Addition::Hooks {
        let path = match setup.scope {
            Scope::Local => local_root(setup).join(LOCAL_SETTINGS),
            _ => setup.folder(".claude", home)?.join("settings.json"),
        };
        return Ok(Box::new(HookFile::new(setup, path, GROUPS)));
    }
    let path = match setup.scope {
        Scope::Project => setup.project.join(".mcp.json"),
        _ => state_file(setup.environment).ok_or(SetupError::NoHome)?,
    };
    let within = match setup.scope {
        // The engine names a project with forward slashes on Windows too.
        Scope::Local => vec![
            "projects".into(),
            local_root(setup).to_string_lossy().replace(MAIN_SEPARATOR, "/"),
        ],
        _ => Vec::new(),
    };
    Ok(Box::new(Server {
        path,
        within,
        list: "mcpServers",
        transport: Some("stdio"),
        form: Form::Apart,
    }))
}

/// Personal settings are the repository's, and hold in all its subfolders and worktrees.
fn local_root<'a>(setup: &Setup<'a>) -> &'a Path {
    setup.repository.map_or(setup.project, |repository| &repository.main_top)
}

/// A folder's trust doesn't count: the interface won't start without it, and `-p` doesn't need it.
pub(super) fn pending_approvals(setup: &Setup<'_>) -> Result<Vec<String>, SetupError> {
    let project =
        [local_root(setup).join(LOCAL_SETTINGS), setup.project.join(".claude/settings.json")];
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
