//! Reads a JSON Lines transcript that grows at its end, picking up where the last read stopped.

use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::cursor::Cursor;
use super::error::ReadError;
use super::json::mend;
use super::limits::MAX_LINE_BYTES;
use super::lines::{Line, Lines, excerpt};
use super::sink::Sink;
use super::text::digest;

/// How much of a file's start, and of what precedes the cursor, must be unchanged.
const WITNESS_BYTES: u64 = 4 << 10;

/// A reader of JSON Lines. Its fields are what it remembers between records, and go into the
/// cursor, so they must hold none of the conversation's text.
pub trait Format: Default + Serialize + DeserializeOwned {
    /// Reports what one line says, or why it can't be read.
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()>;
}

/// The start of the first line that has not been read.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Place {
    offset: u64,
    lines: u64,
    witness: String,
    packed: bool,
}

impl Place {
    fn witness(&self, path: &Path) -> Option<String> {
        let length = self.offset.min(WITNESS_BYTES);
        let start = excerpt(path, 0, length).ok()?;
        let end = excerpt(path, self.offset - length, length).ok()?;
        (end.len() as u64 == length).then(|| digest(&[start, end]))
    }
}

/// The place and the reader that `cursor` holds, if the file still has what was read.
pub(crate) fn resume<F: Format>(path: &Path, cursor: &Cursor) -> Option<(Place, F)> {
    let (place, format): (Place, F) = cursor.unpack()?;
    let grew = place.packed && path.metadata().ok()?.len() != place.offset;
    (place.offset > 0 && !grew && place.witness(path)? == place.witness).then_some((place, format))
}

/// Reads what is new in a conversation that is one JSON Lines file, and gives the next cursor.
pub fn read<F: Format>(cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
    let path = &sink.conversation.path;
    let (place, mut format) = resume::<F>(path, cursor).unwrap_or_default();
    read_from(path, place, &mut format, sink)
}

/// Reads from `place` to the end of the file.
pub(crate) fn read_from(
    path: &Path,
    mut place: Place,
    format: &mut impl Format,
    sink: &mut Sink<'_>,
) -> Result<Cursor, ReadError> {
    let size = path.metadata().map_err(ReadError::io(path))?.len();
    let mut lines = Lines::open(path, place.offset)?;
    place.packed |= lines.is_packed();
    sink.unfinished_bytes = 0;
    while !sink.is_stopped() {
        let Some(line) = lines.next()? else { break };
        if !line.ended && !is_whole(&line) {
            sink.unfinished_bytes = if line.bytes.is_empty() { 0 } else { line.size };
            break;
        }
        place.offset += line.size;
        sink.position = place.offset.min(size);
        if let Err(cause) = read_line(&line, format, sink) {
            let text = String::from_utf8_lossy(line.bytes);
            sink.unreadable(format!("line {}", place.lines + 1), cause, &text);
        }
        place.lines += u64::from(line.ended);
    }
    if place.packed {
        place.offset = size;
    }
    place.witness = place.witness(path).unwrap_or_default();
    Ok(Cursor::pack(&(place, &*format)))
}

/// Whether a last line that lacks its line feed is a whole record all the same.
fn is_whole(line: &Line<'_>) -> bool {
    line.bytes.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(line.bytes).is_ok()
}

fn read_line(line: &Line<'_>, format: &mut impl Format, sink: &mut Sink<'_>) -> Result<(), String> {
    if line.cut {
        return Err(format!("its {} bytes are past the limit of {MAX_LINE_BYTES}", line.size));
    }
    match str::from_utf8(line.bytes) {
        Ok("") => Ok(()),
        Ok(text) if text.starts_with('{') => {
            format.line(&mend(text), sink).map_err(|error| describe(&error))
        }
        Ok(_) => Err("it is not a JSON object".to_owned()),
        Err(_) => Err("it is not UTF-8".to_owned()),
    }
}

/// What is wrong with a record. The parser's own message may quote it, secrets and all.
pub(crate) fn describe(error: &serde_json::Error) -> String {
    match error.classify() {
        serde_json::error::Category::Eof => "its JSON is cut short".to_owned(),
        serde_json::error::Category::Data => "a field has an unexpected type".to_owned(),
        _ => format!("its JSON breaks at column {}", error.column()),
    }
}
