//! Reads a log of steps.
//!
//! A step is logged when it ends, so a result can precede its call, and each turn is put in order
//! first. A result names no call: the steps after a response are its calls' results, in turn.

use serde::Deserialize;

use super::speech;
use super::tools::{Call, Tools};
use crate::reading::json::{Raw, Text, parse};
use crate::reading::rewritten::{self, Turns};
use crate::reading::spend::{Amount, Count};
use crate::reading::text::digest;
use crate::reading::{Class, Role, Sink, files, log};
use crate::{Cursor, Driver, EntryKind, Omission, ReadError, Via};

const PROMPT: &str = "USER_INPUT";
/// This one is written after the first turn, and replaces nothing.
const FIRST_CHECKPOINT: &str = "{{ CHECKPOINT 0 }}";
/// The steps that tell the model about its surroundings.
const NOTICES: [&str; 5] = [
    "SYSTEM_MESSAGE",
    "EPHEMERAL_MESSAGE",
    "CONVERSATION_HISTORY",
    "KNOWLEDGE_ARTIFACTS",
    "KNOWLEDGE_GENERATION",
];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Step<'a> {
    #[serde(rename = "step_index")]
    index: Text<'a>,
    source: Text<'a>,
    #[serde(rename = "type")]
    kind: Text<'a>,
    status: Text<'a>,
    created_at: Text<'a>,
    content: Text<'a>,
    error: Raw<'a>,
    thinking: Raw<'a>,
    tool_calls: Option<Vec<Raw<'a>>>,
    media: Raw<'a>,
    truncated_fields: Raw<'a>,
    input_tokens: Count,
    cache_read_tokens: Count,
    output_tokens: Count,
}

pub(super) fn read(cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
    let stamp = files::stamp(&sink.conversation.path)?;
    rewritten::read(cursor, Some(stamp), sink, |turns, sink| {
        let (tools, calls, pending) = Default::default();
        let mut reader = Reader { turns, tools, calls, first_result: 0, pending };
        log::read_all(sink, |line, sink| reader.line(line, sink))?;
        reader.report_pending(sink);
        Ok(())
    })
}

struct Reader<'a> {
    turns: &'a mut Turns,
    tools: Tools,
    /// The last response's calls, and the index of the step that has the first one's result.
    calls: Vec<Call>,
    first_result: u64,
    /// The steps since the last prompt, each with its index.
    pending: Vec<(u64, String)>,
}

