//! Outcomes over time.

use noloss::handoff::audit::{Field, Label, OutcomeCount, Report};

use super::Figure;
use super::ending::{Mix, mix};

/// As many as a phone has room for.
const MAX_TICKS: usize = 5;

pub(super) struct Timeline {
    pub(super) columns: Vec<Column>,
    /// The height of the chart, which is even, so that its middle is a whole number too.
    pub(super) top: Figure,
    pub(super) legend: Mix,
}

pub(super) struct Column {
    pub(super) start: String,
    pub(super) is_tick: bool,
    pub(super) total: Figure,
    pub(super) mix: Mix,
}

impl Timeline {
    pub(super) fn of(report: &Report) -> Option<Self> {
        let tallest = report.timeline.iter().map(|(_, count)| count.handoffs).max()?;
        let gap = report.timeline.len().div_ceil(MAX_TICKS);
        let column = |(place, (period, count)): (usize, &(Label, OutcomeCount))| Column {
            start: period_name(period),
            is_tick: place % gap == gap / 2,
            total: Figure(count.handoffs),
            mix: mix(count),
        };
        Some(Self {
            columns: report.timeline.iter().enumerate().map(column).collect(),
            top: Figure(tallest.next_multiple_of(2 * 10_u64.pow((tallest / 4).max(1).ilog10()))),
            legend: mix(&report.all),
        })
    }

    pub(super) fn middle(&self) -> Figure {
        Figure(self.top.0 / 2)
    }

    /// As a percentage of the chart's.
    pub(super) fn height(&self, column: &Column) -> String {
        format!("{:.2}", 100.0 * column.total.0 as f64 / self.top.0 as f64)
    }
}

pub(super) fn period_name(period: &Label) -> String {
    let Label::Period { start, unit } = period else { return String::new() };
    let format = match unit {
        Field::Hour => "%a %H:%M",
        Field::Month => "%b %Y",
        _ => "%-d %b",
    };
    start.strftime(format).to_string()
}
