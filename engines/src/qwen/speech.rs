//! Tells what the user typed from what Qwen Code wrote under the user's role.

use super::wire::Record;
use crate::Via;
use crate::gemini::hook::without_entities;
use crate::gemini::speech::{Sifted, report_unless_text, split_files};
use crate::gemini::wire::Part;
use crate::reading::json::{Raw, Text};
use crate::reading::{Class, Element, Role, Sink};

const HOOK_START: &str = "<qwen:user-prompt-submit-context>\n";
const HOOK_END: &str = "\n</qwen:user-prompt-submit-context>";

/// Reports a record under the user's role, and gives the entry of the user's words.
/// `is_template` says that it holds what a slash command was expanded to.
pub(super) fn report(
    record: &Record<'_>,
    parts: &[Raw<'_>],
    is_template: bool,
    sink: &mut Sink<'_>,
) -> Option<String> {
    let text_of =
        |part: &Raw<'_>| part.parse::<String>().unwrap_or_else(|| part.field("text").display());
    let texts: Vec<String> = parts.iter().map(text_of).collect();
    // What the user types is the first part, even if it looks like an addition.
    let (additions, own): (Vec<_>, Vec<_>) = (texts.iter().enumerate())
        .map(|(index, text)| (addition(text).filter(|_| index > 0), text))
        .partition(|(addition, _)| addition.is_some());
    let own: Vec<Part<'_>> = own.iter().map(|(_, text)| Text::from(text.as_str()).into()).collect();

    // This is stored only if a hook added something, or for a message sent mid-turn.
    let shown = record.system_payload.field("displayText").text();
    let typed = split_files(&shown).0.trim();
    let first = texts.first().filter(|_| typed.is_empty() && &*record.provenance == "real_user");
    let sent = Sifted::of(&own, first.map_or(typed, String::as_str));
    let origin = format!("origin:{}/{}", &*record.provenance, &*record.subtype);
    let (message, via) = match class(record, &origin) {
        Class::Words if is_template => {
            let class = Class::Context("command's template", Role::Background);
            (sent.with_prompt_as(class), Via::Command)
        }
        Class::Words if !typed.is_empty() && !sent.prompt().trim().eq(typed) => (
            sent.with_typed(typed),
            if typed.starts_with('/') { Via::Command } else { Via::Prompt },
        ),
        class => (sent.with_prompt_as(class), Via::Prompt),
    };
    let via = if &*record.subtype == "mid_turn_user_message" { Via::MidTurn } else { via };
    let entry = sink.message(message, via);
    for (text, shape) in additions.into_iter().filter_map(|(addition, _)| addition) {
        sink.context(&text, Class::Context(shape, Role::Background));
    }
    if parts.is_empty() && typed.is_empty() {
        sink.unknown_record("user", record.json);
    }
    parts.iter().for_each(|part| report_unless_text(*part, "user", sink));
    entry
}

/// The class of the record's own text.
fn class<'a>(record: &Record<'_>, origin: &'a str) -> Class<'a> {
    match (&*record.subtype, &*record.provenance) {
        _ if record.is_sidechain == Some(true) => Class::Context("parent's task", Role::Prompt),
        ("cron", _) => Class::Context("scheduled prompt", Role::Prompt),
        ("goal_runtime", _) => Class::Context("goal's prompt", Role::Background),
        ("notification", _) => Class::Context("notification", Role::Background),
        ("" | "mid_turn_user_message" | "realtime_message", "" | "real_user") => Class::Words,
        _ => Class::Unknown(origin, Role::Prompt),
    }
}

/// The text and shape of a part that a hook or the engine added.
fn addition(text: &str) -> Option<(String, &'static str)> {
    match text.trim().strip_prefix(HOOK_START).and_then(|rest| rest.strip_suffix(HOOK_END)) {
        Some(context) => Some((without_entities(context), "hook's context")),
        None => Element::only(text)
            .filter(|element| element.tag == "system-reminder")
            .map(|_| (text.to_owned(), "<system-reminder>")),
    }
}
