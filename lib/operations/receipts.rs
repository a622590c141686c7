//! What was handed off, and whether it arrived.

use jiff::tz::TimeZone;
use noloss_handoff::{Handoff, Receipt, handoffs, record_receipt, refresh};
use noloss_ledger::audit::{Scope, Sums};

use crate::call::Call;
use crate::error::Result;
use crate::frontend::Remark;
use crate::project::Project;
use crate::threads::Purpose;

impl Project {
    /// The handoffs of the named thread, else of all, oldest first. Pending receipts are looked for first.
    pub fn handoffs(&self) -> Result<Vec<Handoff>> {
        self.call(|call| {
            let mut scope = Scope::all(TimeZone::UTC);
            scope.thread.clone_from(&self.listed_thread);
            call.import_pending_receipts(&scope)?;
            let mut all = handoffs(call.ledger_if_any()?)?;
            all.retain(|handoff| self.lists(&handoff.thread));
            Ok(all)
        })
    }

    /// The handoff that an id, or the end of one, names.
    pub fn find_handoff(&self, reference: impl ToString) -> Result<Handoff> {
        self.read_ledger(|ledger| Ok(Handoff::load(ledger, reference)?))
    }

    /// Records what a custom engine received of a handoff's seed.
    pub fn receipt(&self, handoff: impl ToString, received: &str) -> Result<Receipt> {
        self.read_ledger(|ledger| {
            Ok(record_receipt(ledger, Handoff::load(ledger, handoff)?.id, received)?)
        })
    }
}

impl Call<'_> {
    /// Imports what could hold the receipt of a pending handoff: a new conversation, or one that
    /// was resumed or compacted.
    pub(super) fn import_pending_receipts(&self, scope: &Scope) -> Result<()> {
        let ledger = self.ledger_if_any()?;
        let pending = Sums::new(ledger, scope).pending()?;
        let Some(&oldest) = pending.values().min() else { return Ok(()) };
        self.import_successors(oldest, Purpose::Look)?;
        for thread in pending.keys() {
            if let Err(error) = refresh(ledger, &self.project.engines, thread) {
                self.remark(Remark::NotImported(&error.into()));
            }
        }
        Ok(())
    }
}
