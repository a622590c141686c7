//! The bundle: a handoff as a folder of files.
//!
//! One that stays beside its ledger leaves the range there, since copying it each time would make
//! the disk grow with the square of the handoffs. One that is written elsewhere holds the range, and
//! verifies with no ledger.

mod envelope;
mod erase;
mod stored;
mod verify;
mod write;

pub use envelope::{Envelope, Origin};
pub use erase::{Bundles, OnDisk};
pub use stored::{export_bundle, verify_handoff};
pub use verify::Bundle;
pub use write::check_usable;
pub(crate) use write::{Contents, Destination, Staged, check_free, remove_old_compactions};

pub(crate) const SEED: &str = "seed.md";
const BRIEF: &str = "brief.json";
const LEDGER: &str = "ledger.jsonl";
const ENVELOPE: &str = "envelope.json";

/// Where bundles go in a project's private folder.
const HANDOFFS: &str = "handoffs";
const STAGING_PREFIX: &str = ".noloss-staging-";
