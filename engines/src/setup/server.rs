//! The MCP server's entry in settings that are JSON. One by that name which runs something else,
//! such as a wrapper, or has further arguments or variables, is the user's own and stays.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstInputValue, CstObject};
use serde_json::Value;

use super::{Invocation, SettingsEntry, SettingsProblem, json};

pub(crate) const NAME: &str = "noloss";
pub(crate) const COMMAND: &str = "mcp";

pub(crate) struct Server {
    pub(crate) path: PathBuf,
    /// The members, one inside the other, that hold the list. None if it is at the top.
    pub(crate) within: Vec<String>,
    /// The member that lists the servers.
    pub(crate) list: &'static str,
    /// The entry's `type`, if it needs one.
    pub(crate) transport: Option<&'static str>,
    pub(crate) form: Form,
}

/// How an entry gives its command line.
pub(crate) enum Form {
    /// `command` is the program, and `args` the rest.
    Apart,
    /// `command` is a list of all the words.
    Together,
}

pub(crate) fn entries(noloss: &Invocation) -> Vec<String> {
    vec![format!("MCP server: {}", noloss.line(COMMAND))]
}

impl Server {
    fn entry(&self, root: &CstObject) -> Result<Option<CstObject>, SettingsProblem> {
        let inner = |object: Option<_>, name| object.map_or(Ok(None), |it| json::object(&it, name));
        self.names().chain([NAME]).try_fold(Some(root.clone()), inner)
    }

    /// The members from the top of the file down to the list.
    fn names(&self) -> impl Iterator<Item = &str> {
        self.within.iter().map(String::as_str).chain([self.list])
    }
}

/// Whether these words are more than `install` writes.
pub(crate) fn has_more_arguments(words: &[impl AsRef<str>]) -> bool {
    Invocation::in_words(words, COMMAND).is_none_or(|it| it.words(COMMAND).len() != words.len())
}

fn words(entry: &Value) -> Vec<&str> {
    let words = [&entry["command"], &entry["args"]].into_iter().flat_map(|value| match value {
        Value::Array(words) => words.as_slice(),
        word => std::slice::from_ref(word),
    });
    words.filter_map(Value::as_str).collect()
}

fn invocation(entry: &CstObject) -> Option<Invocation> {
    Invocation::in_words(&words(&entry.to_serde_value()?), COMMAND)
}

fn is_users(entry: &CstObject) -> bool {
    let entry = entry.to_serde_value().unwrap_or_default();
    let is_set = |name: &&str| entry[name].as_object().is_some_and(|it| !it.is_empty());
    has_more_arguments(&words(&entry)) || ["env", "environment"].iter().any(is_set)
}

impl SettingsEntry for Server {
    fn path(&self) -> &Path {
        &self.path
    }

    fn entries(&self, noloss: &Invocation) -> Vec<String> {
        entries(noloss)
    }

    fn find(&self, text: &str) -> Result<Option<Invocation>, SettingsProblem> {
        Ok(json::visit(text, |root| Ok(self.entry(root)?.as_ref().and_then(invocation)))?.0)
    }

    fn put(&self, text: &str, noloss: &Invocation) -> Result<String, SettingsProblem> {
        let put = |root: &CstObject| {
            let old = self.entry(root)?;
            if old.is_some_and(|old| is_users(&old) || invocation(&old).as_ref() == Some(noloss)) {
                return Ok(());
            }
            let entry = self
                .names()
                .chain([NAME])
                .try_fold(root.clone(), |it, name| json::made_object(&it, name))?;
            let set = |name: &str, value: CstInputValue| match entry.get(name) {
                Some(member) => member.set_value(value),
                None => drop(entry.append(name, value)),
            };
            self.transport.into_iter().for_each(|transport| set("type", transport.into()));
            let mut words = noloss.words(COMMAND);
            match self.form {
                Form::Together => set("command", json::strings(&words)),
                Form::Apart => {
                    set("command", words.remove(0).into());
                    set("args", json::strings(&words));
                }
            }
            Ok(())
        };
        Ok(json::visit(text, put)?.1)
    }

    fn remove(&self, text: &str) -> Result<String, SettingsProblem> {
        let remove = |root: &CstObject| {
            if self.entry(root)?.is_some_and(|entry| is_users(&entry)) {
                return Ok(());
            }
            let (mut list, mut above) = (root.clone(), Vec::new());
            for name in self.names() {
                let inner = json::made_object(&list, name)?;
                above.push((std::mem::replace(&mut list, inner), name));
            }
            if let Some(entry) = json::member(&list, NAME)? {
                entry.remove();
            }
            above.iter().rev().for_each(|(parent, name)| json::remove_if_empty(parent, name));
            Ok(())
        };
        Ok(json::visit(text, remove)?.1)
    }
}
