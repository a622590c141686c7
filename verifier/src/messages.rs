//! What a seed must hold besides the items: the user's messages (R9) and, for the waiver, every event.

use std::collections::HashMap;

use noloss_ledger::{Body, By, Event, Id, Message, Mode, Rule, Violation};

use crate::items::DETAIL_CHARS;
use crate::quote::excerpt;
use crate::seed::Contents;
use crate::seen::{Place, Seen};

/// What the seed lacks so far. A later event may still excuse it.
pub(crate) struct Messages {
    /// The start of each missing message and, in a catch-up, its place.
    missing: HashMap<Id, (String, Option<Place>)>,
    not_inlined: HashMap<Id, u64>,
    seen: Option<Seen>,
}

impl Messages {
    /// `seen` is for the conversation that a catch-up resumes.
    pub(crate) fn new(seen: Option<Seen>) -> Self {
        Self { missing: HashMap::new(), not_inlined: HashMap::new(), seen }
    }

    pub(crate) fn is_catch_up(&self) -> bool {
        self.seen.is_some()
    }

    pub(crate) fn apply(&mut self, event: &Event, seed: &Contents) {
        if let Some(seen) = &mut self.seen {
            seen.follow(event);
        }
        match &event.body {
            Body::Message(message) if event.by == By::User && !carries(seed, event.id, message) => {
                let place =
                    self.seen.as_ref().map(|seen| seen.place(event.seq, event.at, &event.tags));
                self.missing.insert(event.id, (excerpt(&message.text, DETAIL_CHARS), place));
            }
            Body::Retired { retires } => drop(self.missing.remove(retires)),
            Body::Retracted { retracts } => {
                for id in retracts {
                    self.missing.remove(id);
                    self.not_inlined.remove(id);
                }
            }
            _ => {}
        }
        if seed.mode == Mode::FullTranscript && !inlines(seed, event) {
            self.not_inlined.insert(event.id, event.seq);
        }
    }

    pub(crate) fn missing(&self) -> impl Iterator<Item = Violation> {
        let is_held =
            |place| self.seen.as_ref().zip(place).is_some_and(|(seen, place)| seen.holds(place));
        self.missing.iter().filter(move |(_, (_, place))| !is_held(*place)).map(
            |(&id, (text, _))| {
                Violation::new(
                    Rule::R9,
                    Some(id),
                    format!("the seed lacks the user's message: {text}"),
                )
            },
        )
    }

    /// Why the seed is not the full transcript that it claims to be, if it isn't.
    pub(crate) fn not_inlined(&self) -> Option<Violation> {
        let (&id, seq) = self.not_inlined.iter().min_by_key(|(_, seq)| **seq)?;
        let count = self.not_inlined.len();
        let detail = format!(
            "the full transcript lacks {count} of the range's events, the first at seq {seq}"
        );
        Some(Violation::new(Rule::R6, Some(id), detail))
    }
}

fn carries(seed: &Contents, id: Id, message: &Message) -> bool {
    let has = |words: Vec<&str>| {
        let texts: Vec<&str> = message.answers.as_deref().into_iter().chain(words).collect();
        seed.quotes_user(&texts)
    };
    has(vec![&message.text])
        || (seed.names_as_left_out(id)
            && (seed.mode == Mode::ByReference || has(message.around_pastes())))
}

fn inlines(seed: &Contents, event: &Event) -> bool {
    match (event.body.ends(), event.body.text()) {
        (Some((head, tail)), _) => seed.quotes_ends(event.id, head, tail),
        (None, Some(text)) => seed.quotes(event.id, text),
        (None, None) => seed.has(event.id),
    }
}
