//! Noloss in Codex's settings.

use std::path::{Path, PathBuf};

use serde::Serialize;
use sha2::{Digest, Sha256};
use toml_edit::{Array, DocumentMut, Item, RawString, Table, value};

use super::find::home;
use crate::setup::hooks::{Group, Handler, HookFile, handlers_in};
use crate::setup::server::{self, COMMAND, NAME};
use crate::setup::{SettingsEntry, SettingsProblem, read};
use crate::{Addition, Invocation, Scope, Setup, SetupError};

const SECONDS: u32 = 60;
/// The most that Codex gives a hook as it exits.
const SECONDS_AT_EXIT: u32 = 3;
const CONTEXT_LIMIT: &str = "additionalContextLimit";
const SERVERS: &str = "mcp_servers";
const GROUPS: &[Group] = &[
    Group { matcher: Some("compact|resume"), ..uncapped("SessionStart") },
    // A conversation that is closed straight after its compaction is never told of that.
    uncapped("UserPromptSubmit"),
    Group::on("Stop", SECONDS),
    Group::on("SessionEnd", SECONDS_AT_EXIT),
];

const fn uncapped(event: &'static str) -> Group {
    let needs = Some((CONTEXT_LIMIT, 0));
    Group { flags: &["--uncapped"], needs, ..Group::on(event, SECONDS) }
}

pub(super) fn settings(
    setup: &Setup<'_>,
    addition: Addition,
) -> Result<Box<dyn SettingsEntry>, SetupError> {
    let folder = setup.folder(".codex", home)?;
    Ok(match addition {
        Addition::Hooks => Box::new(HookFile::new(setup, folder.join("hooks.json"), GROUPS)),
        Addition::Mcp => Box::new(Server(folder.join("config.toml"))),
    })
}

pub(super) fn pending_approvals(setup: &Setup<'_>) -> Result<Vec<String>, SetupError> {
    let path = home(setup.environment).ok_or(SetupError::NoHome)?.join("config.toml");
    let config = parse(&read(&path)?).map_err(SetupError::malformed(&path))?;
    let at = |keys: &[&str]| keys.iter().try_fold(config.as_item(), |item, key| item.get(key));
    let mut pending = Vec::new();
    if at(&["features", "hooks"]).and_then(Item::as_bool) == Some(false) {
        let remedy = format!("remove `hooks = false` from {}", path.display());
        pending.push(format!("Codex's hooks are off; {remedy}"));
    }
    // A linked worktree has the trust and the hooks of the main one.
    let mut setup = *setup;
    setup.project = setup.repository.map_or(setup.project, |repository| &repository.main_project);
    let level = |folder: &Path| at(&["projects", folder.to_str()?, "trust_level"])?.as_str();
    if setup.scope == Scope::Project && setup.project.ancestors().find_map(level) != Some("trusted")
    {
        pending.push("Codex doesn't trust this folder yet; start `codex` here and accept".into());
    }
    let hooks = setup.folder(".codex", home)?.join("hooks.json");
    let is_accepted = |handler: &Handler| {
        let (event, (group, own)) = (snake_case(&handler.event), handler.place);
        let key = format!("{}:{event}:{group}:{own}", hooks.display());
        let state = |name| at(&["hooks", "state", &key, name]);
        state("enabled").and_then(Item::as_bool) != Some(false)
            && state("trusted_hash").and_then(Item::as_str) == Some(&trusted_hash(handler))
    };
    if !handlers_in(&read(&hooks)?).map_err(SetupError::malformed(&hooks))?.iter().all(is_accepted)
    {
        let remedy = "start `codex` here and trust them, or turn them on in `/hooks`";
        pending.push(format!("Codex skips hooks that you have not accepted; {remedy}"));
    }
    Ok(pending)
}

fn snake_case(event: &str) -> String {
    let spaced = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
    spaced.skip(1).collect::<String>().to_lowercase()
}

