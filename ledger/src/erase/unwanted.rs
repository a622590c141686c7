//! The texts that are to be erased, in every form in which the ledger may hold them.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use crate::error::{Error, Result};

/// What stands where an erased text stood.
const ERASED: &str = "[redacted:erased]";
/// A shorter text would be found in too many innocent places.
const MIN_CHARS: usize = 6;
const MAX_BYTES: usize = 64 << 10;

/// One or more texts to erase. It has no `Debug`, so that it can't be shown by accident.
pub struct Unwanted {
    pub(super) forms: Vec<String>,
}

impl Unwanted {
    /// Each line that is not blank is a text, since a seed's quoting parts the lines of a longer one.
    pub fn new(lines: &str) -> Result<Self> {
        let refuse = |why: String| Err(Error::Invalid(why));
        if lines.len() > MAX_BYTES {
            return refuse(format!("the text is past the limit of {MAX_BYTES} bytes; split it"));
        }
        let mut forms = Vec::new();
        for (number, line) in (1..).zip(lines.lines().map(str::trim)).filter(|it| !it.1.is_empty())
        {
            if line.chars().count() < MIN_CHARS || ERASED.contains(line) {
                return refuse(format!(
                    "line {number} of the text is too short or too common to erase safely; \
                     give at least {MIN_CHARS} characters, with what stands around it if need be"
                ));
            }
            // A tool's input is JSON, and its output may quote JSON in turn.
            for once in as_json(line) {
                forms.extend([escaped(&once), once]);
            }
            forms.push(line.to_owned());
        }
        if forms.is_empty() {
            return refuse("the text is blank; give what is to be erased".to_owned());
        }
        forms.sort_unstable();
        forms.dedup();
        Ok(Self { forms })
    }

    /// Whether `text` has any unwanted part.
    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// `text` with every unwanted part replaced.
    pub fn remove_from<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.find(text).apply(text)
    }

    pub(super) fn find(&self, text: &str) -> Cuts {
        let mut spans = Vec::new();
        for form in &self.forms {
            let found = memchr::memmem::find_iter(text.as_bytes(), form);
            spans.extend(found.map(|at| at..at + form.len()));
            for (at, ellipsis) in text.match_indices('…') {
                let (before, after) = (&text[..at], &text[at + ellipsis.len()..]);
                spans.extend(start_before_gap(form, before));
                spans.extend(end_after_gap(form, after).map(|span| {
                    let offset = text.len() - after.len();
                    span.start + offset..span.end + offset
                }));
            }
        }
        Cuts::new(spans)
    }
}

fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// The text inside a JSON string, as the usual libraries write it. Each escapes more than it must.
fn as_json(text: &str) -> [String; 5] {
    let plain = escaped(text);
    let escaping = |is_escaped: fn(char) -> bool, escape: fn(&u16) -> String| -> String {
        let written = |c: char| match is_escaped(c) {
            true => c.encode_utf16(&mut [0; 2]).iter().map(escape).collect(),
            false => c.to_string(),
        };
        plain.chars().map(written).collect()
    };
    let python = escaping(|c| !c.is_ascii(), |unit| format!("\\u{unit:04x}"));
    let go = escaping(|c| "<>&".contains(c), |unit| format!("\\u{unit:04x}"));
    let dotnet =
        escaping(|c| !c.is_ascii() || "<>&'+`".contains(c), |unit| format!("\\u{unit:04X}"));
    let php = python.replace('/', "\\/");
    [plain, python, go, dotnet, php]
}

/// Where a text was shortened in the middle of `form`, the start of it is left before the gap.
fn start_before_gap(form: &str, before: &str) -> Option<Range<usize>> {
    let before = before.trim_end_matches(['[', ' ', '>', '\n']);
    let mut starts = (MIN_CHARS..form.len()).rev().filter_map(|end| form.get(..end));
    let start = starts.find(|start| before.ends_with(start))?;
    Some(before.len() - start.len()..before.len())
}

/// Likewise, its end is left after the gap.
fn end_after_gap(form: &str, after: &str) -> Option<Range<usize>> {
    let rest = after.trim_start_matches([']', ' ', '>', '\n']);
    let mut ends = (1..=form.len() - MIN_CHARS).filter_map(|start| form.get(start..));
    let (end, offset) = (ends.find(|end| rest.starts_with(end))?, after.len() - rest.len());
    Some(offset..offset + end.len())
}

/// The parts of one text that are to go: in order, apart, and on character boundaries.
pub(super) struct Cuts(Vec<Range<usize>>);

impl Cuts {
    pub(super) fn new(mut spans: Vec<Range<usize>>) -> Self {
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let overlap = next.start < kept.end;
            if overlap {
                kept.end = kept.end.max(next.end);
            }
            overlap
        });
        Self(spans)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.is_empty() {
            return Cow::Borrowed(text);
        }
        let (mut clean, mut copied) = (String::with_capacity(text.len()), 0);
        for span in &self.0 {
            clean.extend([&text[copied..span.start], ERASED]);
            copied = span.end;
        }
        Cow::Owned(clean + &text[copied..])
    }

    /// Where an offset into the text lies once the cuts are made.
    pub(super) fn moved(&self, offset: usize) -> usize {
        self.0
            .iter()
            .take_while(|span| span.start < offset)
            .fold(offset, |moved, span| moved + ERASED.len() - (span.end.min(offset) - span.start))
    }
}
