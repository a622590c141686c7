//! Acceptance: the bundle and the outcome, committed only against the head that was gated.

use noloss_ledger::gate::{Gate, Outcome};
use noloss_ledger::{By, Id, Status, Writer};

use super::run::{Candidate, Gated, PendingAttempt, Run, Terms, first_with_key};
use crate::bundle::{Contents, Destination, Staged, remove_old_compactions};
use crate::error::Result;
use crate::survey::Survey;

/// How often a brief is gated again on a thread that keeps growing, before the floor is taken under the lock.
const REGATINGS: u32 = 2;

/// Writes whatever must commit together with an outcome.
pub(super) type Also<'a> = &'a dyn Fn(&mut Writer<'_>) -> Result<()>;

pub(super) enum Accepted {
    /// This handoff, or an earlier one with its key.
    As(Id),
    /// The thread grew, and even the floor doesn't pass on the longer range.
    Refused(Box<Gated>),
}

impl Run<'_> {
    pub(super) fn accept(&mut self, mut gated: Gated, also: Also<'_>) -> Result<Accepted> {
        // A bundle in a folder of the user's choosing can outlive a crash; its attempt says whose it is.
        if self.options.out.is_some() {
            self.lock()?.commit()?;
        }
        let mut regatings = 0;
        loop {
            let staged = self.stage(&gated)?;
            crate::refresh(self.ledger, &self.options.engines, &self.options.thread)?;
            let writer = self.lock()?;
            if writer.thread().head == self.survey.thread.head {
                return self.commit(writer, staged, &gated, also);
            }
            if regatings == REGATINGS {
                return self.accept_under_lock(writer, gated, also);
            }
            writer.commit()?;
            gated = self.regate(Some(gated.candidate.clone()), &gated)?;
            if !gated.passes() {
                return Ok(Accepted::Refused(Box::new(gated)));
            }
            regatings += 1;
        }
    }

    fn accept_under_lock(
        &mut self,
        mut writer: Writer<'_>,
        gated: Gated,
        also: Also<'_>,
    ) -> Result<Accepted> {
        let forced =
            matches!(gated.candidate.terms, Terms::Forced(_)).then(|| gated.candidate.clone());
        let gated = self.regate(forced, &gated)?;
        self.record_attempts(&mut writer)?;
        if !gated.passes() {
            writer.commit()?;
            return Ok(Accepted::Refused(Box::new(gated)));
        }
        self.commit(writer, self.stage(&gated)?, &gated, also)
    }

    /// Gates a candidate on the longer range and, if there is none or it fails there, the floor.
    fn regate(&mut self, candidate: Option<Candidate>, before: &Gated) -> Result<Gated> {
        self.survey = Survey::of(self.ledger, self.options)?;
        if let Some(candidate) = candidate
            .filter(|candidate| candidate.draft.is_some() || candidate.terms != Terms::Strict)
            && let Some(gated) = self.gate(candidate.without_range())?
        {
            self.pending.push(PendingAttempt { regated: true, ..PendingAttempt::from(&gated) });
            if gated.passes() {
                return Ok(gated);
            }
        }
        let floor = self.gate_floor(before.candidate.terms == Terms::Human)?;
        self.pending.push(PendingAttempt { regated: true, ..PendingAttempt::from(&floor) });
        Ok(floor)
    }

    fn stage(&self, gated: &Gated) -> Result<Staged> {
        let contents = Contents {
            range: &self.survey.thread,
            outcome: &self.accepted(gated),
            brief: &gated.brief,
            seed: &gated.seed.text,
            violations: &gated.violations,
            engines: &self.options.engines,
        };
        let destination = match &self.options.out {
            Some(out) => Destination::Standalone(out),
            None => Destination::BesideLedger(&self.options.folder),
        };
        Staged::write(self.ledger, &contents, destination)
    }

    /// The outcome, less where its bundle and its seed are kept.
    fn accepted(&self, gated: &Gated) -> Outcome {
        Outcome {
            mode: gated.seed.mode,
            carried: gated.seed.carried.clone(),
            left_out: gated.seed.left_out.clone(),
            ..self.outcome(Status::Accepted, gated.candidate.writer())
        }
    }

    fn commit(
        &self,
        mut writer: Writer<'_>,
        staged: Staged,
        gated: &Gated,
        also: Also<'_>,
    ) -> Result<Accepted> {
        if let Some(first) = first_with_key(self.ledger, writer.thread(), self.options)? {
            return Ok(Accepted::As(first));
        }
        also(&mut writer)?;
        let outcome = Outcome {
            bundle: Some(staged.folder().display().to_string()),
            seed: Some(writer.keep(&gated.seed.text)?),
            ..self.accepted(gated)
        };
        writer.record(By::System, Gate::Outcome(Box::new(outcome)), self.options.key.as_deref())?;
        // The bundle goes first: a recorded handoff always has one.
        staged.publish()?;
        let thread = writer.commit()?;
        if self.options.follows_compaction() {
            remove_old_compactions(self.ledger, &thread, &self.options.folder)?;
        }
        Ok(Accepted::As(self.id))
    }
}
