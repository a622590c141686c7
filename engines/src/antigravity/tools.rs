//! Antigravity's tools, and the plans and task lists that it writes with them as "artifacts".

use std::collections::HashMap;
use std::path::PathBuf;

use crate::reading::Sink;
use crate::reading::files::last_part;
use crate::reading::json::{Raw, parse};
use crate::reading::tools::{Asked, checklist_step, exit_outcome};
use crate::{Action, Change, EntryKind, Outcome};

const TASK_LIST: &str = "task.md";
const NO_ANSWERS: [&str; 2] = ["User Skipped", "User Timed Out"];

/// A call, with what its result will mean.
pub(super) struct Call {
    id: String,
    purpose: Purpose,
}

enum Purpose {
    Command,
    /// To change the artifact of this name.
    Artifact(String, Vec<Change>),
    /// To ask so many questions.
    Questions(usize),
    Other,
}

/// An argument's text. Some logs have every argument as a string of JSON.
fn argument(arguments: Raw<'_>, name: &str) -> String {
    let is_json = |value: Raw<'_>| value.parse::<String>().is_some_and(|it| is_encoded(&it));
    let text = arguments.field(name).display();
    if arguments.fields().into_values().all(is_json) { parse(&text).unwrap_or(text) } else { text }
}

/// A long string may have been cut short before its closing quote.
fn is_encoded(text: &str) -> bool {
    text.starts_with(['"', '[', '{']) || parse::<Raw<'_>>(text).is_some()
}

/// The folder that a call works in or lists, unless it is one of Antigravity's own.
pub(super) fn folder(call: Raw<'_>) -> Option<PathBuf> {
    let folders = ["Cwd", "DirectoryPath"].map(|name| argument(call.field("args"), name));
    folders.into_iter().find(|it| !it.is_empty() && !it.contains(".gemini")).map(PathBuf::from)
}

impl Call {
    pub(super) fn report(id: String, call: Raw<'_>, sink: &mut Sink<'_>) -> Self {
        let (tool, arguments) = (call.field("name").text(), call.field("args"));
        let (text, input) = (|name| argument(arguments, name), arguments.display());
        let mut purpose = Purpose::Other;
        match &*tool {
            "run_command" => {
                sink.command_in(&id, &tool, &text("CommandLine"), &text("Cwd"));
                purpose = Purpose::Command;
            }
            "write_to_file" | "replace_file_content" | "multi_replace_file_content" => {
                let path = text("TargetFile");
                if path.contains(".gemini") && path.split(['/', '\\']).any(|it| it == "brain") {
                    sink.call(&id, &tool, input, Action::Look);
                    purpose = Purpose::Artifact(last_part(&path).to_owned(), changes(arguments));
                } else {
                    sink.write(&id, &tool, input, [&*path], |_| changes(arguments));
                }
            }
            "ask_question" => {
                let questions = text("questions");
                let questions = parse::<Vec<Asked<'_>>>(&questions).unwrap_or_default();
                for (number, asked) in (1..).zip(&questions) {
                    let question = asked.entry(&id, &format!("A{number}"));
                    sink.tentatively(&id, |sink| sink.emit(question));
                }
                sink.call(&id, &tool, input, Action::Look);
                purpose = Purpose::Questions(questions.len());
            }
            "notify_user" => {
                sink.assistant(&text("Message"));
                sink.call(&id, &tool, input, Action::Look);
            }
            "invoke_subagent" | "browser_subagent" => {
                sink.call(&id, &tool, input, Action::Delegate(text("toolSummary")));
            }
            "view_file" | "view_file_outline" | "view_code_item" | "list_dir" | "grep_search"
            | "find_by_name" | "search_web" | "read_url_content" | "command_status" => {
                sink.call(&id, &tool, input, Action::Look);
            }
            _ => sink.call(&id, &tool, input, Action::Other),
        }
        Self { id, purpose }
    }
}

