//! Reading the files that users hand in.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Failure, Result};

/// The most that a brief, a patch, a settings file or a received seed may be.
pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;

/// A file's name for a message.
pub(crate) fn name(path: &Path) -> String {
    if is_stdin(path) { "stdin".to_owned() } else { path.display().to_string() }
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The exact bytes of a file, or of stdin for `-`.
pub(crate) fn open(path: &Path) -> Result<Box<dyn Read>> {
    if is_stdin(path) {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(File::open(path).map_err(unreadable(path))?))
}

/// The text of a file, or of stdin for `-`, without any BOM.
pub(crate) fn read(path: &Path) -> Result<String> {
    read_up_to(path, MAX_FILE_BYTES)
}

pub(crate) fn read_up_to(path: &Path, limit: u64) -> Result<String> {
    let too_large = || {
        Failure::new(
            "too_large",
            format!("{} is past the limit of {limit} bytes; split or shorten it", name(path)),
        )
    };
    let size = path.metadata().map_or(0, |file| file.len());
    if size > limit {
        return Err(too_large());
    }
    let mut text = String::new();
    text.try_reserve_exact(size as usize).map_err(|error| unreadable(path)(error.into()))?;
    let mut decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(open(path)?)
        .take(limit + 1);
    let read = decoded.read_to_string(&mut text);
    if decoded.limit() == 0 {
        return Err(too_large());
    }
    read.map(|_| text).map_err(unreadable(path))
}

pub(crate) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| {
        let remedy = match error.kind() {
            io::ErrorKind::InvalidData => "save it as UTF-8",
            io::ErrorKind::OutOfMemory => "split or shorten it",
            _ => "check the path",
        };
        Failure::new("unreadable_file", format!("{} can't be read ({error}); {remedy}", name(path)))
    }
}
