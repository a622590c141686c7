//! Codex as a model.

use serde::Deserialize;

use crate::model::headless::{self, Job, Output, Scratch};
use crate::{Engine, ModelError, Reply, Request, Usage};

pub(crate) async fn ask(
    mut job: Job,
    request: &Request,
    scratch: &Scratch,
) -> Result<Reply, ModelError> {
    job.command.args(["exec", "--ephemeral", "--skip-git-repo-check", "--json"]);
    job.command.args(["--sandbox", "read-only", "--disable", "hooks"]);
    if let Some(schema) = request.strict_schema() {
        job.command.arg("--output-schema").arg(scratch.write("schema.json", &schema.to_string())?);
    }
    job.command.arg("-");
    reply(&job.run(&headless::inert_prompt(Engine::Codex, request)).await?)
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
                return Err(ModelError::reported(&message, headless::tells_of_limit(&message)));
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
