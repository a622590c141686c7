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

#[cfg(feature = "cli")]
pub use noloss_cli as cli;
pub use noloss_core::*;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
