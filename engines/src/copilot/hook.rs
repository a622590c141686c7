//! Copilot's hooks. Under these names of events it sends the input that most engines share.
//!
//! No event follows a compaction, so the seed goes with the next prompt or tool result.

use serde_json::json;

use super::Copilot;
use super::find::home;
use crate::setup::hooks::{Group, HookFile};
use crate::setup::json;
use crate::setup::server::{Form, Server};
use crate::{
    Addition, Environment, HookCall, HookEvent, HookInput, Hooks, Scope, SettingsEntry, Setup,
    SetupError,
};

const SECONDS: u32 = 60;
const GROUPS: &[Group] = &[
    Group::on("SessionStart", SECONDS),
    Group { flags: &["--uncapped"], ..Group::on("UserPromptSubmit", SECONDS) },
    // What this one adds is cut at about 10 KB.
    Group::on("PostToolUse", SECONDS),
    Group::on("Stop", SECONDS),
];

impl Hooks for Copilot {
    fn settings(
        &self,
        setup: &Setup<'_>,
        addition: Addition,
    ) -> Result<Option<Box<dyn SettingsEntry>>, SetupError> {
        let folder = setup.folder(".github", home)?;
        let servers = if setup.scope == Scope::User { "mcp-config.json" } else { "mcp.json" };
        Ok(Some(match addition {
            Addition::Hooks => {
                Box::new(HookFile::new(setup, folder.join("hooks/noloss.json"), GROUPS))
            }
            Addition::Mcp => Box::new(Server {
                path: folder.join(servers),
                within: Vec::new(),
                list: "mcpServers",
                transport: Some("stdio"),
                form: Form::Apart,
            }),
        }))
    }

    /// A folder's trust is not looked up, since `config.json` can hold the user's token.
    fn pending_approvals(&self, setup: &Setup<'_>) -> Result<Vec<String>, SetupError> {
        let names = [".github/copilot/settings.local.json", ".github/copilot/settings.json"];
        let user = home(setup.environment).map(|home| home.join("settings.json"));
        for path in names.map(|name| setup.project.join(name)).into_iter().chain(user) {
            if let Some(is_off) = json::read(&path)?["disableAllHooks"].as_bool() {
                let remedy = format!("remove `disableAllHooks` from {}", path.display());
                return Ok(Vec::from_iter(
                    is_off.then(|| format!("Copilot's hooks are off; {remedy}")),
                ));
            }
        }
        Ok(Vec::new())
    }

    /// What a session's start adds may be left out and is not stored, so a catch-up awaits the prompt.
    fn parse(&self, input: &HookInput, _: &Environment) -> HookCall {
        let event = match input.event_name() {
            "UserPromptSubmit" | "PostToolUse" => HookEvent::BeforeRequest,
            _ => HookEvent::Progress,
        };
        HookCall::new(Self, event, input)
    }

    /// A line of progress is all that a hook can show the user.
    fn reply(
        &self,
        _: &HookCall,
        for_model: Option<&str>,
        for_user: Option<&str>,
    ) -> Option<String> {
        let lines = [
            for_user.map(|message| json!({"type": "progress", "message": message}).to_string()),
            for_model.map(|text| json!({"additionalContext": text}).to_string()),
        ];
        Some(lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
    }
}
