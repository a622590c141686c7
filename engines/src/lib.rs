//! The [`Engine`] trait, the [`Registry`] of engines, and all in noloss that knows a vendor.
//!
//! An engine has up to four abilities, each a trait: [`Transcripts`], [`Launcher`], [`Hooks`] and
//! [`Model`]. Other code asks the registry for an engine, and never names one.
//!
//! Nothing here prints or reads the process's environment; callers pass an [`Environment`].
//! The feature `http` adds OpenAI-compatible endpoints as models.

mod builtin;
mod conversation;
mod engine;
mod entry;
mod escaping;
pub mod finding;
mod hook;
mod kilo;
mod launch;
mod model;
pub mod reading;
mod registry;
mod setup;

mod antigravity;
mod claude;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod messages;
mod opencode;
mod pi;
mod qwen;

pub use conversation::{Conversation, Driver, Transcripts};
pub use engine::{Engine, EngineRef, Spec};
pub use entry::{
    Action, Change, Entry, EntryKind, FileEdit, Omission, Outcome, Progress, Role, SEED_MARK, Step,
    USER_SHELL, Usage, Via,
};
pub use escaping::{Escaping, UnknownEscaping};
pub use finding::SearchScope;
pub use hook::{HOOK_CAP_BYTES, HookCall, HookEvent, HookInput, Hooks, NotAHookCall, Retention};
pub use launch::{Habits, Launch, LaunchError, Launcher, Placeholder, Running, Start, Surface};
pub use messages::{History, Kept, TakeBack};
pub use model::{
    Access, INSIDE_MODEL, Interrupt, Model, ModelError, ModelRef, PendingReply, Reply, Request,
};
pub use noloss_platform::Environment;
pub use reading::cursor::{Cursor, Reading};
pub use reading::error::ReadError;
pub use reading::limits::{MAX_DOCUMENT_BYTES, MAX_LINE_BYTES};
pub use registry::{Caller, Registry, UnknownEngine};
pub use setup::{
    Addition, Edit, Installed, Invocation, Repository, Scope, SettingsEntry, SettingsProblem,
    Setup, SetupError,
};
