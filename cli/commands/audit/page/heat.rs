//! Violations of each rule, for each engine pair or phase.

use std::collections::BTreeMap;

use noloss::handoff::{Handoff, count_violations};
use noloss::ledger::Rule;

use super::{Figure, Rows};
use crate::commands::audit::figures::ranked;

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
    pub(super) shade: u8,
}

impl HeatMap {
    pub(super) fn new<'a, K: Ord + Copy>(
        handoffs: &'a [Handoff],
        (heading, fields): (&'static str, &'static str),
        key: impl Fn(&'a Handoff) -> K,
        label: impl Fn(&Handoff) -> String,
    ) -> Self {
        let counts = count_violations(handoffs, |handoff, _, rule| (key(handoff), rule));
        let hottest = counts.values().map(|count| count.violations).max().unwrap_or(1) as f64;
        let cell = |key: K, rule: Rule| {
            let count = counts.get(&(key, rule)).copied().unwrap_or_default();
            // The root keeps one large count from washing out the rest.
            let shade = (SHADES * (count.violations as f64 / hottest).sqrt()).ceil() as u8;
            let (violations, handoffs) = (Figure(count.violations), Figure(count.handoffs));
            Cell { rule, violations, handoffs, shade }
        };
        let mut groups = BTreeMap::<K, (&Handoff, Figure)>::new();
        for handoff in handoffs {
            groups.entry(key(handoff)).or_insert((handoff, Figure(0))).1.0 += 1;
        }
        let cells = |handoff| -> Vec<_> {
            Rule::ALL.iter().map(|&rule| cell(key(handoff), rule)).collect()
        };
        let groups =
            ranked(groups, |(first, _)| cells(first).iter().map(|it| it.violations.0).sum());
        let total = |rule: &Rule| {
            let of_rule = counts.iter().filter(|((_, broken), _)| broken == rule);
            Figure(of_rule.map(|(_, count)| count.violations).sum())
        };
        let rows = Rows::first(groups, |(_, (first, handoffs))| Row {
            label: label(first),
            handoffs,
            cells: cells(first),
        });
        Self { heading, fields, rows, totals: Rule::ALL.iter().map(total).collect() }
    }
}
