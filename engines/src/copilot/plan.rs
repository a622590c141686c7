//! Copilot's plan. The model changes it with free SQL, so it is read from the table itself.

use super::find::folder_of;
use crate::reading::Sink;
use crate::reading::sqlite::Snapshot;
use crate::reading::tools::progress;
use crate::{EntryKind, Progress, Step};

/// The plan as it stands now, which may be later than the event that is being read.
pub(super) fn current(sink: &Sink<'_>) -> Option<EntryKind> {
    let path = folder_of(&sink.conversation.path)?.join("session.db");
    let database = Snapshot::open(&path).ok()?;
    let query = "SELECT title || coalesce(': ' || nullif(description, ''), ''), status
        FROM todos ORDER BY rowid";
    let steps = database.rows(query, [], |row| {
        let status: Option<String> = row.get(1)?;
        Ok(Step::new(row.get::<_, String>(0)?, progress(&status.unwrap_or_default())))
    });
    steps.ok().map(EntryKind::Plan)
}

/// Older versions have a tool that takes the plan as a Markdown checklist.
pub(super) fn checklist(text: &str) -> EntryKind {
    let step = |line: &str| {
        let (mark, text) = line.trim_start().strip_prefix("- [")?.split_once("] ")?;
        let is_done = mark.eq_ignore_ascii_case("x");
        Some(Step::new(text, if is_done { Progress::Completed } else { Progress::Pending }))
    };
    EntryKind::Plan(text.lines().filter_map(step).collect())
}
