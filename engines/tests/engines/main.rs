//! The engines crate, through its public interface.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod antigravity;
mod ask_command;
mod ask_endpoint;
mod ask_engine;
mod channels;
mod claude;
mod cline;
mod codex;
mod conformance;
mod copilot;
mod cursor;
mod errors;
mod escaping;
mod finding;
mod gemini;
mod launch;
mod opencode;
mod pi;
mod queue;
mod qwen;
mod registry;
mod reply;
mod resuming;
mod stand_in;
mod transcripts;
mod unclean;
mod whose;

use noloss_engines::{EngineRef, ModelError, ModelRef, Registry};

fn engine(name: &str) -> EngineRef {
    Registry::builtin().named(name).unwrap().clone()
}

fn parse_model(spec: &str) -> Result<ModelRef, ModelError> {
    ModelRef::parse(spec, &Registry::builtin())
}
