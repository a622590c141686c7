//! Gates on the quality of the work that noloss hands on.
//!
//! | Gate | Decides |
//! |---|---|
//! | [`record`] | whether a record may make a transition that a gates file guards |
//! | [`score`] | whether a job's work meets its criteria |
//! | [`step`] | what a reviewer's typed decision on a step comes to |
//! | [`route`] | which role gets the work next |
//!
//! All four keep one rule: doubt never passes.
//!
//! Each decision is a pure function. Models come in through [`Judge`], files and checks through
//! [`Workspace`], and the time as an argument. A [`Gatekeeper`] joins the decisions to a ledger:
//! every outcome is an event, returned work opens findings that a later pass closes, and whatever
//! needs a person is an ask. No gate here bears on R1–R10.
//!
//! ```
//! use noloss_ledger::Ledger;
//! use noloss_review::record::{Gates, Outcome, Patch};
//! use noloss_review::{Gatekeeper, Settings};
//!
//! let gates: Gates = "
//! gates:
//!   - name: ready
//!     when: {field: state, becomes: [planned]}
//!     producedBy: planner
//!     require: [{field: criteria, minItems: 2}]
//! ".parse()?;
//! let (ledger, settings) = (Ledger::in_memory()?, Settings::default());
//! let gatekeeper = Gatekeeper::new(&ledger, "main", &settings);
//!
//! let patch: Patch = r#"{"state": "planned", "criteria": ["one"]}"#.parse()?;
//! let write = gatekeeper.record("r1", &patch, &gates, None, jiff::Timestamp::now())?;
//!
//! assert_eq!(write.outcome, Outcome::Returned);
//! assert_eq!(ledger.open_items(&ledger.thread("main")?)?.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod record;
pub mod route;
pub mod score;
pub mod step;

mod audit;
mod error;
mod fields;
mod fingerprint;
mod gatekeeper;
mod journal;
mod judge;
mod settings;
mod workspace;

pub use audit::{Tally, audit};
pub use error::Error;
pub use gatekeeper::{Answer, Gatekeeper, Settled};
pub use judge::{Answers, Judge, ModelJudge};
pub use settings::{GateSettings, ReviewSettings, ScoreSettings, Settings, Share};
pub use workspace::{Check, Content, Folder, Workspace};
