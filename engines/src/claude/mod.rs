//! Claude Code.

pub(crate) mod ask;
pub(crate) mod find;
pub(crate) mod hook;
pub(crate) mod launch;
pub(crate) mod read;
pub(crate) mod setup;
mod speech;
mod spend;
mod tools;
mod wire;
