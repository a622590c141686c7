//! A checklist file that serves as the plan.
//!
//! Templates and guides have checkboxes too. A file is taken for the plan once the assistant ticks
//! one of its boxes. Where no plan tool is in use, it is enough that it is named like a plan or
//! holds little else.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use noloss_engines::{Change, FileEdit, Progress, Step};
use noloss_ledger::Id;
use serde::{Deserialize, Serialize};

use super::Capture;
use super::likeness::wording;
use super::prose::markdown::{Document, Line};
use super::shell::rough_words;
use super::topic::{Scope, Source, digest};
use crate::error::Result;

/// A larger file is a document, and only this many are followed at once.
const MAX_FILE_BYTES: usize = 64 << 10;
const MAX_FILES: usize = 8;
const PLAN_NAMES: &[&str] = &["todo", "todos", "plan", "plans", "task", "tasks", "progress"];
const TEMPLATE_NAMES: &[&str] = &["template", "templates", "github", "gitlab", "skill", "skills"];

/// The files with checkboxes that the assistant has written, by path.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Checklists(BTreeMap<String, Checklist>);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Checklist {
    /// The content, or as much of it as edits have shown.
    text: String,
    is_plan: bool,
    was_ticked: bool,
}

impl Checklists {
    /// Whether an edit is worth remembering until its call has a result.
    pub(super) fn may_concern(&self, edit: &FileEdit) -> bool {
        match &edit.change {
            _ if self.0.contains_key(&edit.path) => true,
            Change::Whole(text) | Change::Replace { new: text, .. } => {
                text.len() <= MAX_FILE_BYTES && has_a_box(text)
            }
            Change::Deleted => true,
        }
    }
}

pub(super) fn has_a_box(text: &str) -> bool {
    ["[ ] ", "[x] ", "[X] "].iter().any(|mark| text.contains(mark))
}

impl Checklist {
    /// Replaces a part of the text. Where that part isn't known whole, its lines are.
    fn replace(&mut self, old: &str, new: &str) {
        if !old.is_empty() && self.text.contains(old) {
            self.text = self.text.replacen(old, new, 1);
            return;
        }
        let gone = HashSet::<_>::from_iter(old.lines().map(str::trim));
        let kept = self.text.lines().filter(|line| !gone.contains(line.trim()));
        self.text = Vec::from_iter(kept).join("\n") + "\n\n" + &dedent(new);
    }
}

/// A fragment from the middle of a nested list would otherwise read as a block of code.
fn dedent(fragment: &str) -> String {
    let first = fragment.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let indent = first.strip_suffix(first.trim_start()).unwrap_or_default();
    let lines = fragment.lines().map(|line| line.strip_prefix(indent).unwrap_or(line.trim_start()));
    Vec::from_iter(lines).join("\n")
}

/// The checkboxes of a text, and how many other lines it has besides headings.
fn steps_of(text: &str) -> (Vec<Step>, usize) {
    let (mut steps, mut others) = (Vec::new(), 0);
    for line in Document::parse(text).lines() {
        match line {
            Line::Entry { text, .. } if let Some(step) = step_of(&text.unwrapped()) => {
                steps.push(step)
            }
            Line::Heading { .. } => {}
            _ => others += 1,
        }
    }
    (steps, others)
}

fn step_of(entry: &str) -> Option<Step> {
    let (mark, text) = entry.strip_prefix('[')?.split_once("] ")?;
    let progress = match mark {
        " " if text.starts_with("~~") => Progress::Cancelled,
        " " => Progress::Pending,
        "~" | "/" | ">" | "-" => Progress::InProgress,
        "x" | "X" | "✓" | "✅" => Progress::Completed,
        _ => return None,
    };
    Some(Step::new(text.replace("~~", ""), progress))
}

fn scope_of(path: &str) -> Scope {
    Source::Checklist.within(&digest(path))
}

fn is_named(path: &str, names: &[&str]) -> bool {
    rough_words(path).any(|word| names.iter().any(|name| name.eq_ignore_ascii_case(word)))
}

/// Whether a file of which no box has been ticked yet looks like the plan.
fn looks_like_a_plan(path: &str, is_mostly_steps: bool) -> bool {
    let name =
        Vec::from_iter(Path::new(path).iter().rev().take(2).filter_map(|it| it.to_str())).join("/");
    !is_named(&name, TEMPLATE_NAMES) && (is_named(&name, PLAN_NAMES) || is_mostly_steps)
}

impl Capture<'_> {
    pub(super) fn edit_checklists(&mut self, edits: &[FileEdit]) -> Result<()> {
        edits.iter().try_for_each(|edit| self.edit_checklist(edit))
    }

    fn edit_checklist(&mut self, FileEdit { path, change }: &FileEdit) -> Result<()> {
        let (ledger, scope) = (self.tracker.ledger(), scope_of(path));
        let mut file = self.memory.checklists.0.remove(path).unwrap_or_default();
        let (mut before, _) = steps_of(&file.text);
        match change {
            Change::Whole(text) => file.text = ledger.redact(text).into_owned(),
            Change::Replace { old, new } => {
                before.extend(steps_of(&dedent(old)).0);
                file.replace(&ledger.redact(old), &ledger.redact(new));
            }
            Change::Deleted => file.text.clear(),
        }
        let (steps, other_lines) = steps_of(&file.text);
        let words = |steps: &[Step], is_done: bool| -> HashSet<String> {
            let steps =
                steps.iter().filter(|step| (step.progress == Progress::Completed) == is_done);
            steps.filter_map(|step| step.text.as_deref()).map(wording).collect()
        };
        let (were_open, are_done) = (words(&before, false), words(&steps, true));
        // Another conversation of the thread may have made it the plan, and ticked nothing.
        let is_inherited = self.tracker.items().any(|item| scope.has(&item.topic));
        file.was_ticked |= !were_open.is_disjoint(&are_done) && are_done != words(&before, true);
        let is_whole = !matches!(change, Change::Replace { .. });
        let is_mostly_steps = is_whole && steps.len() >= (3 * other_lines).max(2);
        file.is_plan |= file.was_ticked
            || is_inherited
            || (!self.memory.has_plan_tool && looks_like_a_plan(path, is_mostly_steps));
        if file.is_plan {
            let listed = self.take_steps(&steps, &scope)?;
            let gone = self.tracker.ids(|item| {
                scope.has(&item.topic)
                    && !listed.contains(&item.id)
                    && (is_whole || were_open.contains(&item.wording))
            });
            self.tracker.lapse(gone, "the checklist no longer has it")?;
        }
        let files = &mut self.memory.checklists.0;
        if !steps.is_empty() && file.text.len() <= MAX_FILE_BYTES {
            if files.len() >= MAX_FILES {
                let least_used =
                    files.iter().min_by_key(|(_, file)| (file.was_ticked, file.is_plan));
                least_used.map(|(path, _)| path.clone()).and_then(|path| files.remove(&path));
            }
            files.insert(path.clone(), file);
        }
        Ok(())
    }

    /// A plan tool takes over from the checklists in which nothing was ever ticked.
    pub(super) fn set_checklists_aside(&mut self, kept: &[Id]) -> Result<()> {
        self.memory.has_plan_tool = true;
        for (path, file) in &mut self.memory.checklists.0 {
            if !file.was_ticked && std::mem::take(&mut file.is_plan) {
                let scope = scope_of(path);
                let steps =
                    self.tracker.ids(|item| scope.has(&item.topic) && !kept.contains(&item.id));
                self.tracker.lapse(steps, "the assistant went on with a plan tool instead")?;
            }
        }
        Ok(())
    }
}
