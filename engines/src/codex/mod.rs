//! Codex CLI.

pub(crate) mod ask;
pub(crate) mod find;
pub(crate) mod history;
pub(crate) mod launch;
mod read;
mod script;
mod speech;
mod spend;
mod tools;
mod wire;
