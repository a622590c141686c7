//! Which conversations have been told to wait for the user. What they say meanwhile ends no turn.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// So few calls are a look at the seed or the files, and not the work.
pub(super) const CALLS_TO_LOOK: u64 = 3;

type Session = Option<Rc<str>>;

#[derive(Default)]
pub(super) struct Waiting {
    /// How many calls each has made since.
    calls: HashMap<Session, u64>,
    /// The seeds that told them so, since a compaction may bring a copy of one.
    seeds: HashSet<(Session, String)>,
}

impl Waiting {
    pub(super) fn begin(&mut self, session: &Session) {
        self.calls.entry(session.clone()).or_default();
    }

    /// Whether the conversation meets this handoff's seed for the first time.
    pub(super) fn is_new_seed(&mut self, session: &Session, handoff: String) -> bool {
        self.seeds.insert((session.clone(), handoff))
    }

    pub(super) fn end(&mut self, session: &Session) {
        self.calls.remove(session);
    }

    /// How many calls it has made, if it is waiting.
    pub(super) fn calls(&self, session: &Session) -> Option<u64> {
        self.calls.get(session).copied().filter(|&calls| calls <= CALLS_TO_LOOK)
    }

    pub(super) fn count_call(&mut self, session: &Session) {
        if let Some(calls) = self.calls.get_mut(session) {
            *calls += 1;
        }
    }
}
