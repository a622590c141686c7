//! What a seed must hold besides the items: the user's messages (R9) and, for the waiver, every event.

use std::collections::HashMap;

use noloss_ledger::{Body, By, Event, Id, Message, Mode, Rule, Violation};

use crate::items::DETAIL_CHARS;
use crate::quote::excerpt;
use crate::seed::Contents;

/// What the seed has been found to lack, and the range has not excused since.
#[derive(Default)]
pub(crate) struct Words {
    messages: HashMap<Id, String>,
    events: HashMap<Id, u64>,
}

impl Words {
    pub(crate) fn apply(&mut self, event: &Event, seed: &Contents) {
        match &event.body {
            Body::Message(message) if event.by == By::User && !carries(seed, event.id, message) => {
                self.messages.insert(event.id, excerpt(&message.text, DETAIL_CHARS));
            }
            Body::Retired { retires } => drop(self.messages.remove(retires)),
            Body::Retracted { retracts } => {
                for id in retracts {
                    self.messages.remove(id);
                    self.events.remove(id);
                }
            }
            _ => {}
        }
        if seed.mode == Mode::FullTranscript && !inlines(seed, event) {
            self.events.insert(event.id, event.seq);
        }
    }

    pub(crate) fn lost_messages(&self) -> impl Iterator<Item = Violation> {
        let lost = |(&id, text)| {
            Violation::new(Rule::R9, Some(id), format!("the seed lacks the user's message: {text}"))
        };
        self.messages.iter().map(lost)
    }

    /// Why the seed is not the full transcript that it claims to be, if it isn't.
    pub(crate) fn not_inlined(&self) -> Option<Violation> {
        let (&id, seq) = self.events.iter().min_by_key(|(_, seq)| **seq)?;
        let count = self.events.len();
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
