//! Whether a conversation's model has lost its context since it was last given a seed.
//!
//! A compaction can be announced by a hook, be recorded in the transcript, or both in either order.
//! Each is answered with one seed.

use noloss_engines::Retention;
use noloss_ledger::{Body, By, Event, Id, Notice};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PendingSeed {
    /// Whether a hook has reported a compaction since the last seed.
    announced: bool,
    /// Whether the transcript has shown one.
    recorded: bool,
    /// Whether the last seed was for a compaction that the transcript has yet to show.
    awaits_record: bool,
    seed: Option<Given>,
}

#[derive(Default, Serialize, Deserialize)]
struct Given {
    /// The first event after it. A rewind that takes this back takes the seed too.
    carrier: Option<Id>,
    answered: bool,
    dropped: bool,
}

impl PendingSeed {
    pub(super) fn is_due(&self) -> bool {
        self.announced || self.recorded || self.seed.as_ref().is_some_and(|seed| seed.dropped)
    }

    pub(super) fn announce(&mut self) {
        self.announced = true;
    }

    /// Takes one of the conversation's own events.
    pub(super) fn follow(&mut self, event: &Event, retention: Retention) {
        let notice = if let Body::Noted(noted) = &event.body { Some(noted.what) } else { None };
        if notice == Some(Notice::Compaction) {
            self.recorded |= !std::mem::take(&mut self.awaits_record);
            return;
        }
        let Some(seed) = &mut self.seed else { return };
        match &event.body {
            Body::Retracted { retracts } => {
                seed.dropped |= seed.carrier.is_some_and(|carrier| retracts.contains(&carrier));
            }
            Body::Message(_) | Body::Call(_) | Body::Result(_) => {
                seed.carrier.get_or_insert(event.id);
                seed.answered |= event.by == By::Agent;
            }
            _ if matches!(notice, Some(Notice::Limit | Notice::Interrupt)) => {
                seed.dropped |= retention == Retention::OnceAnswered && !seed.answered;
            }
            _ => {}
        }
    }

    pub(super) fn seed_given(&mut self) {
        *self = Self {
            awaits_record: self.announced && !self.recorded,
            seed: Some(Given::default()),
            ..Self::default()
        };
    }

    /// What still holds once the ledger has been replaced or its thread erased.
    pub(super) fn in_another_ledger(&self) -> Self {
        Self { announced: self.announced, ..Self::default() }
    }
}
