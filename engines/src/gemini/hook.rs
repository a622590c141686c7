//! Gemini CLI's hooks.

use std::borrow::Cow;

use super::{Gemini, find, setup};
use crate::hook::json_reply;
use crate::reading::text::inside;
use crate::{
    Addition, Environment, HookCall, HookEvent, HookInput, Hooks, Retention, SettingsEntry, Setup,
    SetupError,
};

const OWN_EVENTS: [&str; 4] = ["BeforeAgent", "AfterAgent", "AfterTool", "PreCompress"];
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
            "BeforeAgent" | "AfterTool" => HookEvent::BeforeRequest,
            _ => HookEvent::Progress,
        };
        HookCall::new(Self, event, input)
    }

    fn reply(
        &self,
        call: &HookCall,
        for_model: Option<&str>,
        for_user: Option<&str>,
    ) -> Option<String> {
        json_reply(call, for_model.map(before_escaping).as_deref(), for_user)
    }

    fn retention(&self) -> Retention {
        Retention::OnceAnswered
    }
}

/// The engine turns `<` and `>` into entities and leaves `&` alone. Escaping the entities that the
/// text has of its own makes that reversible.
fn before_escaping(text: &str) -> String {
    let legend = if text.contains(['<', '>']) { LEGEND } else { "" };
    let text = text.replace("&amp;", "&amp;amp;");
    legend.to_owned() + &text.replace("&lt;", "&amp;lt;").replace("&gt;", "&amp;gt;")
}

/// What a hook had said, if the text is one's context and the engine escaped it.
pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    let escaped = inside(text, "hook_context").filter(|context| !context.contains(['<', '>']));
    escaped.map_or(text.into(), |context| {
        context.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").into()
    })
}
