//! The engine as a model.

use serde::Deserialize;
use serde_json::json;

use super::Variant;
use super::database::Version;
use super::program::add_plugin;
use super::session::Tokens;
use crate::model::headless::{self, Output, SYSTEM_PROMPT};
use crate::reading::failure::tells_of_limit;
use crate::reading::spend::Amount;
use crate::{
    Access, Environment, Launcher, Model, ModelError, PendingReply, Reply, Request, Usage,
};

const AGENT: &str = "noloss-ask";

/// At a limit version 2 waits for up to 15 minutes at a time, and prints and logs nothing.
const NO_WAITING: &str = r#"export default {
  id: "noloss-no-waiting",
  setup: async ({ session }) => {
    await session.hook("retry", (attempt) => {
      if (attempt.error.status === 429) attempt.decision = { retry: false }
    })
  },
}
"#;

impl Model for Variant {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(ask(self, request, &access.environment))
    }
}

async fn ask(
    variant: &Variant,
    request: &Request,
    environment: &Environment,
) -> Result<Reply, ModelError> {
    let version = version(variant, environment).await?;
    let (mut job, scratch) = headless::job(&variant.spec, environment)?;
    let command = job.command.as_std_mut();
    command.args(["run", "--agent", AGENT, "--title", AGENT, "--format", "json"]);
    command.env(variant.variable("DB"), ":memory:");
    variant.standalone(command, version);
    let plugin = match version {
        Version::One => {
            command.args(["--pure", "--print-logs", "--log-level", "ERROR"]);
            job.alarm = Some(logged_limit);
            None
        }
        Version::Two => Some(scratch.write("plugin/index.js", NO_WAITING)?),
    };
    let changed = variant.change_settings(command, environment, |settings| {
        settings["snapshot"] = json!(false);
        settings["share"] = json!("disabled");
        settings["agent"][AGENT] =
            json!({"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": {"*": "deny"}});
        if let Some(folder) = plugin.as_ref().and_then(|plugin| plugin.parent()) {
            add_plugin(settings, folder);
        }
    });
    changed.map_err(ModelError::failed)?;
    reply(&job.run(&headless::inert_prompt(variant.escaping(), request)).await?)
}

async fn version(variant: &Variant, environment: &Environment) -> Result<Version, ModelError> {
    if !variant.has_two_versions() {
        return Ok(Version::One);
    }
    let (mut job, _scratch) = headless::job(&variant.spec, environment)?;
    job.command.arg("--version");
    Ok(Version::printed(job.run("").await?.stdout.as_bytes()))
}

/// At a limit version 1 waits as long as the provider says, and only its log tells.
fn logged_limit(log: &str) -> Option<ModelError> {
    let lines = log.lines().filter(|line| line.contains("stream error"));
    let mut errors = lines.filter_map(|line| Some(line.split_once("error.error=")?.1));
    let error = errors.find(|error| tells_of_limit(error))?;
    Some(ModelError::rate_limited(error.trim_matches('"')))
}

fn reply(output: &Output) -> Result<Reply, ModelError> {
    let (mut text, mut usage) = (String::new(), None::<(u64, Amount)>);
    for event in headless::events(output) {
        match event {
            Event::Text { part } => text.push_str(&part.text),
            Event::StepFinish { part } => {
                let (turns, spend) = usage.unwrap_or_default();
                usage = Some((turns + 1, spend.plus(part.tokens.costing(part.cost))));
            }
            Event::Error { error: Failure { name, data, detail } } => {
                let Detail { message, status } = data.unwrap_or(detail);
                return Err(ModelError::reported(&message.unwrap_or(name), status == Some(429)));
            }
        }
    }
    if text.is_empty() || !output.status.success() {
        return Err(output.failure());
    }
    Ok(Reply { text, usage: usage.map(|(turns, spend)| Usage { turns, ..spend.usage() }) })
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

#[derive(Deserialize)]
struct Failure {
    #[serde(alias = "type")]
    name: String,
    /// Where version 1 has the detail.
    data: Option<Detail>,
    #[serde(flatten)]
    detail: Detail,
}

#[derive(Deserialize)]
struct Detail {
    message: Option<String>,
    #[serde(alias = "statusCode")]
    status: Option<u16>,
}
