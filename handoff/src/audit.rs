//! Counting outcomes: which rule fires, for which engines, and how each writer does.

use std::collections::{BTreeMap, HashSet};

use noloss_ledger::{Mode, Rule, Spend, Status};
use schemars::JsonSchema;
use serde::Serialize;

use crate::record::Handoff;

/// The writer's name under which a partial receipt's violations are counted.
const DELIVERY: &str = "delivery";

/// What violations can be grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dimension {
    /// The rule that was broken.
    Rule,
    /// The outgoing engine.
    From,
    /// The successor.
    To,
    /// The phase of the work.
    Phase,
    /// Who wrote the brief; `delivery` for a seed that arrived cut.
    Writer,
    /// The thread.
    Thread,
}

/// The violations of one group.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ViolationCount {
    /// The group's value in each dimension asked for, in that order.
    pub group: Vec<Option<String>>,
    /// How many violations it has, over all attempts and partial receipts.
    pub violations: u64,
    /// In how many handoffs.
    pub handoffs: u64,
}

/// Counts violations by these dimensions, the largest group first.
pub fn count_violations(handoffs: &[Handoff], by: &[Dimension]) -> Vec<ViolationCount> {
    let mut groups = BTreeMap::<Vec<Option<&str>>, (u64, u64)>::new();
    for handoff in handoffs {
        let attempts =
            handoff.attempts.iter().map(|attempt| (attempt.writer.as_str(), &attempt.violations));
        let mut seen = HashSet::new();
        for (writer, violations) in attempts.chain([(DELIVERY, &handoff.lost_in_delivery)]) {
            for violation in violations {
                let group: Vec<_> = by
                    .iter()
                    .map(|&dimension| value(dimension, handoff, writer, violation.rule))
                    .collect();
                let (violations, handoffs) = groups.entry(group.clone()).or_default();
                *violations += 1;
                *handoffs += u64::from(seen.insert(group));
            }
        }
    }
    let owned = |group: Vec<Option<&str>>| {
        group.into_iter().map(|value| value.map(str::to_owned)).collect()
    };
    let mut counts: Vec<_> = groups
        .into_iter()
        .map(|(group, (violations, handoffs))| ViolationCount {
            group: owned(group),
            violations,
            handoffs,
        })
        .collect();
    counts.sort_by_key(|count| std::cmp::Reverse(count.violations));
    counts
}

fn value<'a>(
    dimension: Dimension,
    handoff: &'a Handoff,
    writer: &'a str,
    rule: Rule,
) -> Option<&'a str> {
    match dimension {
        Dimension::Rule => Some(rule.name()),
        Dimension::From => handoff.from.as_deref(),
        Dimension::To => Some(&handoff.to),
        Dimension::Phase => handoff.phase.as_deref(),
        Dimension::Writer => Some(writer),
        Dimension::Thread => Some(&handoff.thread),
    }
}

/// How the handoffs went in which one writer made the first attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WriterFigures {
    /// The writer.
    pub writer: String,
    /// How many handoffs it began.
    pub handoffs: u64,
    /// In how many of them the first attempt passed.
    pub first_attempt_passes: u64,
    /// The same as a share, from 0 to 1.
    pub first_attempt_pass_rate: f64,
    /// Their attempts, less those made only because the thread had grown.
    pub attempts: u64,
    /// How many ended in each mode.
    pub modes: BTreeMap<Mode, u64>,
    /// How many still wait for a person.
    pub parked: u64,
    /// How long the answered ones waited, in all.
    pub waited_ms: u64,
    /// How often it gave no reply, in any handoff.
    pub yields: u64,
    /// What it spent, in any handoff.
    pub spend: Spend,
}

/// The figures of each writer, by name.
pub fn writer_figures(handoffs: &[Handoff]) -> Vec<WriterFigures> {
    let mut writers = BTreeMap::<&str, WriterFigures>::new();
    for handoff in handoffs {
        for yielded in &handoff.yielded {
            writers.entry(&yielded.writer).or_default().yields += 1;
        }
        for (writer, spend) in
            handoff.attempts.iter().filter_map(|attempt| Some((&attempt.writer, attempt.spend?)))
        {
            writers.entry(writer).or_default().spend += spend;
        }
        let first = handoff.attempts.first();
        let Some(writer) = first
            .map(|first| &first.writer)
            .or((handoff.status != Status::Unfinished).then_some(&handoff.writer))
        else {
            continue;
        };
        let figures = writers.entry(writer).or_default();
        figures.handoffs += 1;
        figures.first_attempt_passes += u64::from(
            first.is_some_and(|first| first.violations.is_empty() && first.mode != Mode::Human),
        );
        figures.attempts +=
            handoff.attempts.iter().filter(|attempt| !attempt.regated).count() as u64;
        figures.parked += u64::from(handoff.status == Status::Parked);
        figures.waited_ms += handoff.waited_ms.unwrap_or(0);
        if handoff.status != Status::Unfinished {
            *figures.modes.entry(handoff.mode).or_default() += 1;
        }
    }
    let named = |(writer, figures): (&str, WriterFigures)| {
        let first_attempt_pass_rate =
            figures.first_attempt_passes as f64 / figures.handoffs.max(1) as f64;
        WriterFigures { writer: writer.to_owned(), first_attempt_pass_rate, ..figures }
    };
    writers.into_iter().map(named).collect()
}
