//! The files that arguments name, where `-` stands for stdin.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use noloss::{Error, text};
use tempfile::NamedTempFile;

use crate::error::{Failure, Result};

/// A file's name for a message.
pub(crate) fn name(path: &Path) -> String {
    if is_stdin(path) { "stdin".to_owned() } else { path.display().to_string() }
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file's exact bytes.
pub(crate) fn open(path: &Path) -> Result<Box<dyn Read>> {
    if is_stdin(path) {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(File::open(path).map_err(unreadable(path))?))
}

/// A file's text.
pub(crate) fn read(path: &Path) -> Result<String> {
    read_up_to(path, text::MAX_FILE_BYTES)
}

pub(crate) fn read_up_to(path: &Path, limit: u64) -> Result<String> {
    Ok(match is_stdin(path) {
        true => text::read(io::stdin().lock(), "stdin", limit)?,
        false => text::read_file(path, limit)?,
    })
}

/// Reads a file in one of noloss's formats, and names it in any error.
pub(crate) fn parse<T: FromStr<Err: Into<Error>>>(path: &Path, limit: u64) -> Result<T> {
    Ok(read_up_to(path, limit)?.parse().map_err(|cause: T::Err| cause.into().at(name(path)))?)
}

/// All of stdin in a private file, for readers that seek or hold a lock while they read.
pub(crate) fn spool_stdin() -> Result<NamedTempFile> {
    let spool = || {
        let mut file = NamedTempFile::with_prefix("stdin-")?;
        io::copy(&mut io::stdin().lock(), &mut file).map(|_| file)
    };
    spool().map_err(Failure::writing(&std::env::temp_dir()))
}

pub(crate) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Unreadable { name: name(path), cause }
}
