//! What a model answered, and the JSON in it.

use serde::de::IgnoredAny;

use crate::Usage;

/// A model's answer. Nothing has checked it against the request's schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// All that it said.
    pub text: String,
    /// What the answer cost, if the model reported that.
    pub usage: Option<Usage>,
}

impl Reply {
    /// A reply of unknown cost.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), usage: None }
    }

    /// The JSON object or array in the reply, which may be in a code fence or have prose around it.
    ///
    /// Of several, a fenced one wins, then the longest; a leading `<think>` block is passed over.
    /// If the winner is malformed or cut short there is none: a fragment is not the answer.
    pub fn json(&self) -> Option<&str> {
        let mut rest = after_thinking(&self.text);
        let mut best: Option<Candidate<'_>> = None;
        while let Some(start) = rest.find(['{', '[']) {
            let (before, from) = rest.split_at(start);
            let candidate = Candidate::at(from, opens_fence(before));
            rest = from.split_at(candidate.text.len()).1;
            if candidate.is_meant_as_json() && best.is_none_or(|b| candidate.rank() >= b.rank()) {
                best = Some(candidate);
            }
        }
        best.filter(|best| best.whole).map(|best| best.text)
    }
}

/// A stretch of a reply that reads as JSON, to its end or to its first error.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    text: &'a str,
    whole: bool,
    fenced: bool,
}

impl<'a> Candidate<'a> {
    /// Never empty, so a scan always advances and reads each byte about once.
    fn at(text: &'a str, fenced: bool) -> Self {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        let (end, whole) = match values.next() {
            Some(Err(error)) if error.is_eof() => (text.len(), false),
            Some(Err(error)) => {
                let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
                let read = lines.map(str::len).sum::<usize>() + error.column();
                (read.saturating_sub(1), false)
            }
            _ => (values.byte_offset(), true),
        };
        Self { text: text.split_at(text.ceil_char_boundary(end.max(1))).0, whole, fenced }
    }

    /// Tells broken JSON from a bracket in prose or code.
    fn is_meant_as_json(&self) -> bool {
        self.whole || self.text.contains("\":")
    }

    fn rank(&self) -> (bool, usize) {
        (self.fenced, self.text.len())
    }
}

fn opens_fence(before: &str) -> bool {
    let before = before.trim_end();
    let bare_opening = before.ends_with("```") && before.matches("```").count() % 2 == 1;
    bare_opening || before.ends_with("```json") || before.ends_with("```JSON")
}

fn after_thinking(text: &str) -> &str {
    match text.trim_start().strip_prefix("<think>") {
        Some(thinking) => thinking.split_once("</think>").map_or("", |(_, answer)| answer),
        None => text,
    }
}
