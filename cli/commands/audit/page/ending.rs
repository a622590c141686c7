//! How the page names and colours the ways in which a handoff ends.

use std::collections::BTreeMap;

use noloss::handoff::audit::{Ending, OutcomeCount};

use super::Figure;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(pub(super) Ending);

/// How many handoffs ended in each way.
pub(super) type Mix = BTreeMap<Key, Figure>;

pub(super) fn mix(count: &OutcomeCount) -> Mix {
    count.endings.iter().map(|(&ending, &handoffs)| (Key(ending), Figure(handoffs))).collect()
}

impl Key {
    pub(super) fn class(self) -> &'static str {
        self.words().0
    }

    pub(super) fn label(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self.0 {
            Ending::FirstAttempt => ("first", "Strict"),
            Ending::Retried => ("retried", "Strict, retried"),
            Ending::FullTranscript => ("full", "Full transcript"),
            Ending::ByReference => ("reference", "By reference"),
            Ending::Human => ("person", "With a person"),
            Ending::Forced => ("forced", "Forced"),
            Ending::Parked => ("parked", "Parked"),
            Ending::Abandoned => ("abandoned", "Abandoned"),
            Ending::Unfinished => ("unfinished", "Unfinished"),
        }
    }
}
