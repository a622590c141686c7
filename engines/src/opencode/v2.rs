//! The messages of opencode 2, each of which is one record with a type.

use serde::Deserialize;

use super::prompt::{ATTACHMENT_NAME, add_synthetic, add_typed};
use super::read::Reader;
use super::session::{Times, Tokens, timestamp};
use super::tools::{self, CallState, ToolCall};
use crate::reading::json::{Raw, Text};
use crate::reading::text::inside;
use crate::reading::tools::exit_outcome;
use crate::reading::{Class, Element, Partition, Role, Sink};
use crate::{EntryKind, Omission, Outcome, Via};

/// A shorter wait before the next try is a passing error, not a limit to hand off at.
const LONG_WAIT_MS: i64 = 60_000;
/// Starts the copy of a `shell` message that is made for the model.
const USER_COMMAND: &str = "The following shell command was executed by the user:";

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    #[serde(skip)]
    pub(super) json: &'a str,
    pub(super) id: Text<'a>,
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) time: Times,
    pub(super) content: Vec<Raw<'a>>,
    text: Text<'a>,
    description: Text<'a>,
    metadata: Raw<'a>,
    files: Vec<File<'a>>,
    skills: Vec<Content<'a>>,
    agent: Text<'a>,
    finish: Text<'a>,
    error: Option<Failure<'a>>,
    retry: Option<Retry<'a>>,
    tokens: Tokens,
    cost: Option<f64>,
    status: Text<'a>,
    summary: Text<'a>,
    outcome: Text<'a>,
    command: Text<'a>,
    exit: Raw<'a>,
    output: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct File<'a> {
    mime: Text<'a>,
    name: Text<'a>,
    source: Content<'a>,
    data: Raw<'a>,
    bytes: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Content<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    uri: Text<'a>,
    id: Text<'a>,
    name: Text<'a>,
    state: State<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct State<'a> {
    status: Text<'a>,
    input: Raw<'a>,
    content: Raw<'a>,
    metadata: Raw<'a>,
    error: Failure<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Failure<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    message: Text<'a>,
    status: Option<u16>,
    retry_after_ms: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Retry<'a> {
    at: i64,
    error: Failure<'a>,
}

impl Failure<'_> {
    /// The limit that it tells of, if it does, which was met at the time `at`.
    fn limit(&self, at: i64, resumes: bool) -> Option<EntryKind> {
        let is_limit = self.kind.ends_with("-limit") || &*self.kind == "provider.quota";
        (is_limit || self.status == Some(429)).then(|| EntryKind::Limit {
            text: self.message.to_string(),
            resets_at: self.retry_after_ms.and_then(|wait| timestamp(at.saturating_add(wait))),
            resumes,
        })
    }

    /// Reports it as what ended a turn at the time `at`.
    fn report(&self, at: i64, sink: &mut Sink<'_>) {
        match self.limit(at, false) {
            _ if &*self.kind == "aborted" => drop(sink.emit(EntryKind::Interrupted)),
            Some(limit) => drop(sink.emit(limit)),
            None => sink.failure(self.message.filled().unwrap_or(&self.kind)),
        }
    }
}

/// Reports a message. Of one that is undone, only the spend stands.
pub(super) fn read(
    reader: &mut Reader<'_>,
    message: &Message<'_>,
    is_undone: bool,
    sink: &mut Sink<'_>,
) {
    let Times { created, completed, .. } = message.time;
    if !is_undone {
        reader.begin(reader.queued_at(&message.id).unwrap_or(created), &message.kind, "", sink);
        // How a reply ended decides what the next message means, so most are read again.
        let is_final = completed.is_some() && &*message.finish == "stop";
        match &*message.kind {
            "user" | "synthetic" => {
                let parts = text_parts(message, sink);
                let (text, via) = input(reader, message, &parts, sink);
                reader.prompt(created, text, via, sink);
            }
            "system" => sink.context(&message.text, Class::Context("system", Role::Background)),
            "skill" => sink.context(&message.text, Class::Context("skill", Role::Background)),
            "assistant" => assistant(reader, message, sink),
            "shell" => user_command(reader, message, sink),
            "compaction" => match &*message.status {
                "completed" => drop(sink.emit(EntryKind::compacted(message.summary.to_string()))),
                "running" => reader.still_running(created),
                _ => {}
            },
            "idle" => idle(reader, message, sink),
            "agent-switched" | "model-switched" | "location-switched" => {}
            unknown => sink.unknown_record(unknown, message.json),
        }
        reader.advance(created, is_final || &*message.kind == "idle");
    }
    if completed.is_some() || &*message.kind == "compaction" {
        let amount = message.tokens.costing(message.cost);
        reader.spend(created, completed.unwrap_or(created), amount, sink);
    }
}

