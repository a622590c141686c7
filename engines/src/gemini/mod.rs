//! Gemini CLI.

pub(crate) mod ask;
