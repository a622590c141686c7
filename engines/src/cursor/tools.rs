//! Cursor's tools, by the names that the model and the editor have for them.

use crate::reading::Sink;
use crate::reading::json::{Raw, Text, parse};
use crate::reading::tools::{edit_change, progress};
use crate::{Action, Change, EntryKind, Outcome, Step};

/// What a call printed, and how it ended.
pub(super) struct Ending {
    pub(super) output: String,
    pub(super) outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tool {
    Shell,
    Edit,
    Delete,
    Patch,
    Todos,
    Plan,
    Question,
    Task,
    Look,
    Other,
}

impl Tool {
    fn named(name: &str) -> Self {
        match name.trim_end_matches("_v2") {
            "Shell" | "run_terminal_cmd" | "run_terminal_command" => Self::Shell,
            "Write" | "StrReplace" | "EditNotebook" | "write" | "edit_file" | "search_replace"
            | "MultiEdit" => Self::Edit,
            "Delete" | "delete_file" => Self::Delete,
            "ApplyPatch" | "apply_patch" => Self::Patch,
            "TodoWrite" | "todo_write" => Self::Todos,
            "CreatePlan" | "create_plan" => Self::Plan,
            "AskQuestion" | "ask_question" => Self::Question,
            "Task" | "task" => Self::Task,
            "Read" | "ReadFile" | "ReadLints" | "Grep" | "Glob" | "LS" | "SemanticSearch"
            | "WebSearch" | "WebFetch" | "read_file" | "read_lints" | "list_dir" | "grep"
            | "ripgrep_raw_search" | "glob_file_search" | "codebase_search" | "web_search" => {
                Self::Look
            }
            _ => Self::Other,
        }
    }
}

/// The first of these arguments that is given.
fn argument<'a>(input: Raw<'a>, names: &[&str]) -> Text<'a> {
    let fields = input.fields();
    let mut given = names.iter().filter_map(|name| fields.get(*name)).map(|value| value.text());
    given.find(|text| !text.is_empty()).unwrap_or_default()
}

fn list<'a>(value: Raw<'a>, name: &str) -> Vec<Raw<'a>> {
    value.field(name).or_default()
}

pub(super) fn report_call(id: &str, tool: &str, input: Raw<'_>, sink: &mut Sink<'_>) {
    let kind = Tool::named(tool);
    let action = match kind {
        Tool::Shell => {
            let folder = argument(input, &["working_directory", "cwd"]);
            return sink.command_in(id, tool, &argument(input, &["command"]), &folder);
        }
        Tool::Edit | Tool::Delete => {
            let names =
                ["path", "file_path", "target_file", "target_notebook", "relativeWorkspacePath"];
            let changes = |_: &str| {
                let whole = || input.field("contents").parse().map(Change::Whole);
                let deleted = (kind == Tool::Delete).then_some(Change::Deleted);
                Vec::from_iter(deleted.or_else(whole).or_else(|| edit_change(input)))
            };
            return sink.write(id, tool, input.display(), [&*argument(input, &names)], changes);
        }
        Tool::Patch => {
            let patch = argument(input, &["patch", "input"]);
            return sink.patch(id, tool, patch.filled().unwrap_or(&input.display()));
        }
        Tool::Task => Action::Delegate(argument(input, &["description", "prompt"]).into_string()),
        Tool::Todos | Tool::Plan | Tool::Question | Tool::Look => Action::Look,
        Tool::Other => Action::Other,
    };
    sink.call(id, tool, input.display(), action);
}

fn steps(value: Raw<'_>, name: &str) -> Vec<Step> {
    let step = |todo: Raw<'_>| Step {
        id: todo.field("id").text().filled().map(str::to_owned),
        text: todo.field("content").text().filled().map(str::to_owned),
        progress: progress(&todo.field("status").text()),
    };
    list(value, name).into_iter().map(step).collect()
}

/// Reports the plan or the questions that a call sets out.
pub(super) fn report_intent(id: &str, tool: &str, input: Raw<'_>, sink: &mut Sink<'_>) {
    let todos = steps(input, "todos");
    match Tool::named(tool) {
        Tool::Todos if input.field("merge").or_default::<bool>() => {
            for step in todos {
                sink.emit(EntryKind::Task(step));
            }
        }
        Tool::Todos if input.field("todos").is_present() => {
            sink.emit(EntryKind::Plan(todos));
        }
        Tool::Plan => {
            sink.assistant(&argument(input, &["plan"]));
            if !todos.is_empty() {
                sink.emit(EntryKind::Plan(todos));
            }
        }
        Tool::Question => {
            for (index, asked) in list(input, "questions").into_iter().enumerate() {
                let options = list(asked, "options").into_iter();
                sink.emit(EntryKind::Question {
                    question: format!("{id}:{index}"),
                    text: argument(asked, &["prompt", "question"]).into_string(),
                    options: options.map(|option| option.field("label").display()).collect(),
                });
            }
        }
        _ => {}
    }
}

pub(super) fn report_result(
    id: &str,
    tool: &str,
    input: Raw<'_>,
    Ending { output, outcome }: Ending,
    sink: &mut Sink<'_>,
) {
    let kind = Tool::named(tool);
    // Only a command can end without an error and yet have failed.
    let is_fine = outcome == Outcome::Unknown && kind != Tool::Shell;
    let outcome = if is_fine { Outcome::Succeeded } else { outcome };
    match kind {
        Tool::Question => {
            for (index, asked) in list(input, "questions").into_iter().enumerate() {
                let answer = answer(asked, &output).unwrap_or_default();
                sink.answer(id, &index.to_string(), answer);
            }
        }
        // The editor may keep the list only in the result.
        Tool::Todos if !input.field("todos").is_present() => {
            let todos = steps(parse(&output).unwrap_or_default(), "finalTodos");
            if !todos.is_empty() {
                sink.emit(EntryKind::Plan(todos));
            }
        }
        Tool::Task if outcome == Outcome::Succeeded && !output.is_empty() => {
            sink.emit(EntryKind::Report { text: output.clone() });
        }
        _ => {}
    }
    sink.result(id, output, outcome);
}

/// The answer to one question: in JSON in the editor, and else as the model is told it.
fn answer(asked: Raw<'_>, output: &str) -> Option<String> {
    let (id, options) = (asked.field("id").text(), list(asked, "options"));
    let label = |chosen: &str| {
        let option = options.iter().find(|option| &*option.field("id").text() == chosen);
        option.map_or_else(|| chosen.to_owned(), |option| option.field("label").display())
    };
    if let Some(result) = parse::<Raw<'_>>(output) {
        let answers = list(result, "answers");
        let own = answers.iter().find(|it| *it.field("questionId").text() == *id)?;
        let chosen = list(*own, "selectedOptionIds").into_iter().map(|it| label(&it.text()));
        let typed = own.field("freeformText").text().filled().map(str::to_owned);
        return Some(Vec::from_iter(chosen.chain(typed)).join(", "));
    }
    let (_, rest) = output.split_once(&format!("\nQuestion {}: ", &*id))?;
    let own = rest.split_once("\nQuestion ").map_or(rest, |(own, _)| own).trim_end();
    match own.strip_prefix("Selected option(s) ") {
        Some(chosen) => Some(Vec::from_iter(chosen.split(", ").map(label)).join(", ")),
        None => (own != "No answer provided").then(|| own.to_owned()),
    }
}
