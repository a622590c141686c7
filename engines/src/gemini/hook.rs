//! Gemini CLI's hooks.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{Gemini, find, setup};
use crate::hook::json_reply;
use crate::reading::text::inside;
use crate::{
    Addition, Environment, HookCall, HookEvent, HookInput, Hooks, Retention, SettingsEntry, Setup,
    SetupError,
};

const OWN_EVENTS: [&str; 4] = ["BeforeAgent", "AfterAgent", "AfterTool", "PreCompress"];
/// The only hook between an automatic compression and the next request. Its reply is not stored.
const BEFORE_MODEL: &str = "BeforeModel";
const LEGEND: &str = "Angle brackets are written as HTML entities here. Read them as brackets.\n\n";

impl Hooks for Gemini {
    fn settings(
        &self,
        setup: &Setup<'_>,
        addition: Addition,
    ) -> Result<Option<Box<dyn SettingsEntry>>, SetupError> {
        setup::settings(setup, addition).map(Some)
    }

    fn pending_approvals(&self, setup: &Setup<'_>) -> Result<Vec<String>, SetupError> {
        setup::pending_approvals(setup)
    }

    fn reads_parent_folders(&self) -> bool {
        false
    }

    fn recognises(&self, input: &HookInput) -> bool {
        OWN_EVENTS.contains(&input.event_name())
            || input.transcript().as_deref().and_then(find::project_of).is_some()
    }

    fn parse(&self, input: &HookInput, _: &Environment) -> HookCall {
        let event = match input.event_name() {
            "BeforeAgent" | "AfterTool" | BEFORE_MODEL => HookEvent::BeforeRequest,
            _ => HookEvent::Progress,
        };
        let mut call = HookCall::new(Self, event, input);
        call.for_one_request = input.event_name() == BEFORE_MODEL;
        call
    }

    fn reply(
        &self,
        call: &HookCall,
        for_model: Option<&str>,
        for_user: Option<&str>,
    ) -> Option<String> {
        match for_model {
            Some(text) if call.event_name == BEFORE_MODEL => changed_request(call, text, for_user),
            _ => json_reply(call, for_model.map(before_escaping).as_deref(), for_user),
        }
    }

    fn retention(&self) -> Retention {
        Retention::OnceAnswered
    }
}

/// The request's messages, with `text` after the user's last. The engine puts the tool calls and
/// results, which a hook doesn't see, back between them.
fn changed_request(call: &HookCall, text: &str, for_user: Option<&str>) -> Option<String> {
    let mut messages = call.input.get::<Value>("llm_request")?.get_mut("messages")?.take();
    let last = messages.as_array_mut()?.iter_mut().rfind(|message| message["role"] == "user")?;
    last["content"] = format!("{}\n\n{text}", last["content"].as_str()?).into();
    let output = json!({"hookEventName": BEFORE_MODEL, "llm_request": {"messages": messages}});
    let mut reply = json!({"hookSpecificOutput": output});
    if let Some(message) = for_user {
        reply["systemMessage"] = message.into();
    }
    Some(reply.to_string())
}

/// The engine turns `<` and `>` into entities and leaves `&` alone. Escaping the entities that the
/// text has of its own makes that reversible.
pub(crate) fn before_escaping(text: &str) -> String {
    let legend = if text.contains(['<', '>']) { LEGEND } else { "" };
    let text = text.replace("&amp;", "&amp;amp;");
    legend.to_owned() + &text.replace("&lt;", "&amp;lt;").replace("&gt;", "&amp;gt;")
}

/// What a hook had said, if the text is one's context and the engine escaped it.
pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    let escaped = inside(text, "hook_context").filter(|context| !context.contains(['<', '>']));
    escaped.map_or(text.into(), |context| without_entities(context).into())
}

/// Undoes the engine's escaping, and [`before_escaping`].
pub(crate) fn without_entities(context: &str) -> String {
    context.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
