//! Counting what the gates decided.

use std::cmp::Reverse;

use noloss_ledger::Ledger;
use noloss_ledger::audit::{Field, Groups, Label, Scope, Sums};

use crate::error::Result;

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
        match outcome {
            "accepted" | "commit" | "step_complete" | "approve_next_step" | "approved" => {
                self.passed += count;
            }
            "returned" | "send_back" | "changes_required" | "blocked" => self.returned += count,
            "escalated" | "review" | "escalate_human" => self.escalated += count,
            _ => {}
        }
    }
}
