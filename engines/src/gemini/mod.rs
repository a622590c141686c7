//! Gemini CLI.

pub(crate) mod ask;
pub(crate) mod find;
pub(crate) mod launch;
mod prompts;
pub(crate) mod read;
mod speech;
mod tools;
mod wire;
