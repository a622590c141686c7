//! The audit's figures: which rules handoffs break, how they end, and how that changes over time.

mod outcomes;
mod report;
mod trend;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use noloss_ledger::Ledger;
pub use noloss_ledger::audit::{Field, Label, Scope};
use noloss_ledger::audit::{Groups, Sums};

use crate::error::Result;
pub use outcomes::{Ending, OutcomeCount};
pub use report::{MostBroken, Report, Summary};
pub use trend::{Direction, Trend};

/// The figures of one group, with its label in each field that was asked for.
pub type Row<T> = (Vec<Label>, T);

/// The violations of one group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ViolationCount {
    /// How many there are, over all attempts and partial receipts.
    pub violations: u64,
    /// In how many handoffs.
    pub handoffs: u64,
    /// How many handoffs the group has, whether or not they broke a rule.
    pub total_handoffs: u64,
}

impl ViolationCount {
    /// The share of the group's handoffs that had a violation.
    pub fn rate(&self) -> Option<f64> {
        share(self.handoffs, self.total_handoffs)
    }
}

/// The audit of a ledger's handoffs. Its memory follows the number of groups, not of handoffs.
#[derive(Clone, Copy)]
pub struct Audit<'a> {
    ledger: &'a Ledger,
    scope: &'a Scope,
}

impl<'a> Audit<'a> {
    /// Nothing is read yet.
    pub fn new(ledger: &'a Ledger, scope: &'a Scope) -> Self {
        Self { ledger, scope }
    }

    /// The groups that have violations, those with most first.
    ///
    /// Grouped by time, the rows are in the order of their labels, and a group also has a row for
    /// each period in which it had handoffs and no violation. That is what getting better looks like.
    pub fn violations(self, by: &[Field]) -> Result<Vec<Row<ViolationCount>>> {
        let whole: Vec<_> = by.iter().copied().filter(|&field| field != Field::Rule).collect();
        let (broken, totals) = self.ledger.consistently(|| {
            Ok::<_, crate::Error>((self.sums().violations(by)?, self.sums().events(&whole)?))
        })?;
        let mut groups = Groups::new();
        let total = |labels: &[Label]| {
            let key = labels_where(by, labels, |field| field != Field::Rule);
            totals.get(&key).map_or(0, |sums| sums.handoffs)
        };
        let mut rules_broken = Groups::<BTreeSet<Option<Label>>>::new();
        let rule_at = by.iter().position(|&field| field == Field::Rule);
        let is_series = |field: Field| field != Field::Rule && field.period().is_none();
        for (labels, sums) in broken {
            let rules = rules_broken.entry(labels_where(by, &labels, is_series)).or_default();
            rules.insert(rule_at.map(|at| labels[at].clone()));
            let (violations, handoffs, total_handoffs) =
                (sums.violations, sums.handoffs, total(&labels));
            groups.insert(labels, ViolationCount { violations, handoffs, total_handoffs });
        }
        for (labels, sums) in &totals {
            for rule in
                rules_broken.get(&labels_where(&whole, labels, is_series)).into_iter().flatten()
            {
                let mut labels = labels.clone();
                if let Some((at, rule)) = rule_at.zip(rule.clone()) {
                    labels.insert(at, rule);
                }
                let none =
                    ViolationCount { total_handoffs: sums.handoffs, ..ViolationCount::default() };
                groups.entry(labels).or_insert(none);
            }
        }
        Ok(ordered(by, groups, |count| count.violations))
    }

    fn sums(self) -> Sums<'a> {
        Sums::new(self.ledger, self.scope)
    }
}

fn labels_where(by: &[Field], labels: &[Label], keep: impl Fn(Field) -> bool) -> Vec<Label> {
    by.iter()
        .zip(labels)
        .filter(|(field, _)| keep(**field))
        .map(|(_, label)| label.clone())
        .collect()
}

/// The largest group first, unless time is among the fields.
fn ordered<T>(by: &[Field], groups: Groups<T>, size: impl Fn(&T) -> u64) -> Vec<Row<T>> {
    let mut rows: Vec<_> = groups.into_iter().collect();
    if by.iter().all(|field| field.period().is_none()) {
        rows.sort_by_key(|(_, figures)| Reverse(size(figures)));
    }
    rows
}

fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
