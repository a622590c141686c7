//! Codex as a model.

use serde::Deserialize;

use super::{Codex, SPEC};
use crate::model::headless::{self, Output, SYSTEM_PROMPT};
use crate::reading::failure::tells_of_limit;
use crate::{
    Access, Environment, Launcher, Model, ModelError, PendingReply, Reply, Request, Usage,
};

/// Codex has no one switch for its tools. Unlike `--disable`, these pass in a version that lacks
/// the feature.
const NO_TOOLS: &[&str] = &[
    "agents.enabled=false",
    "features.apps=false",
    "features.code_mode_host=false",
    "features.goals=false",
    "features.hooks=false",
    "features.image_generation=false",
    "features.memories=false",
    "features.multi_agent=false",
    "features.plugins=false",
    "features.shell_tool=false",
    "features.sleep_tool=false",
    "features.unbounded_connection_retries=false",
    "features.view_image=false",
    "notify=[]",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "web_search=disabled",
];

impl Model for Codex {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(ask(request, &access.environment))
    }
}

async fn ask(request: &Request, environment: &Environment) -> Result<Reply, ModelError> {
    let (mut job, scratch) = headless::job(&SPEC, environment)?;
    job.command.args(["exec", "--ephemeral", "--skip-git-repo-check", "--json"]);
    // With no exec server, there is no machine for a command to run on.
    job.command.args(["--sandbox", "read-only"]).env("CODEX_EXEC_SERVER_URL", "none");
    job.command.args(NO_TOOLS.iter().flat_map(|setting| ["-c", setting]));
    for server in mcp_servers(environment).unwrap_or_default() {
        job.command.arg("-c").arg(format!("mcp_servers.{server}.enabled=false"));
    }
    let instructions = scratch.write("instructions.md", SYSTEM_PROMPT)?;
    job.command.arg("-c").arg(format!("model_instructions_file={}", instructions.display()));
    if let Some(schema) = request.strict_schema() {
        job.command.arg("--output-schema").arg(scratch.write("schema.json", &schema.to_string())?);
    }
    job.command.arg("-");
    reply(&job.run(&headless::inert_prompt(Codex.escaping(), request)).await?)
}

/// The user's MCP servers, which can be switched off only by name.
fn mcp_servers(environment: &Environment) -> Option<Vec<String>> {
    let home = super::find::home(environment)?;
    let config = std::fs::read_to_string(home.join("config.toml")).ok()?;
    let config: toml_edit::DocumentMut = config.parse().ok()?;
    let servers = config.get("mcp_servers")?.as_table_like()?;
    Some(servers.iter().map(|(name, _)| name.to_owned()).collect())
}

fn reply(output: &Output) -> Result<Reply, ModelError> {
    let (mut last_message, mut usage) = (None, None);
    for event in headless::events(output) {
        match event {
            Event::Item { item: Item::AgentMessage { text } } => last_message = Some(text),
            Event::Completed { usage: tokens } => {
                let (tokens_in, tokens_out) = (tokens.input_tokens, tokens.output_tokens);
                usage = Some(Usage { turns: 1, tokens_in, tokens_out, ..Usage::default() });
            }
            Event::Failed { error: Failure { message } } => {
                return Err(ModelError::reported(&message, tells_of_limit(&message)));
            }
        }
    }
    let text = last_message.filter(|_| output.status.success());
    Ok(Reply { text: text.ok_or_else(|| output.failure())?, usage })
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "item.completed")]
    Item { item: Item },
    #[serde(rename = "turn.completed")]
    Completed { usage: Tokens },
    #[serde(rename = "turn.failed")]
    Failed { error: Failure },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    AgentMessage { text: String },
}

#[derive(Deserialize)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}
