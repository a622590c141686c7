//! Claude Code's tool calls and their results.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::speech::{is_interruption, unwrapped};
use super::wire::{Block, Row};
use crate::reading::cursor::Recent;
use crate::reading::files::saved_output;
use crate::reading::json::{Raw, Text};
use crate::reading::sink::Sink;
use crate::reading::text::{append_line, digest};
use crate::reading::tools::{Asked, edit_change, plan, progress};
use crate::{Action, EntryKind, Omission, Outcome, Progress, Step, Via};

const REJECTIONS: &[&str] = &[
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Permission for this tool use was denied",
];

const DETACHMENTS: &[&str] = &[
    "Command running in background",
    "Command was manually backgrounded",
    "Command did not complete within",
    "Async agent launched",
];

/// The calls whose results say more than what was printed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tools(Recent<Awaited>);

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Awaited {
    /// The call was reported as a change of plan, and its result adds nothing.
    Nothing,
    Answers,
    Approval,
    NewTask,
    Report,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    command: Raw<'a>,
    file_path: Raw<'a>,
    notebook_path: Raw<'a>,
    edits: Raw<'a>,
    description: Raw<'a>,
    todos: Raw<'a>,
    questions: Raw<'a>,
    plan: Raw<'a>,
    #[serde(rename = "taskId")]
    task_id: Raw<'a>,
    subject: Raw<'a>,
    status: Raw<'a>,
}

impl Tools {
    pub(super) fn call(&mut self, block: &Block<'_>, row: &Row<'_>, sink: &mut Sink<'_>) {
        let (call, tool) = (&*block.id, &*block.name);
        let input: Input<'_> = block.input.or_default();
        if let Some(awaited) = signal(call, tool, &input, sink) {
            return self.0.push(call, awaited);
        }
        let mut shown = block.input.json().to_owned();
        let action = match tool {
            "Bash" | "PowerShell" => {
                return sink.command_in(call, tool, &input.command.text(), &row.cwd);
            }
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => {
                let paths = [&*input.file_path.text(), &*input.notebook_path.text()];
                return sink.write(call, tool, shown, paths, |_| {
                    let edits = input.edits.parse().unwrap_or_else(|| vec![block.input]);
                    edits.into_iter().filter_map(edit_change).collect()
                });
            }
            "Read" | "Glob" | "Grep" | "LS" | "LSP" | "NotebookRead" | "WebFetch" | "WebSearch"
            | "ToolSearch" | "TodoRead" | "TaskList" | "TaskGet" => Action::Look,
            "Task" | "Agent" => {
                self.0.push(call, Awaited::Report);
                Action::Delegate(input.description.text().into_string())
            }
            "ExitPlanMode" | "exit_plan_mode" => {
                self.0.push(call, Awaited::Approval);
                // The user reads it as prose, and it matters even if it is never approved.
                if let Some(plan) = input.plan.parse::<String>() {
                    sink.assistant(&plan);
                    shown.clear();
                }
                Action::Other
            }
            "TaskCreate" => {
                self.0.push(call, Awaited::NewTask);
                Action::Other
            }
            _ => Action::Other,
        };
        sink.call(call, tool, shown, action);
    }

    pub(super) fn result(&mut self, block: Block<'_>, row: &Row<'_>, sink: &mut Sink<'_>) {
        let call = &*block.tool_use_id;
        let mut output = String::new();
        for piece in block.content.0 {
            if piece.source.is_present() {
                sink.omitted(Omission::Image, piece.source.bytes());
            } else if output.is_empty() {
                output = piece.text.into_string();
            } else {
                append_line(&mut output, &piece.text);
            }
        }
        if let Cow::Owned(whole) = restored(&output, sink) {
            output = whole;
        }
        let outcome = outcome(&output, block.is_error == Some(true), row);
        let words = (outcome == Outcome::Rejected).then(|| rejection_words(&output)).flatten();
        let details = row.tool_use_result;
        match (self.0.take(call), outcome) {
            (Some(Awaited::Answers), Outcome::Succeeded) => answers(call, details, &output, sink),
            (Some(Awaited::Answers | Awaited::Nothing), _) => {}
            (Some(Awaited::Report), Outcome::Succeeded) => {
                sink.result(call, String::new(), outcome);
                let report = output.rsplit_once("\nagentId: ").map_or(&*output, |(text, _)| text);
                sink.emit(EntryKind::Report { text: report.to_owned() });
            }
            (awaited, _) => {
                let meaning = match (awaited, outcome) {
                    (Some(Awaited::Approval), Outcome::Succeeded) => approved(details, &output),
                    (Some(Awaited::NewTask), Outcome::Succeeded) => new_task(details, &output),
                    _ => None,
                };
                sink.result(call, output, outcome);
                meaning.map(|meaning| sink.emit(meaning));
            }
        }
        words.map(|words| sink.user(&words, Via::Rejection));
    }
}

