//! The ladder's decisions, with no I/O: what to try next, given how the last try went.

/// How many drafts are put to the strict gate, over all writers.
pub(super) const STRICT_ATTEMPTS: u32 = 3;

/// What to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rung {
    /// Ask this writer for a draft, and gate it strictly.
    Write { writer: usize, attempt: u32 },
    /// Gate the last readable draft with every event inlined.
    FullTranscript,
    /// Gate the floor brief strictly.
    Floor,
    /// Hand off with what has just passed.
    Accept,
    /// Park the handoff for a person.
    Human,
}

/// How a rung went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AttemptResult {
    Passed,
    /// The gate said no. `overreached` is whether R10 was among its reasons.
    Failed {
        overreached: bool,
    },
    /// The writer replied with something that is no brief.
    Unreadable,
    /// The writer is missing, failed or timed out.
    Silent,
    /// The seed would not fit the successor's window.
    TooLarge,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ladder {
    rung: Rung,
    writers: usize,
    /// Whether the last readable draft broke R10.
    overreached: bool,
}

impl Ladder {
    pub(super) fn new(writers: usize) -> Self {
        let rung = if writers == 0 { Rung::Floor } else { Rung::Write { writer: 0, attempt: 1 } };
        Self { rung, writers, overreached: false }
    }

    pub(super) fn rung(self) -> Rung {
        self.rung
    }

    #[must_use]
    pub(super) fn after(self, went: AttemptResult) -> Self {
        let overreached = if let AttemptResult::Failed { overreached } = went {
            overreached
        } else {
            self.overreached
        };
        let rung = match (self.rung, went) {
            (Rung::Accept | Rung::Human, _) => self.rung,
            (_, AttemptResult::Passed) => Rung::Accept,
            (Rung::Write { writer, attempt }, AttemptResult::Silent)
                if writer + 1 < self.writers =>
            {
                Rung::Write { writer: writer + 1, attempt }
            }
            (Rung::Write { .. }, AttemptResult::Silent | AttemptResult::TooLarge) => Rung::Floor,
            (Rung::Write { writer, attempt }, _) if attempt < STRICT_ATTEMPTS => {
                Rung::Write { writer, attempt: attempt + 1 }
            }
            (Rung::Write { .. }, _) => Rung::FullTranscript,
            (Rung::FullTranscript, AttemptResult::TooLarge) if !overreached => Rung::Floor,
            (Rung::FullTranscript | Rung::Floor, _) => Rung::Human,
        };
        Self { rung, overreached, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVERY: [AttemptResult; 6] = [
        AttemptResult::Passed,
        AttemptResult::Failed { overreached: false },
        AttemptResult::Failed { overreached: true },
        AttemptResult::Unreadable,
        AttemptResult::Silent,
        AttemptResult::TooLarge,
    ];

    fn walk(ladder: Ladder, steps: u32, drafts: u32) {
        assert!(steps <= 7 && drafts <= STRICT_ATTEMPTS);
        for went in EVERY {
            let next = ladder.after(went);
            assert_eq!(next.rung() == Rung::Accept, went == AttemptResult::Passed);
            let drafted =
                matches!(ladder.rung(), Rung::Write { .. }) && went != AttemptResult::Silent;
            if !matches!(next.rung(), Rung::Accept | Rung::Human) {
                walk(next, steps + 1, drafts + u32::from(drafted));
            }
        }
    }

    #[test]
    fn every_path_ends_and_only_a_pass_accepts() {
        (0..=3).for_each(|writers| walk(Ladder::new(writers), 1, 0));
    }

    #[test]
    fn an_overreaching_draft_reaches_a_person_whether_or_not_the_transcript_fits() {
        let hostile = AttemptResult::Failed { overreached: true };
        let ladder = Ladder::new(1)
            .after(hostile)
            .after(AttemptResult::Unreadable)
            .after(AttemptResult::Unreadable);
        assert_eq!(ladder.after(AttemptResult::TooLarge).rung(), Rung::Human);
        assert_eq!(ladder.after(hostile).rung(), Rung::Human);
    }
}
