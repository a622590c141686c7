//! The MCP server in the engine's settings, and the plugin that calls the hook.

use crate::reading::files::in_home;
use crate::setup::plugin::Plugin;
use crate::setup::server::{Form, Server};
use crate::setup::{SettingsEntry, read};
use crate::{Addition, Environment, Setup, SetupError};

const SOURCE: &str = include_str!("plugin.js");

pub(super) fn settings(
    engine: &'static str,
    setup: &Setup<'_>,
    addition: Addition,
) -> Result<Box<dyn SettingsEntry>, SetupError> {
    let home = |environment: &Environment| {
        let shared = environment.path("XDG_CONFIG_HOME");
        Some(shared.or_else(|| in_home(environment, ".config"))?.join(engine))
    };
    if addition == Addition::Hooks {
        let path = setup.folder(&format!(".{engine}"), home)?.join("plugins/noloss.js");
        return Ok(Box::new(Plugin {
            path,
            source: SOURCE.replace("ENGINE", engine),
            events: "Each request, and each turn's end",
            command: setup.hook_command("--uncapped"),
        }));
    }
    let plain = setup.folder("", home)?.join(format!("{engine}.json"));
    let server = |path| Server {
        path,
        within: Vec::new(),
        list: "mcp",
        transport: Some("local"),
        form: Form::Together,
    };
    let (commented, plain) = (server(plain.with_extension("jsonc")), server(plain));
    // The engine reads both, so the entry stays in the file that has it.
    let is_in_plain = read(&plain.path).is_ok_and(|text| matches!(plain.find(&text), Ok(Some(_))));
    Ok(Box::new(if commented.path.exists() && !is_in_plain { commented } else { plain }))
}