impl Reader<'_> {
    fn line(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let step: Step<'_> = serde_json::from_str(line)?;
        let next = self.pending.last().map_or(0, |(index, _)| index.saturating_add(1));
        let index = step.index.parse().unwrap_or(next);
        if &*step.kind == PROMPT {
            self.report_pending(sink);
            self.turns.start(&[&sink.conversation.session, &step.index, &step.created_at]);
            self.report(index, &step, line, sink);
        } else {
            self.pending.push((index, line.to_owned()));
        }
        Ok(())
    }

    fn report_pending(&mut self, sink: &mut Sink<'_>) {
        let mut pending = std::mem::take(&mut self.pending);
        pending.sort_by_key(|(index, _)| *index);
        for (index, line) in pending {
            if let Some(step) = parse::<Step<'_>>(&line) {
                self.report(index, &step, &line, sink);
            }
        }
    }

    fn report(&mut self, index: u64, step: &Step<'_>, line: &str, sink: &mut Sink<'_>) {
        let session = &sink.conversation.session;
        let key = format!("{session} {} {index} {}", self.turns.key(), &*step.created_at);
        sink.begin(&[&key], step.created_at.time());
        let slot = index.checked_sub(self.first_result).and_then(|it| usize::try_from(it).ok());
        let call = slot.and_then(|slot| self.calls.get(slot));
        let error = step.error.display();
        let text = step.content.filled().unwrap_or(&error);
        match (&*step.kind, call) {
            (PROMPT, _) => {
                self.prompt(step, sink);
                if step.content.is_empty() && step.media.is_empty() {
                    sink.unknown_record(PROMPT, line);
                }
            }
            ("PLANNER_RESPONSE", _) => self.response(index, step, &key, sink),
            ("ERROR_MESSAGE", None) => sink.failure(text),
            ("ERROR_MESSAGE", Some(call)) => self.tools.result(call, "ERROR", text, sink),
            (kind, _) if &*step.source != "MODEL" || kind == "CHECKPOINT" || is_notice(kind) => {
                self.first_result = self.first_result.saturating_add(1);
                report_aside(step, line, sink);
            }
            (_, Some(call)) => {
                sink.begin(&[&key, &step.status], None);
                self.tools.result(call, &step.status, text, sink);
            }
            // Its call may be logged yet, and then it comes again as a result.
            _ if !text.is_empty() => {
                sink.context(text, Class::Context("a result with no call", Role::Background));
            }
            (kind, None) => sink.unknown_record(kind, line),
        }
        if !step.truncated_fields.or_default::<Vec<Raw<'_>>>().is_empty() {
            let (key, what) = match &*step.kind {
                PROMPT => (&key, "a part of a long prompt, which Antigravity cut from its log"),
                _ => (
                    session,
                    "parts of long replies and tool calls, which Antigravity cut from its log",
                ),
            };
            sink.begin(&[key], None);
            sink.missing(what);
        }
    }

    fn prompt(&mut self, step: &Step<'_>, sink: &mut Sink<'_>) {
        let origin = format!("source:{}", &*step.source);
        let typed = match &*step.source {
            _ if sink.conversation.driver == Driver::Agent => {
                Class::Context("a parent agent's task", Role::Prompt)
            }
            "USER_EXPLICIT" | "" => Class::Words,
            _ => Class::Unknown(&origin, Role::Prompt),
        };
        let (message, approved) = speech::divide(&step.content, typed);
        self.calls.clear();
        self.turns.opened_by(sink.message(message, Via::Prompt));
        for text in approved.into_iter().filter_map(|name| self.tools.artifact(name)) {
            sink.emit(EntryKind::PlanApproved { text: text.to_owned() });
        }
        for attached in step.media.or_default::<Vec<Raw<'_>>>() {
            sink.media(&attached.field("mime_type").text(), attached.bytes());
        }
    }

    fn response(&mut self, index: u64, step: &Step<'_>, key: &str, sink: &mut Sink<'_>) {
        if step.thinking.is_present() {
            sink.omitted(Omission::Reasoning, step.thinking.bytes());
        }
        sink.assistant(&step.content);
        let calls = step.tool_calls.iter().flatten().enumerate();
        let id = |place: usize| digest(&[key, &place.to_string()]);
        self.calls = calls.map(|(place, call)| Call::report(id(place), *call, sink)).collect();
        self.first_result = index.saturating_add(1);
        if step.error.is_present() {
            sink.failure(&step.error.display());
        }
        if &*step.status == "CANCELED" {
            sink.emit(EntryKind::Interrupted);
        }
        let input = [step.input_tokens, step.cache_read_tokens];
        let amount = Amount::of_tokens(&input, &[step.output_tokens]);
        if !amount.is_zero() {
            sink.emit(EntryKind::Usage(amount.response()));
        }
    }
}

fn is_notice(kind: &str) -> bool {
    NOTICES.contains(&kind)
}

/// Reports a step that is neither a prompt, a response nor a result.
fn report_aside(step: &Step<'_>, line: &str, sink: &mut Sink<'_>) {
    let shape = match &*step.kind {
        "CHECKPOINT" if step.content.starts_with(FIRST_CHECKPOINT) => "checkpoint",
        "CHECKPOINT" => return drop(sink.emit(EntryKind::compacted(step.content.to_string()))),
        kind if is_notice(kind) => "notice",
        "VIEW_FILE" | "CODE_ACTION" | "RUN_COMMAND" => "what the user did in the editor",
        kind => return sink.unknown_record(kind, line),
    };
    sink.context(&step.content, Class::Context(shape, Role::Background));
}
