//! Plain message histories, as model APIs and agent frameworks hold them: OpenAI's chat messages
//! and Responses items, Anthropic's messages, and LangChain's.

mod align;
mod compact;
mod content;
mod document;
mod message;
mod nested;
mod read;

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::reading::Sink;
use crate::{Conversation, Cursor, Driver, Engine, ReadError, Spec, Transcripts};
pub use compact::Kept;
use message::Message;

const SPEC: Spec = Spec::new("messages", "a message history");
/// Stands for the path of a history that is in no file.
const IN_MEMORY: &str = "the history";

/// A message history that has been parsed.
#[derive(Debug)]
pub struct History {
    /// The system prompt, if a request has it beside the messages.
    prompt: Option<String>,
    /// Whether a request continues a conversation that the API keeps.
    has_stored_past: bool,
    messages: Vec<Message>,
    /// The JSON: the list of messages, or the request that holds it.
    document: Value,
    bytes: u64,
    takes_back: Option<TakeBack>,
}

/// What the user has undone. A history that merely lacks a message is no evidence of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TakeBack {
    /// The user's last message in the history, and all that followed it.
    LastMessage,
    /// The whole conversation.
    All,
}

impl History {
    /// Makes importing it also rewind its conversation.
    #[must_use]
    pub fn taking_back(self, what: TakeBack) -> Self {
        Self { takes_back: Some(what), ..self }
    }

    /// Reads a JSON array of messages, JSON Lines, or a request body or agent state that holds them.
    pub fn parse(json: &str) -> Result<Self, ReadError> {
        let path = Path::new(IN_MEMORY);
        let unknown =
            || ReadError::not_transcript(path, "it has no list of messages in a known form");
        document::parse(json, path)?.ok_or_else(unknown)
    }

    /// The history as a conversation to import.
    pub fn conversation(self: &Arc<Self>, at: jiff::Timestamp) -> Conversation {
        Conversation {
            engine: Messages(Some(self.clone())).into(),
            session: String::new(),
            path: IN_MEMORY.into(),
            cwd: None,
            last_cwd: None,
            driver: Driver::Person,
            updated: at,
            title: None,
            bytes: self.bytes,
        }
    }
}

/// The source of histories. The one in a [`Conversation`] holds that conversation's.
pub(crate) struct Messages(pub(crate) Option<Arc<History>>);

impl Engine for Messages {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    fn transcripts(&self) -> Option<&dyn Transcripts> {
        Some(self)
    }
}

impl Transcripts for Messages {
    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        let history = document::in_file(path)?.map(Arc::new);
        history.map(|history| Conversation::in_file(Self(Some(history)), "", path)).transpose()
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        Ok(self
            .0
            .as_ref()
            .map_or_else(|| cursor.clone(), |history| read::read(history, cursor, sink)))
    }

    fn has_ids(&self) -> bool {
        false
    }

    fn continues(&self, cursor: &Cursor) -> bool {
        self.0.as_ref().is_some_and(|history| read::continues(history, cursor))
    }
}
