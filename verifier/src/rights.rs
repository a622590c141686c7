//! R6: no event does what its author had no right to do.
//!
//! The ledger refuses such events, so one that is found in a range was written by something else.

use std::collections::{HashMap, HashSet};

use noloss_ledger::{Body, By, Event, EventKind, Id, ItemKind, Line, Rule, Violation};

#[derive(Default)]
pub(crate) struct Rights {
    /// Each with its text, closed ones too: they are the user's again if they are reopened.
    users_items: HashMap<Id, String>,
    users_messages: HashSet<Id>,
    /// Constraints, and items that someone has reopened by hand.
    never_lapse: HashSet<Id>,
    pub(crate) violations: Vec<Violation>,
}

impl Rights {
    /// Takes note of a message of the user's, which need not be parsed for that.
    pub(crate) fn skim(&mut self, line: &Line<'_>) {
        if line.is_by(By::User) && line.kind() == Some(EventKind::Message) {
            self.users_messages.extend(line.id());
        }
    }

    pub(crate) fn has_users_messages(&self) -> bool {
        !self.users_messages.is_empty()
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        if let Some(what) = self.overstep(event) {
            let detail =
                format!("the event at seq {} is by the {}, and {what}", event.seq, event.by);
            self.violations.push(Violation::new(Rule::R6, Some(event.id), detail));
        }
        match &event.body {
            Body::Opened(opened) if event.by == By::User => {
                self.users_items.insert(event.id, opened.text.clone());
            }
            Body::Opened(opened) if opened.item == ItemKind::Constraint => {
                self.never_lapse.insert(event.id);
            }
            Body::Reopened(back) if event.by != By::System => {
                self.never_lapse.insert(back.reopens);
            }
            _ => {}
        }
    }

    fn overstep(&self, event: &Event) -> Option<&'static str> {
        let is_users =
            |id: &Id| self.users_items.contains_key(id) || self.users_messages.contains(id);
        let (oversteps, what) = match &event.body {
            Body::Lapsed(_) if event.by != By::System => (true, "only noloss lets an item lapse"),
            Body::Lapsed(lapsed) => (
                is_users(&lapsed.lapses) || self.never_lapse.contains(&lapsed.lapses),
                "lets an item lapse that never does",
            ),
            Body::Received(_) => (event.by != By::System, "only noloss records a seed's arrival"),
            _ if event.by == By::User => return None,
            Body::Closed(closed) => (is_users(&closed.closes), "closes an item of the user's"),
            Body::Opened(opened) => {
                (opened.supersedes.iter().any(is_users), "supersedes an item of the user's")
            }
            Body::Reopened(back) => (
                self.users_items.get(&back.reopens).is_some_and(|text| *text != back.opened.text),
                "rewords an item of the user's",
            ),
            Body::Retired { retires } => (is_users(retires), "retires a message of the user's"),
            // The system records the user's own rewinds.
            Body::Retracted { retracts } => (
                event.by != By::System && retracts.iter().any(is_users),
                "takes back the user's words",
            ),
            _ => return None,
        };
        oversteps.then_some(what)
    }
}
