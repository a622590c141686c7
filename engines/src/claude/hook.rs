//! Claude Code's hooks.

use super::{Claude, setup};
use crate::{Addition, Environment, HookCall, HookInput, Hooks, SettingsEntry, Setup, SetupError};

impl Hooks for Claude {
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

    fn has_local_settings(&self) -> bool {
        true
    }

    fn reads_parent_folders(&self) -> bool {
        false
    }

    /// Its input has nothing of its own, since other engines copied the form. They are asked first.
    fn recognises(&self, _: &HookInput) -> bool {
        true
    }

    fn parse(&self, input: &HookInput, environment: &Environment) -> HookCall {
        let mut call = HookCall::new(Self, input.common_event(), input);
        // The input's `cwd` follows the agent's `cd`, even into another project.
        call.folder = environment.path("CLAUDE_PROJECT_DIR").or(call.folder);
        call
    }
}
