//! Reads a session's messages, which are one JSON document that stays whole after a compaction.

use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;

use super::find::{COMPACTION, sibling};
use super::speech;
use super::tools::Tools;
use crate::reading::document::{self, Header};
use crate::reading::json::{Raw, Text};
use crate::reading::rewritten::{self, Turns};
use crate::reading::spend::{Amount, Count};
use crate::reading::{Class, Partition, Role, Sink, files};
use crate::{Cursor, Driver, EntryKind, Omission, ReadError, Via};

const FORMAT_VERSION: u64 = 1;
const SUMMARY: &str = "compaction_summary";

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Text<'a>,
    role: Text<'a>,
    content: Raw<'a>,
    ts: Raw<'a>,
    metadata: Raw<'a>,
    metrics: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Metadata<'a> {
    kind: Text<'a>,
    display_role: Text<'a>,
    summary: Text<'a>,
}

/// The input tokens include the cached ones.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metrics {
    input_tokens: Count,
    output_tokens: Count,
    cost: Option<f64>,
}

/// What the model gets since the last compaction.
#[derive(Deserialize)]
struct Compaction {
    /// How many messages there were then.
    source_message_count: usize,
    #[serde(default)]
    source_prefix_hash: String,
    messages: Vec<Retained>,
}

#[derive(Deserialize)]
struct Retained {
    metadata: Option<Summary>,
}

#[derive(Deserialize)]
struct Summary {
    summary: Option<String>,
}

pub(super) fn read(cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
    let path = &sink.conversation.path;
    let compaction = sibling(path, COMPACTION);
    let stamp = files::stamp(path)? + &files::stamp(&compaction).unwrap_or_default();
    let header = Header::of(path)?;
    if let Some(version) = header.get("version").parse::<u64>().filter(|it| *it > FORMAT_VERSION) {
        return Err(ReadError::too_new(path, format!("its format has version {version}")));
    }
    sink.set_version(&header.get("origin").field("version").text());
    rewritten::read(cursor, Some(stamp), sink, |turns, sink| pass(&compaction, turns, sink))
}

fn pass(compaction: &Path, turns: &mut Turns, sink: &mut Sink<'_>) -> Result<(), ReadError> {
    let compaction = files::json::<Compaction>(compaction);
    let mut reader = Reader { turns, tools: Tools::default(), count: 0, last_reply: String::new() };
    document::read(sink, |json, sink| {
        reader.count += 1;
        reader.message(json, sink)?;
        if let Some(done) = compaction.as_ref().filter(|it| it.source_message_count == reader.count)
        {
            let summary = done.messages.iter().find_map(|it| it.metadata.as_ref()?.summary.clone());
            sink.begin(&[reader.turns.key(), &done.source_prefix_hash], None);
            sink.emit(EntryKind::compacted(summary.unwrap_or_default()));
        }
        Ok(())
    })?;
    Ok(())
}

struct Reader<'a> {
    turns: &'a mut Turns,
    tools: Tools,
    count: usize,
    /// In plan mode, this is the plan.
    last_reply: String,
}

impl Reader<'_> {
    fn message(&mut self, json: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let message: Message<'_> = serde_json::from_str(json)?;
        let metadata: Metadata<'_> = message.metadata.or_default();
        let blocks = message.content.parse::<Vec<Raw<'_>>>().unwrap_or(vec![message.content]);
        let blocks = Vec::from_iter(blocks.into_iter().map(Block::of));
        let place = format!("{} {}", sink.conversation.session, self.count);
        let name = [message.id.filled().unwrap_or(&place), message.ts.json()];
        let is_prompt = &*message.role == "user" && blocks.iter().any(|it| &*it.kind == "text");
        if is_prompt {
            self.turns.start(&name);
        }
        let at = message.ts.parse().and_then(|ms| Timestamp::from_millisecond(ms).ok());
        sink.begin(&[self.turns.key(), name[0], name[1]], at);
        match &*message.role {
            _ if &*metadata.kind == SUMMARY && !metadata.summary.is_empty() => {
                self.turns.abridged();
                sink.emit(EntryKind::compacted(metadata.summary.to_string()));
            }
            "user" if message.content.is_empty() => sink.unknown_record("user", json),
            "user" | "tool" => self.user(&blocks, &metadata, sink),
            "assistant" => self.assistant(&blocks, &metadata, sink),
            role => sink.unknown_record(role, json),
        }
        if let Some(metrics) = message.metrics.parse::<Metrics>() {
            let tokens = Amount::of_tokens(&[metrics.input_tokens], &[metrics.output_tokens]);
            // What was spent on a turn counts once, even if the turn is undone and comes back.
            sink.begin(&name, at);
            sink.emit(EntryKind::Usage(tokens.plus(Amount::of_dollars(metrics.cost)).response()));
        }
        Ok(())
    }

    fn user(&mut self, blocks: &[Block<'_>], metadata: &Metadata<'_>, sink: &mut Sink<'_>) {
        let origin = metadata.kind.filled().or(metadata.display_role.filled());
        let origin = origin.map(|origin| format!("kind:{origin}"));
        let (mut message, mut via) = (Partition::new(), Via::Prompt);
        let typed = match sink.conversation.driver {
            Driver::Agent => Class::Context("a parent agent's task", Role::Prompt),
            _ => Class::Words,
        };
        for block in blocks {
            match &*block.kind {
                "text" if block.text.is_empty() => sink.textless(block.whole),
                "text" if speech::is_approval(&block.text) => {
                    message.mark(&block.text, Class::Context("plan approval", Role::Prompt));
                    if !self.last_reply.is_empty() {
                        sink.emit(EntryKind::PlanApproved { text: self.last_reply.clone() });
                    }
                }
                "text" => via = speech::mark(&mut message, &block.text, typed, origin.as_deref()),
                "file" => message.mark(&block.text, Class::Context("file", Role::Attached)),
                "tool_result" => self.tools.result(block.whole, sink),
                _ => block.report_other(sink),
            }
        }
        self.turns.opened_by(sink.message(message, via));
    }

    fn assistant(&mut self, blocks: &[Block<'_>], metadata: &Metadata<'_>, sink: &mut Sink<'_>) {
        for block in blocks {
            match &*block.kind {
                "text" if &*metadata.display_role == "error" => sink.failure(&block.text),
                "text" => {
                    sink.assistant(&block.text);
                    block.text.trim().clone_into(&mut self.last_reply);
                }
                "tool_use" => self.tools.call(block.whole, sink),
                _ => block.report_other(sink),
            }
        }
    }
}

/// One part of a message's content.
struct Block<'a> {
    kind: Text<'a>,
    /// The words of a text, or the content of an attached file.
    text: Text<'a>,
    whole: Raw<'a>,
}

impl<'a> Block<'a> {
    fn of(whole: Raw<'a>) -> Self {
        if let Some(text) = whole.parse() {
            return Self { kind: "text".into(), text, whole };
        }
        let kind = whole.field("type").text();
        let text = match &*kind {
            "text" => whole.field("text").text(),
            "file" => whole.field("content").text(),
            _ => Text::default(),
        };
        Self { kind, text, whole }
    }

    fn report_other(&self, sink: &mut Sink<'_>) {
        match &*self.kind {
            "thinking" | "redacted_thinking" => {
                sink.omitted(Omission::Reasoning, self.whole.bytes());
            }
            "image" | "media" => {
                sink.media(&self.whole.field("mediaType").text(), self.whole.bytes());
            }
            kind => sink.unknown_record(kind, self.whole.json()),
        }
    }
}
