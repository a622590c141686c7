//! Long pastes and goals, which Codex keeps in files and only points to.

use super::find::home_of;
use crate::reading::files::{last_part, read_within};
use crate::reading::limits::MAX_ATTACHMENT_BYTES;
use crate::reading::{Partition, Sink};

const FOLDER: &str = "attachments";

/// What stands before and after the path in a pointer inside the user's own text.
const POINTERS: [(&str, &str); 2] = [
    ("Read the Codex goal objective file at ", " before continuing."),
    ("pasted text file: ", ". Read this file before continuing."),
];

/// Puts the content of the file at `path` in the place of `pointer`, or names it as missing.
pub(super) fn resolve<'a>(
    message: &mut Partition<'a>,
    pointer: &'a str,
    path: &str,
    sink: &mut Sink<'_>,
) {
    let content = read(path, sink);
    if content.is_none() {
        let (name, limit) = (last_part(path), MAX_ATTACHMENT_BYTES >> 20);
        sink.missing(&format!(
            "the user's text in {name}, which is not in Codex's attachments folder, \
             or is over {limit} MiB"
        ));
    }
    message.substitute(pointer, content.unwrap_or_default());
}

/// Resolves the pointers in a request or a goal, and tells whether it had any.
pub(super) fn resolve_all<'a>(
    message: &mut Partition<'a>,
    text: &'a str,
    sink: &mut Sink<'_>,
) -> bool {
    let mut has_any = false;
    for (before, after) in POINTERS {
        let starts: Vec<usize> = text.match_indices(before).map(|(at, _)| at).collect();
        let ends = starts.iter().skip(1).copied().chain([text.len()]);
        for rest in starts.iter().zip(ends).map(|(&start, end)| &text[start..end]) {
            let line = rest[before.len()..].lines().next().unwrap_or_default();
            // Older versions end the pointer with the path.
            let (path, length) = match line.split_once(after) {
                Some((path, _)) => (path, path.len() + after.len()),
                None if in_attachments(line).is_some() && line.ends_with(".txt") => {
                    (line, line.len())
                }
                None => continue,
            };
            resolve(message, &rest[..before.len() + length], path, sink);
            has_any = true;
        }
    }
    has_any
}

/// The folder below `attachments` that the path names, if it is in one.
pub(super) fn in_attachments(path: &str) -> Option<&str> {
    let mut folders = path.rsplit(['/', '\\']).skip(1);
    let own = folders.next().filter(|own| !matches!(*own, "" | "." | "..") && !own.contains(':'));
    own.filter(|_| folders.next() == Some(FOLDER))
}

/// Only the last two parts of the path are used, so a transcript can't name a file elsewhere.
fn read(path: &str, sink: &Sink<'_>) -> Option<String> {
    let folder = home_of(&sink.conversation.path)?.join(FOLDER).join(in_attachments(path)?);
    let content = read_within(&folder, path, MAX_ATTACHMENT_BYTES)?;
    Some(content.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(content))
}
