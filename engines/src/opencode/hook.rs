//! The events that noloss's plugin sends, since the engine has no hooks of its own.

use super::{Variant, setup};
use crate::{
    Addition, Conversation, Environment, HookCall, HookEvent, HookInput, Hooks, ReadError,
    Retention, SettingsEntry, Setup, SetupError,
};

impl Hooks for Variant {
    fn settings(
        &self,
        setup: &Setup<'_>,
        addition: Addition,
    ) -> Result<Option<Box<dyn SettingsEntry>>, SetupError> {
        setup::settings(self.name(), setup, addition).map(Some)
    }

    fn recognises(&self, input: &HookInput) -> bool {
        input.event_name().split_once('.').is_some_and(|(engine, _)| engine == self.name())
    }

    fn parse(&self, input: &HookInput, _: &Environment) -> HookCall {
        let event = match input.event_name().split_once('.') {
            Some((_, "request")) => HookEvent::BeforeRequest,
            _ => HookEvent::Progress,
        };
        HookCall::new(*self, event, input)
    }

    fn conversation(
        &self,
        call: &HookCall,
        environment: &Environment,
    ) -> Result<Option<Conversation>, ReadError> {
        self.unmeasured(environment, &call.session)
    }

    /// The plugin is given the current seed before every request, and adds it if it is lacking.
    fn retention(&self) -> Retention {
        Retention::Request
    }
}
