//! opencode's tool parts, each of which holds a call and its result.

use super::wire::{Part, State};
use crate::reading::files::saved_output;
use crate::reading::sink::Sink;
use crate::reading::text::inside;
use crate::reading::tools::{Asked, exit_outcome, patched_files, plan};
use crate::{Action, EntryKind, Omission, Outcome, Via};

const REJECTION: &str = "The user rejected permission to use this specific tool call";

/// `draft` is the plan file as last written, which is all the record that an approval has of it.
pub(super) fn report(part: &Part<'_>, draft: &mut Option<String>, sink: &mut Sink<'_>) {
    let (call, state) = (&*part.call, &part.state);
    // Its input is still being written.
    if &*state.status == "pending" {
        return;
    }
    let input = state.input.fields();
    let argument = |name: &str| input.get(name).copied().unwrap_or_default();
    let mut shown = state.input.json().to_owned();
    let action = match &*part.tool {
        "todowrite" if &*state.status == "error" => return,
        "todowrite" => return drop(plan(argument("todos")).map(|plan| sink.emit(plan))),
        "question" => return questions(call, state, sink),
        "bash" | "shell" => {
            shown = argument("command").display();
            Action::Run(shown.clone())
        }
        "write" | "edit" | "multiedit" => sink.writing([&*argument("filePath").text()]),
        "patch" | "apply_patch" => sink.writing(patched_files(&argument("patchText").text())),
        "read" | "glob" | "grep" | "list" | "lsp" | "webfetch" | "websearch" | "codesearch"
        | "todoread" => Action::Look,
        "task" => Action::Delegate(argument("description").text().into_string()),
        _ => Action::Other,
    };
    sink.call(call, &part.tool, shown, action);
    match &*state.status {
        "completed" => {
            completed(part, sink);
            follow_plan(part, draft, sink);
        }
        "error" => failed(call, &state.error, sink),
        _ => {}
    }
}

fn questions(call: &str, state: &State<'_>, sink: &mut Sink<'_>) {
    let questions: Vec<Asked<'_>> = state.input.field("questions").or_default();
    for (index, asked) in questions.iter().enumerate() {
        sink.emit(asked.happening(call, &index.to_string()));
    }
    let answers: Vec<Vec<String>> = state.metadata.field("answers").or_default();
    for (index, choices) in answers.iter().enumerate() {
        sink.answer(call, &index.to_string(), choices.join(", "));
    }
}

fn completed(part: &Part<'_>, sink: &mut Sink<'_>) {
    let (call, state) = (&*part.call, &part.state);
    if state.attachments.bytes() > "[]".len() as u64 {
        sink.omitted(Omission::Image, state.attachments.bytes());
    }
    let metadata = state.metadata.fields();
    let saved = metadata.get("outputPath").and_then(|named| {
        saved_output(&sink.conversation.path.with_file_name("tool-output"), &named.text())
    });
    let output = saved.unwrap_or_else(|| state.output.to_string());
    // A command that failed is `completed` too. The user's own command has no `exit` at all.
    let outcome = match (&*part.tool, metadata.get("exit")) {
        ("bash" | "shell", Some(exit)) => exit.parse().map_or(Outcome::Stopped, exit_outcome),
        ("bash" | "shell", None) => Outcome::Unknown,
        ("invalid", _) => Outcome::Failed,
        _ => Outcome::Succeeded,
    };
    if &*part.tool == "task" {
        sink.result(call, String::new(), outcome);
        let report = inside(&output, "task_result").unwrap_or(&output);
        sink.emit(EntryKind::Report { text: report.trim().to_owned() });
    } else {
        sink.result(call, output, outcome);
    }
}

fn failed(call: &str, error: &str, sink: &mut Sink<'_>) {
    let rejection = error.trim_start_matches("Error: ").strip_prefix(REJECTION);
    let outcome = match rejection {
        Some(_) => Outcome::Rejected,
        None if error.ends_with("The user dismissed this question") => Outcome::Rejected,
        None if error.starts_with("Tool execution aborted") => Outcome::Stopped,
        None => Outcome::Failed,
    };
    sink.result(call, error.to_owned(), outcome);
    let words = rejection.and_then(|rest| rest.strip_prefix(" with the following feedback: "));
    words.map(|words| sink.user(words, Via::Rejection));
}

fn follow_plan(part: &Part<'_>, draft: &mut Option<String>, sink: &mut Sink<'_>) {
    let argument = |name| part.state.input.field(name).text();
    let is_plan = || argument("filePath").replace('\\', "/").contains("opencode/plans/");
    match &*part.tool {
        "write" if is_plan() => *draft = Some(argument("content").into_string()),
        "edit" if is_plan() => {
            let (old, new) = (argument("oldString"), argument("newString"));
            *draft = draft.as_ref().map(|plan| plan.replacen(&*old, &new, 1));
        }
        "plan_exit" => drop(draft.take().map(|text| sink.emit(EntryKind::PlanApproved { text }))),
        _ => {}
    }
}
