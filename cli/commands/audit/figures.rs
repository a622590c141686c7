//! The audit's three tables, and the sentence that sums them up.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use noloss::handoff::wording::count;
use noloss::handoff::{Handoff, OutcomeCount, ViolationCount, count_outcomes, count_violations};
use noloss::ledger::{Mode, Rule, Status};
use noloss::review::Tally;

use super::Period;
use super::field::{Field, Label, columns};
use super::sheet::{Cell, Sheet, name};
use crate::error::Result;
use crate::summary::title as engine_title;

const NOT_ACCEPTED: [Status; 3] = [Status::Parked, Status::Abandoned, Status::Unfinished];

impl Period<'_> {
    pub(super) fn violations(&self, by: &[Field]) -> Result<Sheet> {
        let names = columns(by, "violations", Field::of_violations)?;
        let groups = count_violations(&self.handoffs, |handoff, writer, rule| {
            by.iter().map(|field| field.label(handoff, writer, Some(rule))).collect::<Vec<_>>()
        });
        let rows = ranked(groups, |count| count.violations).into_iter().map(|(group, count)| {
            let counts = [count.violations, count.handoffs].map(Cell::Count);
            group.into_iter().map(Cell::from).chain(counts).collect()
        });
        Ok(Sheet::new(names, ["violations", "handoffs"], rows, "No rule has been broken."))
    }

    pub(super) fn outcomes(&self, by: &[Field]) -> Result<Sheet> {
        let names = columns(by, "outcomes", Field::of_outcomes)?;
        let groups = count_outcomes(&self.handoffs, |handoff, writer| {
            by.iter().map(|field| field.label(handoff, writer, None)).collect::<Vec<_>>()
        });
        let rows = ranked(groups, |count| count.handoffs).into_iter().map(|(group, count)| {
            let figures = outcome_figures(&count).into_iter().map(|(_, cell)| cell);
            group.into_iter().map(Cell::from).chain(figures).collect()
        });
        let figures =
            outcome_figures(&OutcomeCount::default()).into_iter().map(|(figure, _)| figure);
        Ok(Sheet::new(names, figures, rows, "No handoff yet.").folded_at(Mode::Strict.name()))
    }

    pub(super) fn decisions(&self, by: &[Field]) -> Result<Sheet> {
        let names = columns(by, "the review gates' decisions", |it| it.of_decisions().is_some())?;
        let rows = self.tallies(by)?.into_iter().map(|tally| {
            let counts = [tally.count, tally.passed, tally.returned, tally.escalated];
            tally.group.into_iter().map(Cell::Text).chain(counts.map(Cell::Count)).collect()
        });
        let figures = ["count", "passed", "returned", "escalated"];
        Ok(Sheet::new(names, figures, rows, "No review gate has decided anything."))
    }

    pub(super) fn tallies(&self, by: &[Field]) -> Result<Vec<Tally>> {
        let by: Vec<_> = by.iter().filter_map(|field| field.of_decisions()).collect();
        Ok(noloss::review::audit(self.ledger, &by, self.since)?)
    }

    /// Which rule fires most, for which engine pair, in which phase.
    pub(super) fn headline(&self) -> String {
        let all = count(self.handoffs.len() as u64, "handoff");
        let Some((rule, total)) = self.most(|_, rule| Some(rule)) else {
            return match (self.handoffs.is_empty(), self.since) {
                (true, None) => "No handoff yet.".to_owned(),
                (true, Some(_)) => "No handoff in that time.".to_owned(),
                (false, _) => format!("No rule was broken in {all}."),
            };
        };
        let (title, times) = (rule.title(), count(total.violations, "time"));
        let among = if total.handoffs == self.handoffs.len() as u64 {
            all
        } else {
            format!("{} of {all}", total.handoffs)
        };
        let mut headline = format!("{rule} ({title}) fires most: {times} in {among}");
        let worst =
            self.most(|it, broken| (broken == rule).then_some((&it.from, &it.to, &it.phase)));
        if let Some(((from, to, phase), _)) = worst {
            headline += ", most often";
            headline.extend(from.as_ref().map(|from| format!(" from {}", engine_title(from))));
            headline += &format!(" to {}", engine_title(to));
            headline.extend(phase.as_ref().map(|it| format!(" in phase {}", name(it))));
        }
        headline + "."
    }

    /// The group with most violations, of those that have a key.
    fn most<'a, K: Ord>(
        &'a self,
        key: impl Fn(&'a Handoff, Rule) -> Option<K>,
    ) -> Option<(K, ViolationCount)> {
        let groups = count_violations(&self.handoffs, |handoff, _, rule| key(handoff, rule));
        let keyed = groups.into_iter().filter_map(|(key, count)| Some((key?, count)));
        keyed.min_by_key(|(_, count)| Reverse(count.violations))
    }
}

/// The largest group first, and equal ones in the order of their keys.
pub(super) fn ranked<K, V>(groups: BTreeMap<K, V>, size: impl Fn(&V) -> u64) -> Vec<(K, V)> {
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, group)| Reverse(size(group)));
    groups
}

fn outcome_figures(count: &OutcomeCount) -> Vec<(&'static str, Cell)> {
    let counted = |n: Option<&u64>| Cell::Count(n.copied().unwrap_or(0));
    let mut figures = vec![
        ("handoffs", Cell::Count(count.handoffs)),
        ("first_pass", Cell::Share(count.first_attempt_pass_rate())),
        ("attempts", Cell::Count(count.attempts)),
        ("median_wait", Cell::Time(count.median_wait())),
        ("max_wait", Cell::Time(count.waits.iter().max().copied())),
        ("yields", Cell::Count(count.yields)),
        ("tokens", Cell::Count(count.spend.tokens())),
    ];
    figures.extend(Mode::ALL.iter().map(|mode| (mode.name(), counted(count.accepted.get(mode)))));
    figures.extend(NOT_ACCEPTED.map(|it| (it.name(), counted(count.not_accepted.get(&it)))));
    figures
}

impl From<Label<'_>> for Cell {
    fn from(label: Label<'_>) -> Self {
        match label {
            Label::Rule(rule) => Self::Rule(rule),
            Label::Text(text) => Self::Text(Some(text.to_owned())),
            Label::Unknown => Self::Text(None),
        }
    }
}
