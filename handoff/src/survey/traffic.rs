//! What the survey reads of a line without parsing it. Most lines are tools' inputs and outputs.
//!
//! A quotation mark inside a JSON string is escaped, so these patterns match only between fields.

use memchr::memmem::{Finder, FinderRev};
use noloss_engines::USER_SHELL;
use noloss_ledger::Line;

pub(super) struct Skimmer {
    text: Finder<'static>,
    next_field: Finder<'static>,
    blob_size: Finder<'static>,
    users_shell: Finder<'static>,
    engine: FinderRev<'static>,
}

/// How far into a line the name of its tool ends.
const TOOL_WITHIN_BYTES: usize = 160;
/// The length of a line's last field, `,"hash":"…"}`.
const HASH_BYTES: usize = 75;

impl Skimmer {
    pub(super) fn new() -> Self {
        Self {
            text: Finder::new(br#","text":""#),
            next_field: Finder::new(br#"",""#),
            blob_size: Finder::new(br#"","bytes":"#),
            users_shell: Finder::new(&format!(r#","tool":"{USER_SHELL}""#)).into_owned(),
            engine: FinderRev::new(br#","engine":""#),
        }
    }

    /// The size of the event's whole text. A short one is measured as stored, with its escapes.
    pub(super) fn text_bytes(&self, line: &Line<'_>) -> u64 {
        let text = after(&self.text, line.bytes()).unwrap_or_default();
        let (text, rest) = text.split_at(self.next_field.find(text).unwrap_or(text.len()));
        let in_blob = after(&self.blob_size, rest).and_then(|figure| {
            let digits = figure.split(|byte| !byte.is_ascii_digit()).next()?;
            str::from_utf8(digits).ok()?.parse().ok()
        });
        in_blob.unwrap_or(text.len() as u64)
    }

    /// Whether it is a command that the user ran, and so none of the assistant's work.
    pub(super) fn is_users_shell(&self, line: &Line<'_>) -> bool {
        let bytes = line.bytes();
        self.users_shell.find(bytes.get(..TOOL_WITHIN_BYTES).unwrap_or(bytes)).is_some()
    }

    /// The stored form of its tags, which is the same for all events of one conversation.
    pub(super) fn tags<'a>(&self, line: &Line<'a>) -> &'a [u8] {
        let content = line.bytes().split_at(line.bytes().len().saturating_sub(HASH_BYTES)).0;
        content.split_at(self.engine.rfind(content).unwrap_or(content.len())).1
    }
}

fn after<'a>(pattern: &Finder<'_>, bytes: &'a [u8]) -> Option<&'a [u8]> {
    bytes.get(pattern.find(bytes)? + pattern.needle().len()..)
}
