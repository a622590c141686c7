//! What can go wrong in a store.

use crate::names::words;
use crate::{Damage, Id};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the ledger could not do something. A message names no command or flag, since only
/// the front end knows how its users would act on it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error("the ledger at {place} {cause}; {remedy}")]
    #[non_exhaustive]
    Store { place: String, cause: String, remedy: &'static str },
    #[error(
        "the ledger at {place} has format {found}, and this noloss reads up to {supported}; \
         upgrade noloss (the ledger was left untouched)"
    )]
    #[non_exhaustive]
    Newer { place: String, found: u64, supported: u64 },
    #[error("{0}")]
    Damaged(String),
    #[error("there is no thread `{0}`")]
    UnknownThread(String),
    #[error(
        "`{0}` can't name a thread; use up to 100 letters, digits and `-_./:`, starting with a letter or digit"
    )]
    ThreadName(String),
    #[error("no {what} has the id `{id}`")]
    UnknownId { what: IdKind, id: String },
    #[error("the id suffix `{suffix}` is ambiguous ({first}, {second}); give more of it")]
    #[non_exhaustive]
    AmbiguousId { suffix: String, first: Id, second: Id },
    #[error("item {0} is not open")]
    NotOpen(Id),
    #[error("item {0} is already open")]
    AlreadyOpen(Id),
    #[error("{0} is not a message, so it can't be retired")]
    NotAMessage(Id),
    #[error("{0} is the user's, and only the user can close, supersede or retire it; ask them to")]
    UsersOwn(Id),
    #[error("the key `{0}` is already on an event with other content; use a new key")]
    KeyReused(String),
    #[error("the thread is at seq {found}, not {expected}; read what is new and try again")]
    #[non_exhaustive]
    HeadMoved { expected: u64, found: u64 },
    #[error("a text of {bytes} bytes is past the limit of {most}; split it")]
    #[non_exhaustive]
    TooLarge { bytes: usize, most: usize },
    #[error("the pack can't be used: {0}")]
    Pack(String),
    #[error("the pack has format {found}, and this noloss reads up to {supported}; upgrade noloss")]
    #[non_exhaustive]
    NewerPack { found: u64, supported: u64 },
    #[error("the pack can't be written ({0}); make room for it, or write it elsewhere")]
    PackNotWritten(std::io::Error),
    #[error("thread `{thread}` {cause}")]
    #[non_exhaustive]
    Diverged { thread: String, cause: &'static str },
    #[error(
        "the incoming thread holds a text that was erased from this ledger; \
         erase it from the ledger that the thread comes from, then move it again"
    )]
    HoldsErased,
    #[error("only the user can erase")]
    UserAloneErases,
    #[error("{0}")]
    Invalid(String),
}

words! {
    /// What an id was expected to name.
    IdKind {
        /// An item.
        Item = "item",
        /// An event.
        Event = "event",
        /// A handoff.
        Handoff = "handoff",
        /// An ask that has not been answered.
        Ask = "waiting ask",
    }
}

impl Error {
    /// The error for a `reference` that names no such thing.
    pub fn unknown_id(what: IdKind, reference: &str) -> Self {
        Self::UnknownId { what, id: reference.escape_debug().to_string() }
    }

    /// A stable word for scripts to tell errors apart by.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Store { .. } => "store",
            Self::Newer { .. } | Self::NewerPack { .. } => "newer_format",
            Self::Damaged(_) => "damaged",
            Self::UnknownThread(_) => "unknown_thread",
            Self::UnknownId { .. } => "unknown_id",
            Self::AmbiguousId { .. } => "ambiguous_id",
            Self::NotOpen(_) => "not_open",
            Self::AlreadyOpen(_) => "already_open",
            Self::UsersOwn(_) | Self::UserAloneErases => "users_own",
            Self::KeyReused(_) => "key_reused",
            Self::HeadMoved { .. } => "head_moved",
            Self::TooLarge { .. } => "too_large",
            Self::Pack(_) => "bad_pack",
            Self::PackNotWritten(_) => "io",
            Self::Diverged { .. } => "diverged",
            Self::HoldsErased => "holds_erased",
            Self::ThreadName(_) | Self::NotAMessage(_) | Self::Invalid(_) => "invalid_input",
        }
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Self::Damaged(damage.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("a stored row can't be read ({error})"))
    }
}
