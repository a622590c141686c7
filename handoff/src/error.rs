//! What can keep a handoff from running.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not run. A gate that says no is a result, not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error(transparent)]
    Ledger(#[from] noloss_ledger::Error),
    #[error(transparent)]
    Read(#[from] noloss_engines::ReadError),
    #[error("{} has no turn of the user's that noloss can read", .0.display())]
    NoUserTurn(PathBuf),
    #[error("the handoff {0} was not accepted, so it has no seed")]
    NoSeed(noloss_ledger::Id),
    #[error("the handoff {handoff} is {status}, and has no seed")]
    #[non_exhaustive]
    NotAccepted { handoff: noloss_ledger::Id, status: noloss_ledger::Status },
    #[error("the ask {0} is not about a parked handoff")]
    NotAHandoffAsk(noloss_ledger::Id),
    #[error("{} can't be written ({cause})", path.display())]
    #[non_exhaustive]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} is in the way of the bundle", .0.display())]
    Occupied(PathBuf),
    #[error("{} could not be erased from ({cause})", path.display())]
    #[non_exhaustive]
    NotErased { path: PathBuf, cause: io::Error },
    #[error("{} is not a bundle ({cause})", path.display())]
    #[non_exhaustive]
    NotABundle { path: PathBuf, cause: String },
    #[error("the bundle {} leaves its range in the ledger that wrote it, and this ledger doesn't have it", path.display())]
    #[non_exhaustive]
    RangeInLedger { path: PathBuf, handoff: noloss_ledger::Id },
    #[error("the bundle {} has format {found}, and this noloss reads up to {supported}; upgrade noloss", path.display())]
    #[non_exhaustive]
    NewerBundle { path: PathBuf, found: u64, supported: u64 },
    #[error("the thread `{0}` has no events, so there is nothing to hand off")]
    EmptyThread(String),
    #[error("interrupted, so nothing was handed off")]
    Interrupted,
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// A stable word for scripts to tell errors apart by.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Ledger(error) => error.code(),
            Self::Read(_) => "unreadable_transcript",
            Self::NoUserTurn(_) => "no_user_turn",
            Self::NoSeed(_) => "no_seed",
            Self::Write { .. } | Self::Occupied(_) => "bundle_not_written",
            Self::NotErased { .. } => "io",
            Self::NotABundle { .. } => "not_a_bundle",
            Self::RangeInLedger { .. } => "range_in_ledger",
            Self::NewerBundle { .. } => "newer_format",
            Self::EmptyThread(_) => "empty_thread",
            Self::Interrupted => "interrupted",
            Self::NotAccepted { .. } | Self::NotAHandoffAsk(_) | Self::Invalid(_) => {
                "invalid_input"
            }
        }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}
