//! Reading the text files and command lines that users hand in.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
pub use noloss_platform::split_command_line;

use crate::error::{Error, Result};

/// The most that a brief, a settings file or a received seed may be.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// The text of a file of at most `limit` bytes, in UTF-8 or, with a BOM, UTF-16.
pub fn read_file(path: &Path, limit: u64) -> Result<String> {
    let name = path.display().to_string();
    match File::open(path) {
        Ok(file) if file.metadata().is_ok_and(|file| file.len() > limit) => {
            Err(Error::TooLarge { name, limit })
        }
        Ok(file) => read(file, &name, limit),
        Err(cause) => Err(Error::Unreadable { name, cause }),
    }
}

/// Reads text from any reader, which errors call `name`.
pub fn read(reader: impl Read, name: &str, limit: u64) -> Result<String> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
    let (mut limited, mut text, name) = (decoded.take(limit + 1), String::new(), name.to_owned());
    match limited.read_to_string(&mut text) {
        _ if limited.limit() == 0 => Err(Error::TooLarge { name, limit }),
        Ok(_) => Ok(text),
        Err(cause) => Err(Error::Unreadable { name, cause }),
    }
}
