//! What the engines' tools have in common: plans, questions, patches and paths.

use std::path::Path;

use serde::Deserialize;

use super::json::{Parts, Raw, Text};
use super::sink::Sink;
use crate::{Action, EntryKind, Outcome, Progress, Step};

/// One step of a whole-list plan.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Todo<'a> {
    content: Text<'a>,
    step: Text<'a>,
    description: Text<'a>,
    status: Text<'a>,
}

/// The plan that a list of [`Todo`]s makes, if it is one.
pub(crate) fn plan(todos: Raw<'_>) -> Option<EntryKind> {
    let step = |todo: &Todo<'_>| {
        let text = todo.content.filled().or(todo.step.filled()).or(todo.description.filled())?;
        Some(Step::new(text, progress(&todo.status)))
    };
    Some(EntryKind::Plan(todos.parse::<Vec<Todo<'_>>>()?.iter().filter_map(step).collect()))
}

pub(crate) fn progress(status: &str) -> Progress {
    match status {
        "in_progress" | "in-progress" | "inProgress" => Progress::InProgress,
        "completed" | "done" | "closed" => Progress::Completed,
        "cancelled" | "canceled" | "deleted" => Progress::Cancelled,
        _ => Progress::Pending,
    }
}

/// One question of a question tool.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Asked<'a> {
    pub(crate) id: Text<'a>,
    question: Text<'a>,
    title: Text<'a>,
    options: Parts<Choice<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Choice<'a> {
    label: Text<'a>,
}

impl<'de: 'a, 'a> From<Text<'de>> for Choice<'a> {
    fn from(label: Text<'de>) -> Self {
        Self { label }
    }
}

impl Asked<'_> {
    pub(crate) fn text(&self) -> &str {
        self.question.filled().unwrap_or(&self.title)
    }

    /// The question as an entry, which its answer will know by `call` and `key`.
    pub(crate) fn happening(&self, call: &str, key: &str) -> EntryKind {
        let options = self.options.0.iter().map(|choice| choice.label.to_string()).collect();
        let question = format!("{call}:{key}");
        EntryKind::Question { question, text: self.text().to_owned(), options }
    }
}

impl Sink<'_> {
    pub(crate) fn call(&mut self, call: &str, tool: &str, input: String, action: Action) {
        self.emit(EntryKind::Call { call: call.to_owned(), tool: tool.to_owned(), input, action });
    }

    /// Reports a call that runs a command line.
    pub(crate) fn command(&mut self, call: &str, tool: &str, line: &str) {
        self.call(call, tool, line.to_owned(), Action::Run(line.to_owned()));
    }

    /// Reports a command that the user ran from the prompt.
    pub(crate) fn user_command(&mut self, call: &str, line: &str) {
        self.command(call, crate::USER_SHELL, line);
    }

    pub(crate) fn result(&mut self, call: &str, output: String, outcome: Outcome) {
        self.emit(EntryKind::Result { call: call.to_owned(), output, outcome });
    }

    pub(crate) fn answer(&mut self, call: &str, key: &str, text: String) {
        if !text.trim().is_empty() {
            self.emit(EntryKind::Answer { question: format!("{call}:{key}"), text });
        }
    }

    /// Writing these files, each relative to the conversation's folder if it is inside it.
    pub(crate) fn writing<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Action {
        let cwd = self.conversation.cwd.as_deref().and_then(Path::to_str);
        let relative = |path: &'p str| {
            let below = cwd.and_then(|cwd| path.strip_prefix(cwd)?.strip_prefix(['/', '\\']));
            below.or(path.strip_prefix("./")).unwrap_or(path).to_owned()
        };
        let paths: Vec<_> = paths.into_iter().filter(|p| !p.is_empty()).map(relative).collect();
        if paths.is_empty() { Action::Other } else { Action::Write(paths) }
    }
}

/// The files that an `apply_patch` envelope adds, changes, moves or deletes.
pub(crate) fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    const HEADS: [&str; 4] = ["Add File: ", "Update File: ", "Delete File: ", "Move to: "];
    let heads = patch.lines().filter_map(|line| line.strip_prefix("*** "));
    heads.filter_map(|line| HEADS.iter().find_map(|head| line.strip_prefix(head)).map(str::trim))
}

pub(crate) fn exit_outcome(status: i64) -> Outcome {
    if status == 0 { Outcome::Succeeded } else { Outcome::Failed }
}
