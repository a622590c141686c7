//! The MCP server in the engine's settings, and the plugin that calls the hook.

use std::path::{Path, PathBuf};

use crate::reading::files::in_home;
use crate::setup::server::{Form, Server};
use crate::setup::{SettingsEntry, SettingsProblem, read};
use crate::{Addition, Environment, Invocation, Setup, SetupError};

const SOURCE: &str = include_str!("plugin.js");
const HEADER: &str = "// Written by `noloss install ";
const DECLARATION: &str = "const COMMAND = ";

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
        return Ok(Box::new(Plugin { engine, path, command: setup.hook_command("--uncapped") }));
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

struct Plugin {
    engine: &'static str,
    path: PathBuf,
    command: String,
}

impl SettingsEntry for Plugin {
    fn path(&self) -> &Path {
        &self.path
    }

    fn entries(&self, noloss: &Invocation) -> Vec<String> {
        vec![format!("Each request, and each turn's end: {}", noloss.line(&self.command))]
    }

    fn find(&self, text: &str) -> Result<Option<Invocation>, SettingsProblem> {
        let declared = text.lines().find_map(|line| line.strip_prefix(DECLARATION));
        let words = declared.filter(|_| text.starts_with(HEADER)).and_then(|words| {
            serde_json::from_str::<Vec<String>>(words.trim_end_matches(';')).ok()
        });
        Ok(words.and_then(|words| Invocation::in_words(&words, "hook")))
    }

    fn put(&self, text: &str, noloss: &Invocation) -> Result<String, SettingsProblem> {
        if !text.trim().is_empty() && !text.starts_with(HEADER) {
            return Err("noloss did not write it, and its plugin needs that name".into());
        }
        let words = serde_json::Value::from(noloss.words(&self.command));
        let source = SOURCE.replace("ENGINE", self.engine);
        Ok(source.replacen(&format!("{DECLARATION}[]"), &format!("{DECLARATION}{words}"), 1))
    }

    fn remove(&self, _: &str) -> Result<String, SettingsProblem> {
        Ok(String::new())
    }
}
