//! opencode as a model.

use serde::Deserialize;
use serde_json::{Value, json};

use super::inline_settings::{self, VARIABLE};
use super::{Opencode, SPEC};
use crate::model::headless::{self, Output, SYSTEM_PROMPT};
use crate::{
    Access, Environment, Launcher, Model, ModelError, PendingReply, Reply, Request, Usage,
};

const AGENT: &str = "noloss-ask";

impl Model for Opencode {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(ask(request, &access.environment))
    }
}

async fn ask(request: &Request, environment: &Environment) -> Result<Reply, ModelError> {
    let (mut job, _scratch) = headless::job(&SPEC, environment)?;
    job.command
        .args(["run", "--pure", "--agent", AGENT, "--title", AGENT, "--format", "json"])
        .args(["--print-logs", "--log-level", "ERROR"])
        .env("OPENCODE_DB", ":memory:")
        .env(VARIABLE, config(environment)?.to_string());
    job.alarm = Some(logged_limit);
    reply(&job.run(&headless::inert_prompt(Opencode.escaping(), request)).await?)
}

/// Settings that add an agent with no tools.
fn config(environment: &Environment) -> Result<Value, ModelError> {
    let mut config = inline_settings::read(environment).map_err(ModelError::failed)?;
    config["snapshot"] = json!(false);
    config["share"] = json!("disabled");
    config["agent"][AGENT] =
        json!({"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": {"*": "deny"}});
    Ok(config)
}

/// At a limit opencode waits as long as the provider says, and only its log tells.
fn logged_limit(log: &str) -> Option<ModelError> {
    let lines = log.lines().filter(|line| line.contains("stream error"));
    let mut errors = lines.filter_map(|line| Some(line.split_once("error.error=")?.1));
    let error = errors.find(|error| headless::tells_of_limit(error))?;
    Some(ModelError::rate_limited(error.trim_matches('"')))
}

fn reply(output: &Output) -> Result<Reply, ModelError> {
    let (mut text, mut usage) = (String::new(), None::<Usage>);
    for event in headless::events(output) {
        match event {
            Event::Text { part } => text.push_str(&part.text),
            Event::StepFinish { part } => part.add_to(usage.get_or_insert_default()),
            Event::Error { error: Failure { name, data } } => {
                let message = data.message.unwrap_or(name);
                return Err(ModelError::reported(&message, data.status_code == Some(429)));
            }
        }
    }
    if text.is_empty() || !output.status.success() {
        return Err(output.failure());
    }
    Ok(Reply { text, usage })
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    Text { part: Text },
    StepFinish { part: Step },
    Error { error: Failure },
}

#[derive(Deserialize)]
struct Text {
    text: String,
}

#[derive(Deserialize)]
struct Step {
    tokens: Tokens,
    cost: Option<f64>,
}

impl Step {
    fn add_to(&self, usage: &mut Usage) {
        let sum = |counts: &[u64]| counts.iter().copied().fold(0, u64::saturating_add);
        let Tokens { input, output, reasoning, cache: Cache { read, write } } = self.tokens;
        usage.turns += 1;
        usage.tokens_in = sum(&[usage.tokens_in, input, read, write]);
        usage.tokens_out = sum(&[usage.tokens_out, output, reasoning]);
        if let Some(cost) = self.cost {
            usage.micro_usd = Some(sum(&[usage.micro_usd.unwrap_or(0), headless::micro_usd(cost)]));
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: Cache,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: u64,
    write: u64,
}

#[derive(Deserialize)]
struct Failure {
    name: String,
    #[serde(default)]
    data: Detail,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detail {
    message: Option<String>,
    status_code: Option<u16>,
}
