//! Outcomes for each writer, or each engine pair.

use noloss::handoff::audit::{Label, OutcomeCount, Row as Group};

use super::ending::{Mix, mix};
use super::{Figure, MAX_ROWS, Rows};
use crate::commands::audit::sheet::{duration, percent};

pub(super) struct Breakdown {
    pub(super) heading: &'static str,
    /// What `--by` calls the rows.
    pub(super) fields: &'static str,
    pub(super) rows: Rows<Row>,
}

pub(super) struct Row {
    pub(super) label: String,
    pub(super) handoffs: Figure,
    pub(super) mix: Mix,
    pub(super) first_pass: Option<String>,
    pub(super) mean_attempts: Option<String>,
    pub(super) median_wait: Option<String>,
    pub(super) yields: Figure,
    pub(super) unreadable: Figure,
}

impl Breakdown {
    pub(super) fn new(
        (heading, fields): (&'static str, &'static str),
        groups: &[Group<OutcomeCount>],
        label: impl Fn(&[Label]) -> String,
    ) -> Self {
        let row = |(labels, count): &Group<OutcomeCount>| Row {
            label: label(labels),
            handoffs: Figure(count.handoffs),
            mix: mix(count),
            first_pass: count.first_attempt_pass_rate().map(percent),
            mean_attempts: count.mean_attempts().map(|mean| format!("{mean:.2}")),
            median_wait: count.median_wait.map(duration),
            yields: Figure(count.yields),
            unreadable: Figure(count.unreadable),
        };
        Self { heading, fields, rows: Rows::first(groups, MAX_ROWS, row) }
    }
}
