//! Hands a thread to a successor: capture, the floor brief, the seed, the ladder, the bundle,
//! receipts and the audit.
//!
//! ```
//! use noloss_handoff::{Options, hand_off};
//! use noloss_ledger::{By, Draft, ItemKind, Ledger, Opened, Status};
//!
//! let ledger = Ledger::in_memory()?;
//! let mut writer = ledger.write("main")?;
//! writer.append(Draft::message(By::User, "It has to work offline."))?;
//! let question = writer.append(Draft::open(By::Agent, Opened::new(ItemKind::Question, "Cap retries?")))?;
//! writer.commit()?;
//!
//! // With no writers in the options, the ladder goes straight to the floor brief.
//! let folder = tempfile::tempdir()?;
//! let handoff = hand_off(&ledger, &Options::new("main", "codex", folder.path()))?;
//!
//! assert_eq!(handoff.status, Status::Accepted);
//! let seed = handoff.seed_text(&ledger)?;
//! assert!(seed.contains("It has to work offline.") && seed.contains(&question.id.to_string()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod audit;

mod bundle;
mod capture;
mod compaction;
mod error;
mod excerpts;
mod extract;
mod floor;
mod import;
mod ladder;
mod options;
mod receipt;
mod record;
mod replay;
mod seed;
mod survey;

pub mod wording;

pub use bundle::{
    Bundle, Bundles, Envelope, OnDisk, Origin, check_usable, export_bundle, verify_handoff,
};
pub use compaction::{Channel, HookReply, Part, SeedDue, Watch};
pub use error::Error;
pub use extract::{Extracted, extract};
pub use floor::{floor_brief, verify_thread};
pub use import::{Imported, Placement, UnknownShape, import, refresh, unknown_shapes};
pub use ladder::{Settlement, hand_off, settle};
pub use options::{Options, Trigger};
pub use receipt::{Receipt, record_receipt};
pub use record::{Attempt, Handoff, Yield, find_handoff, handoffs};
pub use replay::replay_export;
pub use seed::{Preview, command_start, preview};
pub use survey::{Ended, Standing, Task, standing};
