//! What is particular to Claude Code's hooks.

use std::path::PathBuf;

use crate::Environment;

/// The `cwd` that a hook is sent follows the agent's `cd`, even into another project.
pub(crate) fn starting_folder(environment: &Environment) -> Option<PathBuf> {
    environment.path("CLAUDE_PROJECT_DIR")
}
