//! Which thread a call is about, and keeping it up to date with its conversations and the settings.

mod current;
mod first;
mod import;
mod terms;

pub(crate) use current::{View, notes_after, resolve, threads_holding};
pub(crate) use terms::{Purpose, is_from_settings};
