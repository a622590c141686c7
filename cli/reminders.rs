//! Remarks on what a result doesn't cover, where it could be taken for the whole.

use std::ops::ControlFlow::{Break, Continue};

use jiff::{SignedDuration, Timestamp};
use noloss_handoff::wording::count;
use noloss_ledger::{Body, By, Ledger, Order, Thread};

use crate::context::Context;
use crate::error::Result;

/// A note older than this was not meant for the conversation at hand.
const NOTED_WITHIN: SignedDuration = SignedDuration::from_hours(24);

impl Context<'_> {
    /// Looking imports nothing, so a person is told when the ledger is behind the conversation.
    pub(crate) fn remind_of_unread(&self) -> Result<()> {
        if self.out.is_json() || self.global.thread.is_some() {
            return Ok(());
        }
        let Some(newest) = self.conversations(crate::engines::all())?.into_iter().next() else {
            return Ok(());
        };
        let known = self.ledger_if_any()?.conversation(newest.engine.name(), &newest.session)?;
        if known.is_none_or(|(_, joined, _)| joined.active < newest.updated) {
            self.out.remark(format!(
                "{} has written more than the ledger holds; `noloss import` reads it.",
                newest.engine.title()
            ));
        }
        Ok(())
    }

    /// A note taken before a conversation began went to the thread of the one before it.
    pub(crate) fn remind_of_notes_outside(&self, thread: &str) -> Result<()> {
        if self.global.thread.is_some() {
            return Ok(());
        }
        let (ledger, now) = (self.ledger()?, Timestamp::now());
        let mut joined = ledger.conversations()?;
        joined.retain(|(_, joined)| joined.folder == self.project.root);
        let mut names = joined.iter().map(|(name, _)| name.as_str());
        let Some(previous) = names.find(|name| *name != thread) else { return Ok(()) };
        // A damaged thread is no news for another's handoff.
        if let Ok(notes @ 1..) = last_notes(ledger, &ledger.thread(previous)?, now - NOTED_WITHIN) {
            self.out.remark(format!(
                "This seed lacks {} that you took in the thread `{previous}`; `noloss items --thread {previous}` shows what is open there.",
                count(notes, "note")
            ));
        }
        Ok(())
    }
}

/// How many items a thread ends with that the user opened by hand after `since`.
fn last_notes(ledger: &Ledger, thread: &Thread, since: Timestamp) -> Result<u64> {
    let mut notes = 0;
    ledger.events(thread, Order::NewestFirst, |event| match event.body {
        Body::Opened(opened) if event.by == By::User && event.at > since => {
            notes += u64::from(opened.topic.is_none());
            Continue(())
        }
        _ => Break(()),
    })?;
    Ok(notes)
}
