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
            if !starts_like_json(from) {
                rest = from.split_at(1).1;
                continue;
            }
            let candidate = Candidate::at(from, opens_fence(before));
            rest = from.split_at(candidate.text.len()).1;
            if candidate.is_meant_as_json() && best.is_none_or(|b| candidate.rank() >= b.rank()) {
                best = Some(candidate);
            }
        }
        best.filter(|best| best.whole).map(|best| best.text)
    }
}

/// A stretch of a reply between a bracket and its partner.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    text: &'a str,
    whole: bool,
    fenced: bool,
}

impl<'a> Candidate<'a> {
    fn at(text: &'a str, fenced: bool) -> Self {
        let text = text.split_at(bracketed_length(text)).0;
        Self { text, whole: serde_json::from_str::<IgnoredAny>(text).is_ok(), fenced }
    }

    /// Tells broken JSON from a bracket in prose or code.
    fn is_meant_as_json(&self) -> bool {
        self.whole || self.text.contains("\":")
    }

    fn rank(&self) -> (bool, usize) {
        (self.fenced, self.text.len())
    }
}

/// How far the bracket that starts `text` reaches: to its partner, else to a fence or the end.
fn bracketed_length(text: &str) -> usize {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' if !escaped => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
        let next_is_fence = || text.get(at + 1..).is_some_and(|rest| rest.starts_with("```"));
        // No JSON string holds a line break, so a quote left open in prose ends with its line.
        in_string &= byte != b'\n';
        if depth == 0 || (byte == b'\n' && next_is_fence()) {
            return at + 1;
        }
    }
    text.len()
}

/// Passes over a bracket in prose, which may never be closed. A bare key counts, as broken JSON.
fn starts_like_json(text: &str) -> bool {
    let inside = text.split_at(1).1.trim_start();
    let after_word = inside.trim_start_matches(char::is_alphanumeric);
    inside.starts_with(['"', '\'', '{', '[', '}', ']', '/'])
        || after_word.starts_with([':', ',', ']'])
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
