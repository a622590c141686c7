//! Listing a project's conversations, and importing one.

use std::collections::HashMap;
use std::time::Duration;

use noloss_engines::{Conversation, ModelRef};
use noloss_handoff::Imported;
use serde::Serialize;

use crate::conversations::{Source, title};
use crate::error::Result;
use crate::project::Project;
use crate::threads::Purpose;

/// What to import. By default, the project's newest conversation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportRequest {
    /// Where the conversation is.
    pub from: Option<Source>,
    /// The engine's id for it, or the start or end of that.
    pub session: Option<String>,
    /// A model to propose more items. By default, that of the settings.
    pub extractor: Option<ModelRef>,
    /// How long it may take.
    pub timeout: Option<Duration>,
}

/// One of a project's conversations.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Session {
    /// The conversation, with no secret in its title.
    #[serde(flatten)]
    pub conversation: Conversation,
    /// Its thread, once it has been imported.
    pub thread: Option<String>,
}

impl Project {
    /// Reads what is new in a conversation into its thread. Again, it adds nothing.
    pub fn import(&self, request: &ImportRequest) -> Result<Imported> {
        self.call(|call| {
            let (extractor, from) =
                (call.extractor(request.extractor.as_ref())?, request.from.as_ref());
            let conversation = call.choose(from, request.session.as_deref())?;
            let conversation = conversation.ok_or_else(|| call.no_conversation(from))?;
            let imported = call.import(&conversation, Purpose::Work)?;
            call.extract(extractor.as_ref(), request.timeout, &imported.thread)?;
            Ok(imported)
        })
    }

    /// The project's conversations with one engine or with all, newest first. If a thread was named,
    /// only those in it.
    pub fn sessions(&self, engine: Option<&str>) -> Result<Vec<Session>> {
        let engine = engine.map(|name| self.engine(name)).transpose()?;
        self.call(|call| {
            let ledger = call.ledger_if_any()?;
            let joined = ledger.conversations()?.into_iter();
            let mut threads: HashMap<_, _> =
                joined.map(|(thread, it)| ((it.engine, it.session), thread)).collect();
            let session = |mut conversation: Conversation| {
                conversation.title = title(&conversation, ledger);
                let key = (conversation.engine.name().to_owned(), conversation.session.clone());
                Session { thread: threads.remove(&key), conversation }
            };
            let sessions = call.conversations(engine)?.into_iter().map(session);
            Ok(sessions.filter(|it| self.lists(it.thread.as_deref().unwrap_or_default())).collect())
        })
    }
}
