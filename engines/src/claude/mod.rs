//! Claude Code.

pub(crate) mod ask;
pub(crate) mod find;
pub(crate) mod launch;
pub(crate) mod read;
mod speech;
mod spend;
mod tools;
mod wire;
