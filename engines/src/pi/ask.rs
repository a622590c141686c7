//! pi as a model.

use super::wire::{Message, amount, blocks};
use super::{Pi, SPEC};
use crate::model::headless::{self, Output, SYSTEM_PROMPT};
use crate::reading::failure::tells_of_limit;
use crate::reading::json::{Raw, parse};
use crate::{
    Access, Environment, Escaping, Model, ModelError, PendingReply, Reply, Request, Usage,
};

impl Model for Pi {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(ask(request, &access.environment))
    }
}

/// Extensions stay on, since one may supply the user's provider. Ours is idle without a session.
async fn ask(request: &Request, environment: &Environment) -> Result<Reply, ModelError> {
    let (mut job, _scratch) = headless::job(&SPEC, environment)?;
    job.command
        .args(["--mode", "json", "--no-session", "--no-tools", "--no-mcp"])
        .args(["--no-skills", "--no-prompt-templates", "--no-context-files"])
        .args(["--system-prompt", SYSTEM_PROMPT]);
    reply(&job.run(&headless::inert_prompt(Escaping::None, request)).await?)
}

fn reply(output: &Output) -> Result<Reply, ModelError> {
    let response = output.stdout.lines().rev().find_map(response);
    let response = response.ok_or_else(|| output.failure())?;
    let text = blocks(response.content).iter().map(|block| &*block.text).collect();
    let reply = Reply { text, usage: Some(Usage { turns: 1, ..amount(response.usage).usage() }) };
    match (&*response.stop_reason, &*response.error_message) {
        ("error" | "aborted", error) => Err(ModelError::reported(error, tells_of_limit(error))),
        ("length", _) => Err(ModelError::CutShort { partial: Box::new(reply) }),
        _ => Ok(reply),
    }
}

fn response(line: &str) -> Option<Message<'_>> {
    let event = parse::<Raw<'_>>(line).filter(|it| &*it.field("type").text() == "message_end")?;
    event.field("message").parse::<Message<'_>>().filter(|it| &*it.role == "assistant")
}
