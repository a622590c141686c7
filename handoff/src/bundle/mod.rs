//! The bundle: a folder that proves a handoff with no database.

mod envelope;
mod erase;
mod verify;
mod write;

pub use envelope::Envelope;
pub use erase::OnDisk;
pub use verify::verify_bundle;
pub(crate) use write::{Staged, check_free};

pub(crate) const SEED: &str = "seed.md";
const BRIEF: &str = "brief.json";
const LEDGER: &str = "ledger.jsonl";
const ENVELOPE: &str = "envelope.json";

/// Where bundles go in a project's private folder.
const HANDOFFS: &str = "handoffs";
const STAGING_PREFIX: &str = ".noloss-staging-";
pub use write::check_usable;
