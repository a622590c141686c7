//! Finds the lines that the user typed inside a seed.

use std::collections::HashMap;

use noloss_engines::{Escaping, Placeholder};

use super::markers::CONTINUED;

/// A shorter piece of the seed, out of its place, may as well have been typed.
const MIN_PIECE_BYTES: usize = 32;
/// What an engine says, beside numbers, where it has cut a text.
#[rustfmt::skip]
const NOTICE_WORDS: &[&str] = &[
    "truncated", "omitted", "output", "content", "text", "more", "tokens", "characters", "chars",
    "bytes", "lines",
];

/// All that was sent with a seed, in a form that wrapping and indenting don't change.
pub(super) struct SentText {
    squashed: String,
    /// Where each line ends in `squashed`.
    line_ends: HashMap<String, usize>,
}

impl SentText {
    pub(super) fn of(seed: &str) -> Self {
        let legends = Escaping::ALL.iter().filter_map(|escaping| escaping.legend());
        let (mut squashed, mut line_ends) = (String::new(), HashMap::new());
        for line in
            seed.lines().chain(legends).chain(Placeholder::ALL.map(Placeholder::text)).map(squash)
        {
            squashed += &line;
            line_ends.entry(line).or_insert(squashed.len());
        }
        Self { squashed, line_ends }
    }

    /// The passages of `received` that were not sent. A piece of a seed may be cut within a line.
    pub(super) fn additions<'a>(&self, received: &'a str, is_piece: bool) -> Vec<&'a str> {
        let received = received.trim();
        let (mut passages, mut start, mut offset, mut place) = (Vec::new(), 0, 0, 0);
        for line in received.split_inclusive('\n') {
            let (from, to) = (offset, offset + line.len());
            offset = to;
            if line.trim().is_empty() {
                continue;
            }
            let is_edge = is_piece && (from == 0 || to == received.len());
            let find = |way: &Escaping| self.find(&way.reverse(line), place, is_edge);
            if let Some(end) = Escaping::ALL.iter().find_map(find) {
                passages.extend(received.get(start..from));
                (start, place) = (to, end);
            }
        }
        passages.extend(received.get(start..));
        passages.into_iter().map(str::trim).filter(|passage| !passage.is_empty()).collect()
    }

    /// Where the line ends, if it was sent. The line before it ended at `place`.
    fn find(&self, line: &str, place: usize, is_edge: bool) -> Option<usize> {
        let rest_of_line = line.strip_prefix(CONTINUED);
        let piece = squash(rest_of_line.unwrap_or(line));
        if self.squashed.get(place..).is_some_and(|rest| rest.starts_with(&piece)) {
            return Some(place + piece.len());
        }
        let may_be_anywhere = || {
            let is_end = |own: &String| own.starts_with(&piece) || own.ends_with(&piece);
            piece.len() >= MIN_PIECE_BYTES
                || rest_of_line.is_some()
                || (is_edge && self.line_ends.keys().any(is_end))
        };
        let whole = self.line_ends.get(&piece).copied();
        whole
            .or_else(|| may_be_anywhere().then(|| self.end_of(&piece))?)
            .or_else(|| is_our_cut_notice(line).then_some(place))
            .or_else(|| {
                let (head, tail) = around_cut_notice(line)?;
                self.end_of(&squash(head)).and(self.end_of(&squash(tail)))
            })
    }

    fn end_of(&self, piece: &str) -> Option<usize> {
        Some(self.squashed.find(piece)? + piece.len())
    }
}

/// The text without white space, quote marks and the invisible characters that engines drop.
fn squash(text: &str) -> String {
    let is_layout = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '>' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}')
    };
    text.replace(is_layout, "")
}

/// A line of the section that a hook adds to a seed that it can't carry whole.
fn is_our_cut_notice(line: &str) -> bool {
    let line = line.trim();
    line == "## Cut short"
        || (line.contains(" did not fit here. ") && line.ends_with("the noloss MCP tool `items`."))
}

/// What stands before and after a notice such as `…120 tokens truncated…`.
fn around_cut_notice(line: &str) -> Option<(&str, &str)> {
    const FENCES: [char; 8] = ['…', '.', '[', ']', '(', ')', '<', '>'];
    let is_fence = |c: char| FENCES.contains(&c) || c.is_whitespace();
    let at = line.rfind("truncated").or_else(|| line.rfind("omitted"))?;
    let start = line.get(..at)?.rfind(FENCES)?;
    let end = at + line.get(at..)?.find(FENCES)?;
    let mut words = line.get(start..end)?.split(|c: char| !c.is_alphabetic());
    words.all(|word| word.is_empty() || NOTICE_WORDS.contains(&&*word.to_lowercase())).then_some((
        line.get(..start)?.trim_end_matches(is_fence),
        line.get(end..)?.trim_start_matches(is_fence),
    ))
}
