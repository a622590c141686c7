//! How a command ends.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use noloss_engines::{LaunchError, ModelError, ReadError, SetupError};
use regex::Regex;
use serde::Serialize;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    /// A check said no.
    Refused = 1,
    Failed = 2,
    /// It waits for a person.
    Parked = 3,
}

impl Exit {
    pub(crate) fn passed(passed: bool) -> Self {
        if passed { Self::Done } else { Self::Refused }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command could not run. The message gives the cause and the remedy.
#[derive(Debug, Serialize)]
pub(crate) struct Failure {
    pub(crate) code: &'static str,
    pub(crate) message: String,
}

impl Failure {
    pub(crate) fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: without_passwords(&message.to_string()) }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new("invalid_input", message)
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| {
            let remedy = "check that the disk has room and the folder is writable";
            Self::new("io", format!("{} can't be written ({error}); {remedy}", path.display()))
        }
    }

    /// The same, said of a place such as `line 3`.
    pub(crate) fn at(self, place: impl Display) -> Self {
        Self::new(self.code, format!("{place}: {}", self.message))
    }
}

/// A message may quote an argument, and a database's URL may have been given in the wrong place.
pub(crate) fn without_passwords(message: &str) -> String {
    let patterns = [r"(:/+[^\s:/@]*:)\S*?(@[^\s@]*(?:\s|$))", r"([?&]password=)[^\s&']*()"];
    let patterns = patterns.into_iter().flat_map(Regex::new);
    patterns.fold(message.to_owned(), |text, it| it.replace_all(&text, "${1}PASSWORD$2").into())
}

impl From<noloss_ledger::Error> for Failure {
    fn from(error: noloss_ledger::Error) -> Self {
        Self::new(error.code(), error)
    }
}

impl From<noloss_handoff::Error> for Failure {
    fn from(error: noloss_handoff::Error) -> Self {
        Self::new(error.code(), error)
    }
}

impl From<noloss_review::Error> for Failure {
    fn from(error: noloss_review::Error) -> Self {
        Self::new(error.code(), error)
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        noloss_handoff::Error::from(error).into()
    }
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self::new("model", error)
    }
}

impl From<LaunchError> for Failure {
    fn from(error: LaunchError) -> Self {
        Self::new("launch", error)
    }
}

impl From<SetupError> for Failure {
    fn from(error: SetupError) -> Self {
        Self::new("engine_settings", error)
    }
}
