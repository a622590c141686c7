//! An accepted handoff as the ledger has it, which is all that a bundle holds.

use std::path::{Path, PathBuf};

use noloss_engines::Registry;
use noloss_ledger::gate::{Gate, Outcome};
use noloss_ledger::{Id, Ledger, Mode, Status, Thread, Violation};
use noloss_verifier::{Brief, Seed, Verdict, Verifier};

use super::verify::r6;
use super::{Contents, Destination, Staged, check_free};
use crate::error::{Error, Result};
use crate::record::Handoff;
use crate::replay::replay_thread;

/// Puts an accepted handoff's brief and seed to the gate again, from the ledger alone. A forced one
/// never passes.
pub fn verify_handoff(ledger: &Ledger, handoff: Id) -> Result<Verdict> {
    match ledger.consistently(|| Replayed::of(ledger, handoff)) {
        Ok(replayed) => Ok(replayed.verdict),
        Err(Error::Ledger(noloss_ledger::Error::Damaged(cause))) => {
            Ok(Verdict::unreadable(r6(cause)))
        }
        Err(error) => Err(error),
    }
}

/// Writes an accepted handoff as a bundle that verifies with no ledger, and gives its folder.
///
/// A handoff that has stopped passing the gate is refused, unless a person had forced it.
pub fn export_bundle(
    ledger: &Ledger,
    engines: &Registry,
    handoff: Id,
    out: &Path,
) -> Result<PathBuf> {
    check_free(ledger, out)?;
    // The lock keeps an erasure from coming between reading the range and recording the bundle.
    let transaction = ledger.transaction()?;
    let Replayed { range, outcome, brief, seed, violations, verdict } =
        &Replayed::of(ledger, handoff)?;
    if let Some(broken) = verdict.violations.first().filter(|_| outcome.mode != Mode::Forced) {
        let cause = format!("the handoff {handoff} fails {}: {}", broken.rule, broken.detail);
        return Err(noloss_ledger::Error::Damaged(cause).into());
    }
    let contents = Contents { range, outcome, brief, seed, violations, engines };
    let staged = Staged::write(ledger, &contents, Destination::Standalone(out))?;
    let folder = staged.folder().to_owned();
    ledger.record_export(&folder)?;
    transaction.commit()?;
    staged.publish().map(|()| folder)
}

struct Replayed {
    range: Thread,
    outcome: Outcome,
    brief: Brief,
    seed: String,
    /// Those that its last attempt had, which is none unless it was forced.
    violations: Vec<Violation>,
    verdict: Verdict,
}

impl Replayed {
    fn of(ledger: &Ledger, id: Id) -> Result<Self> {
        let handoff = Handoff::load(ledger, id)?;
        let accepted = accepted_outcome(ledger, id, Some(&handoff.thread))?;
        let ((thread, outcome), attempt) =
            accepted.zip(handoff.attempts.last()).ok_or(Error::NoSeed(id))?;
        ledger.check_gate_chain(&thread)?;
        let (range, seed) = (thread.up_to(outcome.head), handoff.seed_text(ledger)?);
        let unreadable =
            |error| noloss_ledger::Error::Damaged(format!("its brief can't be read: {error}"));
        let mut brief: Brief = handoff.brief_text(ledger, attempt)?.parse().map_err(unreadable)?;
        // The outcome's head is what pins the range. An erasure moves it, and outdates the digest.
        brief.range = None;

        let terms = Seed::new(&seed, outcome.mode, &outcome.left_out)
            .resuming(&outcome.route.to, outcome.resumes.as_deref());
        let verifier = Verifier::of_draft(&brief, Some(terms)).anchored([outcome.head]);
        let mut verdict = replay_thread(verifier, ledger, &range)?;
        verdict.complete(&mut brief);
        if outcome.mode == Mode::Forced {
            verdict.add(forced(&attempt.violations));
        }
        Ok(Self { range, outcome, brief, seed, violations: attempt.violations.clone(), verdict })
    }
}

/// What a forced handoff is reported with, given what had failed.
pub(super) fn forced(failed: &[Violation]) -> impl Iterator<Item = Violation> {
    failed.iter().cloned().chain([r6("a person forced this handoff past the gate")])
}

/// The range that the ledger has for a handoff, if that was accepted.
pub(super) fn recorded_range(
    ledger: &Ledger,
    id: Id,
    thread: Option<&str>,
) -> Result<Option<Thread>> {
    Ok(accepted_outcome(ledger, id, thread)?.map(|(thread, outcome)| thread.up_to(outcome.head)))
}

/// A thread may have been unpacked under another name, or under two, so `thread` is a preference.
fn accepted_outcome(
    ledger: &Ledger,
    id: Id,
    thread: Option<&str>,
) -> Result<Option<(Thread, Outcome)>> {
    let events = ledger.gate_events_about(&id.to_string())?;
    let accepted = events.into_iter().filter_map(|(name, event)| match event.body {
        Gate::Outcome(outcome) if outcome.status == Status::Accepted => Some((name, *outcome)),
        _ => None,
    });
    let best = accepted.max_by_key(|(name, _)| Some(name.as_str()) == thread);
    best.map(|(name, outcome)| Ok((ledger.thread(&name)?, outcome))).transpose()
}
