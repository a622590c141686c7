//! `noloss::Project`: settings, trust, which conversation and thread, and each thing that a user can
//! do, as one call. Use it through the crate `noloss`.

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
pub use frontend::{Candidate, Choice, Frontend, NotResumed, Progress, Remark, WindDown};
pub use noloss_handoff::Handoff;
pub use operations::asks::{AnswerRequest, Answered, Decision};
pub use operations::audit::Audited;
pub use operations::client::TOOL_NAME_MARK;
pub use operations::compact::{Compacted, TAIL_BYTES};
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
