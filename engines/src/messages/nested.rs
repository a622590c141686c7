//! The one message into which the OpenAI Agents SDK folds a history at a handoff.

use serde_json::Value;

use super::message::{Message, Part, Speaker, speaker};

const OPENS: &str = "<CONVERSATION HISTORY>\n";
const CLOSES: &str = "</CONVERSATION HISTORY>";
const PREAMBLE: &str = "For context, here is the conversation so far";

/// Gives the first message the parts of those that are folded into it, if any are.
///
/// A later message of that shape is a model's own reply, which must not pass for the user's words.
pub(super) fn unfold(messages: &mut [Message]) {
    if let Some(first) = messages.iter_mut().find(|message| message.speaker != Speaker::System)
        && let [Part::Reply(text)] = &first.parts[..]
        && let Some((_, list)) = text.strip_prefix(PREAMBLE).and_then(|rest| rest.split_once(OPENS))
        && let Some(list) = list.trim_end().strip_suffix(CLOSES)
    {
        first.parts = list.lines().flat_map(|line| entry(line).parts).collect();
    }
}

/// One numbered line: a message as JSON, or a one-line message as `role: text`.
fn entry(line: &str) -> Message {
    let line = line.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start_matches(". ");
    if let Ok(item) = serde_json::from_str::<Value>(line) {
        return Message::of(&item);
    }
    let labelled = line.split_once(": ").map(|(label, text)| {
        // A speaker's name may follow the role, in brackets.
        (speaker(label.split(' ').next().unwrap_or_default()), text)
    });
    let known = labelled.filter(|(speaker, _)| *speaker != Speaker::Unknown);
    let (speaker, text) = known.unwrap_or((Speaker::Unknown, line));
    Message::saying(speaker, text)
}
