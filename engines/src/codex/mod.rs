//! Codex CLI.

pub(crate) mod ask;
pub(crate) mod find;
pub(crate) mod history;
pub(crate) mod hook;
pub(crate) mod launch;
mod read;
mod script;
pub(crate) mod setup;
mod speech;
mod spend;
mod tools;
mod wire;
