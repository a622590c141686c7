//! Why a model gave no reply.

use std::time::Duration;

use super::Reply;

/// How much of a model's complaint is kept.
const EXCERPT_CHARS: usize = 600;

/// Why a model gave no reply. The message doesn't name the model; see [`ModelRef::name`].
///
/// [`ModelRef::name`]: super::ModelRef::name
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The text is no engine's name, URL or command line.
    #[error("not a model: {cause}; give an engine's name, an http(s) URL or a command line")]
    #[non_exhaustive]
    Invalid {
        /// What is wrong with it.
        cause: String,
    },
    /// There is no such program.
    #[error("found no program `{program}` to run; install it, or check PATH and its permissions")]
    #[non_exhaustive]
    Missing {
        /// The program, as it was named.
        program: String,
    },
    /// It could not be reached, or ended with an error.
    #[error("failed: {cause}")]
    #[non_exhaustive]
    Failed {
        /// How it ended, with the tail of its stderr or the server's message.
        cause: String,
    },
    /// It declined to answer, or a content filter withheld the answer.
    #[error("refused: {message}")]
    #[non_exhaustive]
    Refused {
        /// What it said.
        message: String,
    },
    /// It reached its token limit before it had finished.
    #[error("was cut short at its token limit; give it a larger context, or less to read")]
    #[non_exhaustive]
    CutShort {
        /// What it had written, and the cost. Nothing in it is an answer.
        partial: Box<Reply>,
    },
    /// It is out of quota, or is being asked too often.
    #[error("rate-limited: {message}")]
    #[non_exhaustive]
    RateLimited {
        /// What it said.
        message: String,
    },
    /// It was still working when time ran out.
    #[error("gave no answer within {after:?}; allow a longer timeout")]
    #[non_exhaustive]
    TimedOut {
        /// The time allowed.
        after: Duration,
    },
    /// The user stopped it.
    #[error("interrupted")]
    Interrupted,
    /// It answered with more than a reply may hold.
    #[error("answered with more than the limit of {limit} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// That limit.
        limit: usize,
    },
}

impl ModelError {
    /// A model that ended with an error.
    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed { cause: cause.to_string() }
    }

    #[cfg(feature = "http")]
    pub(super) fn refused(message: &str) -> Self {
        Self::Refused { message: excerpt(message) }
    }

    pub(crate) fn rate_limited(message: &str) -> Self {
        Self::RateLimited { message: excerpt(message) }
    }

    /// An engine's or server's own account of an error.
    pub(crate) fn reported(message: &str, rate_limited: bool) -> Self {
        if rate_limited { Self::rate_limited(message) } else { Self::failed(excerpt(message)) }
    }

    pub(super) fn too_large() -> Self {
        Self::TooLarge { limit: super::MAX_REPLY_BYTES }
    }
}

/// The end of `text` as one line with no control characters, safe to store and to print.
pub(super) fn excerpt(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth_back(EXCERPT_CHARS) {
        Some((start, _)) => format!("…{}", line.split_at(start).1),
        None => line,
    }
}
