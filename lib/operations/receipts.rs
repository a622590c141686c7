//! What was handed off, and whether it arrived.

use noloss_handoff::{Handoff, Receipt, handoffs, record_receipt};
use noloss_ledger::{Delivery, Status};

use crate::call::Call;
use crate::error::Result;
use crate::project::Project;
use crate::threads::Purpose;

impl Project {
    /// The handoffs of the named thread, else of all, oldest first. Pending receipts are looked for first.
    pub fn handoffs(&self) -> Result<Vec<Handoff>> {
        self.call(|call| {
            let mut all = call.handoffs_with_receipts()?;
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
    fn handoffs_with_receipts(&self) -> Result<Vec<Handoff>> {
        let ledger = self.ledger_if_any()?;
        let all = handoffs(ledger)?;
        let is_pending =
            |it: &&Handoff| it.status == Status::Accepted && it.delivery == Delivery::Pending;
        match all.iter().find(is_pending) {
            Some(oldest) if self.import_successors(oldest.at, Purpose::Look)? => {
                Ok(handoffs(ledger)?)
            }
            _ => Ok(all),
        }
    }
}
