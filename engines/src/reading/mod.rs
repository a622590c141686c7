//! What the readers of all engines share.

pub(crate) mod cursor;
pub(crate) mod document;
pub(crate) mod error;
pub(crate) mod files;
pub(crate) mod json;
pub(crate) mod limits;
pub(crate) mod lines;
pub(crate) mod log;
pub(crate) mod sink;
pub(crate) mod spend;
pub(crate) mod text;
pub(crate) mod tools;
