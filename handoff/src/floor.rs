//! The floor brief, and the gate as it is run on a stored thread.

use std::ops::ControlFlow::{Break, Continue};

use noloss_ledger::gate::Gate;
use noloss_ledger::{Head, Item, Ledger, Mode, Order, Status, Thread};
use noloss_verifier::{Brief, Range, RangeDigest, Seed, Verdict, Verifier};

use crate::error::{Error, Result};

/// The writer's name of a brief that no model wrote.
pub(crate) const FLOOR: &str = "floor";

/// The brief that needs no model: every open item, from the projections.
pub fn floor_brief(ledger: &Ledger, thread: &str) -> Result<Brief> {
    ledger.consistently(|| {
        let thread = ledger.thread(thread)?;
        let mut digest = RangeDigest::default();
        ledger.lines(&thread, Order::After(0), |line| {
            digest.line(line);
            Ok::<_, Error>(Continue(()))
        })?;
        Ok(floor(&thread, &ledger.open_items(&thread)?, digest.finish()))
    })
}

/// It copies no text from the ledger, so it passes R10 whatever the ledger holds.
pub(crate) fn floor(thread: &Thread, open: &[Item], range: Range) -> Brief {
    let mut brief = Brief::floor(open.iter().map(|item| item.id));
    (brief.budget, brief.range) = (Some(thread.budget), Some(range));
    brief
}

/// Puts a brief, and its seed if there is one, to the gate. It replays the events, and trusts no projection.
pub fn verify_thread(
    ledger: &Ledger,
    thread: &Thread,
    brief: &Brief,
    seed: Option<Seed<'_>>,
) -> Result<Verdict> {
    let handed_off = last_handed_off(ledger, thread)?;
    let mut verifier = Verifier::new(brief, seed).anchored([thread.head, handed_off]);
    ledger.lines(thread, Order::After(0), |line| {
        verifier.line(line);
        Ok::<_, Error>(if verifier.is_damaged() { Break(()) } else { Continue(()) })
    })?;
    Ok(verifier.finish())
}

/// The head at the last handoff that passed the gate.
fn last_handed_off(ledger: &Ledger, thread: &Thread) -> Result<Head> {
    let mut head = Head::default();
    ledger.gate_events(thread, Order::NewestFirst, |event| match event.body {
        Gate::Outcome(outcome)
            if outcome.status == Status::Accepted && outcome.mode != Mode::Forced =>
        {
            head = outcome.head;
            Break(())
        }
        _ => Continue(()),
    })?;
    Ok(head)
}
