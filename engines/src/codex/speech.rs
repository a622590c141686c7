//! Tells what the user typed from what Codex wrote under the user's role.

use serde::Deserialize;

use super::attachments;
use super::envelope::{EDITOR, Envelope, FILES, REQUEST_FOR_CODEX};
use super::wire::{Payload, parts};
use crate::reading::element::opening_tag;
use crate::reading::json::{Raw, parse};
use crate::reading::text::{append_line, inside};
use crate::reading::{Class, Element, Partition, Role, Sink};
use crate::{EntryKind, SEED_MARK};

const SUMMARY_START: &str = "Another language model started to solve this problem";
pub(super) const PARENTS_TASK: Class<'static> = Class::Context("parent's task", Role::Prompt);

/// How the engine's own messages start, in versions that don't mark them.
const NOTICES: &[&str] = &[
    "# AGENTS.md instructions",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "Warning: Your account was flagged",
    "You were originally given instructions from a user over one or more turns",
    "You are performing a CONTEXT CHECKPOINT COMPACTION",
    "You have exceeded the maximum number of tokens",
    SUMMARY_START,
];

/// Elements that the engine, a hook, a timer or another thread sends under the user's role.
const WRAPPERS: &[(&str, Role)] = &[
    ("<codex_delegation>", Role::Prompt),
    ("<codex_internal_context>", Role::Background),
    ("<environment_context>", Role::Background),
    ("<heartbeat>", Role::Prompt),
    ("<hook_prompt>", Role::Background),
    ("<in-app-browser-context>", Role::Background),
    ("<local-command-stdout>", Role::Background),
    ("<recommended_plugins>", Role::Background),
    ("<skill>", Role::Background),
    ("<task-notification>", Role::Background),
    ("<turn_aborted>", Role::Background),
    ("<user_instructions>", Role::Background),
    ("<user_shell_command>", Role::Background),
];

/// Those of them that the engine sends as parts of their own, and never adds to what was typed.
const SENT_APART: &[&str] = &[
    "codex_internal_context",
    "environment_context",
    "hook_prompt",
    "skill",
    "turn_aborted",
    "user_instructions",
    "user_shell_command",
];

/// How the kinds start of the developer messages that only describe the engine and its tools.
const VENDOR_KINDS: &[&str] = &[
    "collaboration_mode.",
    "exec.",
    "generic.turn_aborted",
    "host_skills.",
    "model.",
    "multi_agent.",
    "permissions.",
    "tools.",
];

/// Reports all in a message to the model that was not sent as the user's input, and gives that.
pub(super) fn input_of(message: &Payload<'_>, sink: &mut Sink<'_>) -> String {
    let kinds: Vec<String> = message.metadata.field("content_item_kinds").or_default();
    let mut input = String::new();
    for (index, part) in parts(message.content).iter().enumerate() {
        let (text, kind) = (&*part.text, kinds.get(index).map(String::as_str));
        if part.image_url.is_present() {
            sink.media("image", part.image_url.bytes());
        } else if part.kind.contains("audio") {
            sink.media("audio/*", 0);
        } else if text.is_empty() {
            keep_part(message, index, &part.kind, sink);
        } else if let Some(report) = report(text).filter(|_| kind != Some("user.text")) {
            sink.emit(EntryKind::Report { text: report.trim().to_owned() });
        } else if &*message.role != "user" {
            sink.context(text, developer_class(text, kind.unwrap_or_default()));
        } else if let Some(class) = injected_class(text, kind) {
            sink.context(text, class);
        } else {
            append_line(&mut input, text);
        }
    }
    input
}

/// Keeps what a `UserMessage` holds besides text, and besides what the message to the model repeats.
pub(super) fn keep_unknown_parts(item: &Payload<'_>, json: &str, sink: &mut Sink<'_>) {
    let parts = parts(item.content);
    if parts.is_empty() {
        sink.unknown_record(&item.kind, json);
    }
    for (index, part) in parts.iter().enumerate() {
        let kind = part.kind.trim_start_matches("local_");
        if part.text.is_empty() && !matches!(kind, "image" | "audio" | "skill" | "mention") {
            keep_part(item, index, kind, sink);
        }
    }
}

/// Keeps a part in which no text was found.
fn keep_part(message: &Payload<'_>, index: usize, kind: &str, sink: &mut Sink<'_>) {
    let listed: Vec<Raw<'_>> = message.content.or_default();
    let part = listed.get(index).copied().unwrap_or(message.content);
    if kind.ends_with("text") {
        sink.textless(part);
    } else {
        sink.unknown_record(&format!("message/{kind}"), part.json());
    }
}

