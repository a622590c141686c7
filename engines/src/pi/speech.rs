//! The messages that reach pi's model under the user's role.

use super::wire::{Block, blocks};
use crate::Via;
use crate::reading::json::{Raw, parse};
use crate::reading::{Class, Element, Partition, Role, Sink};

/// Reports a message of the user's, and gives the id of the entry with their words.
pub(super) fn user(content: Raw<'_>, via: Via, sink: &mut Sink<'_>) -> Option<String> {
    let blocks = blocks(content);
    let texts = || blocks.iter().filter(|block| &*block.kind == "text").map(|block| &*block.text);
    let mut message = partition(texts(), Role::Attached);
    if message.words().trim().is_empty() {
        message = partition(texts(), Role::Prompt);
    }
    let id = sink.message(message, via);
    blocks.iter().for_each(|block| report_unless_text(block, sink));
    id
}

/// Reports a message that an extension sent.
pub(super) fn extension(content: Raw<'_>, sink: &mut Sink<'_>) {
    for block in blocks(content) {
        sink.context(&block.text, Class::Context("extension message", Role::Background));
        report_unless_text(&block, sink);
    }
}

/// pi expands `@file` arguments and `/skill:name` into the text itself.
fn partition<'a>(texts: impl Iterator<Item = &'a str>, files: Role) -> Partition<'a> {
    let mut message = Partition::new();
    for text in texts {
        message.add(text);
        if let Some((command, skill, rest)) = skill(text) {
            message.mark(skill, Class::Context("<skill>", Role::Background));
            message.substitute(rest, format!("{command} {}", rest.trim()).trim_end().to_owned());
            continue;
        }
        let typed = message.mark_wrappers(text, |element| {
            let path = element.attribute("name").filter(|_| element.tag == "file")?;
            let is_absolute = path.starts_with('/') || path.contains(":\\");
            is_absolute.then_some(Class::Context("<file>", files))
        });
        message.mark(typed, Class::Words);
    }
    message
}

/// The command that was typed, the skill that it became, and the words after it.
fn skill(text: &str) -> Option<(String, &str, &str)> {
    let (element, rest) = Element::first(text).filter(|(element, _)| element.tag == "skill")?;
    let name = element.attribute("location").and(element.attribute("name"))?;
    Some((format!("/skill:{name}"), element.whole, rest))
}

pub(super) fn report_unless_text(block: &Block<'_>, sink: &mut Sink<'_>) {
    match &*block.kind {
        "text" if block.text.is_empty() => sink.textless(parse(block.json).unwrap_or_default()),
        "text" => {}
        _ if block.data.is_present() && !block.mime_type.is_empty() => {
            sink.media(&block.mime_type, block.data.bytes());
        }
        unknown => sink.unknown_record(&format!("content/{unknown}"), block.json),
    }
}
