//! Which of the text under the user's role is the user's words.

use crate::Via;
use crate::reading::{Class, Element, Partition, Role};

const APPROVAL: &str =
    "The user approved switching to act mode. Continue with the approved plan now.";
/// How the prompts start that Cline writes itself, and wraps as it does the user's.
const OWN_PROMPTS: [&str; 2] =
    ["[TASK RESUMPTION] ", "System-delivered teammate async run updates:\n"];

/// Whether this is what Cline says when the user leaves plan mode to have the plan carried out.
pub(super) fn is_approval(text: &str) -> bool {
    let mut message = Partition::of(text);
    mark(&mut message, text, Class::Words, None);
    message.words() == APPROVAL
}

/// Adds one text to a message. `typed` is the class of what was given at the prompt, and `origin`
/// is what the message's metadata says that it is.
pub(super) fn mark<'a>(
    message: &mut Partition<'a>,
    text: &'a str,
    typed: Class<'a>,
    origin: Option<&'a str>,
) -> Via {
    message.add(text);
    let mut via = Via::Prompt;
    let mut rest = without_context(message, text);
    let mut is_wrapped = false;
    while let Some(element) = Element::only(rest) {
        let opening = &element.whole[..element.whole.find('>').map_or(0, |at| at + 1)];
        match (element.tag, element.attribute("slash")) {
            ("user_input", _) if !is_wrapped => message.mark(opening, Class::MARKUP),
            ("user_command", Some(name)) => {
                message.substitute(opening, format!("/{name} "));
                via = Via::Command;
            }
            _ => break,
        }
        message.mark(&element.whole[opening.len() + element.inner.len()..], Class::MARKUP);
        (rest, is_wrapped) = (without_context(message, element.inner), true);
        if via == Via::Command {
            break;
        }
    }
    let class = match origin {
        _ if OWN_PROMPTS.iter().any(|start| rest.starts_with(start)) => {
            Class::Context("notice", Role::Prompt)
        }
        _ if is_wrapped => typed,
        Some(origin) => Class::Unknown(origin, Role::Background),
        None if rest.starts_with("[SYSTEM] ") => Class::Context("reminder", Role::Background),
        None if Element::only(rest).is_some() => Class::UNMARKED,
        None => typed,
    };
    message.mark(rest, class);
    via
}

fn without_context<'a>(message: &mut Partition<'a>, text: &'a str) -> &'a str {
    message.mark_wrappers(text, |element| match element.tag {
        "mode_notice" => Some(Class::Context("<mode_notice>", Role::Background)),
        "file_content" => Some(Class::Context("<file_content>", Role::Attached)),
        _ => None,
    })
}
