//! What the engines' tools have in common: plans, questions, patches and paths.

use std::path::Path;

use serde::Deserialize;

use super::json::{Parts, Raw, Text};
use super::sink::Sink;
use crate::{Action, Change, EntryKind, FileEdit, Outcome, Progress, Step};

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

/// A line of a plan that is a Markdown checklist. Its box may be in backticks, and a comment may follow it.
pub(crate) fn checklist_step(line: &str) -> Option<Step> {
    let item = line.trim_start().strip_prefix(['-', '*'])?.trim_start().trim_start_matches('`');
    let (mark, text) = item.strip_prefix('[')?.split_once(']')?;
    let progress = match mark {
        " " => Progress::Pending,
        "/" => Progress::InProgress,
        "x" | "X" => Progress::Completed,
        "-" => Progress::Cancelled,
        _ => return None,
    };
    let text = text.strip_prefix('`').unwrap_or(text);
    Some(Step::new(text.split_once("<!--").map_or(text, |(text, _)| text).trim(), progress))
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
    pub(crate) fn entry(&self, call: &str, key: &str) -> EntryKind {
        let options = self.options.0.iter().map(|choice| choice.label.to_string()).collect();
        let question = format!("{call}:{key}");
        EntryKind::Question { question, text: self.text().to_owned(), options }
    }
}

impl Sink<'_> {
    /// Reports a tool call.
    pub fn call(&mut self, call: &str, tool: &str, input: String, action: Action) {
        self.emit(EntryKind::call(call.to_owned(), tool.to_owned(), input, action));
    }

    /// Reports a call that runs a command line, in a folder that the engine doesn't name.
    pub fn command(&mut self, call: &str, tool: &str, line: &str) {
        self.command_in(call, tool, line, "");
    }

    /// Reports a call that runs a command line in `folder`, which may be relative to the
    /// conversation's.
    pub fn command_in(&mut self, call: &str, tool: &str, line: &str, folder: &str) {
        let base = self.conversation.cwd.as_deref().unwrap_or(Path::new(""));
        let folder = match folder.trim_start_matches("file://") {
            "" | "." => base.to_owned(),
            folder => base.join(folder),
        };
        self.emit(EntryKind::Call {
            call: call.to_owned(),
            tool: tool.to_owned(),
            input: line.to_owned(),
            action: Action::Run(line.to_owned()),
            folder: folder.into_os_string().into_string().ok().filter(|name| !name.is_empty()),
            edits: Vec::new(),
        });
    }

    /// Reports a command that the user ran from the prompt.
    pub fn user_command(&mut self, call: &str, line: &str) {
        self.command(call, crate::USER_SHELL, line);
    }

    /// Reports a call that writes these files. `changes` is asked only about those that could be
    /// checklists.
    pub fn write<'p>(
        &mut self,
        call: &str,
        tool: &str,
        input: String,
        paths: impl IntoIterator<Item = &'p str>,
        mut changes: impl FnMut(&str) -> Vec<Change>,
    ) {
        let mut edits = Vec::new();
        let action = self.writing(paths.into_iter().inspect(|path| {
            if could_be_checklist(path) {
                let edit = |change| FileEdit { path: self.relative(path), change };
                edits.extend(changes(path).into_iter().map(edit));
            }
        }));
        let (call, tool) = (call.to_owned(), tool.to_owned());
        self.emit(EntryKind::Call { call, tool, input, action, folder: None, edits });
    }

    /// Reports a call that applies an `apply_patch` envelope.
    pub fn patch(&mut self, call: &str, tool: &str, patch: &str) {
        let changes = |path: &str| patch_changes(patch, path);
        self.write(call, tool, patch.to_owned(), patched_files(patch), changes);
    }

    /// Reports how a call ended.
    pub fn result(&mut self, call: &str, output: String, outcome: Outcome) {
        self.emit(EntryKind::Result { call: call.to_owned(), output, outcome });
    }

    /// Reports the user's answer to the question that is known as `call:key`.
    pub fn answer(&mut self, call: &str, key: &str, text: String) {
        if !text.trim().is_empty() {
            self.emit(EntryKind::Answer { question: format!("{call}:{key}"), text });
        }
    }

    /// The action of writing these files.
    pub(crate) fn writing<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Action {
        let named = paths.into_iter().filter(|path| !path.is_empty());
        let paths: Vec<_> = named.map(|path| self.relative(path)).collect();
        if paths.is_empty() { Action::Other } else { Action::Write(paths) }
    }

    /// A path, relative to the conversation's folder if it is inside it.
    fn relative(&self, path: &str) -> String {
        let cwd = self.conversation.cwd.as_deref().and_then(Path::to_str);
        let below = cwd.and_then(|cwd| {
            let (start, rest) = path.split_at_checked(cwd.len())?;
            // Editors on Windows spell the drive's letter in lower case, and shells in upper.
            let has_drive = cwd.get(1..2) == Some(":");
            let is_cwd = start == cwd || (has_drive && start.eq_ignore_ascii_case(cwd));
            rest.strip_prefix(['/', '\\']).filter(|_| is_cwd)
        });
        below.or(path.strip_prefix("./")).unwrap_or(path).to_owned()
    }
}

fn could_be_checklist(path: &str) -> bool {
    const ENDINGS: [&str; 6] = ["md", "markdown", "mdx", "txt", "todo", "plan"];
    let last = path.rsplit(['.', '/', '\\']).next().unwrap_or_default();
    ENDINGS.iter().any(|ending| last.eq_ignore_ascii_case(ending))
}

/// The change that an edit tool's `content`, or its `old_string` and `new_string`, describe.
pub(crate) fn edit_change(arguments: Raw<'_>) -> Option<Change> {
    let fields = arguments.fields();
    let text = |name: &str| fields.get(name)?.parse::<String>();
    let replace = || Some(Change::Replace { old: text("old_string")?, new: text("new_string")? });
    text("content").map(Change::Whole).or_else(replace)
}

/// What an `apply_patch` envelope does to one file.
fn patch_changes(patch: &str, path: &str) -> Vec<Change> {
    let sections = patch.split("\n*** ").filter_map(|section| {
        let (head, body) = section.split_once('\n').unwrap_or((section, ""));
        let (verb, named) = head.split_once(": ")?;
        (named.trim() == path).then_some((verb, body))
    });
    let changes = sections.flat_map(|(verb, body)| match verb {
        "Add File" => vec![Change::Whole(side(body.lines(), '+'))],
        "Delete File" => vec![Change::Deleted],
        _ => hunks(body),
    });
    changes.collect()
}

/// The replacements that the hunks of a diff make.
pub(crate) fn hunks(diff: &str) -> Vec<Change> {
    let lines: Vec<&str> = diff.lines().collect();
    let hunks = lines.split(|line| line.starts_with("@@")).filter(|hunk| !hunk.is_empty());
    let text = |hunk: &[&str], sign| side(hunk.iter().copied(), sign);
    hunks.map(|hunk| Change::Replace { old: text(hunk, '-'), new: text(hunk, '+') }).collect()
}

/// A hunk's unchanged lines, and those with this sign.
fn side<'a>(lines: impl Iterator<Item = &'a str>, sign: char) -> String {
    lines.filter_map(|line| line.strip_prefix([' ', sign])).flat_map(|line| [line, "\n"]).collect()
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
