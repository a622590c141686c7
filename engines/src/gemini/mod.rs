//! Gemini CLI.

pub(crate) mod ask;
pub(crate) mod launch;
