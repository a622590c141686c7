//! Which conversation a call comes from. Few engines say so with each call.

use std::ops::ControlFlow::{Break, Continue};
use std::thread::sleep;
use std::time::Duration;

use jiff::Timestamp;
use noloss_engines::{Conversation, EngineRef};
use noloss_ledger::{Body, By, Order};

use super::Request;
use crate::context::Context;
use crate::engines::{self, ENGINES};
use crate::error::{Failure, Result};
use crate::threads::LIVE_FOR;

/// An engine writes a call to its transcript a moment after it makes it.
const LOOKS: u32 = 5;
const BETWEEN_LOOKS: Duration = Duration::from_millis(150);

/// What a client says of itself.
pub(super) struct Client {
    pub(super) engine: Option<EngineRef>,
    session: Option<String>,
}

impl Client {
    pub(super) fn of(request: &Request) -> Self {
        let name = request.client_info().map(|client| client.name).unwrap_or_default();
        let caller = ENGINES.mcp_caller(&name, &request.meta);
        let session = caller.as_ref().and_then(|caller| caller.session.clone());
        Self { engine: caller.map(|caller| caller.engine), session }
    }

    /// The caller's thread, with all that the conversation holds so far. The agent's own word,
    /// `claimed`, counts only if its conversation can't be told.
    pub(super) fn thread(&self, context: &Context<'_>, claimed: Option<String>) -> Result<String> {
        if let Some(named) = &context.global.thread {
            return Ok(named.clone());
        }
        if let Some(conversation) = self.conversation(context)?
            && let Some(thread) = imported(context, &conversation)?
        {
            return Ok(thread);
        }
        if let Some(claimed) = claimed {
            return Ok(context.view_of(&claimed)?.thread.name);
        }
        context.thread_to_write().map_err(|failure| Failure {
            message: failure.message.replace("--thread", "the argument `thread`"),
            ..failure
        })
    }

    fn conversation(&self, context: &Context<'_>) -> Result<Option<Conversation>> {
        if let Some((engine, session)) = self.engine.as_ref().zip(self.session.as_ref())
            && let Some(named) = engine.find_session(&context.environment, session)?
        {
            return Ok(Some(named));
        }
        // The environment is that of the server's start: it may be from before a `/clear`, or an outer engine's.
        let started_in = context.calling_conversation()?;
        let started_in =
            started_in.filter(|own| self.engine.as_ref().is_none_or(|it| *it == own.engine));
        let engines = self.engine.as_ref().map_or(engines::all(), std::slice::from_ref);
        let (mut live, now) = (context.conversations(engines)?, Timestamp::now());
        live.retain(|found| {
            now.duration_since(found.updated) < LIVE_FOR
                && started_in.as_ref().is_none_or(|own| own.session != found.session)
        });
        live.extend(started_in.clone());
        if live.len() < 2 {
            return Ok(live.pop());
        }
        for _ in 0..LOOKS {
            let mut calling = Vec::new();
            for found in &live {
                calling.extend(is_calling(context, found)?.then_some(found));
            }
            match calling[..] {
                [] => sleep(BETWEEN_LOOKS),
                [only] => return Ok(Some(only.clone())),
                _ => break,
            }
        }
        Ok(started_in)
    }
}

fn imported(context: &Context<'_>, conversation: &Conversation) -> Result<Option<String>> {
    match context.import(conversation) {
        Err(failure) if failure.code == "no_user_turn" => Ok(None),
        imported => Ok(Some(imported?.thread)),
    }
}

/// Whether the conversation's last calls include one of ours that has no result yet.
fn is_calling(context: &Context<'_>, conversation: &Conversation) -> Result<bool> {
    let Some(thread) = imported(context, conversation)? else { return Ok(false) };
    let (ledger, mut unanswered) = (context.ledger()?, 0);
    ledger.events(&ledger.thread(&thread)?, Order::NewestFirst, |event| {
        match &event.body {
            _ if event.tags.session.as_ref() != Some(&conversation.session) => {}
            Body::Message(_) if event.by != By::Tool => return Break(()),
            Body::Call(call) if call.tool.contains("noloss") => unanswered += 1,
            Body::Result(result) if result.tool.contains("noloss") => unanswered -= 1,
            _ => {}
        }
        if unanswered > 0 { Break(()) } else { Continue(()) }
    })?;
    Ok(unanswered > 0)
}
