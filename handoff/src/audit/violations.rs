//! Which rules handoffs break, and in what share of them.

use std::collections::BTreeSet;

use noloss_ledger::audit::{Field, Groups, Label, ViolationSums};

use super::{Audit, Row, ordered, share};
use crate::error::{Error, Result};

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

/// The database's sums by some fields. Each takes a pass over the ledger, so tables by fewer fields
/// are added up from these.
pub(super) struct Violations {
    by: Vec<Field>,
    broken: Groups<ViolationSums>,
    /// All handoffs, by the same fields less the rule.
    totals: Groups<u64>,
}

impl Audit<'_> {
    /// The groups that have violations, those with most first.
    ///
    /// Grouped by time, the rows are in the order of their labels, and a group also has a row for
    /// each period in which it had handoffs and no violation. That is what getting better looks like.
    pub fn violations(self, by: &[Field]) -> Result<Vec<Row<ViolationCount>>> {
        Ok(self.sum_violations(by)?.rows(by))
    }

    pub(super) fn sum_violations(self, by: &[Field]) -> Result<Violations> {
        self.ledger.consistently(|| {
            let (broken, whole) = (self.sums().violations(by)?, without_rule(by));
            // A handoff counts for each of its writers, whom only its events name.
            let totals = if by.contains(&Field::Writer) {
                self.sums().events(&whole)?.into_iter().map(|(at, it)| (at, it.handoffs)).collect()
            } else {
                self.endings(&whole)?.into_iter().map(|(at, it)| (at, it.handoffs)).collect()
            };
            Ok::<_, Error>(Violations { by: by.to_vec(), broken, totals })
        })
    }
}

impl Violations {
    /// The table by some of the fields. In each of the others, a handoff must have one value.
    pub(super) fn rows(&self, by: &[Field]) -> Vec<Row<ViolationCount>> {
        let (summed_whole, whole) = (without_rule(&self.by), without_rule(by));
        let mut totals = Groups::<u64>::new();
        for (labels, handoffs) in &self.totals {
            *totals.entry(select(&summed_whole, labels, &whole)).or_default() += handoffs;
        }
        let mut groups = Groups::<ViolationCount>::new();
        for (labels, sums) in &self.broken {
            let count = groups.entry(select(&self.by, labels, by)).or_default();
            count.violations += sums.violations;
            count.handoffs += sums.handoffs;
        }
        add_clean_periods(by, &totals, &mut groups);
        for (labels, count) in &mut groups {
            count.total_handoffs = totals.get(&select(by, labels, &whole)).copied().unwrap_or(0);
        }
        ordered(by, groups, |count| count.violations)
    }
}

/// Gives a group that ever broke a rule a row for each period in which it had handoffs.
fn add_clean_periods(by: &[Field], totals: &Groups<u64>, groups: &mut Groups<ViolationCount>) {
    let whole = without_rule(by);
    let series = Vec::from_iter(whole.iter().copied().filter(|field| field.period().is_none()));
    let rule_at = by.iter().position(|&field| field == Field::Rule);
    let mut rules_broken = Groups::<BTreeSet<Option<Label>>>::new();
    for labels in groups.keys() {
        let rules = rules_broken.entry(select(by, labels, &series)).or_default();
        rules.insert(rule_at.map(|at| labels[at].clone()));
    }
    for labels in totals.keys() {
        for rule in rules_broken.get(&select(&whole, labels, &series)).into_iter().flatten() {
            let mut labels = labels.clone();
            if let Some((at, rule)) = rule_at.zip(rule.clone()) {
                labels.insert(at, rule);
            }
            groups.entry(labels).or_default();
        }
    }
}

fn without_rule(by: &[Field]) -> Vec<Field> {
    by.iter().copied().filter(|&field| field != Field::Rule).collect()
}

/// Of a group's labels in the fields `by`, those in the `wanted` ones.
fn select(by: &[Field], labels: &[Label], wanted: &[Field]) -> Vec<Label> {
    let label = |field| Some(labels[by.iter().position(|it| it == field)?].clone());
    wanted.iter().filter_map(label).collect()
}
