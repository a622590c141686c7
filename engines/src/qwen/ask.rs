//! Qwen Code as a model.

use serde::Deserialize;
use serde_json::json;

use super::find::RUNTIME_VARIABLE;
use super::{Qwen, SPEC};
use crate::model::headless::{self, Output, SYSTEM_PROMPT};
use crate::reading::failure::tells_of_limit;
use crate::{
    Access, Environment, Launcher, Model, ModelError, PendingReply, Reply, Request, Usage,
};

/// What it offers when headless. No option leaves out every tool.
const TOOLS: &str = "agent,cron_create,cron_delete,cron_list,enter_worktree,exit_worktree,get_goal,\
    glob,grep_search,list_agents,list_directory,loop_wakeup,read_file,read_mcp_resource,\
    record_artifact,report_findings,send_message,skill,task_stop,todo_write,tool_call,tool_search,\
    update_goal,web_fetch,zoom_image";

impl Model for Qwen {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(ask(request, &access.environment))
    }
}

async fn ask(request: &Request, environment: &Environment) -> Result<Reply, ModelError> {
    let (mut job, scratch) = headless::job(&SPEC, environment)?;
    let settings = json!({"model": {"generationConfig": {"maxRetries": 0}}});
    scratch.write(".qwen/settings.json", &settings.to_string())?;
    job.command
        // Safe mode loads no hooks, servers, skills, memories or instructions.
        .args(["--safe-mode", "--chat-recording=false", "--output-format=stream-json"])
        // A tool that a later version adds may be offered, but can't run.
        .args(["--approval-mode=default", "--max-tool-calls=0"])
        .arg(format!("--exclude-tools={TOOLS}"))
        .arg(format!("--system-prompt={SYSTEM_PROMPT}"))
        .env(RUNTIME_VARIABLE, scratch.path().join("runtime"))
        .env_remove("QWEN_CODE_UNATTENDED_RETRY");
    reply(&job.run(&headless::inert_prompt(Qwen.escaping(), request)).await?)
}

fn reply(output: &Output) -> Result<Reply, ModelError> {
    match headless::events(output).last() {
        Some(Ending { error: Some(Failure { message }), .. }) => {
            Err(ModelError::reported(&message, tells_of_limit(&message)))
        }
        Some(Ending { result: Some(text), usage: tokens, .. }) if output.status.success() => {
            let (tokens_in, tokens_out) = (tokens.input_tokens, tokens.output_tokens);
            let usage = Usage { turns: 1, tokens_in, tokens_out, ..Usage::default() };
            Ok(Reply { text, usage: Some(usage) })
        }
        _ => Err(output.failure()),
    }
}

/// The last event, which alone has its usage at the top.
#[derive(Deserialize)]
struct Ending {
    result: Option<String>,
    error: Option<Failure>,
    usage: Tokens,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    /// Cached ones are included.
    input_tokens: u64,
    output_tokens: u64,
}