/// Reports a message that waits in the queue, where it stays if the turn is interrupted.
pub(super) fn read_queued(reader: &mut Reader<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
    reader.begin(message.time.created, &message.kind, "", sink);
    match &*message.kind {
        "user" | "synthetic" => {
            let parts = text_parts(message, sink);
            let (text, via) = input(reader, message, &parts, sink);
            let entry = sink.message(text, via.unwrap_or(Via::MidTurn));
            reader.enqueue(&message.id, message.time.created, entry);
        }
        "compaction" | "move" => {}
        unknown => sink.unknown_record(unknown, message.json),
    }
}

/// The texts that a message under the user's role has as parts, and not in its `text` too. Parts of
/// other kinds, and a message in which nothing is found, are kept as unknown.
fn text_parts<'a>(message: &Message<'a>, sink: &mut Sink<'_>) -> Vec<Text<'a>> {
    let Message { text, content, files, skills, .. } = message;
    if text.is_empty() && content.is_empty() && files.is_empty() && skills.is_empty() {
        sink.unknown_record(&message.kind, message.json);
    }
    let mut texts = Vec::new();
    for json in content {
        let part: Content<'_> = json.or_default();
        match &*part.kind {
            "text" if part.text.is_empty() => sink.textless(*json),
            "text" if text.contains(&*part.text) => sink.context(&part.text, Class::COPY),
            "text" => texts.push(part.text),
            unknown => sink.unknown_record(&format!("user/{unknown}"), json.json()),
        }
    }
    texts
}

/// Sorts a message under the user's role, and reports what it holds besides text.
fn input<'a>(
    reader: &Reader<'_>,
    message: &'a Message<'_>,
    parts: &'a [Text<'_>],
    sink: &mut Sink<'_>,
) -> (Partition<'a>, Option<Via>) {
    let (text, is_user) = (&*message.text, &*message.kind == "user");
    let (mut partition, mut via) = (Partition::new(), None);
    let source = message.metadata.field("source").text();
    // Only the message that sets a goal has a description. Reminders repeat its objective.
    let sets_goal = &*source == "goal" && (is_user || !message.description.is_empty());
    if let Some(objective) = inside(text, "untrusted_objective").filter(|_| sets_goal) {
        partition.add(text);
        let typed = objective.trim().replace("&lt;", "<").replace("&gt;", ">");
        partition.substitute(objective, typed.replace("&amp;", "&"));
        partition.mark(text, Class::Context("goal", Role::Background));
        via = Some(Via::Goal);
    } else if message.metadata.field("schedule").is_present() {
        partition.mark(text, Class::Context("scheduled prompt", Role::Prompt));
    } else if is_user {
        add_typed(&mut partition, text, reader.is_sub_agent);
    } else if text.starts_with(USER_COMMAND) || background_report(reader, message, sink).is_some() {
        partition.mark(text, Class::COPY);
    } else {
        add_synthetic(&mut partition, text, None);
    }
    for part in parts {
        match is_user {
            true => add_typed(&mut partition, part, reader.is_sub_agent),
            false => add_synthetic(&mut partition, part, None),
        }
    }
    for skill in &message.skills {
        partition.mark(&skill.text, Class::Context("skill", Role::Background));
    }
    for File { mime, name, source, data, bytes } in &message.files {
        match source.uri.filled() {
            _ if !mime.starts_with("text/") && &**mime != "application/x-directory" => {
                sink.media(mime, bytes.unwrap_or(data.bytes()));
            }
            Some(uri) => partition.mark(uri, ATTACHMENT_NAME),
            None => sink.missing(&format!("the text of the attachment {}", &**name)),
        }
    }
    (partition, via)
}

