//! The hooks through which an engine calls noloss.

mod call;
mod input;

use std::io::ErrorKind;

use serde::Serialize;

use crate::{Addition, Conversation, Environment, ReadError, SettingsEntry, Setup, SetupError};
pub use call::{HookCall, HookEvent};
pub use input::{HookInput, NotAHookCall};

/// The most that a hook prints, unless it was installed as `--uncapped`. Engines cut longer text.
pub const HOOK_CAP_BYTES: usize = 10_000;

/// How noloss is installed in an engine, and how that engine calls it.
pub trait Hooks: Send + Sync {
    /// Where in its settings an addition goes. `None` if it takes no such addition.
    fn settings(
        &self,
        setup: &Setup<'_>,
        addition: Addition,
    ) -> Result<Option<Box<dyn SettingsEntry>>, SetupError>;

    /// What the user has yet to allow before it runs the installed hooks, a sentence for each.
    /// Approval is the user's to give, so noloss never writes it.
    fn pending_approvals(&self, _: &Setup<'_>) -> Result<Vec<String>, SetupError> {
        Ok(Vec::new())
    }

    /// Whether it has settings for one project that are not committed: [`Scope::Local`](crate::Scope).
    fn has_local_settings(&self) -> bool {
        false
    }

    /// Whether it reads a project's shared settings when it starts in a subfolder.
    fn reads_parent_folders(&self) -> bool {
        true
    }

    /// Whether this engine sent the input. It is asked only if the hook's command names no engine.
    fn recognises(&self, _: &HookInput) -> bool {
        false
    }

    /// What its call means. Start from [`HookCall::new`].
    fn parse(&self, input: &HookInput, environment: &Environment) -> HookCall;

    /// The conversation that a call is about, or `None` if the engine has yet to write it.
    fn conversation(
        &self,
        call: &HookCall,
        environment: &Environment,
    ) -> Result<Option<Conversation>, ReadError> {
        named_conversation(call, environment)
    }

    /// What the hook prints to tell the model, the user or both. At least one is given.
    fn reply(
        &self,
        call: &HookCall,
        for_model: Option<&str>,
        for_user: Option<&str>,
    ) -> Option<String> {
        json_reply(call, for_model, for_user)
    }

    /// How long its model keeps what a hook tells it.
    fn retention(&self) -> Retention {
        Retention::History
    }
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

/// The conversation in the transcript that the call names, or else the one with its session's id.
fn named_conversation(
    call: &HookCall,
    environment: &Environment,
) -> Result<Option<Conversation>, ReadError> {
    let Some(transcripts) = call.engine.transcripts() else { return Ok(None) };
    let found = match &call.transcript {
        Some(path) => transcripts.recognise(path, Some(&call.session)),
        None => call.engine.find_session(environment, &call.session),
    };
    // A transcript lags behind its hooks, but it can't be empty after a compaction.
    let may_lag = call.event != HookEvent::Compacted;
    match found {
        Ok(Some(log)) if log.driver == crate::Driver::Agent => Ok(None),
        Err(ReadError::Io { cause, .. }) if may_lag && cause.kind() == ErrorKind::NotFound => {
            Ok(None)
        }
        Ok(None) if !may_lag => {
            let place = call.transcript.as_deref().unwrap_or(call.session.as_ref());
            Err(ReadError::not_transcript(place, "the engine keeps no record of this session"))
        }
        // The id was a sub-agent's, and this is its parent.
        Ok(Some(found)) if call.transcript.is_none() && found.session != call.session => Ok(None),
        found => found,
    }
}

/// The reply in the form that most engines share.
pub(crate) fn json_reply(
    call: &HookCall,
    for_model: Option<&str>,
    for_user: Option<&str>,
) -> Option<String> {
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
        additional_context: &'a str,
    }

    let for_model = for_model
        .map(|text| ForModel { hook_event_name: &call.event_name, additional_context: text });
    serde_json::to_string(&Reply { hook_specific_output: for_model, system_message: for_user }).ok()
}
