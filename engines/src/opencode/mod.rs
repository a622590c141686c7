//! opencode.

pub(crate) mod ask;
pub(crate) mod database;
pub(crate) mod export;
pub(crate) mod find;
pub(crate) mod hook;
mod inline_settings;
pub(crate) mod launch;
pub(crate) mod read;
pub(crate) mod setup;
mod tools;
mod wire;
