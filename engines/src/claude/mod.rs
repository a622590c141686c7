//! Claude Code.

pub(crate) mod ask;
pub(crate) mod launch;
