//! The events that noloss's plugin sends, since opencode has no hooks of its own.

use crate::firing::Input;

pub(crate) const REQUEST: &str = "opencode.request";

pub(crate) fn sent(input: &Input) -> bool {
    input.hook_event_name.starts_with("opencode.")
}
