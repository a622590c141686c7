//! A small line chart for each engine pair and rule: the share of handoffs that broke it.

use noloss::handoff::audit::{Direction, Label, Summary, Trend, ViolationCount};
use noloss::ledger::Rule;

use super::Rows;
use super::timeline::period_name;
use crate::commands::audit::sheet::percent;
use crate::commands::audit::tables::direction;

const MAX_CHARTS: usize = 6;

/// The charts share their axes, so that they can be compared.
pub(super) struct Trends {
    pub(super) charts: Rows<Chart>,
    pub(super) top: String,
    pub(super) first: String,
    pub(super) last: String,
}

pub(super) struct Chart {
    pub(super) rule: Rule,
    pub(super) pair: String,
    pub(super) earlier: String,
    pub(super) later: String,
    pub(super) direction: &'static str,
    pub(super) class: &'static str,
    pub(super) points: Vec<Point>,
}

/// Its place is in percent from the chart's top left corner.
pub(super) struct Point {
    pub(super) x: String,
    pub(super) y: String,
    pub(super) title: String,
}

impl Trends {
    pub(super) fn of(summary: &Summary, pair: impl Fn(&[Label]) -> String) -> Option<Self> {
        // A rate that is changing matters more than one that is only high.
        let mut trends: Vec<_> = summary.trends.iter().filter(|it| it.periods.len() > 1).collect();
        trends.sort_by_key(|trend| trend.direction() == Direction::Unclear);
        let shown = trends.iter().take(MAX_CHARTS).flat_map(|trend| &trend.periods);
        let highest = shown.filter_map(|(_, count)| count.rate()).reduce(f64::max)?;
        let top = (highest * 10.0).ceil() / 10.0;
        let rate = |count: &ViolationCount| count.rate().map(percent).unwrap_or_default();
        let point = |(period, count): &(Label, ViolationCount)| {
            let place = summary.periods.binary_search(period).ok()?;
            let (name, broken, all) = (period_name(period), count.handoffs, count.total_handoffs);
            Some(Point {
                x: format!("{:.1}", 100.0 * place as f64 / (summary.periods.len() - 1) as f64),
                y: format!("{:.1}", 100.0 * (1.0 - count.rate()? / top)),
                title: format!("{name}: {}, {broken} of {all} handoffs", rate(count)),
            })
        };
        let chart = |trend: &&Trend| Chart {
            rule: trend.rule,
            pair: pair(&[trend.from.clone(), trend.to.clone()]),
            earlier: rate(&trend.earlier),
            later: rate(&trend.later),
            direction: direction(trend),
            class: if trend.direction() == Direction::Unclear { "" } else { direction(trend) },
            points: trend.periods.iter().filter_map(point).collect(),
        };
        Some(Self {
            charts: Rows::first(&trends, MAX_CHARTS, chart),
            top: percent(top),
            first: period_name(summary.periods.first()?),
            last: period_name(summary.periods.last()?),
        })
    }
}
