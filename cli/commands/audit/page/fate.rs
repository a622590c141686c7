//! How a handoff ended, as the page colours it.

use std::collections::BTreeMap;

use noloss::handoff::Handoff;
use noloss::ledger::{Mode, Status};

use super::Figure;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    First,
    Retried,
    FullTranscript,
    ByReference,
    Person,
    Forced,
    Parked,
    Abandoned,
    Unfinished,
}

/// How many handoffs met each fate.
pub(super) type Mix = BTreeMap<Fate, Figure>;

impl Fate {
    pub(super) fn of(handoff: &Handoff) -> Self {
        match (handoff.status, handoff.mode) {
            (Status::Accepted, Mode::FullTranscript) => Self::FullTranscript,
            (Status::Accepted, Mode::ByReference) => Self::ByReference,
            (Status::Accepted, Mode::Human) => Self::Person,
            (Status::Accepted, Mode::Forced) => Self::Forced,
            (Status::Accepted, _) if handoff.passed_first_attempt() => Self::First,
            (Status::Accepted, _) => Self::Retried,
            (Status::Parked, _) => Self::Parked,
            (Status::Abandoned, _) => Self::Abandoned,
            _ => Self::Unfinished,
        }
    }

    pub(super) fn mix<'a>(handoffs: impl IntoIterator<Item = &'a Handoff>) -> Mix {
        let mut mix = Mix::new();
        handoffs.into_iter().for_each(|handoff| mix.entry(Self::of(handoff)).or_default().0 += 1);
        mix
    }

    pub(super) fn class(self) -> &'static str {
        self.words().0
    }

    pub(super) fn label(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::First => ("first", "Strict"),
            Self::Retried => ("retried", "Strict, retried"),
            Self::FullTranscript => ("full", "Full transcript"),
            Self::ByReference => ("reference", "By reference"),
            Self::Person => ("person", "With a person"),
            Self::Forced => ("forced", "Forced"),
            Self::Parked => ("parked", "Parked"),
            Self::Abandoned => ("abandoned", "Abandoned"),
            Self::Unfinished => ("unfinished", "Unfinished"),
        }
    }
}