/// Reports the end of a background command or sub-agent, if that is what the message tells of.
fn background_report(
    reader: &Reader<'_>,
    message: &Message<'_>,
    sink: &mut Sink<'_>,
) -> Option<()> {
    let (report, metadata) = (Element::only(&message.text)?, message.metadata);
    let outcome = match &*metadata.field("state").text() {
        "completed" => metadata.field("exit").parse().map_or(Outcome::Succeeded, exit_outcome),
        "cancelled" => Outcome::Stopped,
        _ => Outcome::Failed,
    };
    match report.tag {
        "subagent" => {
            let call = reader.call_of(&metadata.field("childID").text());
            tools::sub_agent_ended(call, tools::body(&report), outcome, sink);
        }
        "shell" => {
            let call = reader.call_of(&metadata.field("shellID").text())?;
            sink.result(call, tools::body(&report).to_owned(), outcome);
        }
        _ => return None,
    }
    Some(())
}

fn assistant(reader: &mut Reader<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
    let Times { created, streamed, completed, .. } = message.time;
    reader.reply(created, completed.is_some(), &message.agent);
    let goes_on = completed.is_none() || &*message.finish == "tool-calls";
    reader.busy_until = if goes_on && message.error.is_none() { i64::MAX } else { 0 };
    for (index, json) in message.content.iter().enumerate() {
        let part: Content<'_> = json.or_default();
        reader.begin(created, &message.kind, &format!("{index}/{}", &*part.id), sink);
        let is_growing = completed.or(streamed).is_none() && index + 1 == message.content.len();
        match &*part.kind {
            "text" | "reasoning" if is_growing => sink.unfinished_bytes += part.text.len() as u64,
            "text" => sink.assistant(&part.text),
            "reasoning" => sink.omitted(Omission::Reasoning, part.text.len() as u64),
            "tool" => tool(reader, &part, sink),
            unknown => sink.unknown_record(unknown, json.json()),
        }
    }
    reader.begin(created, &message.kind, "", sink);
    reader.has_reported_end = match (&message.error, &message.retry) {
        (Some(error), _) => {
            error.report(created, sink);
            true
        }
        (None, Some(Retry { at, error })) if at.saturating_sub(created) >= LONG_WAIT_MS => {
            error.limit(created, true).map(|limit| sink.emit(limit)).is_some()
        }
        _ => false,
    };
}

fn tool(reader: &mut Reader<'_>, part: &Content<'_>, sink: &mut Sink<'_>) {
    let State { status, input, content, metadata, error } = &part.state;
    let content: Vec<Content<'_>> = content.or_default();
    let texts: Vec<_> = content.iter().filter_map(|item| item.text.filled()).collect();
    let output = texts.join("\n");
    let state = match &**status {
        // Its input is still being written.
        "streaming" => return,
        "completed" => {
            let bytes = content.iter().map(|item| item.uri.len() as u64).sum();
            CallState::Completed { output: &output, media_bytes: (bytes > 0).then_some(bytes) }
        }
        "error" => failure(error),
        _ => CallState::Running,
    };
    let (id, name) = (&*part.id, &*part.name);
    ToolCall { id, name, input: *input, metadata: *metadata, state }.report(reader, sink);
}

fn failure<'a>(failure: &'a Failure<'_>) -> CallState<'a> {
    let error = &*failure.message;
    let (outcome, feedback) = match &*failure.kind {
        // The message is the user's feedback, unless it was a rule that refused.
        "permission.rejected" if error.starts_with("Permission denied") => (Outcome::Failed, None),
        "permission.rejected" => (Outcome::Rejected, Some(error)),
        _ if [tools::DISMISSAL, "The user declined this tool call"].contains(&error) => {
            (Outcome::Rejected, None)
        }
        "aborted" | "tool.interrupted" => (Outcome::Stopped, None),
        _ => (Outcome::Failed, None),
    };
    CallState::Failed { error, outcome, feedback }
}

fn user_command(reader: &mut Reader<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
    let call = format!("shell-{}", message.time.created);
    sink.user_command(&call, &message.command);
    let outcome = match &*message.status {
        "running" => return reader.still_running(message.time.created),
        "exited" => message.exit.parse().map_or(Outcome::Unknown, exit_outcome),
        _ => Outcome::Stopped,
    };
    sink.result(&call, message.output.field("output").text().into_string(), outcome);
}

/// The end of a turn. It repeats what the last reply said, unless the turn ended between replies.
fn idle(reader: &mut Reader<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
    reader.busy_until = 0;
    match &message.error {
        _ if std::mem::take(&mut reader.has_reported_end) => {}
        _ if &*message.outcome == "interrupted" => drop(sink.emit(EntryKind::Interrupted)),
        Some(error) => error.report(message.time.created, sink),
        None => {}
    }
}
