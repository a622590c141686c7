//! Sorts the text under the user's role into the user's words and what was added to them.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

use crate::SEED_MARK;
use crate::reading::{Class, Element, Partition, Role};

const COMMENT: &str = "The user made the following comment regarding ";
const SELECTION: &str = "<system-reminder>Note: The user selected ";
/// Precedes the content of an attached file, and is all that names a file given with `--file`.
const ATTACHMENT: &str = "Called the Read tool with the following input: ";

/// Plugins send prompts through the same call as the user, so only their text gives them away.
const PLUGIN_HEADINGS: [&str; 5] = [
    "[SYSTEM DIRECTIVE: ",
    "[SYSTEM REMINDER - ",
    "[BACKGROUND TASK ",
    "[ALL BACKGROUND TASKS ",
    "[BOULDER CONTINUATION",
];
/// Ends every prompt that the plugin oh-my-opencode sends.
const PLUGIN_SIGNATURE: &str = "<!-- OMO_INTERNAL_INITIATOR -->";
const PLUGIN_TAGS: [&str; 6] = [
    "system-reminder",
    "dcp-system-reminder",
    "task-notification",
    "pty_exited",
    "ultrawork-mode",
    "environment_details",
];
pub(super) const ATTACHMENT_NAME: Class<'_> =
    Class::Context("name of an attached file", Role::Attached);
const FROM_PLUGIN: Class<'_> = Class::Context("plugin reminder", Role::Background);

/// Adds a text that is stored as the user's own, which it is unless it shows otherwise.
pub(super) fn add_typed<'a>(message: &mut Partition<'a>, text: &'a str, is_sub_agent: bool) {
    message.add(text);
    if is_sub_agent {
        return message.mark(text, Class::Context("parent agent's task", Role::Prompt));
    }
    // `run TEXT` quotes its argument. Only of a seed is it sure that the user didn't.
    let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    if let Some(seed) = quoted.filter(|inner| inner.starts_with(SEED_MARK)) {
        return message.substitute(text, seed.replace("\\\"", "\""));
    }
    let has_heading = PLUGIN_HEADINGS.iter().any(|heading| text.trim_start().starts_with(heading));
    if has_heading || text.trim_end().ends_with(PLUGIN_SIGNATURE) {
        return message.mark(text, FROM_PLUGIN);
    }
    let (banner, text) = split_banner(text);
    message.mark(banner, FROM_PLUGIN);
    let words = message.mark_wrappers(text, wrapper);
    message.mark(words, Class::Words);
}

/// A plugin that reacts to a keyword puts a banner such as `[search-mode]`, its orders and a rule
/// above the prompt.
fn split_banner(text: &str) -> (&str, &str) {
    const RULE: &str = "\n\n---\n\n";
    let mode = text.strip_prefix('[').and_then(|rest| rest.lines().next()?.strip_suffix("-mode]"));
    let end = text.find(RULE).filter(|_| mode.is_some_and(|name| !name.contains(' ')));
    text.split_at(end.map_or(0, |at| at + RULE.len()))
}

/// Whether the text is one element that no reader knows.
pub(super) fn is_unknown_element(text: &str) -> bool {
    Element::only(text).is_some_and(|element| wrapper(element).is_none())
}

/// The text in a `data:` URL, if that is what it holds.
pub(super) fn inline_text(url: &str) -> Option<String> {
    let (form, data) = url.strip_prefix("data:text/")?.split_once(',')?;
    let bytes = match form.ends_with(";base64") {
        true => BASE64_STANDARD.decode(data).ok()?,
        false => percent_decode_str(data).collect(),
    };
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// People write tags too, so an unknown one stays among their words.
fn wrapper(element: Element<'_>) -> Option<Class<'_>> {
    if element.whole.starts_with(SELECTION) {
        Some(Class::Context("editor selection", Role::Attached))
    } else if element.tag == "file" && element.attribute("name").is_some() {
        Some(Class::Context("attached file", Role::Attached))
    } else {
        PLUGIN_TAGS.contains(&element.tag).then_some(FROM_PLUGIN)
    }
}

/// Adds a text that the engine marks as not the user's. `comment` is the line comment in it, if
/// its metadata has one.
pub(super) fn add_synthetic<'a>(message: &mut Partition<'a>, text: &'a str, comment: Option<&str>) {
    message.add(text);
    let place = Class::Context("place of a line comment", Role::Attached);
    if let Some(comment) = comment {
        match text.trim_end().strip_suffix(comment.trim_end()) {
            Some(before) => message.mark(&text[before.len()..], Class::Words),
            None => message.substitute("", comment.to_owned()),
        }
        return message.mark(text, place);
    }
    if let Some((_, comment)) = text.strip_prefix(COMMENT).and_then(|rest| rest.split_once(": ")) {
        message.mark(comment, Class::Words);
        return message.mark(text, place);
    }
    if text.starts_with(ATTACHMENT) {
        return message.mark(text, ATTACHMENT_NAME);
    }
    let class = match Element::first(text) {
        Some((element, _)) if matches!(element.tag, "path" | "content") => {
            Class::Context("attached file", Role::Background)
        }
        Some((element, _)) => {
            wrapper(element).unwrap_or(Class::Unknown("synthetic", Role::Background))
        }
        None => Class::Context("synthetic text", Role::Background),
    };
    message.mark(text, class);
}
