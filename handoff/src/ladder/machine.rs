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

/// The result of a rung.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AttemptResult {
    Passed,
    /// The gate said no.
    Failed,
    /// The writer replied with something that is not a brief.
    Unreadable,
    /// The writer is missing, failed, refused or timed out.
    NoReply,
    /// The seed would not fit the successor's window.
    TooLarge,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ladder {
    rung: Rung,
    writers: usize,
}

impl Ladder {
    pub(super) fn new(writers: usize) -> Self {
        let rung = if writers == 0 { Rung::Floor } else { Rung::Write { writer: 0, attempt: 1 } };
        Self { rung, writers }
    }

    pub(super) fn rung(self) -> Rung {
        self.rung
    }

    #[must_use]
    pub(super) fn after(self, result: AttemptResult) -> Self {
        let rung = match (self.rung, result) {
            (Rung::Accept | Rung::Human, _) => self.rung,
            (_, AttemptResult::Passed) => Rung::Accept,
            (Rung::Write { writer, attempt }, AttemptResult::NoReply)
                if writer + 1 < self.writers =>
            {
                Rung::Write { writer: writer + 1, attempt }
            }
            (Rung::Write { writer, attempt }, AttemptResult::Unreadable)
                if writer + 1 < self.writers && attempt < STRICT_ATTEMPTS =>
            {
                Rung::Write { writer: writer + 1, attempt: attempt + 1 }
            }
            (Rung::Write { .. }, AttemptResult::NoReply | AttemptResult::TooLarge) => Rung::Floor,
            (Rung::Write { writer, attempt }, _) if attempt < STRICT_ATTEMPTS => {
                Rung::Write { writer, attempt: attempt + 1 }
            }
            (Rung::Write { .. }, _) => Rung::FullTranscript,
            (Rung::FullTranscript, AttemptResult::TooLarge) => Rung::Floor,
            (Rung::FullTranscript | Rung::Floor, _) => Rung::Human,
        };
        Self { rung, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVERY: [AttemptResult; 5] = [
        AttemptResult::Passed,
        AttemptResult::Failed,
        AttemptResult::Unreadable,
        AttemptResult::NoReply,
        AttemptResult::TooLarge,
    ];

    fn walk(ladder: Ladder, steps: u32, drafts: u32) {
        assert!(steps <= 7 && drafts <= STRICT_ATTEMPTS);
        for result in EVERY {
            let next = ladder.after(result);
            assert_eq!(next.rung() == Rung::Accept, result == AttemptResult::Passed);
            let drafted =
                matches!(ladder.rung(), Rung::Write { .. }) && result != AttemptResult::NoReply;
            if !matches!(next.rung(), Rung::Accept | Rung::Human) {
                walk(next, steps + 1, drafts + u32::from(drafted));
            }
        }
    }

    #[test]
    fn every_path_ends_and_only_a_pass_accepts() {
        (0..=3).for_each(|writers| walk(Ladder::new(writers), 1, 0));
    }
}
