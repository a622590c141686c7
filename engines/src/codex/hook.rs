//! Codex's hooks.

use super::{Codex, find, setup};
use crate::{Addition, Environment, HookCall, HookInput, Hooks, SettingsEntry, Setup, SetupError};

impl Hooks for Codex {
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

    /// Codex names a rollout or, in an ephemeral run, no transcript at all.
    fn recognises(&self, input: &HookInput) -> bool {
        input.transcript().is_none_or(|path| find::ids(&path).is_some())
    }

    fn parse(&self, input: &HookInput, _: &Environment) -> HookCall {
        HookCall::new(Self, input.common_event(), input)
    }
}
