//! The floor brief, and the gate as it is run on a stored thread.

use std::ops::ControlFlow::{Break, Continue};

use noloss_ledger::gate::Gate;
use noloss_ledger::{Head, Item, Ledger, Mode, Order, Status, Thread};
use noloss_verifier::{Brief, Seed, Verdict, Verifier};

use crate::error::Result;
use crate::replay::{digest_thread, replay_thread};

/// The writer's name of a brief that no model wrote.
pub(crate) const FLOOR: &str = "floor";

/// The brief that needs no model: every open item, from the projections.
pub fn floor_brief(ledger: &Ledger, thread: &str) -> Result<Brief> {
    ledger.consistently(|| {
        let thread = ledger.thread(thread)?;
        let mut brief = floor(&thread, &ledger.open_items(&thread)?);
        brief.range = Some(digest_thread(ledger, &thread)?);
        Ok(brief)
    })
}

/// The floor, less its range. It copies no text from the ledger, so it passes R10 whatever the ledger holds.
pub(crate) fn floor(thread: &Thread, open: &[Item]) -> Brief {
    let mut brief = Brief::floor(open.iter().map(|item| item.id));
    brief.budget = Some(thread.budget);
    brief
}

/// Puts a brief, and its seed if there is one, to the gate. It replays the events, and trusts no projection.
pub fn verify_thread(
    ledger: &Ledger,
    thread: &Thread,
    brief: &Brief,
    seed: Option<Seed<'_>>,
) -> Result<Verdict> {
    gate(Verifier::new(brief, seed), ledger, thread)
}

/// The same for a brief that may leave its range to the gate's own pass, which fills it in.
pub(crate) fn verify_draft(
    ledger: &Ledger,
    thread: &Thread,
    draft: &mut Brief,
    seed: Seed<'_>,
) -> Result<Verdict> {
    let verdict = gate(Verifier::of_draft(draft, Some(seed)), ledger, thread)?;
    verdict.complete(draft);
    Ok(verdict)
}

fn gate(verifier: Verifier<'_>, ledger: &Ledger, thread: &Thread) -> Result<Verdict> {
    let anchors = [thread.head, last_handed_off(ledger, thread)?];
    replay_thread(verifier.anchored(anchors), ledger, thread)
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
