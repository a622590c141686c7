//! The events that noloss's plugin sends, since opencode has no hooks of its own.

use super::{Opencode, find, setup};
use crate::{
    Addition, Conversation, Environment, HookCall, HookEvent, HookInput, Hooks, ReadError,
    Retention, SettingsEntry, Setup, SetupError,
};

impl Hooks for Opencode {
    fn settings(
        &self,
        setup: &Setup<'_>,
        addition: Addition,
    ) -> Result<Option<Box<dyn SettingsEntry>>, SetupError> {
        setup::settings(setup, addition).map(Some)
    }

    fn recognises(&self, input: &HookInput) -> bool {
        input.event_name().starts_with("opencode.")
    }

    fn parse(&self, input: &HookInput, _: &Environment) -> HookCall {
        let event = match input.event_name() {
            "opencode.request" => HookEvent::BeforeRequest,
            _ => HookEvent::Progress,
        };
        HookCall::new(Self, event, input)
    }

    fn conversation(
        &self,
        call: &HookCall,
        environment: &Environment,
    ) -> Result<Option<Conversation>, ReadError> {
        find::unmeasured(environment, &call.session)
    }

    fn retention(&self) -> Retention {
        Retention::Request
    }
}
