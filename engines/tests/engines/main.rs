//! The engines crate, through its public interface.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod ask_command;
mod ask_endpoint;
mod ask_engine;
mod claude;
mod codex;
mod escaping;
mod finding;
mod gemini;
mod launch;
mod opencode;
mod reply;
mod resuming;
mod stand_in;
mod transcripts;
mod unclean;
