//! Claude Code as a model.

use serde::Deserialize;
use serde_json::Value;

use super::{Claude, SPEC};
use crate::model::headless::{self, Output, SYSTEM_PROMPT};
use crate::reading::failure::tells_of_limit;
use crate::{Access, Environment, Model, ModelError, PendingReply, Reply, Request, Usage};

impl Model for Claude {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(ask(request, &access.environment))
    }
}

async fn ask(request: &Request, environment: &Environment) -> Result<Reply, ModelError> {
    let (mut job, _scratch) = headless::job(&SPEC, environment)?;
    job.command
        .args(["-p", "--tools", "", "--safe-mode", "--strict-mcp-config"])
        .args(["--no-session-persistence", "--output-format", "json"])
        .args(["--system-prompt", SYSTEM_PROMPT])
        .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
        .env("CLAUDE_CODE_MAX_RETRIES", "0");
    if let Some(schema) = request.object_schema() {
        job.command.arg("--json-schema").arg(schema.to_string());
    }
    // With attachments off, only a leading `/` is live.
    reply(&job.run(&format!("Request.\n\n{}", request.prompt())).await?)
}

fn reply(output: &Output) -> Result<Reply, ModelError> {
    let ending = ending(output).ok_or_else(|| output.failure())?;
    if ending.is_error {
        let message = ending.result.unwrap_or(ending.subtype);
        let limited = ending.api_error_status == Some(429) || tells_of_limit(&message);
        return Err(ModelError::reported(&message, limited));
    }
    let usage = ending.usage.map(|tokens| Usage {
        turns: 1,
        tokens_in: (tokens.input_tokens)
            .saturating_add(tokens.cache_creation_input_tokens)
            .saturating_add(tokens.cache_read_input_tokens),
        tokens_out: tokens.output_tokens,
        micro_usd: ending.total_cost_usd.map(headless::micro_usd),
        ..Usage::default()
    });
    let text = ending.structured_output.map(|json| json.to_string()).or(ending.result);
    Ok(Reply { text: text.unwrap_or_default(), usage })
}

/// With the user's `verbose` setting on, the result is the last of an array of messages.
fn ending(output: &Output) -> Option<Ending> {
    let last = match headless::events(output).last()? {
        Value::Array(mut messages) => messages.pop()?,
        single => single,
    };
    serde_json::from_value(last).ok()
}

#[derive(Deserialize)]
struct Ending {
    is_error: bool,
    #[serde(default)]
    subtype: String,
    api_error_status: Option<u16>,
    result: Option<String>,
    structured_output: Option<Value>,
    usage: Option<Tokens>,
    total_cost_usd: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
    output_tokens: u64,
}
