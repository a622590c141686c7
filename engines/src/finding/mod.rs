//! What an engine finds a project's conversations with.
//!
//! [`Transcripts::find`](crate::Transcripts::find) is given a [`SearchScope`], and keeps the
//! conversations whose first or last folder it contains. Where a file's place doesn't settle that,
//! [`Listing`] spares reopening other projects' files.

mod listing;
mod scope;

pub use listing::Listing;
pub use scope::SearchScope;

use std::path::Path;

use crate::reading::json::mend;
use crate::reading::limits::MAX_LINE_BYTES;
use crate::reading::lines::excerpt;

const CHUNK_BYTES: u64 = 64 << 10;

/// The first thing that `pick` makes of a line, going back from the end of a plain file.
pub(crate) fn in_last_line<T>(path: &Path, mut pick: impl FnMut(&str) -> Option<T>) -> Option<T> {
    let (mut end, mut length) = (path.metadata().ok()?.len(), CHUNK_BYTES);
    while end > 0 && length <= MAX_LINE_BYTES {
        let start = end.saturating_sub(length);
        let chunk = excerpt(path, start, end - start).ok()?;
        // The chunk's first line is partial, unless the file starts there.
        let Some(partial) =
            memchr::memchr(b'\n', &chunk).filter(|_| start > 0).or((start == 0).then_some(0))
        else {
            length *= 2;
            continue;
        };
        let lines = String::from_utf8_lossy(&chunk[partial..]);
        if let Some(picked) = lines.lines().rev().find_map(|line| pick(&mend(line))) {
            return Some(picked);
        }
        (end, length) = (start + partial as u64, CHUNK_BYTES);
    }
    None
}
