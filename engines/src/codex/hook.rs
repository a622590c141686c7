//! What is particular to Codex's hooks.

use crate::firing::Input;

/// Codex names a rollout or, in an ephemeral run, no transcript at all.
pub(crate) fn sent(input: &Input) -> bool {
    input.transcript_path.as_deref().is_none_or(|path| super::find::ids(path).is_some())
}
