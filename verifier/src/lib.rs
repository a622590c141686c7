//! The ten rules that a noloss handoff must pass, as a pure function: no I/O, clock or model.
//!
//! ```
//! use noloss_verifier::{Brief, Rule, verify};
//!
//! let brief: Brief = r#"{"objective": "Ship it", "items": [], "allowed_tools": ["Bash"]}"#.parse()?;
//! let violations = verify(b"", &brief, None);
//!
//! assert!(violations.iter().any(|violation| violation.rule == Rule::R10));
//! # Ok::<(), noloss_verifier::NotABrief>(())
//! ```

mod advice;
mod brief;
mod containment;
mod contradiction;
mod digest;
mod items;
mod messages;
mod range;
mod rights;
mod seed;
mod seen;
mod verdict;
mod verifier;

pub mod quote;

pub use brief::{Brief, Listed, NotABrief};
pub use digest::RangeDigest;
pub use noloss_ledger::{Rule, Violation};
pub use range::Range;
pub use seed::Seed;
pub use seen::{Place, Seen};
pub use verdict::{RuleStatus, Verdict};
pub use verifier::{Verifier, verify};
