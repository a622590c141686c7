//! Tells what the user typed from what Gemini CLI wrote under the user's role.

use super::wire::Part;
use crate::reading::text::{append_line, inside, opening_tag, peel};

const WRAPPERS: &[&str] = &["hook_context", "session_context"];
const FILES_START: &str = "--- Content from referenced files ---";

/// How the engine's own messages start.
const NOTICES: &[&str] = &[
    "System: Potential loop detected",
    "System: Please continue.",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context as a JSON object",
    "Here is a summary of changes in the user's editor context",
    "User has manually exited Plan Mode.",
    "[Function Response",
];

/// A message under the user's role, taken apart.
#[derive(Default)]
pub(super) struct Sifted<'a> {
    pub(super) words: String,
    /// Whether the words were typed while the assistant was working.
    pub(super) is_hint: bool,
    pub(super) injected: Vec<&'a str>,
}

pub(super) fn sift<'a>(parts: &'a [Part<'_>]) -> Sifted<'a> {
    let mut sifted = Sifted::default();
    let is_result = parts.iter().any(|part| part.function_response.is_present());
    let mut in_files = false;
    for whole in parts.iter().filter_map(|part| part.text.filled()) {
        if in_files {
            sifted.injected.push(whole);
            continue;
        }
        let (text, files) = split_files(whole);
        in_files = files.is_some();
        let (text, wrappers) = peel(text, WRAPPERS);
        sifted.injected.extend(wrappers.into_iter().chain(files));
        if let Some(hint) = hint(text) {
            sifted.is_hint = true;
            append_line(&mut sifted.words, hint);
        } else if is_result || NOTICES.iter().any(|start| text.starts_with(start)) {
            sifted.injected.push(text);
        } else {
            append_line(&mut sifted.words, text);
        }
    }
    sifted
}

/// Splits a text where the content of the files that it names begins.
fn split_files(text: &str) -> (&str, Option<&str>) {
    match text.split_once(FILES_START) {
        Some((before, files)) if before.is_empty() || before.ends_with('\n') => {
            (before.strip_suffix('\n').unwrap_or(before), Some(files))
        }
        _ => (text, None),
    }
}

fn hint(text: &str) -> Option<&str> {
    let is_hint = text.starts_with("User steering update:\n") || text.starts_with("User hints:\n");
    inside(text, "user_input").filter(|_| is_hint).map(|hint| hint.trim_matches('\n'))
}

/// The summary, if the text is a compression's.
pub(super) fn snapshot(text: &str) -> Option<&str> {
    let opens = matches!(opening_tag(text), Some("state_snapshot" | "scratchpad"))
        || text.starts_with("```xml\n<state_snapshot>");
    inside(text, "state_snapshot").filter(|_| opens).map(str::trim)
}

/// The command and its output, if the text reports one that the user ran.
pub(super) fn shell(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("I ran the following shell command:\n```sh\n")?;
    let (command, output) =
        rest.split_once("\n```\n\nThis produced the following result:\n```\n")?;
    Some((command, output.trim_end().trim_end_matches("```")))
}
