//! `items` and `threads`.

use clap::Args;
use noloss_handoff::wording::{self, count};
use noloss_ledger::{Budget, By, Item, ItemKind};
use noloss_verifier::quote::excerpt;
use serde::Serialize;

use crate::context::Context;
use crate::error::{Exit, Result};
use crate::threads::View;

/// More files than this would bury the other items.
const LISTED_FILES: usize = 10;

#[derive(Args)]
pub(crate) struct Items {
    /// Closed ones too, and every file
    #[arg(long)]
    all: bool,
}

impl Items {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let View { ledger, thread } = context.view()?;
        let items =
            if self.all { ledger.all_items(&thread)? } else { ledger.open_items(&thread)? };
        context.out.report(&items, |items| {
            let mut items: Vec<_> = items.iter().collect();
            items.sort_by_key(|item| (item.state, item.kind == ItemKind::Artifact, item.kind));
            let files = items.iter().filter(|item| item.kind == ItemKind::Artifact).count();
            let unlisted = if self.all { 0 } else { files.saturating_sub(LISTED_FILES) };
            let first_file = items.len() - files;
            items.drain(first_file..first_file + unlisted);
            let row =
                |item: &Item| vec![item.id.to_string(), standing(item), excerpt(&item.text, 200)];
            let none = format!("Nothing is open in thread {}.", thread.name);
            context.out.table(&["id", "kind", "text"], items.into_iter().map(row), &none);
            if unlisted > 0 {
                context.out.say(format!(
                    "And {}; --all lists them.",
                    count(unlisted as u64, "earlier file")
                ));
            }
        });
        context.remind_of_unread()?;
        Ok(Exit::Done)
    }
}

/// An item's kind, with whatever is unusual about it.
pub(super) fn standing(item: &Item) -> String {
    let marks = [
        (!item.is_open(), item.state.name()),
        (item.by == By::User, "yours"),
        (item.is_open() && item.started, "in progress"),
        (item.inferred, "inferred"),
    ];
    let marks: Vec<_> =
        marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
    if marks.is_empty() {
        item.kind.to_string()
    } else {
        format!("{} ({})", item.kind, marks.join(", "))
    }
}

#[derive(Serialize)]
struct Listed {
    name: String,
    current: bool,
    events: u64,
    open_items: u64,
    budget: Budget,
    conversations: Vec<Member>,
}

#[derive(Serialize)]
struct Member {
    engine: String,
    session: String,
}

pub(super) fn threads(context: &Context<'_>) -> Result<Exit> {
    let ledger = context.ledger_if_any()?;
    let (current, mut joined, mut threads) =
        (context.current_thread(ledger)?, ledger.conversations()?, Vec::new());
    joined.reverse();
    for thread in ledger.threads()? {
        let members = joined.extract_if(.., |(name, _)| *name == thread.name);
        threads.push(Listed {
            conversations: members
                .map(|(_, joined)| Member { engine: joined.engine, session: joined.session })
                .collect(),
            current: thread.name == current,
            events: thread.head.seq,
            open_items: ledger.open_items(&thread)?.len() as u64,
            budget: thread.budget,
            name: thread.name,
        });
    }
    context.out.report(&threads, |threads| {
        let row = |thread: &Listed| {
            let engines: Vec<_> =
                thread.conversations.iter().map(|member| member.engine.as_str()).collect();
            let name = format!("{}{}", thread.name, if thread.current { " (current)" } else { "" });
            vec![
                name,
                thread.events.to_string(),
                thread.open_items.to_string(),
                engines.join(", "),
                wording::budget(&thread.budget),
            ]
        };
        let none = "No thread yet. `noloss import` or `noloss note` starts one.";
        context.out.table(
            &["thread", "events", "open", "engines", "spend"],
            threads.iter().map(row),
            none,
        );
    });
    Ok(Exit::Done)
}
