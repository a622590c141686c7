//! Counting what the gates decided.

use std::cmp::Reverse;

use noloss_ledger::Ledger;
use noloss_ledger::audit::{Field, Groups, Label, Scope, Sums};

use crate::error::Result;
use crate::{record, score, step};

/// The outcome when a person says yes to a review's question.
pub(crate) const APPROVED: &str = "approved";
/// The outcome when a result has no route.
pub(crate) const BLOCKED: &str = "blocked";

/// The outcomes of one group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// All its outcomes.
    pub count: u64,
    /// Those that let work go on.
    pub passed: u64,
    /// Those that sent work back or stopped it.
    pub returned: u64,
    /// Those that went to a person.
    pub escalated: u64,
}

/// Counts the gates' outcomes. The groups with most returns come first, unless they are grouped by time.
pub fn audit(ledger: &Ledger, scope: &Scope, by: &[Field]) -> Result<Vec<(Vec<Label>, Tally)>> {
    let mut groups = Groups::<Tally>::new();
    Sums::new(ledger, scope).reviews(by, |labels, outcome, count| {
        groups.entry(labels).or_default().add(outcome, count)
    })?;
    let mut rows: Vec<_> = groups.into_iter().collect();
    if by.iter().all(|field| field.period().is_none()) {
        rows.sort_by_key(|(_, tally)| Reverse((tally.returned, tally.count)));
    }
    Ok(rows)
}

impl Tally {
    /// The share of the outcomes that let work go on.
    pub fn pass_rate(&self) -> Option<f64> {
        (self.count > 0).then(|| self.passed as f64 / self.count as f64)
    }

    fn add(&mut self, outcome: &str, count: u64) {
        self.count += count;
        match Effect::of(outcome) {
            Some(Effect::Passed) => self.passed += count,
            Some(Effect::Returned) => self.returned += count,
            Some(Effect::Escalated) => self.escalated += count,
            None => {}
        }
    }
}

/// What a decision did with the work, whichever gate made it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Passed,
    Returned,
    Escalated,
}

impl Effect {
    /// The effect of a stored outcome, if this version knows it.
    pub(crate) fn of(outcome: &str) -> Option<Self> {
        use step::Decision::{ApproveNextStep, ChangesRequired, EscalateHuman, StepComplete};
        let of_record = |outcome| match outcome {
            record::Outcome::Accepted => Self::Passed,
            record::Outcome::Returned => Self::Returned,
            record::Outcome::Escalated => Self::Escalated,
        };
        let of_score = |outcome| match outcome {
            score::Outcome::Commit => Self::Passed,
            score::Outcome::SendBack => Self::Returned,
            score::Outcome::Review => Self::Escalated,
        };
        let of_step = |decision| match decision {
            StepComplete | ApproveNextStep => Self::Passed,
            ChangesRequired => Self::Returned,
            EscalateHuman => Self::Escalated,
        };
        match outcome {
            APPROVED => Some(Self::Passed),
            BLOCKED => Some(Self::Returned),
            _ => (outcome.parse().map(of_record))
                .or_else(|_| outcome.parse().map(of_score))
                .or_else(|_| outcome.parse().map(of_step))
                .ok(),
        }
    }
}
