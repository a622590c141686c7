//! Counting handoffs: which rules they broke, and how they ended.
//!
//! Each count takes one pass, and is grouped by a key of the caller's choosing.

use std::collections::BTreeMap;
use std::time::Duration;

use noloss_ledger::{Mode, Rule, Spend, Status};

use crate::record::{Attempt, Handoff};

/// The writer under which a partial receipt's violations are counted.
const DELIVERY: &str = "delivery";

/// The violations of one group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ViolationCount {
    /// How many there are, over all attempts and partial receipts.
    pub violations: u64,
    /// In how many handoffs.
    pub handoffs: u64,
}

/// Counts violations by a key made from the handoff, the brief's writer and the rule. The writer
/// of what a seed lost on its way is `delivery`.
pub fn count_violations<'a, K: Ord>(
    handoffs: &'a [Handoff],
    key: impl Fn(&'a Handoff, &'a str, Rule) -> K,
) -> BTreeMap<K, ViolationCount> {
    let mut groups = BTreeMap::<K, (ViolationCount, Option<usize>)>::new();
    for (place, handoff) in handoffs.iter().enumerate() {
        let briefs = handoff.attempts.iter().map(|it| (it.writer.as_str(), &it.violations));
        for (writer, violations) in briefs.chain([(DELIVERY, &handoff.lost_in_delivery)]) {
            for violation in violations {
                let (count, last) = groups.entry(key(handoff, writer, violation.rule)).or_default();
                count.violations += 1;
                count.handoffs += u64::from(last.replace(place) != Some(place));
            }
        }
    }
    groups.into_iter().map(|(key, (count, _))| (key, count)).collect()
}

/// How the handoffs of one group went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutcomeCount {
    /// How many there are.
    pub handoffs: u64,
    /// In how many the first attempt passed.
    pub first_attempt_passes: u64,
    /// Their attempts, less those made only because the thread had grown.
    pub attempts: u64,
    /// How many were accepted in each mode.
    pub accepted: BTreeMap<Mode, u64>,
    /// How many are parked, abandoned or unfinished.
    pub not_accepted: BTreeMap<Status, u64>,
    /// How long each one that a person has answered waited.
    pub waits: Vec<Duration>,
    /// How often a writer gave no reply.
    pub yields: u64,
    /// What writers spent.
    pub spend: Spend,
}

impl OutcomeCount {
    /// The share whose first attempt passed, if there is any handoff.
    pub fn first_attempt_pass_rate(&self) -> Option<f64> {
        (self.handoffs > 0).then(|| self.first_attempt_passes as f64 / self.handoffs as f64)
    }

    /// The middle wait; of two, the longer.
    pub fn median_wait(&self) -> Option<Duration> {
        let (mut waits, middle) = (self.waits.clone(), self.waits.len() / 2);
        (middle < waits.len()).then(|| *waits.select_nth_unstable(middle).1)
    }

    fn add(&mut self, handoff: &Handoff) {
        self.handoffs += 1;
        self.first_attempt_passes += u64::from(handoff.passed_first_attempt());
        self.attempts += handoff.attempts.iter().filter(|it| !it.regated).count() as u64;
        self.waits.extend(handoff.waited_ms.map(Duration::from_millis));
        match handoff.status {
            Status::Accepted => *self.accepted.entry(handoff.mode).or_default() += 1,
            status => *self.not_accepted.entry(status).or_default() += 1,
        }
    }
}

/// Counts outcomes by a key made from the handoff and a writer. A handoff counts for the writer of
/// its first attempt; a yield or a cost, for the writer whose it was.
pub fn count_outcomes<'a, K: Ord>(
    handoffs: &'a [Handoff],
    key: impl Fn(&'a Handoff, &'a str) -> K,
) -> BTreeMap<K, OutcomeCount> {
    let mut groups = BTreeMap::<K, OutcomeCount>::new();
    for handoff in handoffs {
        let first = handoff.attempts.first().map_or(&handoff.writer, |first| &first.writer);
        groups.entry(key(handoff, first)).or_default().add(handoff);
        for yielded in &handoff.yielded {
            groups.entry(key(handoff, &yielded.writer)).or_default().yields += 1;
        }
        for Attempt { writer, spend, .. } in &handoff.attempts {
            if let Some(spend) = spend {
                groups.entry(key(handoff, writer)).or_default().spend += *spend;
            }
        }
    }
    groups
}

impl Handoff {
    /// Whether its first brief passed the gate, with no help from a person.
    pub fn passed_first_attempt(&self) -> bool {
        self.attempts.first().is_some_and(|first| {
            first.violations.is_empty()
                && first.unreadable.is_none()
                && !matches!(first.mode, Mode::Human | Mode::Forced)
        })
    }
}
