//! Counting what the gates decided.

use std::collections::BTreeMap;

use jiff::Timestamp;
use noloss_ledger::gate::{Gate, Reviewed};
use noloss_ledger::{Ledger, words};

use crate::error::Result;

words! {
    /// What outcomes can be grouped by.
    Dimension {
        /// A declared gate's name, or `score`, `review` or `route`.
        Gate = "gate",
        /// A reason code, or why work was stopped or went to a person.
        Reason = "reason",
        /// Whose work it was.
        Producer = "producer",
        /// The gate's own word for what happened.
        Outcome = "outcome",
    }
}

/// The outcomes of one group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The group's value for each dimension asked for, in that order.
    pub group: Vec<Option<String>>,
    /// All its outcomes.
    pub count: u64,
    /// Those that let work go on.
    pub passed: u64,
    /// Those that sent work back or stopped it.
    pub returned: u64,
    /// Those that went to a person.
    pub escalated: u64,
}

/// Counts the outcomes of every thread since a time, the groups with most returns first.
pub fn audit(ledger: &Ledger, by: &[Dimension], since: Option<Timestamp>) -> Result<Vec<Tally>> {
    let mut groups: BTreeMap<Vec<Option<String>>, Tally> = BTreeMap::new();
    ledger.gate_events_of_kind("reviewed", |event| {
        // A write that crossed no gate is stored with no gate's name.
        if let Gate::Reviewed(reviewed) = event.body
            && !reviewed.gate.is_empty()
            && since.is_none_or(|since| event.at >= since)
        {
            let group = by.iter().map(|dimension| dimension.of(&reviewed)).collect();
            groups.entry(group).or_default().add(&reviewed.outcome);
        }
    })?;
    let mut tallies: Vec<_> =
        groups.into_iter().map(|(group, tally)| Tally { group, ..tally }).collect();
    tallies.sort_by_key(|tally| std::cmp::Reverse((tally.returned, tally.count)));
    Ok(tallies)
}

impl Dimension {
    fn of(self, reviewed: &Reviewed) -> Option<String> {
        match self {
            Self::Gate => Some(reviewed.gate.clone()),
            Self::Reason => reviewed.reason.clone(),
            Self::Producer => reviewed.producer.clone(),
            Self::Outcome => Some(reviewed.outcome.clone()),
        }
    }
}

impl Tally {
    fn add(&mut self, outcome: &str) {
        self.count += 1;
        match outcome {
            "accepted" | "commit" | "step_complete" | "approve_next_step" | "approved" => {
                self.passed += 1;
            }
            "returned" | "send_back" | "changes_required" | "blocked" => self.returned += 1,
            "escalated" | "review" | "escalate_human" => self.escalated += 1,
            _ => {}
        }
    }
}
