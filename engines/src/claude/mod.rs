//! Claude Code.

pub(crate) mod ask;
