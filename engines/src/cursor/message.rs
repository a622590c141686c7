//! The messages of a transcript or a chat store, and the results that only the store has.

use std::collections::{HashMap, VecDeque};

use serde::Deserialize;

use super::read::Reader;
use super::speech::{self, Speech};
use super::tools::Ending;
use crate::reading::json::{Raw, Text, parse};
use crate::reading::text::digest;
use crate::reading::tools::exit_outcome;
use crate::reading::{Class, Sink};
use crate::{Omission, Outcome};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    role: Text<'a>,
    #[serde(rename = "type")]
    kind: Text<'a>,
    /// A transcript has the content in here.
    message: Raw<'a>,
    content: Raw<'a>,
    status: Text<'a>,
    error: Raw<'a>,
}

/// One part of a message. A transcript and a chat store name the same fields differently.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    #[serde(alias = "toolName")]
    name: Text<'a>,
    #[serde(alias = "args")]
    input: Raw<'a>,
    tool_call_id: Text<'a>,
    result: Raw<'a>,
    is_error: Raw<'a>,
    #[serde(skip)]
    whole: Raw<'a>,
}

impl<'a> Record<'a> {
    fn content(&self) -> Raw<'a> {
        Some(self.message.field("content")).filter(|it| it.is_present()).unwrap_or(self.content)
    }

    fn blocks(&self) -> Vec<Block<'a>> {
        let content = self.content();
        let block = |whole: Raw<'a>| match whole.parse() {
            Some(text) => Block { kind: "text".into(), text, whole, ..Block::default() },
            None => Block { whole, ..whole.or_default() },
        };
        content.parse::<Vec<Raw<'a>>>().unwrap_or(vec![content]).into_iter().map(block).collect()
    }
}

fn speech_of<'a>(blocks: &'a [Block<'_>], typed: Class<'a>) -> Speech<'a> {
    speech::divide(blocks.iter().filter(|it| &*it.kind == "text").map(|it| &*it.text), typed)
}

/// The results in a chat store. A transcript has no ids, so a call is known by its turn's prompt,
/// its tool, its arguments, and its place among the same calls.
#[derive(Default)]
pub(super) struct Results {
    calls: HashMap<String, VecDeque<String>>,
    endings: HashMap<String, Ending>,
    prompt: String,
}

impl Results {
    pub(super) fn of(messages: &[String]) -> Self {
        let mut results = Self::default();
        for record in messages.iter().filter_map(|json| parse::<Record<'_>>(json)) {
            let blocks = record.blocks();
            if &*record.role == "user" {
                results.follow(&speech_of(&blocks, Class::Words));
            }
            for block in blocks {
                let id = block.tool_call_id.to_string();
                match &*block.kind {
                    "tool-call" => {
                        let key = results.key(&block);
                        results.calls.entry(key).or_default().push_back(id);
                    }
                    "tool-result" => _ = results.endings.insert(id, ending(&block)),
                    _ => {}
                }
            }
        }
        Self { prompt: String::new(), ..results }
    }

    fn follow(&mut self, speech: &Speech<'_>) {
        let words = speech.message.words();
        if !words.trim().is_empty() {
            self.prompt = digest(&[words.trim(), speech.clock]);
        }
    }

    fn key(&self, call: &Block<'_>) -> String {
        let fields = call.input.fields().into_iter();
        let value = |raw: Raw<'_>| raw.or_default::<serde_json::Value>().to_string();
        let mut parts =
            vec![self.prompt.clone(), call.name.to_string(), call.input.text().to_string()];
        parts.extend(fields.flat_map(|(name, raw)| [name, value(raw)]));
        digest(&parts)
    }

    fn take(&mut self, call: &Block<'_>) -> Option<Ending> {
        let key = self.key(call);
        self.endings.remove(&self.calls.get_mut(&key)?.pop_front()?)
    }
}

fn ending(result: &Block<'_>) -> Ending {
    let output = result.result.display();
    let first = output.lines().next().unwrap_or_default();
    let status = first.strip_prefix("Exit code: ").and_then(|it| it.trim().parse::<i64>().ok());
    let outcome = match (status, result.is_error.parse::<bool>()) {
        (Some(status), _) => exit_outcome(status),
        _ if first.starts_with("Rejected:") => Outcome::Rejected,
        (None, Some(true)) => Outcome::Failed,
        (None, Some(false)) => Outcome::Succeeded,
        (None, None) if first.starts_with("Error") => Outcome::Failed,
        (None, None) => Outcome::Unknown,
    };
    Ending { output, outcome }
}

/// Reports one line of a transcript, or one message of a chat store.
pub(super) fn report(
    json: &str,
    results: &mut Results,
    reader: &mut Reader<'_>,
    sink: &mut Sink<'_>,
) -> serde_json::Result<()> {
    let record: Record<'_> = serde_json::from_str(json)?;
    reader.give_up_waiting(sink);
    let blocks = record.blocks();
    match (&*record.role, &*record.kind) {
        ("user", _) if record.content().is_empty() => reader.unknown("user", json, sink),
        ("user", _) => {
            let speech = speech_of(&blocks, reader.typed);
            results.follow(&speech);
            if let Some(summary) = speech.summary {
                reader.summary(summary, sink);
            }
            reader.prompt(speech.message, speech::time(speech.clock), sink);
        }
        ("assistant" | "tool", _) => {}
        ("system", _) => {
            sink.context(json, Class::Boilerplate("system prompt"));
            return Ok(());
        }
        ("", "turn_ended") => {
            match (&*record.status, record.error.display().as_str()) {
                ("aborted", _) | (_, "User aborted request") => reader.interruption(sink),
                (_, "") => {}
                (_, error) => reader.failure(error, sink),
            }
            return Ok(());
        }
        ("", kind) | (kind, _) => {
            reader.unknown(kind, json, sink);
            return Ok(());
        }
    }
    for block in &blocks {
        match &*block.kind {
            "text" if &*record.role == "user" && block.text.is_empty() => {
                sink.textless(block.whole)
            }
            "text" if &*record.role == "user" => {}
            "text" => reader.reply(&block.text, sink),
            "tool_use" | "tool-call" => {
                reader.call(&block.name, block.input, results.take(block), sink);
            }
            // It was reported with its call.
            "tool-result" => {}
            "reasoning" | "thinking" | "redacted-reasoning" => {
                reader.omitted(Omission::Reasoning, block.whole.bytes(), sink);
            }
            "image" => reader.omitted(Omission::Image, block.whole.bytes(), sink),
            kind => reader.unknown(kind, block.whole.json(), sink),
        }
    }
    Ok(())
}
