//! Violations of each rule, for each engine pair or phase.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use noloss::handoff::audit::{Label, OutcomeCount, Row as Group, Summary};
use noloss::ledger::Rule;

use super::{Figure, MAX_ROWS, Rows};
use crate::commands::audit::sheet::percent;

/// How many shades the style sheet has.
const SHADES: f64 = 6.0;

pub(super) struct HeatMap {
    pub(super) heading: &'static str,
    /// What `--by` calls the rows.
    pub(super) fields: &'static str,
    pub(super) rows: Rows<Row>,
    /// For each rule, with the rows that are left out.
    pub(super) totals: Vec<Figure>,
}

pub(super) struct Row {
    pub(super) label: String,
    pub(super) handoffs: Figure,
    pub(super) cells: Vec<Cell>,
}

pub(super) struct Cell {
    pub(super) rule: Rule,
    pub(super) violations: Figure,
    pub(super) handoffs: Figure,
    pub(super) rate: String,
    pub(super) shade: u8,
}

impl HeatMap {
    /// A row for each of `groups`, whose labels are at `place` among those of the summary's violations.
    pub(super) fn new(
        (heading, fields): (&'static str, &'static str),
        (summary, place): (&Summary, Range<usize>),
        groups: &[Group<OutcomeCount>],
        label: impl Fn(&[Label]) -> String,
    ) -> Self {
        let mut counts = BTreeMap::<(&[Label], &Label), (u64, u64)>::new();
        for (labels, count) in &summary.violations {
            let (violations, handoffs) =
                counts.entry((&labels[place.clone()], &labels[0])).or_default();
            (*violations, *handoffs) = (*violations + count.violations, *handoffs + count.handoffs);
        }
        let count = |labels: &[Label], rule| {
            counts.get(&(labels, &Label::Rule(rule))).copied().unwrap_or_default()
        };
        let row = |(labels, outcomes): &&Group<OutcomeCount>| {
            let cell = |&rule| {
                let (violations, handoffs) = count(labels, rule);
                let rate = handoffs as f64 / outcomes.handoffs.max(1) as f64;
                // The root keeps small rates apart.
                let shade = (SHADES * rate.sqrt()).ceil() as u8;
                Cell {
                    rule,
                    violations: Figure(violations),
                    handoffs: Figure(handoffs),
                    rate: percent(rate),
                    shade,
                }
            };
            Row {
                label: label(labels),
                handoffs: Figure(outcomes.handoffs),
                cells: Rule::ALL.iter().map(cell).collect(),
            }
        };
        let mut ranked: Vec<_> = groups.iter().collect();
        ranked.sort_by_cached_key(|(labels, _)| {
            Reverse(Rule::ALL.iter().map(|&rule| count(labels, rule).0).sum::<u64>())
        });
        let total = |&rule| Figure(groups.iter().map(|(labels, _)| count(labels, rule).0).sum());
        Self {
            heading,
            fields,
            rows: Rows::first(&ranked, MAX_ROWS, row),
            totals: Rule::ALL.iter().map(total).collect(),
        }
    }
}
