//! Gemini CLI.

pub(crate) mod ask;
pub(crate) mod find;
pub(crate) mod hook;
pub(crate) mod launch;
mod prompts;
pub(crate) mod read;
pub(crate) mod setup;
mod speech;
mod tools;
mod wire;
