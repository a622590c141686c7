//! Why a conversation could not be found or read.

use std::io;
use std::path::{Path, PathBuf};

/// Why a conversation could not be found or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The file or folder can't be read.
    #[error("can't read {}: {cause}; check the path and its permissions", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// An engine's database can't be read.
    #[error(
        "can't read the database {}: {cause}; check that its folder is writable, \
         or hand off from an export of the conversation",
        path.display()
    )]
    #[non_exhaustive]
    Database {
        /// The database.
        path: PathBuf,
        /// What SQLite said.
        cause: String,
    },
    /// The file is no conversation's transcript, or holds it in a form that no reader can open.
    #[error("can't read {} as a transcript: {cause}", path.display())]
    #[non_exhaustive]
    NotTranscript {
        /// The file.
        path: PathBuf,
        /// What it is instead.
        cause: String,
    },
    /// The file is past a stated limit.
    #[error(
        "{} holds more than the limit of {} MiB; hand off from a shorter conversation",
        path.display(),
        limit >> 20
    )]
    #[non_exhaustive]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// The limit, in bytes.
        limit: u64,
    },
    /// The engine has written the conversation in a form that this version can't read.
    #[error(
        "{} was written by a newer engine than this version of noloss can read: {cause}; \
         upgrade noloss",
        path.display()
    )]
    #[non_exhaustive]
    TooNew {
        /// The file.
        path: PathBuf,
        /// What shows that.
        cause: String,
    },
    /// The file doesn't hold the session that was asked for.
    #[error("{} holds no session {session}", path.display())]
    #[non_exhaustive]
    NoSuchSession {
        /// The file.
        path: PathBuf,
        /// The session.
        session: String,
    },
    /// The file holds several sessions, and none was named.
    #[error("{} holds {count} conversations, and none was named", path.display())]
    #[non_exhaustive]
    SeveralSessions {
        /// The file.
        path: PathBuf,
        /// How many it holds.
        count: usize,
    },
}

impl ReadError {
    /// Makes an error of the system's into one that names the file.
    pub fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    /// Reading only the part that this version understands would lose the rest.
    pub fn too_new(path: &Path, cause: impl Into<String>) -> Self {
        Self::TooNew { path: path.to_owned(), cause: cause.into() }
    }

    /// The file is no conversation's transcript.
    pub fn not_transcript(path: &Path, cause: impl Into<String>) -> Self {
        Self::NotTranscript { path: path.to_owned(), cause: cause.into() }
    }
}
