//! Seeds that are met again in a transcript: they are receipts, not the user's words.

use noloss_ledger::{Delivery, Id, Ledger, Writer};

use crate::error::Result;
use crate::receipt::{Arrival, PendingReceipt, Sent, markers};

/// The newest handoff of this ledger whose seed is in the text.
pub(super) fn newest_known(ledger: &Ledger, text: &str) -> Result<Option<Sent>> {
    let mut handoffs = markers::handoffs(text);
    handoffs.sort_unstable();
    handoffs.into_iter().rev().find_map(|id| Sent::find(ledger, id).transpose()).transpose()
}

/// A text less the thread's own seeds.
pub(super) struct Sifted {
    /// What was typed around and in them.
    pub(super) typed: String,
    /// The handoff whose seed, first met here, tells its reader to start nothing.
    pub(super) says_to_wait: Option<Id>,
}

/// What has arrived of the thread's own seeds.
pub(super) struct Arrivals {
    /// A seed that an earlier import saw only in part.
    waiting: Option<Arrival>,
    met: Vec<(Sent, Arrival)>,
    /// Whether it was another conversation that got the seed before.
    is_second_receiver: bool,
}

impl Arrivals {
    pub(super) fn after(waiting: Option<Arrival>, is_second_receiver: bool) -> Self {
        Self { waiting, met: Vec::new(), is_second_receiver }
    }

    pub(super) fn any(&self) -> bool {
        !self.met.is_empty()
    }

    /// Takes the thread's own seeds out of a text.
    pub(super) fn sift(&mut self, writer: &Writer<'_>, mut text: String) -> Result<Sifted> {
        let (ledger, mut says_to_wait) = (writer.ledger(), None);
        for handoff in markers::handoffs(&text) {
            if self.met.iter().all(|(sent, _)| sent.handoff() != handoff)
                && let Some(sent) = Sent::find(ledger, handoff)?
                && sent.is_from(ledger, writer.thread())?
            {
                says_to_wait = sent.outcome.wait.then_some(handoff);
                let earlier = self.waiting.take_if(|arrival| arrival.handoff == handoff);
                self.met.push((sent, earlier.unwrap_or_else(|| Arrival::new(handoff))));
            }
            if let Some((sent, arrival)) =
                self.met.iter_mut().find(|(sent, _)| sent.handoff() == handoff)
            {
                text = arrival.take_from(&text, &sent.seed);
            }
        }
        Ok(Sifted { typed: text, says_to_wait })
    }

    /// A receipt for each seed that was met, and the last one's parts if more may yet come.
    pub(super) fn judge(
        mut self,
        ledger: &Ledger,
        session: Option<&str>,
    ) -> Result<(Vec<PendingReceipt>, Option<Arrival>)> {
        let mut findings = Vec::new();
        for (sent, arrival) in self.met {
            let finding = sent.judge(ledger, &arrival.texts(), session)?;
            // A compaction's copy, or the line that points at a seed too large for a prompt.
            if !self.is_second_receiver && finding.is_echo(ledger)? {
                continue;
            }
            self.waiting = arrival.into_parts().filter(|_| finding.delivery() == Delivery::Partial);
            findings.push(finding);
        }
        Ok((findings, self.waiting))
    }
}
