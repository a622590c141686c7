//! `items` and `threads`.

use clap::Args;
use noloss::handoff::wording::{self, count};
use noloss::ledger::{Item, ItemKind};
use noloss::verifier::quote::excerpt;
use noloss::{Project, ThreadSummary, Which};

use crate::error::{Exit, Result};
use crate::output::{Output, short};
use crate::summary;

/// More files than this would bury the other items.
const LISTED_FILES: usize = 10;

#[derive(Args)]
pub(crate) struct Items {
    /// Closed and lapsed ones too, and every file
    #[arg(long)]
    all: bool,
}

impl Items {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let listed = project.items(if self.all { Which::All } else { Which::Open })?;
        out.report(&listed.items, |items| {
            let mut items = Vec::from_iter(items);
            items.sort_by_key(|item| (item.state, item.kind == ItemKind::Artifact, item.kind));
            let files = items.iter().filter(|item| item.kind == ItemKind::Artifact).count();
            let unlisted = if self.all { 0 } else { files.saturating_sub(LISTED_FILES) };
            let first_file = items.len() - files;
            items.drain(first_file..first_file + unlisted);
            let none = format!("Nothing is open in thread {}.", listed.thread);
            out.table(&["id", "kind", "text"], items.into_iter().map(row), &none);
            if unlisted > 0 {
                out.say(format!(
                    "And {}; --all lists them.",
                    count(unlisted as u64, "earlier file")
                ));
            }
        });
        Ok(Exit::Done)
    }
}

fn row(item: &Item) -> Vec<String> {
    let lapse = item.lapsed.as_ref().filter(|_| item.is_lapsed());
    let reason = lapse.map(|lapse| format!(" (lapsed: {})", excerpt(&lapse.reason, 100)));
    vec![
        short(item.id),
        summary::item_kind(item),
        excerpt(&item.text, 200) + &reason.unwrap_or_default(),
    ]
}

pub(super) fn threads(project: &Project, out: &Output) -> Result<Exit> {
    let row = |thread: &ThreadSummary| {
        let engines = Vec::from_iter(thread.conversations.iter().map(|it| it.engine.as_str()));
        vec![
            format!("{}{}", thread.name, if thread.current { " (current)" } else { "" }),
            thread.events.to_string(),
            thread.open_items.to_string(),
            engines.join(", "),
            wording::budget(&thread.budget),
        ]
    };
    out.report(&project.threads()?, |threads| {
        let none = "No thread yet. `noloss import` or `noloss note` starts one.";
        out.table(&["thread", "events", "open", "engines", "spend"], threads.iter().map(row), none);
    });
    Ok(Exit::Done)
}
