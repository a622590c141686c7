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

    /// Whether this outcome sent work back or stopped it.
    pub(crate) fn is_return(outcome: &str) -> bool {
        let mut tally = Self::default();
        tally.add(outcome, 1);
        tally.returned > 0
    }

    /// An outcome that this version doesn't know is only counted.
    fn add(&mut self, outcome: &str, count: u64) {
        use step::Decision::{ApproveNextStep, ChangesRequired, EscalateHuman, StepComplete};
        self.count += count;
        let Self { passed, returned, escalated, .. } = self;
        let column = if let Ok(outcome) = outcome.parse() {
            match outcome {
                record::Outcome::Accepted => passed,
                record::Outcome::Returned => returned,
                record::Outcome::Escalated => escalated,
            }
        } else if let Ok(outcome) = outcome.parse() {
            match outcome {
                score::Outcome::Commit => passed,
                score::Outcome::SendBack => returned,
                score::Outcome::Review => escalated,
            }
        } else if let Ok(decision) = outcome.parse() {
            match decision {
                StepComplete | ApproveNextStep => passed,
                ChangesRequired => returned,
                EscalateHuman => escalated,
            }
        } else {
            match outcome {
                APPROVED => passed,
                BLOCKED => returned,
                _ => return,
            }
        };
        *column += count;
    }
}