fn changes(arguments: Raw<'_>) -> Vec<Change> {
    let replacement = |old, new| Change::Replace { old, new };
    let text = |name| argument(arguments, name);
    if arguments.field("CodeContent").is_present() {
        return vec![Change::Whole(text("CodeContent"))];
    }
    if arguments.field("TargetContent").is_present() {
        return vec![replacement(text("TargetContent"), text("ReplacementContent"))];
    }
    let chunks = text("ReplacementChunks");
    let chunks = parse::<Vec<Raw<'_>>>(&chunks).unwrap_or_default().into_iter();
    let sides = |chunk: Raw<'_>| {
        ["TargetContent", "ReplacementContent"].map(|it| chunk.field(it).display())
    };
    chunks.map(sides).map(|[old, new]| replacement(old, new)).collect()
}

/// The artifacts, by name, as the calls so far have left them. Their files hold only the latest
/// text, which may not be what the user approved.
#[derive(Default)]
pub(super) struct Tools(HashMap<String, String>);

impl Tools {
    pub(super) fn artifact(&self, uri: &str) -> Option<&str> {
        self.0.get(last_part(uri)).map(String::as_str)
    }

    pub(super) fn result(&mut self, call: &Call, status: &str, text: &str, sink: &mut Sink<'_>) {
        let output = without_times(text);
        let first = output.lines().next().unwrap_or_default();
        let outcome = match (status, &call.purpose) {
            ("ERROR", _) if first.to_lowercase().contains("user denied") => Outcome::Rejected,
            ("ERROR" | "INVALID", _) => Outcome::Failed,
            ("CANCELED" | "INTERRUPTED", _) => Outcome::Stopped,
            ("RUNNING", _) => Outcome::Detached,
            ("DONE", Purpose::Command) => command_outcome(first),
            ("DONE", _) => Outcome::Succeeded,
            _ => Outcome::Unknown,
        };
        sink.settle(&call.id, outcome != Outcome::Failed);
        match (&call.purpose, outcome) {
            (Purpose::Artifact(name, changes), Outcome::Succeeded) => {
                self.change(name, changes, sink);
            }
            (Purpose::Questions(count), Outcome::Succeeded) => answers(call, *count, output, sink),
            _ => {}
        }
        sink.result(&call.id, output.to_owned(), outcome);
    }

    fn change(&mut self, name: &str, changes: &[Change], sink: &mut Sink<'_>) {
        let before = self.0.remove(name);
        let after = changes.iter().fold(before, |text, change| match change {
            Change::Whole(whole) => Some(whole.clone()),
            Change::Replace { old, new } => {
                text.filter(|text| text.contains(old)).map(|text| text.replacen(old, new, 1))
            }
            Change::Deleted => None,
        });
        match (&after, name) {
            (Some(text), TASK_LIST) => {
                sink.emit(EntryKind::Plan(text.lines().filter_map(checklist_step).collect()));
            }
            (None, TASK_LIST) => {
                sink.begin(&[&sink.conversation.session], None);
                sink.missing(
                    "later changes to the task list, which Antigravity's log doesn't show whole",
                );
            }
            _ => {}
        }
        self.0.extend(after.map(|text| (name.to_owned(), text)));
    }
}

fn without_times(text: &str) -> &str {
    ["Created At: ", "Completed At: "].iter().fold(text, |text, label| {
        let rest = text.strip_prefix(label).map(|it| it.split_once('\n').unwrap_or_default().1);
        rest.map_or(text, str::trim_start)
    })
}

fn command_outcome(first_line: &str) -> Outcome {
    let endings = ["The command exited with code ", "The command failed with exit code: "];
    let status = endings.iter().find_map(|start| first_line.strip_prefix(start));
    match status.and_then(|status| status.trim_end_matches(['.', ' ']).parse().ok()) {
        Some(status) => exit_outcome(status),
        None if first_line.starts_with("The command completed successfully") => Outcome::Succeeded,
        None => Outcome::Unknown,
    }
}

/// The result has `A1: …`, `A2: …` and so on, each at the start of a line.
fn answers(call: &Call, count: usize, mut rest: &str, sink: &mut Sink<'_>) {
    rest = rest.strip_prefix("A1: ").unwrap_or_default();
    for number in 1..=count {
        let (own, next) = rest.split_once(&format!("\nA{}: ", number + 1)).unwrap_or((rest, ""));
        if !NO_ANSWERS.iter().any(|none| own.starts_with(none)) {
            sink.answer(&call.id, &format!("A{number}"), own.trim_end().to_owned());
        }
        rest = next;
    }
}
