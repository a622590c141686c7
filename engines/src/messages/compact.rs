//! Shortens a history to its system prompt, a seed and its last turn, in a form that its API accepts.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Value, json};

use super::History;
use super::document::LISTS;
use super::message::{Message, Part, Speaker};

/// A shorter last message is worth having both in the seed and after it.
const MIN_DOUBLED_BYTES: usize = 16 << 10;

/// Which of a history's messages stay around the seed, by their indices.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kept {
    /// The system prompt, which goes before the seed.
    pub prompt: Range<usize>,
    /// The last turn, which goes after it.
    pub tail: Range<usize>,
}

impl History {
    /// What a compaction keeps. No tool call is parted from its result, or from the reasoning before it.
    ///
    /// Of a last turn larger than `tail_bytes`, the latest steps that fit are kept, and at least one,
    /// unless that is a message which `seed` holds whole. The user's attachments don't count towards
    /// the size, since no seed can carry them.
    pub fn kept(&self, seed: &str, tail_bytes: usize) -> Kept {
        let is_prompt =
            |message: &&Message| matches!(message.parts[..], [Part::Instructions(_), ..]);
        let prompt = 0..self.messages.iter().take_while(is_prompt).count();
        let (end, mut bytes) = (self.messages.len(), 0);
        // The earliest call that a result in the tail answers. No cut may fall after it.
        let (calls, mut needed_from, mut start) = (self.calls_answered(), end, end);
        for (index, message) in self.messages.iter().enumerate().skip(prompt.end).rev() {
            if message.stands_for_earlier_ones() {
                break;
            }
            bytes += self.size_of(index);
            needed_from = needed_from.min(calls[index]);
            if bytes > tail_bytes && start < end {
                break;
            }
            if needed_from >= index && self.begins_a_step(index) {
                start = index;
                if message.parts.iter().any(|part| matches!(part, Part::Words(_))) {
                    break;
                }
            }
        }
        if let [Message { parts, .. }] = &self.messages[start..]
            && let [Part::Words(text)] = &parts[..]
            && text.len() > tail_bytes.max(MIN_DOUBLED_BYTES)
            && is_quoted_in(seed, text)
        {
            start = end;
        }
        Kept { prompt, tail: start..end }
    }

    fn size_of(&self, index: usize) -> usize {
        let parts = &self.messages[index].parts;
        if parts.iter().any(|part| matches!(part, Part::Media { .. } | Part::File(_)))
            && self.messages[index].is_users_own()
        {
            let words = |part: &Part| if let Part::Words(text) = part { text.len() } else { 0 };
            return parts.iter().map(words).sum();
        }
        self.list().get(index).map_or(0, |json| json.to_string().len())
    }

    /// The history's JSON with a seed in place of all that is not kept. JSON Lines become an array.
    pub fn with_seed(&self, seed: &str, Kept { prompt, tail }: &Kept) -> Value {
        let list = self.list();
        let part =
            |range: &Range<usize>| list.get(range.clone()).unwrap_or_default().iter().cloned();
        let short = part(prompt).chain([self.seed_message(seed)]).chain(part(tail)).collect();
        let Value::Object(request) = &self.document else { return short };
        let name = LISTS.into_iter().find(|name| request.contains_key(*name)).unwrap_or(LISTS[0]);
        let others = request.iter().filter(|(field, _)| *field != name);
        others
            .map(|(field, value)| (field.clone(), value.clone()))
            .chain([(name.to_owned(), short)])
            .collect()
    }

    /// A message of the user's role that holds a seed, in this history's form.
    pub fn seed_message(&self, seed: &str) -> Value {
        let flat = json!({"type": "human", "content": seed});
        match self.list().last() {
            Some(other) if other.get("kwargs").is_some() => json!({
                "lc": 1,
                "type": "constructor",
                "id": ["langchain", "schema", "messages", "HumanMessage"],
                "kwargs": flat,
            }),
            Some(other) if other.get("data").is_some() => json!({"type": "human", "data": flat}),
            Some(other) if other.get("additional_kwargs").is_some() => flat,
            _ => json!({"role": "user", "content": seed}),
        }
    }

    fn list(&self) -> &[Value] {
        let inside = || LISTS.iter().find_map(|name| self.document.get(name)?.as_array());
        self.document.as_array().or_else(inside).map_or(&[], Vec::as_slice)
    }

    /// For each message, the index of the earliest call that it answers, or else its own.
    fn calls_answered(&self) -> Vec<usize> {
        let mut calls = HashMap::new();
        let earliest = |(index, message): (usize, &'_ Message)| {
            let mut earliest = index;
            for part in &message.parts {
                match part {
                    Part::Call { id, .. } => _ = calls.insert(id.clone(), index),
                    Part::Result { id, .. } => {
                        earliest = earliest.min(*calls.get(id).unwrap_or(&index))
                    }
                    _ => {}
                }
            }
            earliest
        };
        self.messages.iter().enumerate().map(earliest).collect()
    }

    /// Whether this is a message of the user's, or the first item of a model's response.
    fn begins_a_step(&self, index: usize) -> bool {
        let before = index.checked_sub(1).map(|before| self.messages[before].speaker);
        match self.messages[index].speaker {
            Speaker::User => true,
            Speaker::Assistant => before != Some(Speaker::Assistant),
            Speaker::System | Speaker::Tool | Speaker::Unknown => false,
        }
    }
}

fn is_quoted_in(seed: &str, text: &str) -> bool {
    let quoted = seed.lines().map(|line| line.strip_prefix('>').unwrap_or(line).trim());
    let lines = Vec::from_iter(text.trim().lines().map(str::trim));
    Vec::from_iter(quoted).join("\n").contains(&lines.join("\n"))
}

impl Message {
    /// Whether it is a seed, a summary, or a framework's transcript of earlier turns.
    fn stands_for_earlier_ones(&self) -> bool {
        self.parts.iter().any(|part| match part {
            Part::Seed(_) | Part::Summary(_) => true,
            Part::Words(_) => self.speaker != Speaker::User,
            _ => false,
        })
    }
}
