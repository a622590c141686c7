//! Qwen Code's tool calls and their results.

use super::wire::Record;
use crate::reading::background::Background;
use crate::reading::json::Raw;
use crate::reading::text::{inside, short_digest};
use crate::reading::tools::{Asked, edit_change, exit_outcome, plan, progress};
use crate::reading::{Class, Element, Role, Sink};
use crate::{Action, EntryKind, Omission, Outcome, Step};

const SHELL: &str = "run_shell_command";
const PLAN: &str = "todo_write";
const QUESTION: &str = "ask_user_question";
const DETACHMENTS: [&str; 2] = ["Background shell started.", "Background agent launched"];

pub(super) fn call(call: Raw<'_>, sink: &mut Sink<'_>) {
    let (id, mut name, mut input) =
        (call.field("id").text(), call.field("name").text(), call.field("args"));
    // A tool that was not declared to the model is called through this one.
    if &*name == "tool_call" && input.field("name").is_present() {
        (name, input) = (input.field("name").text(), input.field("arguments"));
    }
    let arguments = input.fields();
    let argument = |name: &str| arguments.get(name).copied().unwrap_or_default();
    let action = match &*name {
        SHELL => {
            let (line, folder) = (argument("command").text(), argument("directory").text());
            return sink.command_in(&id, SHELL, &line, &folder);
        }
        // A list that the engine refused changes no plan, so it counts with its result.
        PLAN => return,
        // Headless, the engine refuses to ask.
        QUESTION => {
            for asked in argument("questions").or_default::<Vec<Asked<'_>>>() {
                let question = asked.entry(&id, &short_digest(asked.text()));
                sink.tentatively(&id, |sink| sink.emit(question));
            }
            return;
        }
        "write_file" | "edit" | "replace" | "notebook_edit" => {
            let path =
                [argument("file_path"), argument("notebook_path")].map(Raw::display).concat();
            let changes = |_: &str| edit_change(input).into_iter().collect();
            return sink.write(&id, &name, input.json().to_owned(), [&*path], changes);
        }
        "read_file" | "read_many_files" | "list_directory" | "glob" | "grep_search" | "lsp"
        | "web_fetch" | "web_search" | "tool_search" => Action::Look,
        "agent" | "task" => Action::Delegate(argument("description").display()),
        _ => Action::Other,
    };
    sink.call(&id, &name, input.json().to_owned(), action);
}

