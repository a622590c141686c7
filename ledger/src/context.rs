//! Text that reached the model under the user's role, and is not the user's words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Blob;
use crate::names::words;

words! {
    /// How much a successor needs a piece of [`Context`].
    ContextRole {
        /// It is enough to know that it exists.
        Background = "background",
        /// The user's message before it needs it, as "rewrite this" needs the editor's selection.
        Attached = "attached",
        /// It started a turn in the user's place, as a timer or a parent agent's task does.
        Prompt = "prompt",
        /// It is an error that cut a turn short, so what was said before it is no answer.
        Error = "error",
    }
}

/// What an editor, app, timer, plugin or template added to a conversation, or a part of a
/// transcript that the reader didn't recognise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Context {
    /// The text, or its head and tail.
    pub text: String,
    /// What kind of text it is, such as `<ide_selection>`. It holds none of the conversation.
    pub shape: String,
    /// How much a successor needs it.
    pub role: ContextRole,
    /// Whether the reader didn't recognise it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unknown: bool,
    /// If so, the version of the engine that wrote it, where the transcript says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The whole of a long text. The ledger sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blob: Option<Blob>,
}

impl Context {
    /// Context of a known shape.
    pub fn new(text: impl Into<String>, shape: impl Into<String>, role: ContextRole) -> Self {
        let (text, shape) = (text.into(), shape.into());
        Self { text, shape, role, unknown: false, version: None, blob: None }
    }
}
