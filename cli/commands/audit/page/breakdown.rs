//! Outcomes for each writer, or each engine pair.

use noloss::handoff::{Handoff, count_outcomes};

use super::fate::{Fate, Mix};
use super::{Figure, Rows, pair};
use crate::commands::audit::figures::ranked;
use crate::commands::audit::sheet::{duration, name, percent};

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
}

impl Breakdown {
    pub(super) fn by_writer(handoffs: &[Handoff]) -> Self {
        let label = |writer: &str| name(if writer.is_empty() { "unknown" } else { writer });
        Self {
            heading: "Writer",
            fields: "writer",
            rows: rows(handoffs, |_, writer| writer, label),
        }
    }

    pub(super) fn by_pair(handoffs: &[Handoff]) -> Self {
        let rows = rows(handoffs, |it, _| (&it.from, &it.to), |(from, to)| pair(from, to));
        Self { heading: "Engine pair", fields: "from,to", rows }
    }
}

fn rows<'a, K: Ord + Copy>(
    handoffs: &'a [Handoff],
    key: impl Fn(&'a Handoff, &'a str) -> K,
    label: impl Fn(K) -> String,
) -> Rows<Row> {
    let fates = count_outcomes(handoffs, |it, writer| (key(it, writer), Fate::of(it)));
    Rows::first(ranked(count_outcomes(handoffs, key), |count| count.handoffs), |(key, count)| {
        let own = fates.range((key, Fate::First)..=(key, Fate::Unfinished));
        let mix = own.map(|((_, fate), count)| (*fate, Figure(count.handoffs)));
        let mean = (count.handoffs > 0).then(|| count.attempts as f64 / count.handoffs as f64);
        Row {
            label: label(key),
            handoffs: Figure(count.handoffs),
            mix: mix.filter(|(_, handoffs)| handoffs.0 > 0).collect(),
            first_pass: count.first_attempt_pass_rate().map(percent),
            mean_attempts: mean.map(|mean| format!("{mean:.2}")),
            median_wait: count.median_wait().map(duration),
            yields: Figure(count.yields),
        }
    })
}
