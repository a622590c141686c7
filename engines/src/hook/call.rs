//! One call of a hook, in terms that are the same for every engine.

use std::path::PathBuf;

use super::{HookInput, NotAHookCall, Retention};
use crate::{Conversation, EngineRef, Environment, ReadError, Registry};

/// Why an engine called its hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HookEvent {
    /// The conversation has moved on. The reply can't reach the model.
    Progress,
    /// A compaction is about to begin. The reply can't reach the model.
    Compacting,
    /// A compaction has just ended, and the reply reaches the model.
    Compacted,
    /// An earlier conversation has been opened again, and the reply reaches the model.
    Resumed,
    /// A request is about to be sent, and the reply reaches the model with it.
    BeforeRequest,
}

impl HookEvent {
    /// Whether a reply to this event can tell the model something.
    pub fn reaches_model(self) -> bool {
        matches!(self, Self::Compacted | Self::Resumed | Self::BeforeRequest)
    }
}

/// An engine's call of its hook.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HookCall {
    /// The engine.
    pub engine: EngineRef,
    /// What happened.
    pub event: HookEvent,
    /// The engine's name for that.
    pub event_name: String,
    /// The engine's id for the conversation.
    pub session: String,
    /// The folder that the engine works in.
    pub folder: Option<PathBuf>,
    /// The conversation's file, if the engine names it.
    pub transcript: Option<PathBuf>,
    /// Whether a sub-agent made the call.
    pub is_sub_agent: bool,
    /// Whether an earlier conversation has just been opened again.
    pub resumed: bool,
    /// The message that starts a turn, if the call is made for one.
    pub prompt: Option<String>,
    /// Whether the model sees the reply in one request only, so that it has to be repeated.
    pub for_one_request: bool,
    /// All that the engine sent.
    pub input: HookInput,
}

impl HookCall {
    /// A call whose other fields come from the input, under the names that most engines use:
    /// `session_id`, `cwd`, `transcript_path`, `agent_id`, `source` and `prompt`.
    pub fn new(engine: impl Into<EngineRef>, event: HookEvent, input: &HookInput) -> Self {
        let engine = engine.into();
        Self {
            for_one_request: engine.retention() == Retention::Request,
            engine,
            event,
            event_name: input.event_name().to_owned(),
            session: input.get("session_id").unwrap_or_default(),
            folder: input.get("cwd"),
            transcript: input.transcript(),
            is_sub_agent: input.get::<String>("agent_id").is_some(),
            resumed: input.get::<String>("source").is_some_and(|source| source == "resume"),
            prompt: input.get("prompt"),
            input: input.clone(),
        }
    }

    /// Reads a hook's stdin. `engine` and `event` are what the hook's command line names, if it does.
    pub fn read(
        engines: &Registry,
        engine: Option<&str>,
        event: Option<&str>,
        json: &str,
        environment: &Environment,
    ) -> Result<Self, NotAHookCall> {
        let input = HookInput::parse(json, event)?;
        let hooks = match engine {
            Some(name) => {
                engines.named(name).map_err(|error| NotAHookCall(error.to_string()))?.hooks()
            }
            None => {
                engines.iter().rev().filter_map(|it| it.hooks()).find(|it| it.recognises(&input))
            }
        };
        let hooks = hooks.ok_or_else(|| NotAHookCall("no engine with hooks sent it".to_owned()))?;
        Ok(hooks.parse(&input, environment))
    }

    /// The user's conversation. A sub-agent has none, nor has one that the engine has yet to write.
    pub fn conversation(
        &self,
        environment: &Environment,
    ) -> Result<Option<Conversation>, ReadError> {
        let hooks = self.engine.hooks().filter(|_| !self.is_sub_agent);
        hooks.map_or(Ok(None), |hooks| hooks.conversation(self, environment))
    }

    /// What the hook prints to tell the model, the user or both. `None` if it has nothing to say.
    pub fn reply(&self, for_model: Option<&str>, for_user: Option<&str>) -> Option<String> {
        let for_model = for_model.filter(|_| self.event.reaches_model());
        for_model.or(for_user)?;
        self.engine.hooks()?.reply(self, for_model, for_user)
    }
}

impl EngineRef {
    /// How long its model keeps what a hook tells it.
    pub fn retention(&self) -> Retention {
        self.hooks().map_or(Retention::History, |hooks| hooks.retention())
    }
}
