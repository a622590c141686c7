//! opencode.

pub(crate) mod ask;
