//! Assistants seldom say that something is over, so items lapse with age and after a commit.
//!
//! Age is counted in turns, and faster in those that change files: a conversation that only talks
//! and reads settles little.

use std::collections::BTreeMap;

use noloss_ledger::{Id, ItemKind};
use serde::{Deserialize, Serialize};

use super::Capture;
use super::topic::Source;
use super::tracker::Tracked;
use crate::error::Result;

const COMMITTED: &str = "the work was committed since";
const NEVER: u32 = u32::MAX;

/// How long an item lasts without being mentioned.
struct Lifespan {
    turns: u32,
    /// Turns that change files.
    working_turns: u32,
    commit: Commit,
}

/// What a commit does to an item.
#[derive(PartialEq)]
enum Commit {
    Lapses,
    /// "Commit this" does none of what was left to do, and fixes no test, so there must be work in between.
    LapsesAfterWork,
    /// A plan may take several commits, so only once the assistant has finished.
    LapsesAtTurnEnd,
    /// It says little by itself, but the item then lasts only this many turns in all.
    Shortens(u32),
}

impl Lifespan {
    fn of(item: &Tracked) -> Option<Self> {
        use Commit::{Lapses, LapsesAfterWork, LapsesAtTurnEnd, Shortens};
        let (turns, working_turns, commit) = match (item.source?, item.kind) {
            (Source::Plan, _) if !item.started => (NEVER, 24, Shortens(10)),
            (Source::Plan | Source::Checklist, _) => (NEVER, 8, Shortens(10)),
            (Source::Deferred, _) => (NEVER, 8, Shortens(5)),
            (Source::Approved, _) => (NEVER, 8, LapsesAtTurnEnd),
            (Source::Background, _) => (24, NEVER, Shortens(5)),
            (Source::Call, _) => (3, 3, Lapses),
            (_, ItemKind::Decision | ItemKind::Assumption) => (24, 3, Lapses),
            (Source::Check, _) | (Source::Asked | Source::Said, ItemKind::Question) => {
                (24, 3, LapsesAfterWork)
            }
            (Source::Listed, _) => (8, 3, LapsesAfterWork),
            _ => (3, 3, LapsesAfterWork),
        };
        Some(Self { turns, working_turns, commit })
    }
}

/// What has happened since an item was last mentioned.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Age {
    /// Whether the turn that mentioned it has ended. Only later ones count.
    is_counting: bool,
    turns: u32,
    working_turns: u32,
    saw_work: bool,
    saw_commit: bool,
}

/// The age of each open item that can lapse. One that is missing is new.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ages(BTreeMap<Id, Age>);

impl Ages {
    pub(super) fn restart(&mut self, id: Id) {
        self.0.remove(&id);
    }

    /// Whether the turn that mentioned it has yet to end.
    pub(super) fn is_of_this_turn(&self, id: Id) -> bool {
        self.0.get(&id).is_none_or(|age| !age.is_counting)
    }

    pub(super) fn is_of_the_last_turn(&self, id: Id) -> bool {
        self.0.get(&id).is_none_or(|age| age.turns == 0)
    }

    pub(super) fn working_turns(&self, id: Id) -> u32 {
        self.0.get(&id).map_or(0, |age| age.working_turns)
    }

    pub(super) fn note_work(&mut self, id: Id) {
        self.0.entry(id).or_default().saw_work = true;
    }

    /// Updates the age of each item, and gives those for which `update` says that they lapse.
    fn update<'a>(
        &mut self,
        items: impl Iterator<Item = &'a Tracked>,
        update: impl Fn(&mut Age, &Lifespan) -> Option<String>,
    ) -> Vec<(Id, String)> {
        let (before, mut lapsed) = (std::mem::take(&mut self.0), Vec::new());
        for (item, lifespan) in items.filter_map(|item| Some((item, Lifespan::of(item)?))) {
            let mut age = before.get(&item.id).copied().unwrap_or_default();
            match update(&mut age, &lifespan) {
                Some(reason) => lapsed.push((item.id, reason)),
                None => _ = self.0.insert(item.id, age),
            }
        }
        lapsed
    }
}

impl Capture<'_> {
    pub(super) fn age_after_write(&mut self) -> Result<()> {
        self.memory.has_written = true;
        self.age(|age, _| {
            age.saw_work = true;
            None
        })
    }

    pub(super) fn age_after_commit(&mut self) -> Result<()> {
        self.age(|age, lifespan| {
            age.saw_commit |= age.saw_work;
            let lapses = lifespan.commit == Commit::Lapses
                || (lifespan.commit == Commit::LapsesAfterWork && age.saw_work);
            lapses.then(|| COMMITTED.to_owned())
        })
    }

    /// `was_answered` is whether the assistant ended the turn with a reply, rather than being stopped.
    pub(super) fn age_after_turn(&mut self, was_answered: bool) -> Result<()> {
        let has_written = std::mem::take(&mut self.memory.has_written);
        // An approved plan is still being followed while any step is open.
        if self
            .tracker
            .items()
            .any(|item| matches!(item.source, Some(Source::Plan | Source::Checklist)))
        {
            for id in self.tracker.ids(|item| item.source == Some(Source::Approved)) {
                self.memory.ages.restart(id);
            }
        }
        self.age(|age, lifespan| {
            if std::mem::replace(&mut age.is_counting, true) {
                age.turns += 1;
                age.working_turns += u32::from(has_written);
            }
            if lifespan.commit == Commit::LapsesAtTurnEnd && age.saw_commit && was_answered {
                Some(COMMITTED.to_owned())
            } else if matches!(lifespan.commit, Commit::Shortens(most) if age.saw_commit && age.turns >= most) {
                Some(format!("a commit and {} turns went by without mentioning it", age.turns))
            } else if age.working_turns >= lifespan.working_turns {
                Some(format!("{} turns changed files without mentioning it", age.working_turns))
            } else {
                (age.turns >= lifespan.turns)
                    .then(|| format!("{} turns went by without mentioning it", age.turns))
            }
        })
    }

    fn age(&mut self, update: impl Fn(&mut Age, &Lifespan) -> Option<String>) -> Result<()> {
        let lapsed = self.memory.ages.update(self.tracker.items(), update);
        lapsed.into_iter().try_for_each(|(id, reason)| self.tracker.lapse([id], &reason))
    }
}