fn developer_class(text: &str, kind: &str) -> Class<'static> {
    let is_vendors = VENDOR_KINDS.iter().any(|start| kind.starts_with(start));
    if is_vendors && !text.contains(SEED_MARK) {
        Class::Boilerplate("the engine's instructions")
    } else {
        Class::Context("developer message", Role::Background)
    }
}

/// The class of a part that is not input. Where no kind says so its shape does, and if the user did
/// type such a text, the event that repeats it says so.
fn injected_class<'a>(text: &str, kind: Option<&'a str>) -> Option<Class<'a>> {
    let tag = opening_tag(text).filter(|_| text.trim_end().ends_with('>'));
    if text == "</image>" || (tag == Some("image") && !text.contains('\n')) {
        return Some(Class::MARKUP);
    }
    if kind == Some("user.text") {
        return None;
    }
    let notice = NOTICES.iter().find(|start| text.starts_with(**start));
    let known = notice.map(|start| Class::Context(start, Role::Background));
    match known.or_else(|| wrapper_class(tag?)) {
        // A timer's prompt is sent as input, so an event may repeat it.
        Some(Class::Context(_, Role::Prompt)) if kind.is_none() => None,
        None if kind.is_some() || tag.is_some() => {
            Some(Class::Unknown(kind.unwrap_or("message"), Role::Background))
        }
        known => known,
    }
}

pub(super) fn wrapper_class(tag: &str) -> Option<Class<'static>> {
    let known = WRAPPERS.iter().find(|(shape, _)| shape.trim_matches(['<', '>']) == tag);
    known.map(|&(shape, role)| Class::Context(shape, role))
}

/// What a sub-agent or a `/review` found.
fn report(text: &str) -> Option<&str> {
    match opening_tag(text)? {
        tag @ "subagent_notification" => inside(text, tag),
        "user_action" => inside(text, "results"),
        _ => None,
    }
}

/// Divides what was sent as the user's input, or set as their goal.
pub(super) fn partition<'a>(input: &'a str, sink: &mut Sink<'_>) -> Partition<'a> {
    let mut message = Partition::of(input);
    if input.starts_with("Automation: ") && input.contains("\nAutomation ID: ") {
        message.mark(input, Class::Context("automation", Role::Prompt));
        return message;
    }
    let envelope = Envelope::of(input);
    let mut has_attachments = envelope.as_ref().is_some_and(|it| it.mark(&mut message, sink));
    let request = envelope.map_or(input, |envelope| envelope.request);
    mark_spoken(&mut message, request);
    let opens_with_prose = opening_tag(request).is_none();
    let typed = message.mark_wrappers(request, |element| match element.tag {
        "send_user_message_question_reply" => replies(element.inner, sink).map(|()| Class::COPY),
        tag if opens_with_prose && SENT_APART.contains(&tag) => None,
        tag => wrapper_class(tag),
    });
    has_attachments |= attachments::resolve_all(&mut message, typed, sink);
    if has_attachments {
        message.identify_by(input);
    }
    message.mark(typed, Class::Words);
    message
}

/// A request that the user spoke comes with the talk that led to it.
fn mark_spoken<'a>(message: &mut Partition<'a>, text: &'a str) {
    let Some(element) = Element::only(text).filter(|it| it.tag == "realtime_delegation") else {
        return;
    };
    if let Some(input) = inside(element.inner, "input") {
        let spoken = input.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
        message.substitute(input, spoken);
    }
    let opening = text.find("<input>").map_or("", |at| &text[..at + "<input>".len()]);
    message.mark(opening, Class::Context("<realtime_delegation>", Role::Background));
    message.mark(text, Class::Context("<realtime_delegation>", Role::Attached));
}

/// The part of an input from which the ids of later entries derive. Stored ids depend on it.
pub(super) fn naming_part(input: &str) -> &str {
    let has_context = [EDITOR, FILES].iter().any(|start| input.trim_start().starts_with(start));
    let split = has_context.then(|| input.split_once(&format!("{REQUEST_FOR_CODEX}\n")));
    split.flatten().map_or(input, |(_, request)| request)
}

/// Reports the answers in a reply to questions that were asked in passing.
fn replies(json: &str, sink: &mut Sink<'_>) -> Option<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reply {
        answer: String,
        question_item_id: String,
    }
    for reply in parse::<Vec<Reply>>(json)? {
        let (_tool, call, index): (String, String, u64) =
            parse(&reply.question_item_id).unwrap_or_default();
        sink.answer(&call, &index.to_string(), reply.answer);
    }
    Some(())
}

/// A compaction's summary, without the fixed preamble.
pub(super) fn summary(message: &str) -> &str {
    match message.split_once('\n') {
        Some((first, summary)) if first.starts_with(SUMMARY_START) => summary,
        _ => message,
    }
}
