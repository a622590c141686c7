//! Which conversation a tool call comes from. Few engines say so with each call.

use std::ops::ControlFlow::{Break, Continue};
use std::thread::sleep;
use std::time::Duration;

use noloss_engines::{Caller, Conversation};
use noloss_ledger::{Body, By, Order};

use crate::call::Call;
use crate::error::Result;
use crate::project::Project;
use crate::threads::Purpose;

/// An engine writes a call to its transcript a moment after it makes it.
const LOOKS: u32 = 5;
const BETWEEN_LOOKS: Duration = Duration::from_millis(150);

/// Engines put this in the names of the tools that noloss serves.
pub const TOOL_NAME_MARK: &str = "noloss";

impl Project {
    /// The project as a tool server should use it for one call of an agent's: in the thread of the
    /// calling conversation, with all that it holds so far.
    ///
    /// `client` is what the client says of itself. The agent's own word, `claimed_thread`, counts
    /// only if its conversation can't be told.
    pub fn for_client(
        &self,
        client: Option<&Caller>,
        claimed_thread: Option<&str>,
    ) -> Result<Self> {
        let project = self.as_guest_in(self.folders.here.clone())?;
        if project.thread.is_some() {
            return Ok(project);
        }
        let thread = project.call(|call| {
            if let Some(conversation) = call.clients_conversation(client)?
                && let Some(thread) = call.import_if_begun(&conversation, Purpose::Look)?
            {
                return Ok(thread);
            }
            match claimed_thread {
                Some(claimed) => Ok(call.view_of(claimed)?.thread.name),
                None => call.thread_to_write_for(client.cloned().or_else(|| project.caller())),
            }
        })?;
        Ok(project.in_thread(thread))
    }
}

impl Call<'_> {
    fn clients_conversation(&self, client: Option<&Caller>) -> Result<Option<Conversation>> {
        if let Some(Caller { engine, session: Some(session), .. }) = client
            && let Some(named) = self.find_session(engine, session)?
        {
            return Ok(Some(named));
        }
        let engine = client.map(|client| &client.engine);
        // The environment is that of the server's start: it may be from before the conversation
        // was cleared, or an outer engine's.
        let started_in = self.calling_conversation()?;
        let started_in = started_in.filter(|own| engine.is_none_or(|engine| *engine == own.engine));
        let mut live = self.nearest_conversations(engine)?;
        live.retain(|found| {
            self.is_live(found)
                && started_in.as_ref().is_none_or(|own| own.session != found.session)
        });
        live.extend(started_in.clone());
        if live.len() < 2 {
            return Ok(live.pop());
        }
        for _ in 0..LOOKS {
            let mut calling = Vec::new();
            for found in &live {
                calling.extend(self.is_calling(found)?.then_some(found));
            }
            match calling[..] {
                [] => sleep(BETWEEN_LOOKS),
                [only] => return Ok(Some(only.clone())),
                _ => break,
            }
        }
        Ok(started_in)
    }

    /// Whether the conversation's last calls include one of ours that has no result yet.
    fn is_calling(&self, conversation: &Conversation) -> Result<bool> {
        let Some(thread) = self.import_if_begun(conversation, Purpose::Look)? else {
            return Ok(false);
        };
        let (ledger, mut unanswered) = (self.ledger()?, 0);
        ledger.events(&ledger.thread(&thread)?, Order::NewestFirst, |event| {
            match &event.body {
                _ if event.tags.session.as_ref() != Some(&conversation.session) => {}
                Body::Message(_) if event.by != By::Tool => return Break(()),
                Body::Call(call) if call.tool.contains(TOOL_NAME_MARK) => unanswered += 1,
                Body::Result(result) if result.tool.contains(TOOL_NAME_MARK) => unanswered -= 1,
                _ => {}
            }
            if unanswered > 0 { Break(()) } else { Continue(()) }
        })?;
        Ok(unanswered > 0)
    }
}
