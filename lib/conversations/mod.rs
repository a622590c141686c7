//! Which conversation a call is about.

mod describe;
mod pick;
mod search;
mod workplace;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use noloss_engines::{Conversation, EngineRef, History};
use noloss_ledger::ConversationRecord;

use crate::call::Call;
use crate::error::{Error, Result};
pub(crate) use describe::{began_from, title};
pub(crate) use pick::ABANDONED_AFTER;
pub(crate) use search::Search;

/// Where a conversation is to be found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Source {
    /// Among this engine's conversations in the project.
    Engine(String),
    /// In this transcript, whose format is told by its content.
    File(PathBuf),
    /// In this message history.
    History(Arc<History>),
}

impl Call<'_> {
    /// The conversation from whose shell we are called, if its engine says which that is.
    pub(crate) fn calling_conversation(&self) -> Result<Option<Conversation>> {
        let caller = self.project.caller();
        let Some((engine, session)) = caller.and_then(|it| Some((it.engine, it.session?))) else {
            return Ok(None);
        };
        self.find_session(&engine, &session)
    }

    /// The conversation that is named, or else the caller's, or else the likeliest.
    pub(crate) fn choose(
        &self,
        source: Option<&Source>,
        session: Option<&str>,
    ) -> Result<Option<Conversation>> {
        let only = match source {
            Some(Source::File(path)) => return self.in_file(path, session).map(Some),
            Some(Source::History(history)) => {
                return Ok(Some(history.conversation(self.project.now())));
            }
            Some(Source::Engine(name)) => Some(self.project.engine(name)?),
            None => None,
        };
        if let Some(session) = session {
            return self.by_session(only, session).map(Some);
        }
        if self.project.conversations_of.is_none()
            && let Some(own) = self.calling_conversation()?
            && only.is_none_or(|only| *only == own.engine)
        {
            return Ok(Some(own));
        }
        self.pick(self.conversations(only)?)
    }

    pub(crate) fn no_conversation(&self, source: Option<&Source>) -> Error {
        let engine = match source {
            Some(Source::Engine(name)) => Some(self.project.engine_title(name)),
            _ => None,
        };
        Error::NoConversation { engine, folder: self.project.conversations_folder().to_owned() }
    }

    fn in_file(&self, named: &Path, session: Option<&str>) -> Result<Conversation> {
        let path = self.project.folders.here.join(named);
        if !path.exists() {
            let nearest_engine = named.to_str().and_then(|name| self.project.nearest_engine(name));
            return Err(Error::NoTranscript { path, nearest_engine });
        }
        let found = self.project.engines.recognise(&path, session)?;
        match session.filter(|wanted| !is_named_by(&found, wanted)) {
            None => Ok(found),
            Some(wanted) => {
                Err(Error::OtherSession { path, found: found.session, wanted: wanted.to_owned() })
            }
        }
    }

    fn by_session(&self, only: Option<&EngineRef>, session: &str) -> Result<Conversation> {
        for engine in self.engines_or(only) {
            if let Some(conversation) = self.find_session(engine, session)? {
                return Ok(conversation);
            }
        }
        let mut named = self.conversations(only)?;
        named.retain(|found| !session.is_empty() && is_named_by(found, session));
        match named.pop() {
            Some(only) if named.is_empty() => Ok(only),
            Some(_) => Err(Error::AmbiguousSession(session.to_owned())),
            None => Err(Error::UnknownSession(session.to_owned())),
        }
    }
}

/// Whether `id` is the start or the end of the conversation's.
fn is_named_by(conversation: &Conversation, id: &str) -> bool {
    conversation.session.starts_with(id) || conversation.session.ends_with(id)
}

pub(crate) fn is_record_of(joined: &ConversationRecord, conversation: &Conversation) -> bool {
    joined.engine == conversation.engine.name() && joined.session == conversation.session
}
