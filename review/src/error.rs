//! Why a gate could not run.

use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a gate could not run. Nothing was recorded. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error("{}, line {line}: {cause}", file.display())]
    #[non_exhaustive]
    Mistake { file: PathBuf, line: u64, cause: String },
    #[error("can't read {}: {cause}; check the path and its permissions", file.display())]
    #[non_exhaustive]
    Unreadable { file: PathBuf, cause: String },
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("there is no record `{0}`")]
    UnknownRecord(String),
    #[error("the record `{0}` kept changing while it was judged; send the patch again")]
    Contended(String),
    #[error("can't start the judge: {0}; free some resources and run it again")]
    Runtime(noloss_engines::ModelError),
    #[error("interrupted; nothing was recorded, so run it again when ready")]
    Interrupted,
    #[error(transparent)]
    Ledger(#[from] noloss_ledger::Error),
}

impl Error {
    /// A stable word for scripts to tell errors apart by.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Mistake { .. } | Self::Invalid(_) => "invalid_input",
            Self::Unreadable { .. } | Self::Runtime(_) => "io",
            Self::TooLarge(_) => "too_large",
            Self::UnknownRecord(_) => "unknown_record",
            Self::Contended(_) => "contended",
            Self::Interrupted => "interrupted",
            Self::Ledger(error) => error.code(),
        }
    }

    pub(crate) fn unreadable(file: &Path, cause: impl ToString) -> Self {
        Self::Unreadable { file: file.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn mistake(file: &Path, line: u64, cause: impl Into<String>) -> Self {
        Self::Mistake { file: file.to_owned(), line, cause: cause.into() }
    }
}