/// What Codex records when the user accepts a hook: the digest of this JSON, with sorted keys.
fn trusted_hash(handler: &Handler) -> String {
    #[derive(Serialize)]
    struct Identity<'a> {
        event_name: String,
        hooks: [serde_json::Value; 1],
        #[serde(skip_serializing_if = "Option::is_none")]
        matcher: Option<&'a str>,
    }
    let mut settings = handler.settings.clone();
    settings["async"] = (settings["async"] == true).into();
    settings["timeout"] = settings["timeout"].as_u64().unwrap_or(600).into();
    settings.sort_all_objects();
    let (event_name, matcher) = (snake_case(&handler.event), handler.matcher.as_deref());
    let json = serde_json::to_vec(&Identity { event_name, hooks: [settings], matcher });
    format!("sha256:{}", const_hex::encode(Sha256::digest(json.unwrap_or_default())))
}

/// The MCP server's table in a `config.toml`.
struct Server(PathBuf);

/// The parser's own message quotes the line, which may hold a key.
fn parse(text: &str) -> Result<DocumentMut, SettingsProblem> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        format!("line {line}: {}", error.message().trim())
    })
}

/// The editor writes every line end as LF.
fn print(config: &DocumentMut, like: &str) -> String {
    let text = config.to_string();
    if like.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

fn words(entry: &Item) -> Vec<&str> {
    let args = entry.get("args").and_then(Item::as_array).into_iter().flatten();
    let program = entry.get("command").and_then(Item::as_str);
    program.into_iter().chain(args.filter_map(|word| word.as_str())).collect()
}

fn invocation(entry: &Item) -> Option<Invocation> {
    Invocation::in_words(&words(entry), COMMAND)
}

fn is_users(entry: &Item) -> bool {
    let variables = entry.get("env").and_then(Item::as_table_like);
    server::has_more_arguments(&words(entry)) || variables.is_some_and(|it| !it.is_empty())
}

impl SettingsEntry for Server {
    fn path(&self) -> &Path {
        &self.0
    }

    fn entries(&self, noloss: &Invocation) -> Vec<String> {
        server::entries(noloss)
    }

    fn find(&self, text: &str) -> Result<Option<Invocation>, SettingsProblem> {
        Ok(parse(text)?.get(SERVERS).and_then(|servers| invocation(servers.get(NAME)?)))
    }

    fn put(&self, text: &str, noloss: &Invocation) -> Result<String, SettingsProblem> {
        let (mut config, mut unlisted) = (parse(text)?, Table::new());
        unlisted.set_implicit(true);
        let servers = config.entry(SERVERS).or_insert(unlisted.into());
        let fresh = if servers.is_table() {
            toml_edit::table()
        } else {
            value(toml_edit::InlineTable::new())
        };
        let servers =
            servers.as_table_like_mut().ok_or_else(|| format!("its `{SERVERS}` is not a table"))?;
        if servers
            .get(NAME)
            .is_some_and(|old| is_users(old) || invocation(old).as_ref() == Some(noloss))
        {
            return Ok(text.to_owned());
        }
        let (entry, mut words) = (servers.entry(NAME).or_insert(fresh), noloss.words(COMMAND));
        entry["command"] = value(words.remove(0));
        entry["args"] = value(Array::from_iter(words));
        Ok(print(&config, text))
    }

    fn remove(&self, text: &str) -> Result<String, SettingsProblem> {
        let mut config = parse(text)?;
        if config.get(SERVERS).and_then(|all| all.get(NAME)).is_some_and(is_users) {
            return Ok(text.to_owned());
        }
        let entry = config.get_mut(SERVERS).and_then(|all| all.as_table_like_mut()?.remove(NAME));
        // The editor counts whatever comments stand above a table as that table's own.
        if let Some(Item::Table(table)) = entry
            && let Some(comments) = table.decor().prefix().and_then(RawString::as_str)
            && comments.contains('#')
        {
            let trailing = config.trailing().as_str().unwrap_or_default();
            config.set_trailing(format!("{}\n{trailing}", comments.trim_end()));
        }
        Ok(print(&config, text))
    }
}