pub(super) fn results(
    record: &Record<'_>,
    parts: &[Raw<'_>],
    background: &mut Background,
    sink: &mut Sink<'_>,
) {
    for part in parts {
        let fields = part.fields();
        if let Some(response) = fields.get("functionResponse") {
            result(*response, record.tool_call_result, background, sink);
        } else if let Some(text) = fields.get("text") {
            sink.context(&text.text(), Class::Context("beside a tool's result", Role::Background));
        } else if fields.contains_key("inlineData") {
            sink.omitted(Omission::Image, part.bytes());
        } else {
            sink.unknown_record("tool_result/part", part.json());
        }
    }
}

/// `response` is what the model was told, and `ending` what the user was shown.
fn result(response: Raw<'_>, ending: Raw<'_>, background: &mut Background, sink: &mut Sink<'_>) {
    let (id, name) = (response.field("id").text(), response.field("name").text());
    let said = response.field("response");
    let output = [said.field("output"), said.field("error")].map(Raw::display).concat();
    let (display, status) = (ending.field("resultDisplay"), ending.field("status").text());
    let outcome = outcome(&name, &status, &output);
    sink.settle(&id, outcome != Outcome::Failed);
    if response.field("parts").is_present() {
        sink.omitted(Omission::Image, response.field("parts").bytes());
    }
    match (&*display.field("type").text(), &*name, outcome) {
        ("todo_list", _, Outcome::Succeeded) => {
            plan(display.field("todos")).map(|plan| sink.emit(plan));
        }
        ("ask_user_question_answers", ..) => {
            for given in display.field("answers").or_default::<Vec<Raw<'_>>>() {
                let key = short_digest(&given.field("question").text());
                sink.answer(&id, &key, given.field("answer").display());
            }
        }
        (_, QUESTION, Outcome::Succeeded) if !output.starts_with("User declined") => {
            sink.context(&output, Class::Unknown("answer", Role::Attached));
        }
        (_, PLAN | QUESTION, _) => {}
        ("plan_summary", _, Outcome::Succeeded) if output.starts_with("User approved") => {
            sink.result(&id, output, outcome);
            sink.emit(EntryKind::PlanApproved { text: display.field("plan").display() });
        }
        ("task_execution", _, Outcome::Succeeded) => {
            sink.result(&id, String::new(), outcome);
            sink.emit(EntryKind::Report { text: output });
        }
        (_, SHELL, Outcome::Succeeded | Outcome::Failed) => {
            sink.result(&id, printed(&output).to_owned(), outcome);
        }
        (_, "task_create" | "task_update", Outcome::Succeeded) => {
            task(&output).map(|step| sink.emit(EntryKind::Task(step)));
            sink.result(&id, output, outcome);
        }
        _ => {
            if outcome == Outcome::Detached {
                background.start(&id, &output, &["\nid: ", "task_id: "]);
            }
            sink.result(&id, output, outcome);
        }
    }
    if outcome == Outcome::Stopped && &*status == "cancelled" {
        sink.emit(EntryKind::Interrupted);
    }
}

/// In older versions a command that failed has the status `success`, and only its last lines tell.
fn outcome(tool: &str, status: &str, output: &str) -> Outcome {
    let code = |line: &str| line.strip_prefix("Exit Code: ")?.parse().ok();
    match status {
        "cancelled" if output.contains("User did not allow") => Outcome::Rejected,
        "cancelled" => Outcome::Stopped,
        "error" => Outcome::Failed,
        _ if DETACHMENTS.iter().any(|start| output.starts_with(start)) => Outcome::Detached,
        _ if tool != SHELL => Outcome::Succeeded,
        _ if output.starts_with("Command was cancelled") => Outcome::Stopped,
        _ => output.lines().rev().take(5).find_map(code).map_or(Outcome::Succeeded, exit_outcome),
    }
}

/// What a command printed, without the engine's account of the command before and after it.
fn printed(output: &str) -> &str {
    let after_head = || {
        let (_, rest) = output.strip_prefix("Command: ")?.split_once("\nDirectory: ")?;
        Some(rest.split_once("\nOutput: ")?.1)
    };
    let rest = after_head().unwrap_or(output);
    rest.rsplit_once("\nError: (none)\nExit Code: ").map_or(rest, |(printed, _)| printed)
}

fn task(output: &str) -> Option<Step> {
    let (id, rest) = output.strip_prefix("Task #")?.split_once(' ')?;
    let subject = rest.strip_prefix("created: \"").and_then(|rest| rest.strip_suffix('"'));
    let status = rest.strip_prefix("updated (status: ").unwrap_or(rest);
    let progress = progress(status.split([',', ')', '.']).next()?);
    Some(Step { id: Some(id.to_owned()), text: subject.map(str::to_owned), progress })
}

/// Reports the end of each background task that a part of a notification tells of.
pub(super) fn notified(part: Raw<'_>, background: &mut Background, sink: &mut Sink<'_>) {
    let text = part.field("text").text();
    let mut rest = &*text;
    while let Some((notification, after)) = Element::first(rest) {
        background.notified(notification.inner, sink);
        let is_agents = inside(notification.inner, "kind").is_none_or(|kind| kind == "agent");
        if let Some(report) = inside(notification.inner, "result").filter(|_| is_agents) {
            sink.emit(EntryKind::Report { text: crate::gemini::hook::without_entities(report) });
        }
        rest = after;
    }
}
