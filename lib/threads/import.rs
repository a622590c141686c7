//! Bringing conversations into their threads.

use std::ops::ControlFlow::{Break, Continue};

use jiff::{SignedDuration, Timestamp};
use noloss_engines::Conversation;
use noloss_handoff::{Imported, Placement, find_handoff, import, refresh};
use noloss_ledger::gate::Gate;
use noloss_ledger::{Order, Status};

use super::terms::Purpose;
use crate::call::Call;
use crate::conversations::began_from;
use crate::error::Result;
use crate::frontend::{Progress, Remark};

/// File times are coarser than the ledger's.
const FILE_TIME_SLACK: SignedDuration = SignedDuration::from_secs(2);

impl Call<'_> {
    /// Reads what is new in a conversation, and brings its thread in line with the settings.
    pub(crate) fn import(&self, conversation: &Conversation, purpose: Purpose) -> Result<Imported> {
        let total = conversation.bytes;
        let mut report = |read| self.project.frontend.progress(Progress::Reading { read, total });
        let imported = self.during(Progress::Reading { read: 0, total }, || {
            self.import_reporting(conversation, purpose, &mut report)
        })?;
        if self.project.thread.as_ref().is_some_and(|named| *named != imported.thread) {
            self.remark(Remark::OtherThread(&imported.thread));
        }
        Ok(imported)
    }

    /// The same, with progress going to `report` and nothing to the front end.
    pub(crate) fn import_reporting(
        &self,
        conversation: &Conversation,
        purpose: Purpose,
        report: &mut dyn FnMut(u64),
    ) -> Result<Imported> {
        let ledger = self.ledger()?;
        let mut placement = Placement::new(self.root_of(conversation));
        placement.named.clone_from(&self.project.thread);
        if placement.named.is_none() {
            placement.current = Some(self.first_thread_for_conversation(ledger)?);
        }
        let imported = import(ledger, conversation, &placement, report)?;
        self.apply_settings(&imported.thread, purpose)?;
        Ok(imported)
    }

    /// A conversation's thread, with all that it holds so far. One in which nothing has been said has none.
    pub(crate) fn import_if_begun(
        &self,
        conversation: &Conversation,
        purpose: Purpose,
    ) -> Result<Option<String>> {
        match self.import(conversation, purpose) {
            Err(error) if error.is_no_user_turn() => Ok(None),
            imported => Ok(Some(imported?.thread)),
        }
    }

    /// Imports the conversations that began from one of this ledger's seeds, and have moved since
    /// `since`. Gives whether there were any.
    pub(crate) fn import_successors(&self, since: Timestamp, purpose: Purpose) -> Result<bool> {
        let (ledger, mut any) = (self.ledger()?, false);
        for conversation in self.conversations(None)?.iter().rev() {
            let written = conversation.path.metadata().and_then(|file| file.modified()).ok();
            let written = written.and_then(|written| Timestamp::try_from(written).ok());
            // What a running engine writes to a database stays in the log beside that file.
            let written = written.map(|written| written.max(conversation.updated));
            if written.is_none_or(|written| since.duration_since(written) < FILE_TIME_SLACK)
                && ledger.conversation(conversation.engine.name(), &conversation.session)?.is_none()
                && let Some(handoff) = began_from(conversation)
                && find_handoff(ledger, &handoff.to_string())?.is_some()
            {
                self.import(conversation, purpose)?;
                any = true;
            }
        }
        Ok(any)
    }

    /// Brings a thread up to date with its conversations, its last seed's receiver and the settings.
    pub(crate) fn update_thread(&self, thread: &str, purpose: Purpose) -> Result<()> {
        let (ledger, mut handed_off) = (self.ledger()?, None);
        ledger.gate_events(&ledger.thread(thread)?, Order::NewestFirst, |event| {
            handed_off =
                matches!(event.body, Gate::Outcome(outcome) if outcome.status == Status::Accepted)
                    .then_some(event.at);
            if handed_off.is_some() { Break(()) } else { Continue(()) }
        })?;
        if let Some(since) = handed_off {
            self.import_successors(since, purpose)?;
        }
        refresh(ledger, &self.project.engines, thread)?;
        self.apply_settings(thread, purpose)
    }
}
