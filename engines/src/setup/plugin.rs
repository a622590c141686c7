//! A JavaScript module that calls the hook, for an engine that has plugins in place of hooks.

use std::path::{Path, PathBuf};

use super::{Invocation, SettingsEntry, SettingsProblem};

const HEADER: &str = "// Written by `noloss install ";
const DECLARATION: &str = "const COMMAND = ";

pub(crate) struct Plugin {
    pub(crate) path: PathBuf,
    /// It starts with the header. `CALL_HOOK` in it stands for the text of `call_hook.js`.
    pub(crate) source: String,
    /// When it calls the hook, for a person to read.
    pub(crate) events: &'static str,
    pub(crate) command: String,
}

impl SettingsEntry for Plugin {
    fn path(&self) -> &Path {
        &self.path
    }

    fn entries(&self, noloss: &Invocation) -> Vec<String> {
        vec![format!("{}: {}", self.events, noloss.line(&self.command))]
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
        let source = self.source.replacen("CALL_HOOK", include_str!("call_hook.js"), 1);
        Ok(source.replacen(&format!("{DECLARATION}[]"), &format!("{DECLARATION}{words}"), 1))
    }

    fn remove(&self, _: &str) -> Result<String, SettingsProblem> {
        Ok(String::new())
    }
}
