//! The engines crate, through its public interface.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod ask_command;
mod ask_endpoint;
mod ask_engine;
mod escaping;
mod launch;
mod reply;
mod stand_in;
