//! Whatever an id names, in full.

use noloss_handoff::{Handoff, find_handoff};
use noloss_ledger::{Ask, Id, Item, by_suffix};
use serde::Serialize;

use super::asks::find_ask;
use super::history::Logged;
use crate::call::Call;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::threads::{View, resolve, threads_holding};

/// What an id names.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Shown {
    /// An event of a thread.
    Event(Box<ShownEvent>),
    /// A handoff.
    Handoff(Box<ShownHandoff>),
    /// Something that waits, or waited, for a person.
    Ask(Box<Ask>),
}

/// An event, with its whole text.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ShownEvent {
    /// The event.
    #[serde(flatten)]
    pub logged: Logged,
    /// Its thread.
    pub thread: String,
    /// Where the item stands now, if the event opened one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<Item>,
}

/// A handoff, with what its writers wrote.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ShownHandoff {
    /// The handoff.
    #[serde(flatten)]
    pub handoff: Handoff,
    /// Each attempt's brief, or the reply that was none.
    pub briefs: Vec<String>,
}

impl Project {
    /// The event, handoff or ask that an id, or the end of one, names.
    pub fn show(&self, reference: &str) -> Result<Shown> {
        self.call(|call| {
            let ledger = call.ledger_if_any()?;
            if let Some((view, id)) = call.find_event(reference)? {
                Ok(Shown::Event(Box::new(view.shown(id)?)))
            } else if let Some(handoff) = find_handoff(ledger, reference)? {
                let briefs = handoff.attempts.iter().map(|it| handoff.brief_text(ledger, it));
                let briefs = briefs.collect::<Result<_, _>>()?;
                Ok(Shown::Handoff(Box::new(ShownHandoff { handoff, briefs })))
            } else {
                let ask = find_ask(ledger, reference)?.map(|ask| Shown::Ask(Box::new(ask)));
                ask.ok_or_else(|| Error::UnknownId(reference.to_owned()))
            }
        })
    }

    /// The event of the current thread that an id, or the end of one, names.
    pub fn event(&self, reference: &str) -> Result<ShownEvent> {
        self.call(|call| {
            let view = call.view()?;
            let id = resolve(view.ledger, &view.thread, reference)?;
            view.shown(id)
        })
    }

    /// The seed of the handoff that an id, or the end of one, names.
    pub fn seed(&self, handoff: impl ToString) -> Result<String> {
        self.read_ledger(|ledger| Ok(Handoff::load(ledger, handoff)?.seed_text(ledger)?))
    }
}

impl View<'_> {
    fn shown(self, id: Id) -> Result<ShownEvent> {
        let (event, now) =
            (self.ledger.event(&self.thread, id)?, self.ledger.find_item(&self.thread, id)?);
        let rewound = self.rewound_after(event.seq)?;
        Ok(ShownEvent {
            logged: self.logged(event, &rewound, true)?,
            thread: self.thread.name,
            now,
        })
    }
}

impl Call<'_> {
    /// The event that an id, or the end of one, names: in the current thread if it is there, else in any.
    fn find_event(&self, reference: &str) -> Result<Option<(View<'_>, Id)>> {
        let ledger = self.ledger_if_any()?;
        let (mut holding, current) =
            (threads_holding(ledger, reference)?, self.current_thread(ledger)?);
        match holding.iter().position(|(thread, _)| thread.name == current) {
            Some(own) => holding.swap(0, own),
            None => _ = by_suffix(holding.iter().map(|(_, id)| *id), reference)?,
        }
        Ok(holding.into_iter().next().map(|(thread, id)| (View { ledger, thread }, id)))
    }
}
