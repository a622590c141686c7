//! The messages of opencode 1 and its forks, each with a list of parts.

use serde::Deserialize;

use super::PlanExit;
use super::prompt::{ATTACHMENT_NAME, add_synthetic, add_typed, inline_text, is_unknown_element};
use super::read::Reader;
use super::session::{Times, Tokens};
use super::tools::{self, CallState, ToolCall};
use crate::reading::json::{Raw, Text, parse};
use crate::reading::log::describe;
use crate::reading::text::inside;
use crate::reading::{Class, Element, Partition, Role, Sink};
use crate::{EntryKind, Omission, Outcome, Via};

/// Parts that hold bookkeeping, or repeat what the message says.
const BOOKKEEPING: &[&str] =
    &["agent", "compaction", "patch", "retry", "snapshot", "step-finish", "step-start"];
/// The fields that say what and where a part is.
const LABELS: &[&str] = &["id", "ignored", "messageID", "sessionID", "synthetic", "time", "type"];
const REJECTION: &str = "The user rejected permission to use this specific tool call";

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub(super) id: Text<'a>,
    pub(super) time: Times,
    role: Text<'a>,
    agent: Text<'a>,
    /// `true` on a compaction's summary; an object of diffs on a user's message.
    summary: Raw<'a>,
    error: Raw<'a>,
    tokens: Tokens,
    cost: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    #[serde(skip)]
    json: &'a str,
    #[serde(rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    prompt: Text<'a>,
    synthetic: Option<bool>,
    /// Shown to the user, and not sent to the model.
    ignored: Option<bool>,
    metadata: Raw<'a>,
    time: Option<Times>,
    mime: Text<'a>,
    filename: Text<'a>,
    url: Raw<'a>,
    tool: Text<'a>,
    #[serde(rename = "callID")]
    call: Text<'a>,
    state: State<'a>,
}

impl Part<'_> {
    /// Whether it holds a file that is not text.
    fn is_media(&self) -> bool {
        self.url.json().strip_prefix("\"data:").is_some_and(|form| !form.starts_with("text/"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct State<'a> {
    status: Text<'a>,
    input: Raw<'a>,
    output: Text<'a>,
    error: Text<'a>,
    metadata: Raw<'a>,
    attachments: Raw<'a>,
}

/// Reports a message. Of one that is undone, only the spend stands.
pub(super) fn read(
    reader: &mut Reader<'_>,
    message: &Message<'_>,
    parts: &[&str],
    is_undone: bool,
    sink: &mut Sink<'_>,
) {
    let Times { created, completed, .. } = message.time;
    if !is_undone {
        let parts = parts.iter().enumerate().filter_map(|(index, &json)| {
            let unreadable = |error: &_| {
                let place = format!("part {} of message {}", index + 1, &*message.id);
                sink.unreadable(place, describe(error), json);
            };
            let part = serde_json::from_str::<Part<'_>>(json).inspect_err(unreadable).ok()?;
            Some(Part { json, ..part })
        });
        let parts: Vec<_> = parts.collect();
        reader.begin(created, &message.role, "", sink);
        match &*message.role {
            "user" => user(reader, created, &parts, sink),
            "assistant" => assistant(reader, message, &parts, sink),
            role => parts.iter().for_each(|part| sink.unknown_record(role, part.json)),
        }
        reader.advance(created, completed.is_some());
    }
    if let Some(completed) = completed {
        reader.spend(created, completed, message.tokens.costing(message.cost), sink);
    }
}

fn user(reader: &mut Reader<'_>, created: i64, parts: &[Part<'_>], sink: &mut Sink<'_>) {
    let (mut message, mut via) = (Partition::new(), None);
    let is_prose = |part: &Part<'_>| {
        part.synthetic != Some(true) && !part.text.is_empty() && Element::only(&part.text).is_none()
    };
    let (has_prose, mut files) = (parts.iter().any(is_prose), Vec::new());
    for part in parts {
        let text = &*part.text;
        match &*part.kind {
            "text"
                if text.is_empty()
                    && parse(part.json).is_some_and(|it: Raw<'_>| it.has_more_than(LABELS)) =>
            {
                sink.unknown_record("user/text", part.json);
            }
            // A command that the engine carries out itself, such as setting a goal.
            "text" if part.ignored == Some(true) && text.starts_with('/') => {
                message.mark(text, Class::Words);
                via = Some(Via::Command);
            }
            "text" if part.ignored == Some(true) => {
                message.mark(text, Class::Context("notice to the user", Role::Background));
            }
            "text" if part.synthetic == Some(true) => {
                let is_alone = parts.len() == 1 && !part.metadata.is_present();
                if let Some(class) = background_report(reader, text, sink) {
                    message.mark(text, class);
                } else if is_alone && reader.plan.is_proposed {
                    message.mark(text, plan_answer(reader, text, sink));
                } else {
                    let comment = part.metadata.field("opencodeComment").field("comment").text();
                    add_synthetic(&mut message, text, comment.filled());
                }
            }
            // What the user types is one part, so an element in a part of its own was added to it.
            "text" if has_prose && is_unknown_element(text) => {
                message.mark(text, Class::Unknown("part", Role::Attached));
            }
            "text" => add_typed(&mut message, text, reader.is_sub_agent),
            "subtask" => {
                add_typed(&mut message, &part.prompt, reader.is_sub_agent);
                via = Some(Via::Command);
            }
            "file" if !part.is_media() => files.push(part),
            _ => other_part(part, sink),
        }
    }
    reader.prompt(created, message, via, sink);
    files.into_iter().for_each(|file| attached_file(file, parts, sink));
}

/// Keeps the text or else the name of a file, unless the engine has put that in a synthetic part.
fn attached_file(file: &Part<'_>, parts: &[Part<'_>], sink: &mut Sink<'_>) {
    let is_told = |text: &str| {
        let mut added = parts.iter().filter(|part| part.synthetic == Some(true));
        !text.is_empty() && added.any(|part| part.text.contains(text))
    };
    let url = file.url.text();
    match inline_text(&url) {
        Some(text) if is_told(&text) => sink.context(&text, Class::COPY),
        Some(text) => sink.context(&text, Class::Context("attached file", Role::Attached)),
        None if url.is_empty() || url.starts_with("data:") => {
            sink.unknown_record("file", file.json)
        }
        None if is_told(&file.filename) => sink.context(&url, Class::COPY),
        None => sink.context(&url, ATTACHMENT_NAME),
    }
}

