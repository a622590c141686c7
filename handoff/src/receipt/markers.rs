//! Finds a seed, or its parts, in other text.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use noloss_engines::{Escaping, SEED_MARK};
use noloss_ledger::Id;
use serde::{Deserialize, Serialize};

use super::additions::SentText;

/// Starts the rest of a line that did not fit in its part. No line of a seed starts so.
pub(crate) const CONTINUED: &str = ">…";
/// The most that a marker holds after its id, as in ` part 10/12 ends`.
const MAX_WORDS_BYTES: usize = 24;

#[derive(Debug)]
struct Marker {
    handoff: Id,
    /// The part that it bounds, or none if it bounds the whole seed.
    part: Option<u32>,
    ends: bool,
    span: Range<usize>,
}

/// The markers in a text, other than those on a quoted line or shown as code.
fn markers(text: &str) -> Vec<Marker> {
    let mut found = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        if line.contains(SEED_MARK) && !line.trim_start().starts_with('>') {
            for (at, _) in line.match_indices(SEED_MARK) {
                let (before, from) = line.split_at(at);
                found.extend(marker(from, offset + at).filter(|_| !before.ends_with('`')));
            }
        }
        offset += line.len();
    }
    found
}

fn marker(text: &str, at: usize) -> Option<Marker> {
    let (id, rest) = text.strip_prefix(SEED_MARK)?.split_at_checked(Id::LEN)?;
    let length = rest.bytes().take(MAX_WORDS_BYTES).position(|byte| byte == b']')?;
    let number = |fraction: &str| fraction.split_once('/')?.0.parse().ok();
    let (part, ends) = match rest.get(..length)?.split_whitespace().collect::<Vec<_>>()[..] {
        ["begins"] => (None, false),
        ["ends"] => (None, true),
        ["part", fraction] => (Some(number(fraction)?), false),
        ["part", fraction, "ends"] => (Some(number(fraction)?), true),
        _ => return None,
    };
    let span = at..at + SEED_MARK.len() + Id::LEN + length + 1;
    Some(Marker { handoff: id.parse().ok()?, part, ends, span })
}

/// The handoffs that a text has a marker of, in order.
pub(crate) fn handoffs(text: &str) -> Vec<Id> {
    let mut seen = HashSet::new();
    markers(text).into_iter().map(|marker| marker.handoff).filter(|id| seen.insert(*id)).collect()
}

/// What has arrived of one seed.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Arrival {
    pub(crate) handoff: Id,
    parts: BTreeMap<u32, String>,
    /// The longest copy that came in one piece.
    #[serde(skip)]
    whole: Option<String>,
}

impl Arrival {
    pub(crate) fn new(handoff: Id) -> Self {
        Self { handoff, parts: BTreeMap::new(), whole: None }
    }

    /// Takes the seed out of `text` and gives the rest: all that is not of `sent`.
    pub(crate) fn take_from(&mut self, text: &str, sent: &str) -> String {
        let mut own = markers(text);
        own.retain(|marker| marker.handoff == self.handoff);
        if own.iter().any(|marker| marker.part.is_some()) {
            own.retain(|marker| marker.part.is_some());
        }
        let (lines, sent) = (SeedLines::of(sent), SentText::of(sent));
        let slice = |range: Range<usize>| text.get(range).unwrap_or_default();
        let (mut around, mut from) = (Vec::new(), 0);
        let mut own = own.iter().peekable();
        while let Some(first) = own.next() {
            let pair = own.next_if(|last| !first.ends && last.ends && last.part == first.part);
            let (inner, outer) = if let Some(last) = pair {
                (first.span.end..last.span.start, first.span.start..last.span.end)
            } else if first.ends {
                let start = from + lines.start_in(slice(from..first.span.start));
                (start..first.span.start, start..first.span.end)
            } else {
                let limit = own.peek().map_or(text.len(), |next| next.span.start);
                let end = first.span.end + lines.end_in(slice(first.span.end..limit));
                (first.span.end..end, first.span.start..end)
            };
            around.push(slice(from..outer.start).trim());
            let is_piece = pair.is_none() || first.part.is_some();
            around.extend(sent.additions(slice(inner.clone()), is_piece));
            from = outer.end;
            self.keep(first.part, slice(if first.part.is_some() { inner } else { outer }));
        }
        around.push(slice(from..text.len()).trim());
        around.retain(|words| !words.is_empty());
        around.join("\n\n")
    }

    fn keep(&mut self, part: Option<u32>, text: &str) {
        let kept = match part {
            Some(number) => self.parts.entry(number).or_default(),
            None => self.whole.get_or_insert_default(),
        };
        let text = text.strip_prefix("\r\n").or_else(|| text.strip_prefix('\n')).unwrap_or(text);
        if text.len() > kept.len() {
            text.clone_into(kept);
        }
    }

    /// Each copy of the seed, with its parts put together in order.
    pub(crate) fn texts(&self) -> Vec<String> {
        let join = |mut seed: String, part: &String| {
            let rest = part.strip_prefix(CONTINUED).inspect(|_| _ = seed.pop());
            seed += rest.unwrap_or(part);
            if seed.ends_with('\n') { seed } else { seed + "\n" }
        };
        let joined =
            (!self.parts.is_empty()).then(|| self.parts.values().fold(String::new(), join));
        self.whole.iter().cloned().chain(joined).collect()
    }

    /// The same, if it came in parts.
    pub(crate) fn into_parts(self) -> Option<Self> {
        (!self.parts.is_empty()).then_some(self)
    }
}

/// The lines of the seed as it was sent.
struct SeedLines<'a>(HashSet<&'a str>);

impl<'a> SeedLines<'a> {
    fn of(sent: &'a str) -> Self {
        Self(sent.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect())
    }

    fn has(&self, line: &str) -> bool {
        unescaped(line).any(|line| self.0.contains(line.as_ref()))
    }

    /// Whether the line is what a cut has left of one of the seed's.
    fn has_cut(&self, line: &str, is_left: fn(&str, &str) -> bool) -> bool {
        unescaped(line).any(|piece| self.0.iter().any(|own| is_left(own, &piece)))
    }

    /// Where a seed that has lost its head starts in the text.
    fn start_in(&self, text: &str) -> usize {
        let lines = text.split_inclusive('\n');
        self.foreign_bytes(lines.collect(), |own, piece| own.ends_with(piece))
    }

    /// Where a seed that has lost its tail ends in the text.
    fn end_in(&self, text: &str) -> usize {
        let lines = text.split_inclusive('\n').rev();
        text.len() - self.foreign_bytes(lines.collect(), |own, piece| own.starts_with(piece))
    }

    /// The size of the lines that come before the first of the seed's, whole or cut.
    fn foreign_bytes(&self, mut lines: Vec<&str>, is_left: fn(&str, &str) -> bool) -> usize {
        lines.truncate(lines.iter().position(|line| self.has(line)).unwrap_or(lines.len()));
        while lines.pop_if(|line| line.trim().is_empty()).is_some() {}
        lines.pop_if(|line| self.has_cut(line, is_left));
        lines.into_iter().map(str::len).sum()
    }
}

fn unescaped(line: &str) -> impl Iterator<Item = Cow<'_, str>> {
    Escaping::ALL.iter().map(|escaping| escaping.reverse(line.trim_end()))
}
