//! The messages that reach Copilot's model under the user's role.
//!
//! `content` is what was typed. `transformedContent` is what was sent, with all that was added.

use super::find::folder_of;
use super::wire::Fields;
use crate::reading::files::read_within;
use crate::reading::json::Raw;
use crate::reading::limits::MAX_ATTACHMENT_BYTES;
use crate::reading::{Class, Element, Partition, Role, Sink};
use crate::{SEED_MARK, Via};

/// The first prompt at a launch. Transcripts hold it, so it can't change.
pub(super) const PLACEHOLDER: &str = "A hook gives the model the seed in place of this line. \
    A model that reads this line has no seed: say so, and do nothing.";
const PASTE: &str = "<pasted_content file=\"";

/// Reports a `user.message`, and gives the id of the entry with the user's words.
pub(super) fn report(data: &Fields<'_>, json: Raw<'_>, sink: &mut Sink<'_>) -> Option<String> {
    let (typed, sent) = (data.text("content"), data.text("transformedContent"));
    if typed.is_empty() && data.get("content").json() != "\"\"" {
        sink.unknown_record("user.message", json.json());
    }
    let origin = format!("origin:{}", data.text("source").split('-').next().unwrap_or_default());
    let class = match &*origin {
        _ if data.is("isAutopilotContinuation") => Class::Context("autopilot", Role::Background),
        "origin:" | "origin:user" => Class::Words,
        "origin:skill" => Class::Context("skill", Role::Background),
        "origin:system" => Class::Context("notice", Role::Background),
        "origin:agent" => Class::Context("another agent's message", Role::Prompt),
        "origin:schedule" => Class::Context("schedule", Role::Prompt),
        _ => Class::Unknown(&origin, Role::Prompt),
    };
    let mut message = Partition::of(&typed);
    message.add(&sent);
    typed.matches(PLACEHOLDER).for_each(|it| message.mark(it, Class::Boilerplate("placeholder")));
    let rest = mark_leading(&mut message, &sent);
    match rest.split_once(typed.trim()) {
        Some((before, after)) => {
            message.mark(&rest[before.len()..rest.len() - after.len()], Class::COPY);
            mark_leading(&mut message, after);
        }
        // At a launch, a hook put the seed in the place of a placeholder.
        None if typed.starts_with(SEED_MARK) && rest.starts_with(SEED_MARK) => {
            message.mark(&typed, Class::COPY);
            let seed = message.mark_wrappers(rest, addition);
            message.mark(seed, Class::Words);
        }
        None => message.mark(rest, Class::Context("expanded prompt", Role::Background)),
    }
    let lost = if class == Class::Words { restore_pastes(&mut message, &typed, sink) } else { 0 };
    message.mark(&typed, class);
    let via = if &*data.text("delivery") == "steering" { Via::MidTurn } else { Via::Prompt };
    let id = sink.message(message, via);
    (0..lost).for_each(|_| sink.missing("a pasted text whose file is gone or too large"));
    let attachments = data.get("attachments").or_default::<Vec<Raw<'_>>>();
    attachments.into_iter().for_each(|it| attachment(it, sink));
    id
}

fn addition(element: Element<'_>) -> Option<Class<'_>> {
    match element.tag {
        "current_datetime" => Some(Class::Boilerplate("time")),
        "system_reminder" | "reminder" => Some(Class::Context("reminder", Role::Background)),
        _ => None,
    }
}

/// Marks the additions that `text` starts with, and gives the rest.
fn mark_leading<'a>(message: &mut Partition<'a>, mut text: &'a str) -> &'a str {
    while let Some((element, rest)) = Element::first(text)
        && let Some(class) = addition(element)
    {
        message.mark(element.inner, class);
        message.mark(element.whole, Class::MARKUP);
        text = rest;
    }
    text.trim_start()
}

/// A long paste is saved in the session's folder, and a tag stands for it. Counts those that are lost.
fn restore_pastes<'a>(message: &mut Partition<'a>, typed: &'a str, sink: &Sink<'_>) -> usize {
    let folder = folder_of(&sink.conversation.path).map(|folder| folder.join("files"));
    let mut lost = 0;
    for (at, _) in typed.match_indices(PASTE) {
        let tag = typed[at..].split_inclusive(['>', '\n']).next().filter(|it| it.ends_with("/>"));
        let Some(tag) = tag else { continue };
        let named = tag[PASTE.len()..].split('"').next().unwrap_or_default();
        message.identify_by(typed);
        match folder.as_deref().and_then(|it| read_within(it, named, MAX_ATTACHMENT_BYTES)) {
            Some(words) => message.substitute(tag, words),
            None => lost += 1,
        }
    }
    lost
}

fn attachment(json: Raw<'_>, sink: &mut Sink<'_>) {
    let fields = Fields::of(json);
    match &*fields.text("type") {
        "blob" => {
            let bytes = fields.get("byteLength").parse().unwrap_or(json.bytes());
            sink.media(&fields.text("mimeType"), bytes);
        }
        "selection" => {
            sink.context(&fields.text("text"), Class::Context("selection", Role::Attached));
        }
        "file" | "directory" => {
            sink.context(&fields.text("path"), Class::Context("attached path", Role::Attached));
        }
        kind if kind.starts_with("github_") || kind == "extension_context" => {
            sink.record(json.json(), Class::Context("attachment", Role::Attached));
        }
        unknown => sink.unknown_record(&format!("attachment/{unknown}"), json.json()),
    }
}
