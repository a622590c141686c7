//! Noloss in opencode's settings, and the plugin that calls its hook.

use std::path::{Path, PathBuf};

use crate::reading::files::in_home;
use crate::setup::server::{Form, Server};
use crate::setup::{Flaw, Layout, Piece, read};
use crate::{Environment, Invocation, Setup, SetupError};

const SOURCE: &str = include_str!("plugin.js");
const HEADER: &str = "// Written by `noloss install opencode`";
const DECLARATION: &str = "const COMMAND = ";
const COMMAND: &str = "hook --uncapped";

fn home(environment: &Environment) -> Option<PathBuf> {
    let shared = environment.path("XDG_CONFIG_HOME").or_else(|| in_home(environment, ".config"));
    Some(shared?.join("opencode"))
}

pub(crate) fn layout(setup: &Setup<'_>) -> Result<Layout, SetupError> {
    let plain = setup.folder("", home)?.join("opencode.json");
    let server =
        |path| Server { path, list: "mcp", transport: Some("local"), form: Form::Together };
    let (commented, plain) = (server(plain.with_extension("jsonc")), server(plain));
    // opencode reads both, so the entry stays in the file that has it.
    let is_in_plain = read(&plain.path).is_ok_and(|text| matches!(plain.find(&text), Ok(Some(_))));
    Ok(Layout {
        hooks: Box::new(Plugin(setup.folder(".opencode", home)?.join("plugins/noloss.js"))),
        server: Box::new(if commented.path.exists() && !is_in_plain { commented } else { plain }),
    })
}

struct Plugin(PathBuf);

impl Piece for Plugin {
    fn path(&self) -> &Path {
        &self.0
    }

    fn entries(&self, noloss: &Invocation) -> Vec<String> {
        vec![format!("Each request, and each turn's end: {}", noloss.line(COMMAND))]
    }

    fn find(&self, text: &str) -> Result<Option<Invocation>, Flaw> {
        let declared = text.lines().find_map(|line| line.strip_prefix(DECLARATION));
        let words = declared.filter(|_| text.starts_with(HEADER)).and_then(|words| {
            serde_json::from_str::<Vec<String>>(words.trim_end_matches(';')).ok()
        });
        Ok(words.and_then(|words| Invocation::in_words(&words, "hook")))
    }

    fn put(&self, text: &str, noloss: &Invocation) -> Result<String, Flaw> {
        if !text.trim().is_empty() && !text.starts_with(HEADER) {
            return Err("noloss did not write it, and its plugin needs that name".into());
        }
        let words = serde_json::Value::from(noloss.words(COMMAND));
        Ok(SOURCE.replacen(&format!("{DECLARATION}[]"), &format!("{DECLARATION}{words}"), 1))
    }

    fn remove(&self, _: &str) -> Result<String, Flaw> {
        Ok(String::new())
    }
}
