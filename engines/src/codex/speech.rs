//! Tells what the user typed from what Codex wrote under the user's role.

use serde::Deserialize;

use super::wire::{Payload, parts};
use crate::reading::json::parse;
use crate::reading::sink::Sink;
use crate::reading::text::{append_line, inside, opening_tag};
use crate::{EntryKind, Omission};

const REPLY: &str = "send_user_message_question_reply";
const SUMMARY_START: &str = "Another language model started to solve this problem";

/// How the engine's own messages start, in versions that don't mark them.
const NOTICES: &[&str] = &[
    "# AGENTS.md instructions",
    "<image",
    "</image>",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "Warning: Your account was flagged",
    "You were originally given instructions from a user over one or more turns",
    "You are performing a CONTEXT CHECKPOINT COMPACTION",
    "You have exceeded the maximum number of tokens",
    SUMMARY_START,
];

/// Reports all in a message to the model that is not the user's words, and gives those.
pub(super) fn sift(message: &Payload<'_>, sink: &mut Sink<'_>) -> String {
    let kinds: Vec<String> = message.metadata.field("content_item_kinds").or_default();
    let mut words = String::new();
    for (index, part) in parts(message.content).iter().enumerate() {
        let is_typed = match kinds.get(index) {
            _ if &*message.role != "user" => false,
            Some(kind) => kind == "user.text" && !is_image_label(&part.text),
            None => !looks_injected(&part.text),
        };
        if part.image_url.is_present() {
            sink.omitted(Omission::Image, part.image_url.bytes());
        } else if is_typed {
            append_line(&mut words, &part.text);
        } else if let Some(text) = report(&part.text) {
            sink.emit(EntryKind::Report { text: text.trim().to_owned() });
        } else {
            sink.injected(&part.text);
        }
    }
    words
}

/// What a sub-agent or a `/review` found.
fn report(text: &str) -> Option<&str> {
    match opening_tag(text)? {
        tag @ "subagent_notification" => inside(text, tag),
        "user_action" => inside(text, "results"),
        _ => None,
    }
}

fn is_image_label(text: &str) -> bool {
    text == "</image>" || opening_tag(text) == Some("image") && text.ends_with('>')
}

/// If the user did type such a text, the event that repeats it says so.
fn looks_injected(text: &str) -> bool {
    let is_element = opening_tag(text).is_some() && text.trim_end().ends_with('>');
    is_element || NOTICES.iter().any(|start| text.starts_with(start))
}

/// Splits a prompt from an editor into what the editor added and what the user typed.
pub(super) fn split_context(text: &str) -> (&str, &str) {
    const CONTEXTS: [&str; 2] = ["# Context from my IDE setup:", "# Files mentioned by the user:"];
    let has_context = CONTEXTS.iter().any(|start| text.trim_start().starts_with(start));
    text.split_once("## My request for Codex:\n").filter(|_| has_context).unwrap_or(("", text))
}

/// Reports the answers in a message, if it is a reply to questions that were asked in passing.
pub(super) fn replies(text: &str, sink: &mut Sink<'_>) -> Option<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reply {
        answer: String,
        question_item_id: String,
    }
    opening_tag(text).filter(|tag| *tag == REPLY)?;
    for reply in parse::<Vec<Reply>>(inside(text, REPLY)?)? {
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
