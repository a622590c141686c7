//! Noloss in pi's settings: the MCP server, and an extension that stands in for hooks.

use super::Pi;
use super::find::home;
use crate::setup::json;
use crate::setup::plugin::Plugin;
use crate::setup::server::{Form, Server};
use crate::{
    Addition, Environment, HookCall, HookEvent, HookInput, Hooks, Scope, SettingsEntry, Setup,
    SetupError,
};

impl Hooks for Pi {
    fn settings(
        &self,
        setup: &Setup<'_>,
        addition: Addition,
    ) -> Result<Option<Box<dyn SettingsEntry>>, SetupError> {
        let folder = setup.folder(".pi", home)?;
        Ok(Some(match addition {
            Addition::Hooks => Box::new(Plugin {
                path: folder.join("extensions/noloss.js"),
                source: include_str!("extension.js").to_owned(),
                events: "Each prompt, compaction and turn's end",
                command: setup.hook_command("--uncapped"),
            }),
            Addition::Mcp => Box::new(Server {
                path: folder.join("mcp.json"),
                within: Vec::new(),
                list: "mcpServers",
                transport: None,
                form: Form::Apart,
            }),
        }))
    }

    /// The nearest folder that the user has decided on settles it, and otherwise the default does.
    fn pending_approvals(&self, setup: &Setup<'_>) -> Result<Vec<String>, SetupError> {
        let Some(home) = home(setup.environment).filter(|_| setup.scope != Scope::User) else {
            return Ok(Vec::new());
        };
        let decisions = json::read(&home.join("trust.json"))?;
        let project =
            noloss_platform::real_path(setup.project).unwrap_or_else(|_| setup.project.to_owned());
        let decided = project.ancestors().find_map(|it| decisions[it.to_str()?].as_bool());
        let by_default =
            json::read(&home.join("settings.json"))?["defaultProjectTrust"] == "always";
        let step =
            "pi loads a project's extensions only once it is trusted; start pi here and trust it";
        Ok(Vec::from_iter((!decided.unwrap_or(by_default)).then(|| step.to_owned())))
    }

    fn reads_parent_folders(&self) -> bool {
        false
    }

    fn parse(&self, input: &HookInput, _: &Environment) -> HookCall {
        let event = match input.event_name() {
            "before_agent_start" => HookEvent::BeforeRequest,
            "session_compact" => HookEvent::Compacted,
            _ => HookEvent::Progress,
        };
        HookCall::new(Self, event, input)
    }
}
