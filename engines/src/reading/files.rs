//! Cheap looks at the engines' files, for finding conversations without reading them.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::error::ReadError;
use super::json::{mend, parse};
use super::limits::{MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, MAX_SAVED_OUTPUT_BYTES};
use super::lines::{Lines, excerpt};
use super::salvage::{Piece, salvage};
use super::text::digest;
use crate::Environment;

/// How many lines from the start may come before one that says whose transcript it is.
const HEAD_LINES: usize = 500;
const TAIL_BYTES: u64 = 64 << 10;

/// A folder in the user's home.
pub(crate) fn in_home(environment: &Environment, name: &str) -> Option<PathBuf> {
    Some(noloss_platform::home_folder(environment)?.join(name))
}

/// The value in a file that goes with a transcript, if it has that shape.
pub(crate) fn json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let mut text = String::new();
    let file = File::open(path).ok()?.take(MAX_DOCUMENT_BYTES);
    DecodeReaderBytes::new(file).read_to_string(&mut text).ok()?;
    parse(&mend(text.trim_start_matches('\u{feff}')))
}

/// What a folder holds, in order of name; nothing if it doesn't exist.
pub(crate) fn children(folder: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let mut paths = files_below(folder, 0, |_| true)?;
    paths.sort();
    Ok(paths)
}

/// What is in `root`, or at most `depth` folders below it, and has a name that is wanted. A folder
/// that is missing, or a link to nothing, holds nothing.
pub(crate) fn files_below(
    root: &Path,
    depth: u8,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<PathBuf>, ReadError> {
    let mut paths = Vec::new();
    for entry in
        WalkDir::new(root).min_depth(1).max_depth(usize::from(depth) + 1).follow_links(true)
    {
        match entry {
            Ok(entry) if entry.file_name().to_str().is_some_and(&is_wanted) => {
                paths.push(entry.into_path())
            }
            Ok(_) => {}
            // At the last level it is a link that can't be followed, which hides no folder.
            Err(error) if error.depth() > usize::from(depth) => {}
            Err(error) => {
                let folder = error.path().unwrap_or(root).to_owned();
                let is_absent =
                    |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
                if let Some(cause) = error.into_io_error().filter(|it| !is_absent(it.kind())) {
                    return Err(ReadError::io(&folder)(cause));
                }
            }
        }
    }
    Ok(paths)
}

pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// The file's name in a path that a transcript gives, which may be another system's.
pub(crate) fn last_part(path: &str) -> &str {
    path.trim().rsplit(['/', '\\']).next().unwrap_or_default()
}

/// The first thing that `pick` makes of a record on one of the file's first lines.
pub(crate) fn in_head<T>(
    path: &Path,
    mut pick: impl FnMut(&str) -> Option<T>,
) -> Result<Option<T>, ReadError> {
    let mut lines = Lines::open(path, 0)?.up_to(MAX_LINE_BYTES);
    for _ in 0..HEAD_LINES {
        let Some(line) = lines.next()? else { break };
        let text = String::from_utf8_lossy(line.bytes);
        let text = mend(&text);
        if let Some(picked) = text.starts_with('{').then(|| pick(&text)).flatten() {
            return Ok(Some(picked));
        }
        for piece in salvage(&text) {
            if let Piece::Record(record) = piece
                && record.len() < text.len()
                && let Some(picked) = pick(record)
            {
                return Ok(Some(picked));
            }
        }
    }
    Ok(None)
}

/// The end of the file. Its first and last lines may be partial.
pub(crate) fn tail(path: &Path) -> String {
    let read = || excerpt(path, path.metadata()?.len().saturating_sub(TAIL_BYTES), TAIL_BYTES);
    mend(&String::from_utf8_lossy(&read().unwrap_or_default())).into_owned()
}

/// Changes whenever the file does.
pub(crate) fn stamp(path: &Path) -> Result<String, ReadError> {
    let metadata = path.metadata().map_err(ReadError::io(path))?;
    Ok(digest(&[format!("{} {:?}", metadata.len(), metadata.modified().ok())]))
}

/// An output that the engine saved in `folder`.
pub(crate) fn saved_output(folder: &Path, named: &str) -> Option<String> {
    read_within(folder, named, MAX_SAVED_OUTPUT_BYTES)
}

/// A file in `folder` of at most `limit` bytes. Only the last part of the path that the transcript
/// gives is used, and no link is followed, so a transcript can't name another file.
pub(crate) fn read_within(folder: &Path, named: &str, limit: u64) -> Option<String> {
    let path = folder.join(last_part(named));
    let metadata = path.symlink_metadata().ok()?;
    let is_own = folder.symlink_metadata().ok()?.is_dir() && metadata.is_file();
    if !is_own || metadata.len() > limit {
        return None;
    }
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(File::open(path).ok()?).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