/// Reports the end of a sub-agent that worked in the background, if that is what `text` tells of.
fn background_report(
    reader: &Reader<'_>,
    text: &str,
    sink: &mut Sink<'_>,
) -> Option<Class<'static>> {
    let task = Element::only(text).filter(|element| element.tag == "task")?;
    let (report, outcome) = match inside(task.inner, "task_result") {
        Some(report) => (report, Outcome::Succeeded),
        None => (inside(task.inner, "task_error")?, Outcome::Failed),
    };
    tools::sub_agent_ended(reader.call_of(task.attribute("id")?), report, outcome, sink);
    Some(Class::COPY)
}

/// What the user answered when asked to approve a plan. The engine marks even a typed answer as
/// synthetic.
fn plan_answer(reader: &Reader<'_>, answer: &str, sink: &mut Sink<'_>) -> Class<'static> {
    match reader.variant.plan_exit {
        PlanExit::AsksUser { approval, .. } if answer == approval => {
            if let Some(text) = reader.plan.text.clone() {
                sink.emit(EntryKind::PlanApproved { text });
            }
            Class::Context("plan approval", Role::Prompt)
        }
        PlanExit::AsksUser { refusal, .. } if answer == refusal => {
            Class::Context("plan refusal", Role::Prompt)
        }
        _ => Class::Words,
    }
}

fn assistant(
    reader: &mut Reader<'_>,
    message: &Message<'_>,
    parts: &[Part<'_>],
    sink: &mut Sink<'_>,
) {
    let Times { created, completed, .. } = message.time;
    reader.reply(created, completed.is_some(), &message.agent);
    reader.busy_until = completed.unwrap_or(i64::MAX);
    // A synthetic part of a reply shows progress. It may be removed again, so it takes no number.
    for (index, part) in parts.iter().filter(|part| part.synthetic != Some(true)).enumerate() {
        reader.begin(created, &message.role, &format!("{index}/{}", &*part.call), sink);
        let is_growing = completed.is_none() && part.time.is_some_and(|time| time.end.is_none());
        match &*part.kind {
            "text" | "reasoning" if is_growing => sink.unfinished_bytes += part.text.len() as u64,
            "text" if message.summary.json() == "true" => {
                sink.emit(EntryKind::Compacted { summary: part.text.to_string() });
            }
            "text" => sink.assistant(&part.text),
            "reasoning" => sink.omitted(Omission::Reasoning, part.text.len() as u64),
            "tool" => tool(reader, part, sink),
            _ => other_part(part, sink),
        }
    }
    reader.begin(created, &message.role, "", sink);
    let data = message.error.field("data");
    if &*message.error.field("name").text() == "MessageAbortedError" {
        sink.emit(EntryKind::Interrupted);
    } else if data.field("statusCode").parse() == Some(429) {
        sink.emit(EntryKind::limit(data.field("message").text().into_string()));
    } else {
        sink.failure(data.field("message").text().filled().unwrap_or(message.error.json()));
    }
}

fn tool(reader: &mut Reader<'_>, part: &Part<'_>, sink: &mut Sink<'_>) {
    let State { status, input, output, error, metadata, attachments } = &part.state;
    let state = match &**status {
        // Its input is still being written.
        "pending" => return,
        "completed" => {
            let media_bytes = Some(attachments.bytes()).filter(|&bytes| bytes > "[]".len() as u64);
            CallState::Completed { output, media_bytes }
        }
        "error" => failure(error),
        _ => CallState::Running,
    };
    let (id, name) = (&*part.call, &*part.tool);
    ToolCall { id, name, input: *input, metadata: *metadata, state }.report(reader, sink);
}

fn failure(error: &str) -> CallState<'_> {
    let rejection = error.trim_start_matches("Error: ").strip_prefix(REJECTION);
    let outcome = match rejection {
        Some(_) => Outcome::Rejected,
        None if error.ends_with(tools::DISMISSAL) => Outcome::Rejected,
        None if error.starts_with("Tool execution aborted") => Outcome::Stopped,
        None => Outcome::Failed,
    };
    let feedback = rejection.and_then(|rest| rest.strip_prefix(" with the following feedback: "));
    CallState::Failed { error, outcome, feedback }
}

fn other_part(part: &Part<'_>, sink: &mut Sink<'_>) {
    match &*part.kind {
        "file" if part.is_media() => sink.media(&part.mime, part.url.bytes()),
        known if BOOKKEEPING.contains(&known) => {}
        unknown => sink.unknown_record(unknown, part.json),
    }
}