/// Reports a call that is a change of plan or a question.
fn signal(call: &str, tool: &str, input: &Input<'_>, sink: &mut Sink<'_>) -> Option<Awaited> {
    match tool {
        "TodoWrite" => drop(sink.emit(plan(input.todos)?)),
        "TaskUpdate" if input.status.is_present() || input.subject.is_present() => {
            let id = Some(input.task_id.parse::<Text<'_>>()?.into_string());
            let progress = progress(&input.status.text());
            sink.emit(EntryKind::Task(Step { id, text: input.subject.parse(), progress }));
        }
        "AskUserQuestion" => {
            for asked in input.questions.parse::<Vec<Asked<'_>>>()? {
                sink.emit(asked.happening(call, &digest(&[asked.text()])));
            }
            return Some(Awaited::Answers);
        }
        _ => return None,
    }
    Some(Awaited::Nothing)
}

fn outcome(output: &str, is_error: bool, row: &Row<'_>) -> Outcome {
    let starts = |openings: &[&str]| openings.iter().any(|start| output.starts_with(start));
    if &*row.tool_call_ended.text() == "stopped_during_run" || is_interruption(output) {
        Outcome::Stopped
    } else if is_error {
        if starts(REJECTIONS) { Outcome::Rejected } else { Outcome::Failed }
    } else if starts(DETACHMENTS) {
        Outcome::Detached
    } else {
        Outcome::Succeeded
    }
}

/// What the user typed when refusing a call.
fn rejection_words(output: &str) -> Option<String> {
    let (_, words) = output
        .split_once("the user said:\n")
        .or_else(|| output.split_once("reason for the rejection: "))?;
    let words = unwrapped(words).split("\n\nNote: The user's next message").next()?;
    // The engine's own wording for the choice to talk a question over.
    (!words.starts_with("The user wants to clarify these questions")).then(|| words.to_owned())
}

fn answers(call: &str, details: Raw<'_>, output: &str, sink: &mut Sink<'_>) {
    let (answers, annotations) =
        (details.field("answers").fields(), details.field("annotations").fields());
    for (question, answer) in &answers {
        let chosen = answer.parse::<Vec<String>>().map(|choices| choices.join(", "));
        let mut text = chosen.unwrap_or_else(|| answer.display());
        let notes = annotations.get(question).map(|annotation| annotation.field("notes").text());
        append_line(&mut text, &notes.unwrap_or_default());
        sink.answer(call, &digest(&[question]), text);
    }
    if answers.is_empty() {
        for (question, answer) in quoted_answers(output) {
            sink.answer(call, &digest(&[question]), answer.to_owned());
        }
    }
}

/// The `"question"="answer"` pairs in a result, for a row that has no details.
fn quoted_answers(output: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = output.split_once(": \"").and_then(|(_, rest)| rest.rsplit_once("\". You can now"));
    pairs
        .into_iter()
        .flat_map(|(pairs, _)| pairs.split("\", \""))
        .filter_map(|p| p.split_once("\"=\""))
}

fn approved(details: Raw<'_>, output: &str) -> Option<EntryKind> {
    let quoted = || Some(output.split_once("## Approved Plan")?.1.split_once('\n')?.1.to_owned());
    Some(EntryKind::PlanApproved { text: details.field("plan").parse().or_else(quoted)? })
}

fn new_task(details: Raw<'_>, output: &str) -> Option<EntryKind> {
    let task = details.field("task");
    let (id, subject) = (task.field("id").text(), task.field("subject").text());
    let quoted = || output.strip_prefix("Task #")?.split_once(" created successfully: ");
    let (id, subject) = id.filled().zip(subject.filled()).or_else(quoted)?;
    Some(EntryKind::Task(Step { id: Some(id.to_owned()), ..Step::new(subject, Progress::Pending) }))
}

/// The whole of an output that the engine saved aside, in place of its preview.
fn restored<'a>(preview: &'a str, sink: &Sink<'_>) -> Cow<'a, str> {
    let whole = || {
        let notice = preview.strip_prefix("<persisted-output>\n")?.lines().next()?;
        let folder = sink.conversation.path.with_extension("").join("tool-results");
        saved_output(&folder, notice.split_once("saved to: ")?.1)
    };
    whole().map_or(Cow::Borrowed(preview), Cow::Owned)
}
