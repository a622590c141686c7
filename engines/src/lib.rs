//! Everything in noloss that knows a vendor: how to find, read, launch, hook and ask
//! Claude Code, Codex, Gemini CLI and opencode.
//!
//! Nothing here prints or reads the process's environment; callers pass an [`Environment`].

mod caller;
mod claude;
mod codex;
mod conversation;
mod engine;
mod entry;
mod environment;
mod escaping;
mod firing;
mod gemini;
mod launch;
mod model;
mod opencode;
mod program;
mod reading;
mod setup;

pub use caller::{Caller, caller};
pub use conversation::{Conversation, find, find_session, recognise, relocate};
pub use engine::{Engine, UnknownEngine};
pub use entry::{
    Action, Entry, Happening, Omission, Outcome, Progress, SEED_MARK, Step, USER_SHELL, Usage, Via,
};
pub use environment::Environment;
pub use escaping::{Escaping, UnknownEscaping};
pub use firing::{Firing, HOOK_CAP_BYTES, NotAFiring, Occasion, Retention};
pub use launch::{Habits, Launch, LaunchError, Running, Surface};
pub use model::{Access, INSIDE_MODEL, Interrupt, Model, ModelError, Reply, Request};
pub use reading::cursor::{Cursor, Reading};
pub use reading::error::ReadError;
pub use reading::limits::{
    MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, MAX_SAVED_OUTPUT_BYTES, MAX_UNPACKED_BYTES,
};
pub use setup::{Addition, Edit, Installed, Invocation, Scope, Setup, SetupError};
