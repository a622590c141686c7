//! Copilot as a model.

use super::read::is_limit;
use super::wire::{Event, Fields};
use super::{Copilot, SPEC};
use crate::model::headless::{self, Output};
use crate::reading::json::parse;
use crate::{Access, Environment, Escaping, Model, ModelError, PendingReply, Reply, Request};

impl Model for Copilot {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(ask(request, &access.environment))
    }
}

async fn ask(request: &Request, environment: &Environment) -> Result<Reply, ModelError> {
    let (mut job, _scratch) = headless::job(&SPEC, environment)?;
    // No tool has that name, so none is available.
    job.command
        .args(["--available-tools=none", "--disable-builtin-mcps", "--no-custom-instructions"])
        .args(["--no-ask-user", "--no-auto-update", "--output-format", "json"]);
    reply(&job.run(&headless::inert_prompt(Escaping::None, request)).await?)
}

/// The last reply or error decides.
fn reply(output: &Output) -> Result<Reply, ModelError> {
    let ending = output.stdout.lines().rev().filter_map(parse::<Event<'_>>).find_map(|event| {
        let data = Fields::of(event.data);
        match &*event.kind {
            "assistant.message" => {
                Some(Ok(Reply { text: data.text("content").into_string(), usage: None }))
            }
            "session.error" => {
                Some(Err(ModelError::reported(&data.text("message"), is_limit(&data))))
            }
            _ => None,
        }
    });
    ending.unwrap_or_else(|| Err(output.failure()))
}
