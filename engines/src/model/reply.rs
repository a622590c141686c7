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
        let best = self.candidates().max_by_key(Candidate::rank)?;
        best.whole.then_some(best.text)
    }

    /// Everything in the reply that is meant as a JSON object or array, well-formed or not.
    pub fn all_json(&self) -> impl Iterator<Item = &str> {
        self.candidates().map(|candidate| candidate.text)
    }

    /// The text after a leading `<think>` block. It is empty if that block never ends.
    pub fn without_reasoning(&self) -> &str {
        match self.text.trim_start().strip_prefix("<think>") {
            Some(thinking) => thinking.split_once("</think>").map_or("", |(_, answer)| answer),
            None => &self.text,
        }
    }

    fn candidates(&self) -> impl Iterator<Item = Candidate<'_>> {
        let mut rest = self.without_reasoning();
        let next = move || loop {
            let (before, from) = rest.split_at(rest.find(['{', '['])?);
            if starts_like_json(from) {
                let candidate = Candidate::at(from, opens_fence(before));
                rest = from.split_at(candidate.text.len()).1;
                return Some(candidate);
            }
            rest = from.split_at(1).1;
        };
        std::iter::from_fn(next).filter(Candidate::is_meant_as_json)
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
