//! How handoffs ended.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::civil::DateTime;
use noloss_ledger::audit::{Field, Groups, HandoffSums, Standing};
use noloss_ledger::{Delivery, Mode, Status};

use super::{Audit, Row, ordered, share};
use crate::error::{Error, Result};
use crate::record::Handoff;

/// How a handoff ended, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// Its first brief passed the strict gate.
    FirstAttempt,
    /// A later brief did.
    Retried,
    /// It was accepted with the full transcript.
    FullTranscript,
    /// It was accepted with some messages named, not quoted.
    ByReference,
    /// A person chose its brief.
    Human,
    /// A person let it through a failed gate.
    Forced,
    /// It waits for a person.
    Parked,
    /// A person gave it up.
    Abandoned,
    /// It is running, or was interrupted.
    Unfinished,
}

impl Ending {
    fn new(status: Status, mode: Option<Mode>, passed_first: bool) -> Self {
        match (status, mode) {
            (Status::Accepted, Some(Mode::FullTranscript)) => Self::FullTranscript,
            (Status::Accepted, Some(Mode::ByReference)) => Self::ByReference,
            (Status::Accepted, Some(Mode::Human)) => Self::Human,
            (Status::Accepted, Some(Mode::Forced)) => Self::Forced,
            (Status::Accepted, _) if passed_first => Self::FirstAttempt,
            (Status::Accepted, _) => Self::Retried,
            (Status::Parked, _) => Self::Parked,
            (Status::Abandoned, _) => Self::Abandoned,
            _ => Self::Unfinished,
        }
    }

    /// How this handoff ended.
    pub fn of(handoff: &Handoff) -> Self {
        let first = handoff.attempts.first();
        let passed = first.is_some_and(|it| it.violations.is_empty() && it.unreadable.is_none());
        Self::new(handoff.status, Some(handoff.mode), passed)
    }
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
    /// How many ended in each way.
    pub endings: BTreeMap<Ending, u64>,
    /// Of the accepted ones, how many have each state of delivery.
    pub deliveries: BTreeMap<Delivery, u64>,
    /// How many waited for a person, and have been answered.
    pub waits: u64,
    /// The middle one of those waits; of two, the longer.
    pub median_wait: Option<Duration>,
    /// The longest.
    pub max_wait: Option<Duration>,
    /// How often a writer gave no reply.
    pub yields: u64,
    /// How often a writer's reply could not be read.
    pub unreadable: u64,
    /// The tokens that writers reported.
    pub tokens: u64,
    /// When the first began, and the last, in local time.
    pub span: Option<(DateTime, DateTime)>,
}

impl OutcomeCount {
    /// The share whose first attempt passed, if there is any handoff.
    pub fn first_attempt_pass_rate(&self) -> Option<f64> {
        share(self.first_attempt_passes, self.handoffs)
    }

    /// The attempts per handoff, if there is any.
    pub fn mean_attempts(&self) -> Option<f64> {
        share(self.attempts, self.handoffs)
    }

    /// How many ended in one of these ways.
    pub fn ended(&self, endings: &[Ending]) -> u64 {
        endings.iter().filter_map(|ending| self.endings.get(ending)).sum()
    }

    fn add(&mut self, standing: Standing, sums: HandoffSums) {
        let Standing { status, mode, passed_first, delivery, .. } = standing;
        self.handoffs += sums.handoffs;
        self.first_attempt_passes += if passed_first { sums.handoffs } else { 0 };
        self.attempts += sums.attempts;
        self.waits += sums.waits;
        self.span = self.span.into_iter().chain([sums.span]).reduce(covering);
        *self.endings.entry(Ending::new(status, mode, passed_first)).or_default() += sums.handoffs;
        if status == Status::Accepted {
            *self.deliveries.entry(delivery).or_default() += sums.handoffs;
        }
    }
}

/// The shortest span of time that holds both.
pub(super) fn covering(a: (DateTime, DateTime), b: (DateTime, DateTime)) -> (DateTime, DateTime) {
    (a.0.min(b.0), a.1.max(b.1))
}

impl Audit<'_> {
    /// Each group's outcomes, the largest group first unless they are grouped by time. A handoff
    /// counts for the writer of its first attempt; a yield or a cost, for the writer whose it was.
    pub fn outcomes(self, by: &[Field]) -> Result<Vec<Row<OutcomeCount>>> {
        self.ledger.consistently(|| {
            let mut groups = self.endings(by)?;
            for (labels, sums) in self.sums().events(by)? {
                if sums.yields + sums.unreadable + sums.tokens > 0 {
                    let count = groups.entry(labels).or_default();
                    (count.yields, count.unreadable, count.tokens) =
                        (sums.yields, sums.unreadable, sums.tokens);
                }
            }
            if groups.values().any(|count| count.waits > 0) {
                self.add_waits(by, &mut groups)?;
            }
            Ok::<_, Error>(ordered(by, groups, |count| count.handoffs))
        })
    }

    /// The outcomes without waits or writers' costs, which take a query each.
    pub(super) fn endings(self, by: &[Field]) -> Result<Groups<OutcomeCount>> {
        let mut groups = Groups::<OutcomeCount>::new();
        self.sums().handoffs(by, |labels, standing, sums| {
            groups.entry(labels).or_default().add(standing, sums)
        })?;
        Ok(groups)
    }

    /// The waits come in order, so a group's median is found by counting.
    fn add_waits(self, by: &[Field], groups: &mut Groups<OutcomeCount>) -> Result<()> {
        let mut seen = Groups::<u64>::new();
        Ok(self.sums().waits(by, |labels, wait, handoffs| {
            let Some(count) = groups.get_mut(&labels) else { return };
            let seen = seen.entry(labels).or_default();
            if *seen <= count.waits / 2 {
                count.median_wait = Some(wait);
            }
            *seen += handoffs;
            count.max_wait = Some(wait);
        })?)
    }
}
