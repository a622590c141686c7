//! Why a call could not run.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use noloss_engines::{LaunchError, ModelError, NotAHookCall, ReadError, SetupError};
use noloss_ledger::{Answering, Ask, Id};

use crate::frontend::Candidate;

/// The result of a call on a [`Project`](crate::Project).
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call could not run. A gate that says no is a result, not an error.
///
/// A message gives the cause. It names no command or flag, since only the front end knows how its
/// users would mend it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error(transparent)]
    Ledger(#[from] noloss_ledger::Error),
    #[error(transparent)]
    Handoff(noloss_handoff::Error),
    #[error(transparent)]
    Review(#[from] noloss_review::Error),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error(transparent)]
    Setup(#[from] SetupError),

    #[error("{name} can't be read ({cause})")]
    Unreadable { name: String, cause: io::Error },
    #[error("{name} is past the limit of {limit} bytes")]
    TooLarge { name: String, limit: u64 },
    #[error("{} can't be written ({cause})", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("{} exists", .0.display())]
    FileExists(PathBuf),
    #[error("{} is the ledger", .0.display())]
    IsTheLedger(PathBuf),
    #[error("there is no ledger at {}", .0.display())]
    NoLedger(PathBuf),
    #[error("the name of {} is not UTF-8", .0.display())]
    FolderName(PathBuf),
    #[error("the user's home folder is not known")]
    NoHome,

    #[error("{}, line {line}: {cause}", path.display())]
    Settings { path: PathBuf, line: usize, cause: String },
    #[error("noloss.toml sets `{0}`, and you have not trusted the file as it now stands")]
    UntrustedSetting(&'static str),
    #[error("the ledger {} came with the repository, and you have not trusted it", .0.display())]
    UntrustedLedger(PathBuf),
    #[error("there is no {} to trust", .0.display())]
    NothingToTrust(PathBuf),
    #[error("no engine plays the role `{0}`")]
    UnknownRole(String),
    #[error("there is no judge")]
    NoJudge,
    #[error("a share of the budget needs a cap")]
    NoCap,
    #[error("this build of noloss has no PostgreSQL support")]
    NoPostgres,
    #[error("the ledger's URL would be written into the engine's settings with its password")]
    PasswordInSettings,
    #[error("the ledger is no file and no URL")]
    NotAUrl,

    #[error("there is no {}conversation in {}", engine.as_ref().map_or(String::new(), |it| format!("{it} ")), folder.display())]
    NoConversation { engine: Option<String>, folder: PathBuf },
    #[error("there is no file {}", path.display())]
    NoTranscript { path: PathBuf, nearest_engine: Option<String> },
    #[error("{} holds {found}, not {wanted}", path.display())]
    OtherSession { path: PathBuf, found: String, wanted: String },
    #[error("no conversation has the id `{0}`")]
    UnknownSession(String),
    #[error("more than one conversation's id has `{0}`")]
    AmbiguousSession(String),
    #[error("{} conversations are live in this project", .0.len())]
    SeveralLive(Vec<Candidate>),
    #[error("thread `{0}` has no earlier conversation to go back to")]
    NoEarlierConversation(String),
    #[error("no conversation was chosen")]
    NoneChosen,
    #[error("conversations in several threads are live here ({})", .0.join(", "))]
    AmbiguousThread(Vec<String>),
    #[error("this is {0}'s shell, and its conversation can't be found")]
    UnknownCaller(String),
    #[error("thread `{0}` has no events")]
    EmptyThread(String),
    #[error("nothing has the id `{}`", .0.escape_debug())]
    UnknownId(String),
    #[error("the ids are in different threads ({0} and {1})")]
    SeveralThreads(String, String),
    #[error("{0} comes from noloss.toml, which would open it again")]
    FromSettings(Id),
    #[error(transparent)]
    NotABrief(#[from] noloss_verifier::NotABrief),
    #[error("the ledger mints every id")]
    OwnId,
    #[error("{0}")]
    NotAnEvent(String),
    #[error("that text is too long to search for")]
    SearchTooLong,

    #[error("only a person can {action}, and this is {engine}'s shell")]
    NotAPerson { action: &'static str, engine: String },
    #[error("that ask is settled")]
    AskSettled(Box<Answering>),
    #[error("that is no answer to a {} ask", .0.kind)]
    WrongAnswer(Box<Ask>),

    #[error("`{name}` is not an engine that noloss knows")]
    UnknownEngine { name: String, nearest: Option<String> },
    #[error("no engine is installed")]
    NoEngineInstalled,
    #[error("{engine} failed ({status})")]
    EngineFailed { engine: String, status: ExitStatus },
    #[error("interrupted, so {0} was ended")]
    EngineInterrupted(String),
    #[error("lost track of the engine ({0})")]
    EngineLost(io::Error),
    #[error("signals can't be caught ({0})")]
    Signals(io::Error),
    #[error("another run is at work in this folder")]
    RunInProgress,
    #[error("it gave up after {} seconds, as the ledger is busy or the backlog long", .0.as_secs())]
    HookTimedOut(Duration),
    #[error(transparent)]
    HookInput(NotAHookCall),
    #[error("it stopped unexpectedly")]
    HookCrashed,

    /// The successor didn't run to its end. The handoff stands, and can be launched again.
    #[error("{cause}")]
    NotLaunched { handoff: Id, seed: Option<PathBuf>, cause: Box<Self> },
    /// The handoff stands.
    #[error("the seed was not copied: {cause}")]
    NotCopied { handoff: Id, cause: io::Error },
    /// Another error, at a place such as `line 3`.
    #[error("{place}: {cause}")]
    At { place: String, cause: Box<Self> },
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// A stable word for scripts to tell errors apart by.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Ledger(error) => error.code(),
            Self::Handoff(error) => error.code(),
            Self::Review(error) => error.code(),
            Self::NotLaunched { cause, .. } | Self::At { cause, .. } => cause.code(),
            Self::NotCopied { .. } => "clipboard",
            Self::Model(_) => "model",
            Self::Launch(_) | Self::EngineFailed { .. } | Self::EngineLost(_) => "launch",
            Self::Setup(_) => "engine_settings",
            Self::Unreadable { .. } | Self::NoLedger(_) | Self::NoTranscript { .. } => {
                "unreadable_file"
            }
            Self::TooLarge { .. } => "too_large",
            Self::Unwritable { .. } | Self::Signals(_) => "io",
            Self::Settings { .. } | Self::UnknownRole(_) | Self::NoCap => "settings",
            Self::UntrustedSetting(_) | Self::UntrustedLedger(_) => "untrusted",
            Self::NoPostgres => "store",
            Self::NoConversation { .. }
            | Self::OtherSession { .. }
            | Self::NoEarlierConversation(_)
            | Self::UnknownSession(_)
            | Self::AmbiguousSession(_) => "no_conversation",
            Self::SeveralLive(_) => "ambiguous_conversation",
            Self::NoneChosen | Self::EngineInterrupted(_) => "interrupted",
            Self::AmbiguousThread(_) | Self::UnknownCaller(_) | Self::SeveralThreads(..) => {
                "ambiguous_thread"
            }
            Self::EmptyThread(_) => "empty_thread",
            Self::UnknownId(_) => "unknown_id",
            Self::NotAPerson { .. } => "users_own",
            Self::AskSettled(_) => "settled",
            Self::UnknownEngine { .. } | Self::NoEngineInstalled => "usage",
            Self::RunInProgress => "busy",
            Self::HookTimedOut(_) | Self::HookCrashed => "hook",
            Self::FileExists(_)
            | Self::IsTheLedger(_)
            | Self::FolderName(_)
            | Self::NoHome
            | Self::NothingToTrust(_)
            | Self::NoJudge
            | Self::PasswordInSettings
            | Self::NotAUrl
            | Self::FromSettings(_)
            | Self::OwnId
            | Self::NotABrief(_)
            | Self::HookInput(_)
            | Self::NotAnEvent(_)
            | Self::SearchTooLong
            | Self::WrongAnswer(_)
            | Self::Invalid(_) => "invalid_input",
        }
    }

    /// The same error, said of a place such as `line 3`.
    pub fn at(self, place: impl ToString) -> Self {
        Self::At { place: place.to_string(), cause: Box::new(self) }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Unwritable { path: path.to_owned(), cause }
    }

    pub(crate) fn is_no_user_turn(&self) -> bool {
        matches!(self, Self::Handoff(noloss_handoff::Error::NoUserTurn(_)))
    }
}

/// A ledger's error is [`Error::Ledger`], whichever layer met it.
impl From<noloss_handoff::Error> for Error {
    fn from(error: noloss_handoff::Error) -> Self {
        match error {
            noloss_handoff::Error::Ledger(error) => Self::Ledger(error),
            error => Self::Handoff(error),
        }
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        noloss_handoff::Error::from(error).into()
    }
}
