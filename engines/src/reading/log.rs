//! Reads a JSON Lines transcript that grows at its end, picking up where the last read stopped.

use std::borrow::Cow;
use std::path::Path;

use jiff::Timestamp;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::cursor::Cursor;
use super::error::ReadError;
use super::json::mend;
use super::limits::MAX_LINE_BYTES;
use super::lines::{Line, Lines, excerpt};
use super::repeats::Repeats;
use super::salvage::{Piece, salvage};
use super::sink::Sink;
use super::text::digest;

/// How much of a file's start, and of what precedes the cursor, must be unchanged.
const WITNESS_BYTES: u64 = 4 << 10;

/// A reader of JSON Lines. Its fields are what it remembers between records, and go into the
/// cursor, so they must hold none of the conversation's text.
pub trait Format: Default + Serialize + DeserializeOwned {
    /// Reports what one record says. If `line` is not one JSON value, it must fail before it
    /// reports anything: the whole records on that line then come one at a time.
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()>;
}

/// The start of the first line that has not been read.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Place {
    offset: u64,
    lines: u64,
    witness: String,
    packed: bool,
    /// The latest time of the records before it.
    latest: Option<Timestamp>,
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
    place: Place,
    format: &mut impl Format,
    sink: &mut Sink<'_>,
) -> Result<Cursor, ReadError> {
    let (place, unfinished) =
        read_whole_lines(path, place, &mut |line, sink| format.line(line, sink), sink)?;
    // The cursor stays before a last line that may yet grow, so its whole records come again.
    let cursor = Cursor::pack(&(&place, &*format));
    read_unfinished(unfinished, &place, &mut |line, sink| format.line(line, sink), sink);
    Ok(cursor)
}

/// Gives every record of the conversation's file to `each`, which does what [`Format::line`] does.
pub(crate) fn read_all(
    sink: &mut Sink<'_>,
    mut each: impl FnMut(&str, &mut Sink<'_>) -> serde_json::Result<()>,
) -> Result<(), ReadError> {
    let path = &sink.conversation.path;
    let (place, unfinished) = read_whole_lines(path, Place::default(), &mut each, sink)?;
    read_unfinished(unfinished, &place, &mut each, sink);
    Ok(())
}

type Each<'a> = &'a mut dyn FnMut(&str, &mut Sink<'_>) -> serde_json::Result<()>;
/// The text and size of a last line that may yet grow.
type Unfinished = Option<(String, u64)>;

fn read_whole_lines(
    path: &Path,
    mut place: Place,
    each: Each<'_>,
    sink: &mut Sink<'_>,
) -> Result<(Place, Unfinished), ReadError> {
    let size = path.metadata().map_err(ReadError::io(path))?.len();
    let mut lines = Lines::open(path, place.offset)?;
    place.packed |= lines.is_packed();
    sink.repeats = Repeats::after(path, place.offset, place.latest);
    let mut unfinished = None;
    while !sink.is_stopped() {
        let Some(line) = lines.next()? else { break };
        if !line.ended && !is_whole(&line) {
            unfinished = Some((String::from_utf8_lossy(line.bytes).into_owned(), line.size));
            break;
        }
        place.offset += line.size;
        sink.position = place.offset.min(size);
        read_line(&line, place.lines + 1, each, sink);
        place.lines += u64::from(line.ended);
    }
    if place.packed {
        place.offset = size;
    }
    place.latest = sink.repeats.latest;
    place.witness = place.witness(path).unwrap_or_default();
    Ok((place, unfinished))
}

fn read_unfinished(unfinished: Unfinished, place: &Place, each: Each<'_>, sink: &mut Sink<'_>) {
    sink.unfinished_bytes = 0;
    if let Some((text, size)) = unfinished {
        for piece in salvage(&mend(&text)) {
            let Piece::Record(record) = piece else {
                sink.unfinished_bytes = size;
                break;
            };
            read_record(record, place.lines + 1, each, sink);
        }
    }
}

/// Whether a last line that lacks its line feed is a whole record all the same.
fn is_whole(line: &Line<'_>) -> bool {
    line.bytes.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(line.bytes).is_ok()
}

fn read_line(line: &Line<'_>, number: u64, each: Each<'_>, sink: &mut Sink<'_>) {
    // `from_utf8` is several times faster than `from_utf8_lossy` on text that is valid.
    let text =
        str::from_utf8(line.bytes).map_or_else(|_| String::from_utf8_lossy(line.bytes), Cow::from);
    if line.cut {
        let cause = format!("its {} bytes are past the limit of {MAX_LINE_BYTES}", line.size);
        return sink.unreadable(format!("line {number}"), cause, &text);
    }
    let text = mend(&text);
    if text.starts_with('{') {
        let Err(error) = each(&text, sink) else { return };
        if serde_json::from_str::<IgnoredAny>(&text).is_ok() {
            return sink.unreadable(format!("line {number}"), describe(&error), &text);
        }
    }
    for piece in salvage(&text) {
        match piece {
            Piece::Record(record) => read_record(record, number, each, sink),
            Piece::Damage(rest) => {
                sink.unreadable(
                    format!("line {number}"),
                    "it is no whole JSON object".into(),
                    rest,
                );
            }
        }
    }
}

fn read_record(record: &str, number: u64, each: Each<'_>, sink: &mut Sink<'_>) {
    if let Err(error) = each(record, sink) {
        sink.unreadable(format!("line {number}"), describe(&error), record);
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
