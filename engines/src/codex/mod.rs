//! Codex CLI.

pub(crate) mod ask;
