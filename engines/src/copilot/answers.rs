//! Copilot's questions, and what the user says in its dialogs.

use super::wire::Fields;
use crate::reading::json::Raw;
use crate::reading::{Class, Partition, Role, Sink};
use crate::{EntryKind, Via};

/// Reports an `ask_user` call, which is a question with choices or a form.
pub(super) fn question(call: &str, arguments: &Fields<'_>, sink: &mut Sink<'_>) {
    let text = arguments.get("question").parse().or_else(|| arguments.get("message").parse());
    let mut options: Vec<String> = arguments.get("choices").or_default();
    for field in arguments.get("requestedSchema").field("properties").fields().into_values() {
        options.extend(field.field("enum").or_default::<Vec<String>>());
        let titled = field.field("oneOf").or_default::<Vec<Raw<'_>>>();
        options.extend(titled.iter().filter_map(|choice| choice.field("title").parse()));
    }
    let (question, text) = (format!("{call}:"), text.unwrap_or_default());
    sink.emit(EntryKind::Question { question, text, options });
}

/// Reports a recorded response. `is_asked` says whether `call` was reported as a question.
pub(super) fn response(call: &str, response: Raw<'_>, is_asked: bool, sink: &mut Sink<'_>) {
    let fields = Fields::of(response);
    let text = match &*fields.text("responseKind") {
        "user_input" => fields.text("answer").into_string(),
        "ask_user" => form(fields.get("content")),
        "exit_plan_mode" => return plan_review(&fields, sink),
        unknown => return sink.unknown_record(&format!("response/{unknown}"), response.json()),
    };
    if is_asked {
        sink.answer(call, "", text);
    } else {
        sink.user(&text, Via::MidTurn);
    }
}

/// One value stands alone, and each of several gets its field's name.
fn form(content: Raw<'_>) -> String {
    let fields = content.fields();
    let lines = fields.iter().map(|(name, value)| {
        let value =
            value.parse::<Vec<String>>().map_or_else(|| value.display(), |it| it.join(", "));
        if fields.len() == 1 { value } else { format!("{name}: {value}") }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn plan_review(response: &Fields<'_>, sink: &mut Sink<'_>) {
    let (plan, summary) = (response.text("planContent"), response.text("summary"));
    let is_approved = response.is("approved");
    if is_approved {
        sink.emit(EntryKind::PlanApproved { text: plan.filled().unwrap_or(&summary).to_owned() });
    }
    sink.user(&response.text("feedback"), if is_approved { Via::MidTurn } else { Via::Rejection });
}

/// Older versions record no response, and have the answer only in the call's result.
pub(super) fn in_result(call: &str, output: &str, sink: &mut Sink<'_>) {
    match ["User responded:", "User selected:"].iter().find_map(|it| output.strip_prefix(it)) {
        Some(answer) => sink.answer(call, "", answer.trim_start().to_owned()),
        None => sink.context(output, Class::Context("no answer", Role::Background)),
    }
}

/// The same for the verdict on a proposed plan.
pub(super) fn review_in_result(output: &str, sink: &mut Sink<'_>) {
    let mut message = Partition::of(output);
    if let Some((_, feedback)) = output.split_once("feedback:") {
        message.mark(feedback.trim(), Class::Words);
    }
    message.mark(output, Class::Context("plan review", Role::Background));
    sink.message(message, Via::Rejection);
}
