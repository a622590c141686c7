//! Claude Code's tool calls and their results.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::answers::{answers, reason, report_reason};
use super::speech::{PLAN_FEEDBACK, is_interruption};
use super::wire::{Block, Row};
use crate::reading::background::Background;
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

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tools {
    /// The calls whose results say more than what was printed.
    open: Recent<Awaited>,
    pub(super) background: Background,
}

#[derive(Serialize, Deserialize)]
enum Awaited {
    /// The call was reported as a change of plan, and its result adds nothing.
    Nothing,
    /// Answers to the questions that have these digests.
    Answers(Vec<String>),
    Approval,
    NewTask,
    Report,
    /// The state of this background task.
    Poll(String),
    /// The end of this background task.
    Kill(String),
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
        if let Some(awaited) = sink.tentatively(call, |sink| signal(call, tool, &input, sink)) {
            return self.open.push(call, awaited);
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
                self.open.push(call, Awaited::Report);
                Action::Delegate(input.description.text().into_string())
            }
            "ExitPlanMode" | "exit_plan_mode" => {
                self.open.push(call, Awaited::Approval);
                // The user reads it as prose, and it matters even if it is never approved.
                if let Some(plan) = input.plan.parse::<String>() {
                    sink.assistant(&plan);
                    shown.clear();
                }
                Action::Other
            }
            "TaskCreate" => {
                self.open.push(call, Awaited::NewTask);
                Action::Other
            }
            "TaskOutput" | "BashOutput" | "AgentOutputTool" => {
                self.open.push(call, Awaited::Poll(task_named(block.input)));
                Action::Look
            }
            "TaskStop" | "KillShell" | "KillBash" => {
                self.open.push(call, Awaited::Kill(task_named(block.input)));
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
        let said = match outcome {
            Outcome::Rejected => reason(&output).map(str::to_owned),
            _ => None,
        };
        let (details, awaited) = (row.tool_use_result, self.open.take(call));
        match (&awaited, outcome) {
            // A question that the user dismissed was still asked.
            (Some(Awaited::Answers(_)), _) => sink.settle(call, outcome != Outcome::Failed),
            (Some(Awaited::Nothing), _) => sink.settle(call, outcome == Outcome::Succeeded),
            (_, Outcome::Detached) => self.background.start(call, &output, &["ID: ", "agentId: "]),
            _ => {}
        }
        match (awaited, outcome) {
            (Some(Awaited::Answers(asked)), Outcome::Succeeded) => {
                answers(call, &asked, details, &output, sink);
            }
            (Some(Awaited::Answers(_) | Awaited::Nothing), _) => {}
            (Some(Awaited::Report), Outcome::Succeeded) => {
                sink.result(call, String::new(), outcome);
                let report = output.rsplit_once("\nagentId: ").map_or(&*output, |(text, _)| text);
                sink.emit(EntryKind::Report { text: report.to_owned() });
            }
            (Some(awaited), Outcome::Succeeded) => {
                sink.result(call, output.clone(), outcome);
                match awaited {
                    Awaited::Approval => approved(details, &output, sink),
                    Awaited::NewTask => drop(new_task(details, &output).map(|it| sink.emit(it))),
                    Awaited::Poll(task) => self.background.polled(&task, &output, sink),
                    Awaited::Kill(task) => self.background.end(&task, "", Outcome::Stopped, sink),
                    _ => {}
                }
            }
            _ => sink.result(call, output, outcome),
        }
        said.inspect(|said| report_reason(said, sink));
    }
}

/// The background task that a call is about.
fn task_named(input: Raw<'_>) -> String {
    let fields = input.fields();
    let named =
        ["task_id", "bash_id", "shell_id", "agentId"].into_iter().find_map(|n| fields.get(n));
    named.map(|id| id.display()).unwrap_or_default()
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
            let questions = input.questions.parse::<Vec<Asked<'_>>>()?;
            let keys: Vec<_> = questions.iter().map(|asked| digest(&[asked.text()])).collect();
            for (asked, key) in questions.iter().zip(&keys) {
                sink.emit(asked.entry(call, key));
            }
            return Some(Awaited::Answers(keys));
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

/// Reports the plan that the user approved, and what they typed as they did.
fn approved(details: Raw<'_>, output: &str, sink: &mut Sink<'_>) {
    let (output, feedback) =
        output.rsplit_once(&format!("\n{PLAN_FEEDBACK}")).unwrap_or((output, ""));
    let quoted = || Some(output.split_once("## Approved Plan")?.1.split_once('\n')?.1.to_owned());
    if let Some(text) = details.field("plan").parse().or_else(quoted) {
        sink.emit(EntryKind::PlanApproved { text });
    }
    sink.user(feedback, Via::MidTurn);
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
