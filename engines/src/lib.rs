//! Everything in noloss that knows a vendor: how to find, read, launch, hook and ask
//! Claude Code, Codex, Gemini CLI and opencode.
//!
//! Finding, reading and asking are public. Launching and hooking serve the command line alone.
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
pub mod reading;
mod setup;

pub use conversation::{Conversation, find, find_session, recognise};
pub use engine::{Engine, UnknownEngine};
pub use entry::{
    Action, Change, Entry, EntryKind, FileEdit, Omission, Outcome, Progress, Role, Step,
    USER_SHELL, Usage, Via,
};
pub use environment::Environment;
pub use escaping::{Escaping, UnknownEscaping};
pub use model::{Access, Interrupt, Model, ModelError, Reply, Request};
pub use reading::cursor::{Cursor, Reading};
pub use reading::error::ReadError;

// Shared with noloss's other crates, which pin this one's exact version.
#[doc(hidden)]
pub use {
    caller::{Caller, caller},
    conversation::relocate,
    entry::SEED_MARK,
    firing::{HOOK_CAP_BYTES, HookCall, HookEvent, NotAHookCall, Retention},
    launch::{Habits, Launch, LaunchError, Running, Surface},
    model::INSIDE_MODEL,
    reading::limits::{MAX_DOCUMENT_BYTES, MAX_LINE_BYTES},
    setup::{Addition, Edit, Installed, Invocation, Scope, Setup, SetupError},
};

/// The sentences that stand between a seed's markers when the seed itself goes another way.
#[doc(hidden)]
pub const SEED_STAND_INS: [&str; 2] = [codex::launch::CARRY_ON, opencode::launch::NOT_LOADED];
