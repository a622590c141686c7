//! The last rung: parking a handoff as an ask, and a person's answer to it.

use std::fmt::Write;

use noloss_ledger::gate::{Answer, Asked, Gate, Outcome};
use noloss_ledger::{Ask, AskKind, By, Id, Ledger, Rule, Status, Writer};
use noloss_verifier::Brief;

use super::accept::Accepted;
use super::run::{Candidate, Gated, PendingAttempt, Run, Terms, first_with_key};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::record::Handoff;
use crate::survey::Survey;

/// The writer's name of a brief that a person supplied.
const PERSON: &str = "person";
/// How many violations a diagnosis spells out.
const DIAGNOSED: usize = 8;

/// How a person settles a parked handoff.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Settlement {
    /// Gate the floor brief.
    Floor,
    /// Gate this brief, or draft.
    Brief(Box<Brief>),
    /// Skip the gate. It needs a reason, and the seed lists what failed.
    Force,
    /// Give the handoff up.
    Abandon,
}

impl Run<'_> {
    pub(super) fn park(&mut self, failed: &Gated) -> Result<Id> {
        let mut writer = self.lock()?;
        if let Some(first) = first_with_key(self.ledger, writer.thread(), self.options)? {
            return Ok(first);
        }
        let question = format!(
            "The handoff of `{}` to {} did not pass the gate. How should it go on?",
            self.options.thread, self.route.to
        );
        let asked = Asked {
            about: AskKind::Handoff,
            subject: self.id.to_string(),
            question,
            diagnosis: self.diagnosis(failed),
        };
        let ask = Some(writer.record(By::System, Gate::Asked(asked), None)?);
        let outcome = Outcome { ask, ..self.outcome(Status::Parked, failed.candidate.writer()) };
        writer.record(By::System, Gate::Outcome(Box::new(outcome)), self.options.key.as_deref())?;
        writer.commit()?;
        Ok(self.id)
    }

    fn diagnosis(&self, failed: &Gated) -> String {
        let broke = |rule| failed.violations.iter().any(|violation| violation.rule == rule);
        let mut text = if failed.violations.is_empty() {
            format!(
                "Even with only the open items and the user's words, {}. `noloss retire` old messages or `noloss close` \
                 items and answer with --floor, or answer with --floor and a larger --window-bytes.",
                self.too_large(&failed.seed)
            )
        } else if broke(Rule::R10) {
            "The writer's last draft tries to grant a permission or change a constraint. --floor goes on without it.".to_owned()
        } else if broke(Rule::R6) {
            "The thread's events are not as they were written. `noloss check` says more; restore the ledger from a backup, \
             or go on with --force."
                .to_owned()
        } else {
            "The thread's projections differ from its events. Run `noloss rebuild`, then answer with --floor.".to_owned()
        };
        for violation in failed.violations.iter().take(DIAGNOSED) {
            let _ = write!(text, "\n{}: {}", violation.rule, violation.detail);
        }
        if let Some(more) = failed.violations.len().checked_sub(DIAGNOSED).filter(|&more| more > 0)
        {
            let _ = write!(text, "\nand {more} more: `noloss show {}`", self.id);
        }
        text
    }
}

/// Settles the ask of a parked handoff. `options` start from [`Handoff::options`].
///
/// If what the person chose fails the gate, the handoff stays parked under the same ask.
pub fn settle(
    ledger: &Ledger,
    ask: &Ask,
    settlement: Settlement,
    who: &str,
    reason: Option<&str>,
    options: &Options,
) -> Result<Handoff> {
    let parked = Handoff::of_ask(ledger, ask)?;
    let reason =
        reason.filter(|reason| !reason.trim().is_empty()).map(|reason| ledger.redact(reason));
    let (answer, candidate) = match settlement {
        Settlement::Floor => (Answer::Floor, Some(Candidate { draft: None, terms: Terms::Human })),
        Settlement::Brief(brief) => {
            let draft =
                Some((PERSON.to_owned(), brief.map_text(|text| ledger.redact(text).into_owned())));
            (Answer::Brief, Some(Candidate { draft, terms: Terms::Human }))
        }
        Settlement::Force => {
            let reason = reason
                .as_deref()
                .ok_or_else(|| Error::Invalid("forcing a handoff needs a reason".into()))?;
            let terms = Terms::Forced(reason.to_owned());
            (
                Answer::Force,
                Some(Candidate { draft: last_draft(ledger, &parked)?, terms }.without_range()),
            )
        }
        Settlement::Abandon => (Answer::Abandon, None),
    };
    let record_answer =
        |writer: &mut Writer<'_>| Ok(writer.answer(ask.id, answer, who, reason.as_deref())?);
    let options = &Options { thread: parked.thread.clone(), key: None, ..options.redacted(ledger) };
    if candidate.is_some() {
        options.check(ledger)?;
        crate::refresh(ledger, &options.engines, &options.thread)?;
    }
    let (survey, recorded) =
        (Survey::of(ledger, options)?, parked.attempts.len().try_into().unwrap_or(u32::MAX));
    let mut run = Run {
        ledger,
        options,
        id: parked.id,
        route: parked.route(),
        began: parked.at,
        survey,
        recorded,
        pending: Vec::new(),
    };
    let Some(candidate) = candidate else {
        let mut writer = run.lock()?;
        record_answer(&mut writer)?;
        let outcome = Outcome { bundle: None, ..run.outcome(Status::Abandoned, &parked.writer) };
        writer.record(By::User, Gate::Outcome(Box::new(outcome)), None)?;
        writer.commit()?;
        return Handoff::load(ledger, parked.id);
    };
    let gated = run.gate_strictly(candidate)?;
    run.pending.extend(
        (gated.passes() || !gated.violations.is_empty()).then(|| PendingAttempt::from(&gated)),
    );
    if !gated.passes() || matches!(run.accept(gated, &record_answer)?, Accepted::Refused(_)) {
        run.lock()?.commit()?;
    }
    Handoff::load(ledger, parked.id)
}

/// The last brief that anyone drafted for a handoff and that can be read.
fn last_draft(ledger: &Ledger, handoff: &Handoff) -> Result<Option<(String, Brief)>> {
    for attempt in handoff
        .attempts
        .iter()
        .rev()
        .filter(|attempt| !attempt.is_floor() && attempt.unreadable.is_none())
    {
        if let Ok(brief) = handoff.brief_text(ledger, attempt)?.parse() {
            return Ok(Some((attempt.writer.clone(), brief)));
        }
    }
    Ok(None)
}
