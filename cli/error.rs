//! How a command ends.

use std::fmt::Display;
use std::io;
use std::path::Path;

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

/// Why a command could not run.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The library's cause, which has yet to get its hint.
    Library(noloss::Error),
    Own(Message),
}

/// A failure as it is printed: the cause and the remedy.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Message {
    pub(crate) code: &'static str,
    pub(crate) message: String,
}

impl Message {
    pub(crate) fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: without_passwords(&message.to_string()) }
    }
}

impl Failure {
    pub(crate) fn new(code: &'static str, message: impl Display) -> Self {
        Self::Own(Message::new(code, message))
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new("invalid_input", message)
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| noloss::Error::Unwritable { path: path.to_owned(), cause }.into()
    }
}

impl<E: Into<noloss::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Library(error.into())
    }
}

/// A message may quote an argument, and a database's URL may have been given in the wrong place.
pub(crate) fn without_passwords(message: &str) -> String {
    let patterns = [r"(:/+[^\s:/@]*:)\S*?(@[^\s@]*(?:\s|$))", r"([?&]password=)[^\s&']*()"];
    let patterns = patterns.into_iter().flat_map(Regex::new);
    patterns.fold(message.to_owned(), |text, it| it.replace_all(&text, "${1}PASSWORD$2").into())
}
