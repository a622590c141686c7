//! Qwen Code's hooks.

use super::{Qwen, setup};
use crate::gemini::hook::before_escaping;
use crate::hook::json_reply;
use crate::{
    Addition, Environment, HookCall, HookEvent, HookInput, Hooks, Retention, SettingsEntry, Setup,
    SetupError,
};

impl Hooks for Qwen {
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

    /// Only a reply to the user's prompt is stored, and so outlasts the process. One to a compaction
    /// goes into the system prompt until then, and other events get none.
    fn parse(&self, input: &HookInput, _: &Environment) -> HookCall {
        let event = match input.common_event() {
            HookEvent::BeforeRequest if !is_users_prompt(input) => HookEvent::Progress,
            HookEvent::Resumed => HookEvent::Progress,
            event => event,
        };
        let mut call = HookCall::new(Self, event, input);
        call.for_one_request = event == HookEvent::Compacted;
        call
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

/// The engine calls the same hook with each tool result, and at most a reminder as the prompt.
fn is_users_prompt(input: &HookInput) -> bool {
    let prompt = input.get::<String>("prompt").unwrap_or_default();
    input.get::<String>("submitted_prompt").is_some()
        || !(prompt.trim().is_empty() || prompt.trim_start().starts_with("<system-reminder>"))
}
