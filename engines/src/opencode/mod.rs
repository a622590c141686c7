//! opencode.

pub(crate) mod ask;
pub(crate) mod database;
pub(crate) mod export;
pub(crate) mod find;
mod inline_settings;
pub(crate) mod launch;
pub(crate) mod read;
mod tools;
mod wire;
