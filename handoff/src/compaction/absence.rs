//! Whether a thread has moved on in another conversation, without this one hearing of it.

use jiff::Timestamp;
use noloss_ledger::{Body, By, Event};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Absence {
    /// When this conversation began. What came before is the business of its first seed.
    began: Option<Timestamp>,
    /// The `seq` of the last message that was said in another conversation since then.
    last_elsewhere: u64,
    /// The end of the longest range whose seed has a receipt in this conversation.
    received: u64,
    /// The same for a seed that a hook has given, whose receipt may be yet to come.
    given: u64,
    /// Whether this conversation's last message is the user's.
    pub(super) is_turn_starting: bool,
}

impl Absence {
    pub(super) fn is_behind(&self) -> bool {
        self.last_elsewhere > self.received.max(self.given)
    }

    /// Takes the thread's next event.
    pub(super) fn follow(&mut self, event: &Event, is_own: bool) {
        match &event.body {
            Body::Message(_) if is_own => {
                self.began.get_or_insert(event.at);
                self.is_turn_starting = event.by == By::User;
            }
            Body::Message(_)
                if event.tags.session.is_some()
                    && self.began.is_some_and(|began| began < event.at) =>
            {
                self.last_elsewhere = event.seq;
            }
            Body::Received(seed) if is_own => self.received = self.received.max(seed.through),
            // A rewind may have taken the catch-up with it.
            Body::Retracted { .. } if is_own => (self.received, self.given) = (0, 0),
            _ => {}
        }
    }

    pub(super) fn seed_given(&mut self, through: u64) {
        self.given = through;
    }

    /// An engine that was closed before its next request may not have kept what a hook gave it.
    pub(super) fn reopened(&mut self) {
        self.given = 0;
    }
}
