//! Hook settings in the form that many engines share: for each event, a list of
//! groups, each with a matcher and its handlers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject};
use serde_json::Value;

use super::{Invocation, SettingsEntry, SettingsProblem, Setup, json};

const HOOKS: &str = "hooks";
const VALUED_FLAGS: [&str; 4] = ["--db", "--engine", "--event", "--part"];

/// A file's hooks.
pub(crate) struct HookFile {
    path: PathBuf,
    /// Each group, and the commands of its handlers.
    groups: Vec<(&'static Group, Vec<String>)>,
}

impl HookFile {
    pub(crate) fn new(setup: &Setup<'_>, path: PathBuf, groups: &'static [Group]) -> Self {
        let commands =
            |group: &Group| group.flags.iter().map(|it| setup.hook_command(it)).collect();
        Self { path, groups: groups.iter().map(|group| (group, commands(group))).collect() }
    }
}

/// What noloss runs at one event.
pub(crate) struct Group {
    pub(crate) event: &'static str,
    pub(crate) matcher: Option<&'static str>,
    /// The flags of each handler.
    pub(crate) flags: &'static [&'static str],
    /// In the engine's own unit. The user may change it.
    pub(crate) timeout: u32,
    /// A further setting that each handler needs.
    pub(crate) needs: Option<(&'static str, u32)>,
}

/// One of noloss's handlers, as a file has it.
pub(crate) struct Handler {
    pub(crate) event: String,
    /// The index of its group, and its own in that.
    pub(crate) place: (usize, usize),
    pub(crate) matcher: Option<String>,
    pub(crate) settings: Value,
    noloss: Invocation,
    /// Whether the user has added to its command line, which makes it theirs.
    is_customised: bool,
    node: CstNode,
    group: CstObject,
}

impl Group {
    pub(crate) const fn on(event: &'static str, timeout: u32) -> Self {
        Self { event, matcher: None, flags: &[""], timeout, needs: None }
    }

    fn is_met_by(&self, handlers: &[Handler], commands: &[String], noloss: &Invocation) -> bool {
        let meets = |(handler, command): (&Handler, &String)| {
            handler.matcher.as_deref() == self.matcher
                && handler.settings["command"] == noloss.line(command)
                && self.needs.is_none_or(|(name, value)| handler.settings[name] == value)
        };
        handlers.len() == commands.len() && handlers.iter().zip(commands).all(meets)
    }

    fn to_json(&self, commands: &[String], noloss: &Invocation) -> CstInputValue {
        let object = |members: Vec<Option<(&str, CstInputValue)>>| {
            let named = members.into_iter().flatten().map(|(name, value)| (name.into(), value));
            CstInputValue::Object(named.collect())
        };
        let handler = |command: &String| {
            object(vec![
                Some(("type", "command".into())),
                Some(("command", noloss.line(command).into())),
                Some(("timeout", self.timeout.into())),
                self.needs.map(|(name, value)| (name, value.into())),
            ])
        };
        object(vec![
            self.matcher.map(|matcher| ("matcher", matcher.into())),
            Some((HOOKS, CstInputValue::Array(commands.iter().map(handler).collect()))),
        ])
    }
}

impl Handler {
    /// Takes its group too, if that has no other.
    fn remove(self) {
        self.node.remove();
        if self.group.array_value(HOOKS).is_some_and(|rest| rest.elements().is_empty()) {
            self.group.remove();
        }
    }
}

/// Noloss's handlers in a file's text.
pub(crate) fn handlers_in(text: &str) -> Result<Vec<Handler>, SettingsProblem> {
    Ok(json::visit(text, handlers)?.0)
}

fn handlers(root: &CstObject) -> Result<Vec<Handler>, SettingsProblem> {
    let mut found = Vec::new();
    for event in json::object(root, HOOKS)?.iter().flat_map(CstObject::properties) {
        let groups = event.array_value().map(|groups| groups.elements()).unwrap_or_default();
        for (index, group) in groups.iter().enumerate() {
            let Some(group) = group.as_object() else { continue };
            let nodes = group.array_value(HOOKS).map(|nodes| nodes.elements()).unwrap_or_default();
            found.extend(nodes.into_iter().enumerate().filter_map(|(own, node)| {
                let settings = node.to_serde_value()?;
                let words = shlex::split(settings["command"].as_str()?)?;
                let noloss = Invocation::within(&words, "hook")?;
                let is_plain = Invocation::in_words(&words, "hook").is_some()
                    && has_only_flags(words.get(2..)?);
                Some(Handler {
                    is_customised: !is_plain || noloss.needs_shell(),
                    noloss,
                    event: event.decoded_name()?,
                    place: (index, own),
                    matcher: group.to_serde_value()?["matcher"].as_str().map(Into::into),
                    settings,
                    node,
                    group: group.clone(),
                })
            }));
        }
    }
    Ok(found)
}

/// Whether these are only words that `install` may have put after `hook`.
fn has_only_flags(words: &[String]) -> bool {
    match words {
        [flag, rest @ ..] if flag == "--uncapped" => has_only_flags(rest),
        [flag, _, rest @ ..] if VALUED_FLAGS.contains(&flag.as_str()) => has_only_flags(rest),
        rest => rest.is_empty(),
    }
}

fn groups_of(hooks: &CstObject, event: &str) -> Result<CstArray, SettingsProblem> {
    json::member(hooks, event)?;
    hooks.array_value_or_create(event).ok_or_else(|| format!("its `{event}` is not a list"))
}

impl SettingsEntry for HookFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn entries(&self, noloss: &Invocation) -> Vec<String> {
        let entry =
            |group: &Group, command: &String| format!("{}: {}", group.event, noloss.line(command));
        let groups = self.groups.iter();
        groups
            .flat_map(|(group, commands)| commands.iter().map(move |it| entry(group, it)))
            .collect()
    }

    fn find(&self, text: &str) -> Result<Option<Invocation>, SettingsProblem> {
        Ok(handlers_in(text)?.into_iter().min_by_key(|it| it.is_customised).map(|it| it.noloss))
    }

    fn put(&self, text: &str, noloss: &Invocation) -> Result<String, SettingsProblem> {
        let put = |root: &CstObject| {
            let hooks = json::made_object(root, HOOKS)?;
            for (group, commands) in &self.groups {
                let mut old = handlers(root)?;
                old.retain(|handler| handler.event == group.event);
                if old.iter().any(|handler| handler.is_customised)
                    || group.is_met_by(&old, commands, noloss)
                {
                    continue;
                }
                // An engine may approve a hook by its position, so the user's own must keep theirs.
                let (groups, place) =
                    (groups_of(&hooks, group.event)?, old.first().map(|h| h.place));
                let before = groups.elements().len();
                old.into_iter().for_each(Handler::remove);
                let after = groups.elements().len();
                let index =
                    place.filter(|_| after < before).map_or(after, |place| place.0.min(after));
                groups.insert(index, group.to_json(commands, noloss));
            }
            Ok(())
        };
        Ok(json::visit(text, put)?.1)
    }

    fn remove(&self, text: &str) -> Result<String, SettingsProblem> {
        let remove = |root: &CstObject| {
            let (mut old, hooks) = (handlers(root)?, json::made_object(root, HOOKS)?);
            old.retain(|handler| !handler.is_customised);
            let events: BTreeSet<_> = old.iter().map(|handler| handler.event.clone()).collect();
            old.into_iter().for_each(Handler::remove);
            events.iter().for_each(|event| json::remove_if_empty(&hooks, event));
            json::remove_if_empty(root, HOOKS);
            Ok(())
        };
        Ok(json::visit(text, remove)?.1)
    }
}
