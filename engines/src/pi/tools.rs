//! pi's tool calls and their results.
//!
//! It has no tool for plans or questions. The extensions among its examples add them, and their
//! results are known by their details, since people rename their copies.

use super::speech::report_unless_text;
use super::wire::{Block, Message, blocks};
use crate::reading::Sink;
use crate::reading::json::Raw;
use crate::reading::text::append_line;
use crate::reading::tools::exit_outcome;
use crate::{Action, Change, EntryKind, Outcome, Progress, Step};

pub(super) fn call(block: &Block<'_>, sink: &mut Sink<'_>) {
    let (call, tool, arguments) = (&*block.id, &*block.name, block.arguments);
    let input = || arguments.json().to_owned();
    match tool {
        "bash" | "powershell" => sink.command(call, tool, &arguments.field("command").text()),
        "write" | "edit" => {
            // pi drops an at sign before a path.
            let path = arguments.field("path").text();
            sink.write(call, tool, input(), [path.trim_start_matches('@')], |_| changes(arguments));
        }
        "read" | "grep" | "find" | "ls" | "tool_search" => {
            sink.call(call, tool, input(), Action::Look);
        }
        _ => sink.call(call, tool, input(), Action::Other),
    }
}

/// Older versions give an edit's one replacement among the arguments themselves.
fn changes(arguments: Raw<'_>) -> Vec<Change> {
    if let Some(content) = arguments.field("content").parse() {
        return vec![Change::Whole(content)];
    }
    let edits = arguments.field("edits").parse().unwrap_or_else(|| vec![arguments]);
    let replacement = |edit: Raw<'_>| {
        let (old, new) = (edit.field("oldText").parse()?, edit.field("newText").parse()?);
        Some(Change::Replace { old, new })
    };
    edits.into_iter().filter_map(replacement).collect()
}

pub(super) fn result(message: &Message<'_>, sink: &mut Sink<'_>) {
    for nested in blocks(message.nested_calls.field("calls")) {
        call(&nested, sink);
        let outcome = match &*nested.status {
            "ok" => Outcome::Succeeded,
            "error" => Outcome::Failed,
            _ => Outcome::Stopped,
        };
        sink.result(&nested.id, nested.error.to_string(), outcome);
    }
    let mut output = String::new();
    for block in blocks(message.content) {
        append_line(&mut output, &block.text);
        report_unless_text(&block, sink);
    }
    let outcome = match message.is_error {
        Some(true) if output.ends_with(" aborted") => Outcome::Stopped,
        Some(true) => Outcome::Failed,
        _ => Outcome::Succeeded,
    };
    sink.result(&message.tool_call_id, output, outcome);
    if outcome == Outcome::Succeeded {
        details(&message.tool_call_id, message.details, sink);
    }
}

fn details(call: &str, details: Raw<'_>, sink: &mut Sink<'_>) {
    let fields = details.fields();
    let field = |name: &str| fields.get(name).copied().unwrap_or_default();
    let list = |name: &str| field(name).or_default::<Vec<Raw<'_>>>();
    let todos = field("todos").parse::<Vec<Raw<'_>>>();
    if let Some(steps) = todos.and_then(|todos| todos.into_iter().map(step).collect()) {
        sink.emit(EntryKind::Plan(steps));
    }
    if fields.contains_key("answer") && question(call, "", details, "question", sink) {
        sink.answer(call, "", field("answer").display());
    }
    for asked in list("questions") {
        let id = asked.field("id").text();
        if question(call, &id, asked, "prompt", sink) {
            for answer in list("answers").iter().filter(|it| *it.field("id").text() == *id) {
                sink.answer(call, &id, answer.field("label").display());
            }
        }
    }
}

fn step(todo: Raw<'_>) -> Option<Step> {
    let is_done: bool = todo.field("done").parse()?;
    let progress = if is_done { Progress::Completed } else { Progress::Pending };
    Some(Step::new(todo.field("text").parse::<String>()?, progress))
}

/// Reports the question in this field of `asked`, if there is one.
fn question(call: &str, key: &str, asked: Raw<'_>, field: &str, sink: &mut Sink<'_>) -> bool {
    let Some(text) = asked.field(field).parse() else { return false };
    let options = asked.field("options").or_default::<Vec<Raw<'_>>>().into_iter();
    let options = options.filter_map(|it| it.parse().or_else(|| it.field("label").parse()));
    let question = format!("{call}:{key}");
    sink.emit(EntryKind::Question { question, text, options: options.collect() });
    true
}

/// Reports a command that the user ran with `!`.
pub(super) fn user_command(call: &str, message: &Message<'_>, sink: &mut Sink<'_>) {
    let outcome = match message.cancelled {
        Some(true) => Outcome::Stopped,
        _ => message.exit_code.map_or(Outcome::Unknown, exit_outcome),
    };
    sink.user_command(call, &message.command);
    sink.result(call, message.output.to_string(), outcome);
}
