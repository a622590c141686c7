//! Gemini CLI as a model.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use noloss_platform::link;
use serde::Deserialize;
use serde_json::json;

use super::{Gemini, SPEC};
use crate::model::headless::{self, Output, SYSTEM_PROMPT, Scratch};
use crate::reading::failure::tells_of_limit;
use crate::{
    Access, Environment, Launcher, Model, ModelError, PendingReply, Reply, Request, Usage,
};

/// What Gemini would record the ask in, or would add to it.
const NOT_BORROWED: &[&str] =
    &["tmp", "history", "projects.json", "GEMINI.md", "extensions", "skills", "agents", "policies"];

/// 429, as an exit status holds it.
const RATE_LIMITED: i32 = 173;

impl Model for Gemini {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(ask(request, &access.environment))
    }
}

async fn ask(request: &Request, environment: &Environment) -> Result<Reply, ModelError> {
    let (mut job, scratch) = headless::job(&SPEC, environment)?;
    let settings = json!({
        "tools": {"core": []},
        "hooksConfig": {"enabled": false},
        "skills": {"enabled": false},
        "general": {"maxAttempts": 1},
    });
    scratch.write(".gemini/settings.json", &settings.to_string())?;
    let home = scratch.path().join("home");
    borrow_home(&home, environment).map_err(Scratch::unusable)?;
    job.command
        .args(["--skip-trust", "--approval-mode=default", "--output-format=json"])
        .arg("--allowed-mcp-server-names=noloss-allows-none")
        // Called from Gemini's own shell, it runs only with `--prompt`, which it puts after stdin.
        .arg("--prompt=Answer the request above.")
        .env("GEMINI_CLI_HOME", home)
        .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
        .env("GEMINI_SYSTEM_MD", scratch.write("system.md", SYSTEM_PROMPT)?);
    reply(&job.run(&headless::inert_prompt(Gemini.escaping(), request)).await?)
}

/// Gemini always records a chat, so it gets a throw-away home that links to the user's sign-in and
/// settings. Deleting the chat afterwards would miss an ask that was killed.
fn borrow_home(home: &Path, environment: &Environment) -> io::Result<()> {
    let folder = home.join(".gemini");
    fs::create_dir_all(&folder)?;
    let Some(real) = super::find::home(environment) else { return Ok(()) };
    let real = std::path::absolute(real)?;
    let variables = real.with_file_name(".env");
    if variables.exists() {
        link(&variables, &home.join(".env"))?;
    }
    for entry in fs::read_dir(real).into_iter().flatten() {
        let entry = entry?;
        if !NOT_BORROWED.iter().any(|name| entry.file_name() == *name) {
            link(&entry.path(), &folder.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn reply(output: &Output) -> Result<Reply, ModelError> {
    if let Some(Answer { response, stats }) = last_object(&output.stdout)
        && output.status.success()
    {
        return Ok(Reply { text: response, usage: stats.map(|stats| stats.usage()) });
    }
    let Some(Ending { error: Failure { message } }) = last_object(&output.stderr_tail) else {
        return Err(output.failure());
    };
    let limited = output.status.code() == Some(RATE_LIMITED) || tells_of_limit(&message);
    Err(ModelError::reported(&message, limited))
}

/// Gemini's JSON is indented, and follows any notices and stack traces.
fn last_object<'a, T: Deserialize<'a>>(text: &'a str) -> Option<T> {
    let start = text.rfind("\n{").unwrap_or(0);
    serde_json::Deserializer::from_str(text.get(start..)?).into_iter().next()?.ok()
}

#[derive(Deserialize)]
struct Answer {
    response: String,
    stats: Option<Stats>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    models: BTreeMap<String, ModelStats>,
}

impl Stats {
    fn usage(&self) -> Usage {
        let sum = |count: fn(&Tokens) -> u64| {
            self.models.values().map(|model| count(&model.tokens)).fold(0, u64::saturating_add)
        };
        Usage {
            turns: 1,
            tokens_in: sum(|tokens| tokens.prompt),
            tokens_out: sum(|tokens| tokens.candidates.saturating_add(tokens.thoughts)),
            ..Usage::default()
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModelStats {
    tokens: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    prompt: u64,
    candidates: u64,
    thoughts: u64,
}

#[derive(Deserialize)]
struct Ending {
    error: Failure,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}
