//! One call of a hook: what the engine sent, and the reply that it understands.

use std::io::ErrorKind;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Conversation, Engine, Environment, ReadError, find_session, recognise};
use crate::{claude, codex, gemini, opencode};

/// The most that Claude Code and Codex take from one hook. Past it they cut the text.
pub const HOOK_CAP_BYTES: usize = 10_000;

/// Why an engine called its hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HookEvent {
    /// The conversation has moved on. Nothing can be said to the model.
    Progress,
    /// A compaction is about to begin. Nothing can be said to the model.
    Compacting,
    /// A compaction has just ended, and the reply reaches the model.
    Compacted,
    /// The model is about to be asked, and the reply reaches it.
    Asking,
}

/// How long the model keeps what a hook tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Retention {
    /// Until the next compaction.
    History,
    /// The same, unless the request that carries it fails or is cancelled.
    OnceAnswered,
    /// For one request.
    Request,
}

/// An engine's call of its hook.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HookCall {
    /// The engine, as far as its input tells.
    pub engine: Engine,
    /// The engine's name for the event.
    pub event: String,
    /// What the event means.
    pub occasion: HookEvent,
    /// The engine's id for the conversation.
    pub session: String,
    /// The folder that the engine works in.
    pub folder: Option<PathBuf>,
    transcript: Option<PathBuf>,
    is_sub_agent: bool,
}

/// What every engine writes to a hook's stdin.
#[derive(Deserialize)]
pub(crate) struct Input {
    pub(crate) hook_event_name: String,
    #[serde(default)]
    session_id: String,
    pub(crate) transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    source: Option<String>,
    agent_id: Option<String>,
}

/// What a hook was given is no engine's call.
#[derive(Debug, thiserror::Error)]
#[error(
    "the hook's input is not an engine's ({0}); engines run this command, once `noloss install ENGINE` has set them up"
)]
pub struct NotAHookCall(String);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<ForModel<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ForModel<'a> {
    hook_event_name: &'a str,
    additional_context: String,
}

impl HookEvent {
    /// Whether a reply on this occasion can tell the model something.
    pub fn reaches_model(self) -> bool {
        matches!(self, Self::Compacted | Self::Asking)
    }

    /// The engines that share an event's name mean the same by it.
    fn of(input: &Input) -> Self {
        match input.hook_event_name.as_str() {
            "SessionStart" if input.source.as_deref() == Some("compact") => Self::Compacted,
            "PreCompact" => Self::Compacting,
            "UserPromptSubmit" | "BeforeAgent" | "AfterTool" | opencode::hook::REQUEST => {
                Self::Asking
            }
            _ => Self::Progress,
        }
    }
}

impl Engine {
    /// How long its model keeps what a hook tells it.
    #[doc(hidden)]
    pub fn retention(self) -> Retention {
        match self {
            Self::Claude | Self::Codex => Retention::History,
            Self::Gemini => Retention::OnceAnswered,
            Self::Opencode => Retention::Request,
        }
    }
}

impl HookCall {
    /// Reads a hook's stdin.
    pub fn read(json: &str, environment: &Environment) -> Result<Self, NotAHookCall> {
        let input: Input = serde_json::from_str(json)
            .map_err(|error| NotAHookCall(crate::reading::log::describe(&error)))?;
        let (engine, folder) = match &input {
            input if opencode::hook::sent(input) => (Engine::Opencode, None),
            input if gemini::hook::sent(input) => (Engine::Gemini, None),
            input if codex::hook::sent(input) => (Engine::Codex, None),
            _ => (Engine::Claude, claude::hook::starting_folder(environment)),
        };
        Ok(Self {
            engine,
            occasion: HookEvent::of(&input),
            event: input.hook_event_name,
            session: input.session_id,
            folder: folder.or(input.cwd),
            transcript: input.transcript_path.filter(|path| !path.as_os_str().is_empty()),
            is_sub_agent: input.agent_id.is_some(),
        })
    }

    /// The user's conversation. A sub-agent has none, nor has one that the engine has yet to write.
    pub fn conversation(
        &self,
        environment: &Environment,
    ) -> Result<Option<Conversation>, ReadError> {
        if self.is_sub_agent {
            return Ok(None);
        }
        if self.engine == Engine::Opencode {
            return opencode::find::unmeasured(environment, &self.session);
        }
        let Some(transcript) = &self.transcript else {
            return match find_session(self.engine, environment, &self.session)? {
                None if self.occasion == HookEvent::Compacted => Err(ReadError::not_transcript(
                    self.session.as_ref(),
                    "the engine keeps no record of this session",
                )),
                found => Ok(found.filter(|found| found.session == self.session)),
            };
        };
        // By the time of a compaction, the transcript can't be lagging that far.
        let may_lag = self.occasion != HookEvent::Compacted;
        match recognise(transcript, Some(&self.session)) {
            Err(error) if error.is_sub_agent() => Ok(None),
            Err(ReadError::NotTranscript { .. }) if may_lag => Ok(None),
            Err(ReadError::Io { cause, .. }) if may_lag && cause.kind() == ErrorKind::NotFound => {
                Ok(None)
            }
            found => found.map(Some),
        }
    }

    /// What the hook prints to tell the model, the user or both. `None` if it has nothing to say.
    pub fn reply(&self, for_model: Option<&str>, for_user: Option<&str>) -> Option<String> {
        let for_model = for_model.filter(|_| self.occasion.reaches_model()).map(|text| ForModel {
            hook_event_name: &self.event,
            additional_context: match self.engine {
                Engine::Gemini => gemini::hook::before_escaping(text),
                _ => text.to_owned(),
            },
        });
        let reply = Reply { hook_specific_output: for_model, system_message: for_user };
        (reply.hook_specific_output.is_some() || for_user.is_some())
            .then(|| serde_json::to_string(&reply).ok())?
    }
}
