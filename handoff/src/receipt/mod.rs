//! Whether a seed arrived: the gate, run again on what the successor received.

mod additions;
pub(crate) mod markers;

use std::borrow::Cow;
use std::ops::ControlFlow;

use noloss_engines::Escaping;
use noloss_ledger::gate::{self, Gate, Outcome};
use noloss_ledger::{Arrived, By, Delivery, Id, Ledger, Mode, Order, Thread, Violation};
use noloss_verifier::{Seed, Verifier};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::replay::replay_thread;
pub(crate) use markers::Arrival;

/// What a successor received of a seed.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Receipt {
    /// The handoff.
    pub handoff: Id,
    /// `delivered` or `partial`.
    pub delivery: Delivery,
    /// What the gate required and the successor did not get.
    pub violations: Vec<Violation>,
}

/// Records what a successor received of a handoff's seed. An import does so by itself.
///
/// The seed may have other text around it, be in parts, or be escaped as for an engine's prompt.
pub fn record_receipt(ledger: &Ledger, handoff: Id, received: &str) -> Result<Receipt, Error> {
    let sent = Sent::find(ledger, handoff)?.ok_or(Error::NoSeed(handoff))?;
    let mut arrival = Arrival::new(handoff);
    arrival.take_from(received, &sent.seed);
    let mut texts = arrival.texts();
    texts.push(received.to_owned());
    sent.judge(ledger, &texts, None)?.record(ledger)
}

/// An accepted handoff and its seed.
pub(crate) struct Sent {
    pub(crate) thread: String,
    pub(crate) outcome: Outcome,
    pub(crate) seed: String,
}

impl Sent {
    pub(crate) fn find(ledger: &Ledger, handoff: Id) -> Result<Option<Self>> {
        let events = ledger.gate_events_about(&handoff.to_string())?;
        let last = events.into_iter().rev().find_map(|(thread, event)| match event.body {
            Gate::Outcome(outcome) => Some((thread, *outcome)),
            _ => None,
        });
        let Some((thread, outcome)) = last else { return Ok(None) };
        let Some(blob) = outcome.seed else { return Ok(None) };
        let seed = ledger.blob(&ledger.thread(&thread)?, blob)?;
        Ok(Some(Self { thread, outcome, seed }))
    }

    pub(crate) fn handoff(&self) -> Id {
        self.outcome.handoff
    }

    /// Whether the range that was handed off is the start of this thread, as it is of a fork's.
    pub(crate) fn is_from(&self, ledger: &Ledger, thread: &Thread) -> Result<bool> {
        let last_event = |thread: &Thread| -> Result<Option<Id>> {
            let mut id = None;
            ledger.events(
                thread,
                Order::After(self.outcome.head.seq.saturating_sub(1)),
                |event| {
                    id = Some(event.id);
                    ControlFlow::Break(())
                },
            )?;
            Ok(id)
        };
        Ok(thread.name == self.thread
            || last_event(thread)? == last_event(&ledger.thread(&self.thread)?)?)
    }

    /// Judges by the best of the copies that arrived, in the conversation `session` if that is known.
    pub(crate) fn judge(
        mut self,
        ledger: &Ledger,
        copies: &[String],
        session: Option<&str>,
    ) -> Result<PendingReceipt> {
        // In any conversation but its own, a catch-up lacks all that it takes for known.
        let strayed = self.outcome.resumes.take_if(|own| session.is_some_and(|it| it != own));
        let unescaped =
            copies.iter().flat_map(|copy| Escaping::ALL.iter().map(|way| way.reverse(copy)));
        let mut readings: Vec<Cow<'_, str>> = unescaped.collect();
        readings.sort_unstable();
        readings.dedup();
        let mut violations = Vec::new();
        if strayed.is_some() || !readings.iter().any(|text| text.contains(self.seed.trim_end())) {
            let each = readings.iter().map(|text| self.lacking(ledger, text));
            let best = each.collect::<Result<Vec<_>>>()?.into_iter().min_by_key(Vec::len);
            violations = best.map_or_else(|| self.lacking(ledger, ""), Ok)?;
        }
        if self.outcome.mode == Mode::Forced && !violations.is_empty() {
            let never_sent = self.lacking(ledger, &self.seed)?;
            violations.retain(|violation| !never_sent.contains(violation));
        }
        let delivery = if violations.is_empty() { Delivery::Delivered } else { Delivery::Partial };
        let Outcome { handoff, route, mode, head, .. } = self.outcome;
        let has_every_message =
            violations.is_empty() && !matches!(mode, Mode::ByReference | Mode::Forced);
        Ok(PendingReceipt {
            arrived: has_every_message.then(|| Arrived::new(handoff, head.seq)),
            thread: self.thread,
            receipt: gate::Receipt { handoff, route, delivery, violations },
        })
    }

    fn lacking(&self, ledger: &Ledger, text: &str) -> Result<Vec<Violation>> {
        let Outcome { head, mode, left_out, route, resumes, .. } = &self.outcome;
        let seed = Seed::new(text, *mode, left_out).resuming(&route.to, resumes.as_deref());
        let range = ledger.thread(&self.thread)?.up_to(*head);
        Ok(replay_thread(Verifier::of_seed(seed), ledger, &range)?.violations)
    }
}

/// A receipt that has yet to be recorded.
#[must_use]
pub(crate) struct PendingReceipt {
    /// What to tell the receiver's thread, if the receiver now holds all that the user had said.
    pub(crate) arrived: Option<Arrived>,
    thread: String,
    receipt: gate::Receipt,
}

impl PendingReceipt {
    pub(crate) fn delivery(&self) -> Delivery {
        self.receipt.delivery
    }

    /// Whether this is a piece of a seed that has already arrived whole.
    pub(crate) fn is_echo(&self, ledger: &Ledger) -> Result<bool> {
        let is_whole =
            |body: &Gate| matches!(body, Gate::Receipt(old) if old.delivery == Delivery::Delivered);
        let earlier = ledger.gate_events_about(&self.receipt.handoff.to_string())?;
        Ok(self.delivery() == Delivery::Partial
            && earlier.iter().any(|(_, old)| is_whole(&old.body)))
    }

    /// Records it, unless the handoff has this very receipt already.
    pub(crate) fn record(self, ledger: &Ledger) -> Result<Receipt> {
        let mut writer = ledger.write(&self.thread)?;
        let gate::Receipt { handoff, delivery, violations, .. } = self.receipt.clone();
        let body = Gate::Receipt(self.receipt);
        if ledger.gate_events_about(&handoff.to_string())?.iter().all(|(_, old)| old.body != body) {
            writer.record(By::System, body, None)?;
        }
        writer.commit()?;
        Ok(Receipt { handoff, delivery, violations })
    }
}
