//! How a seed quotes text, so that the text stays inside its quote and the gate can find it there.
//!
//! An entry is a line that starts with `**` and names ids in backticks. The block quotes that
//! follow it, up to the next entry or heading, are the texts of those ids. A block quote straight
//! under a heading is a list, each of whose lines may start with an id in backticks.

use noloss_ledger::ItemKind;

/// How the entry of a message of the user's starts.
pub const USERS_ENTRY: &str = "**User**";

/// How much of the end of an id a seed prints, where the id is only for looking something up.
pub const SHORT_ID_CHARS: usize = 8;

/// The title of the entry of an open item.
pub fn item_title(kind: ItemKind) -> &'static str {
    match kind {
        ItemKind::Constraint => "Constraint",
        ItemKind::Work => "Work",
        ItemKind::Question => "Question",
        ItemKind::Finding => "Finding",
        ItemKind::Decision => "Decision",
        ItemKind::Assumption => "Assumption",
        ItemKind::Artifact => "File",
        _ => "Item",
    }
}

/// Appends `text` as a Markdown block quote, and the blank line that ends it.
pub fn push_quote(seed: &mut String, text: &str) {
    for line in lines(text.trim_end()) {
        seed.push_str(if line.is_empty() { ">" } else { "> " });
        seed.extend(line.chars().map(visible));
        seed.push('\n');
    }
    seed.push('\n');
}

/// The start of `text` on one line, for a message or a table.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let mut chars = spaced.skip(1).map(visible);
    let mut start: String = chars.by_ref().take(max_chars).collect();
    start.extend(chars.next().map(|_| '…'));
    start
}

/// A control character as its picture, so that it can't drive a terminal.
pub fn visible(c: char) -> char {
    match c {
        '\t' | '\n' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(c),
        '\x7f' => '␡',
        '\u{80}'..='\u{9f}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

/// What `text` reads as once it has been quoted and unquoted. Channels trim the ends of lines.
pub(crate) fn as_quoted(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    for line in lines(text.trim_end()) {
        quoted.extend(line.trim_end().chars().map(visible));
        quoted.push('\n');
    }
    quoted.pop();
    quoted
}

/// Splits at everything that some reader takes for the end of a line.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let breaks = ['\r', '\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}'];
    text.split('\n').flat_map(move |line| line.strip_suffix('\r').unwrap_or(line).split(breaks))
}
