//! Move a working conversation between AI engines, and prove that nothing open was lost.
//!
//! A [`Project`] has one call for each thing that the `noloss` command can do.
//!
//! ```
//! use noloss::ledger::{ItemKind, Status};
//! use noloss::{HandoffRequest, Note, Project};
//!
//! let folder = tempfile::tempdir()?;
//! let project = Project::builder(folder.path()).open()?;
//! let rule = project.note(Note::new(ItemKind::Constraint, "It has to work offline"))?;
//!
//! let handoff = project.handoff(HandoffRequest::to("reviewer"))?;
//!
//! assert_eq!(handoff.status, Status::Accepted);
//! assert!(project.seed(handoff.id)?.contains(&rule.written.id.to_string()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The library never prints, prompts or reads the process's environment: give those to the
//! [`Builder`]. To teach it another engine, implement [`engines::Engine`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `postgres` | Ledgers on PostgreSQL |
//! | `http` | OpenAI-compatible endpoints as writers, extractors and judges |
//! | `cli` | The `noloss` command |
//! | `mcp` | Its MCP server |
//!
//! All are on by default. A library user wants `default-features = false`.

mod call;
mod conversations;
mod error;
mod folders;
mod frontend;
mod git;
mod operations;
mod project;
pub mod settings;
mod store;
pub mod text;
mod threads;
mod trust;

pub use conversations::Source;
pub use error::{Error, Result};
pub use frontend::{Candidate, Choice, Frontend, Progress, Remark, WindDown};
pub use noloss_handoff::Handoff;
pub use operations::asks::{AnswerRequest, Answered, Decision};
pub use operations::audit::Audited;
pub use operations::client::TOOL_NAME_MARK;
pub use operations::doctor::{Diagnosis, EngineHealth, EngineProblem, LastSeed};
pub use operations::erase::{EraseReport, ErasedBundle, ErasureRecord, ToErase};
pub use operations::handoff::HandoffRequest;
pub use operations::history::{LogFilter, Logged, Match, Within};
pub use operations::hook::{HookRequest, HookRun};
pub use operations::import::{ImportRequest, Session};
pub use operations::install::{InstallTarget, Remaining, SettingsChange};
pub use operations::items::{Items, Member, ThreadSummary, Which};
pub use operations::launch::{PreparedLaunch, Start};
pub use operations::maintenance::{Checked, Trusted};
pub use operations::models::Models;
pub use operations::notes::{Author, Changed, Note, Written};
pub use operations::review::{Gated, Judges};
pub use operations::run::{RunReport, RunRequest, RunStatus, Runner};
pub use operations::show::{Shown, ShownEvent, ShownHandoff};
pub use operations::status::Status;
pub use operations::transfer::{Copied, Existing, Packed, ToCopy};
pub use operations::verify::{ExportedBundle, verify_export};
pub use project::{Builder, Project};
pub use {
    noloss_engines as engines, noloss_handoff as handoff, noloss_ledger as ledger,
    noloss_review as review, noloss_verifier as verifier,
};
