//! What a resumed conversation still holds, and so what a catch-up need not repeat.

use jiff::Timestamp;
use noloss_ledger::{Body, Event, Notice, Tags};

/// Follows a range on behalf of one conversation.
///
/// A conversation holds what was said in it, and all that a seed which arrived in it carried,
/// unless it has been compacted since. Where the range leaves a doubt, it is taken not to.
#[derive(Clone, Debug)]
pub struct Seen {
    engine: String,
    session: String,
    /// The place of its last compaction.
    compacted: Option<Place>,
    /// The `seq` of its last compaction or rewind, either of which may have taken a seed with it.
    forgot_at: u64,
    /// The end of the longest range whose seed it still holds.
    seeded_through: u64,
}

/// Where an event stands in a range, as [`Seen`] needs to know it.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    seq: u64,
    /// When it was said. Words that an import missed are appended later, with their own time.
    at: Timestamp,
    is_own: bool,
}

impl Seen {
    /// At the start of the range, for this engine's conversation.
    pub fn new(engine: &str, session: &str) -> Self {
        let (engine, session) = (engine.to_owned(), session.to_owned());
        Self { engine, session, compacted: None, forgot_at: 0, seeded_through: 0 }
    }

    /// Takes the range's next event. Only `noted`, `retracted` and `received` ones matter.
    pub fn follow(&mut self, event: &Event) {
        match &event.body {
            _ if !self.is_own(&event.tags) => {}
            Body::Noted(noted) if noted.what == Notice::Compaction => {
                self.compacted = Some(self.place(event.seq, event.at, &event.tags));
                (self.forgot_at, self.seeded_through) = (event.seq, 0);
            }
            Body::Retracted { .. } => (self.forgot_at, self.seeded_through) = (event.seq, 0),
            Body::Received(received) if received.through >= self.forgot_at => {
                self.seeded_through = self.seeded_through.max(received.through);
            }
            _ => {}
        }
    }

    /// The place of an event, to ask about once the whole range has been followed.
    pub fn place(&self, seq: u64, at: Timestamp, tags: &Tags) -> Place {
        Place { seq, at, is_own: self.is_own(tags) }
    }

    /// Whether the conversation holds the event at this place.
    pub fn holds(&self, place: Place) -> bool {
        let is_before = |compacted: Place| place.seq < compacted.seq || place.at < compacted.at;
        place.seq <= self.seeded_through || (place.is_own && !self.compacted.is_some_and(is_before))
    }

    fn is_own(&self, tags: &Tags) -> bool {
        tags.engine.as_ref() == Some(&self.engine) && tags.session.as_ref() == Some(&self.session)
    }
}
