//! What the user says inside a tool's result: answers to questions, and reasons for a refusal.

use super::speech::typed_in_dialog;
use crate::Via;
use crate::reading::json::Raw;
use crate::reading::text::{append_line, digest};
use crate::reading::{Class, Partition, Role, Sink};

/// The engine's own wording for the choice to talk the questions over.
const CLARIFY: &str = "The user wants to clarify these questions";

/// Reports the answers to the questions of `call`, which are known by the digests in `asked`.
pub(super) fn answers(
    call: &str,
    asked: &[String],
    details: Raw<'_>,
    output: &str,
    sink: &mut Sink<'_>,
) {
    let (mut answers, mut annotations) =
        (details.field("answers").fields(), details.field("annotations").fields());
    annotations.keys().for_each(|question| _ = answers.entry(question.clone()).or_default());
    let mut given = Vec::new();
    for (question, answer) in answers {
        let chosen = answer.parse::<Vec<String>>().map(|choices| choices.join(", "));
        let mut text = chosen.unwrap_or_else(|| answer.display());
        append_line(
            &mut text,
            &annotations.remove(&question).unwrap_or_default().field("notes").text(),
        );
        given.push((digest(&[question]), text));
    }
    if given.is_empty() {
        given.extend(
            quoted_answers(output).map(|(asked, text)| (digest(&[asked]), text.to_owned())),
        );
    }
    // A reply that was typed in place of choosing belongs to no one question.
    let quoted = || output.strip_prefix("The user responded: ").map(str::to_owned);
    if let Some(reply) = details.field("response").parse().or_else(quoted) {
        let open = asked.iter().find(|key| given.iter().all(|(answered, _)| answered != *key));
        given.push((open.cloned().unwrap_or_default(), reply));
    }
    if given.is_empty() {
        sink.context(output, Class::Unknown("answer", Role::Attached));
    }
    given.into_iter().for_each(|(key, text)| sink.answer(call, &key, text));
}

/// The `"question"="answer"` pairs in a result, for a row that has no details.
fn quoted_answers(output: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = output.split_once(": \"").and_then(|(_, rest)| {
        rest.rsplit_once("\". You can now").or_else(|| rest.rsplit_once("\". Read the answers"))
    });
    let pairs = pairs.into_iter().flat_map(|(pairs, _)| pairs.split("\", \""));
    pairs.filter_map(|pair| pair.split_once("\"=\""))
}

/// What the user typed when refusing a call, if anything.
pub(super) fn reason(output: &str) -> Option<&str> {
    let split = output.split_once("the user said:\n");
    Some(split.or_else(|| output.split_once("reason for the rejection: "))?.1)
}

pub(super) fn report_reason(text: &str, sink: &mut Sink<'_>) {
    let message =
        if text.starts_with(CLARIFY) { answers_so_far(text) } else { typed_in_dialog(text) };
    sink.message(message, Via::Rejection);
}

/// The engine lists each question, with what the user had answered before choosing to talk.
fn answers_so_far(text: &str) -> Partition<'_> {
    let mut message = Partition::of(text);
    let listed = text.split("\n\nNote: The user's next message").next().unwrap_or_default();
    for question in listed.split("\n- \"").skip(1) {
        let starts = ["\n  Answer: ", "\n  User notes: "].map(|label| question.split_once(label));
        if let Some((_, words)) = starts.into_iter().flatten().next() {
            message.mark(words, Class::Words);
        }
    }
    let role = if message.words().is_empty() { Role::Background } else { Role::Attached };
    message.mark(text, Class::Context("questions to talk over", role));
    message
}
