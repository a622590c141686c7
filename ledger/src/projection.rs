//! The table of items, kept in the appending transaction and rebuilt by replay.

use std::collections::HashMap;

use crate::error::Result;
use crate::store::params;
use crate::{
    Body, Budget, By, Closure, Event, Id, Item, Lapse, Ledger, Opened, State, Thread, Writer,
};

/// The items that an event adds or alters, as they stand after it.
pub(crate) fn changes(
    event: &Event,
    find: impl Fn(Id) -> Result<Option<Item>>,
) -> Result<Vec<Item>> {
    let closed = |note: Option<String>, superseded_by| {
        move |item: Item| {
            let (seq, by, had_lapsed) = (event.seq, event.by, item.lapsed);
            let closed = Some(Closure { seq, by, note, superseded_by, had_lapsed });
            Item { state: State::Closed, closed, lapsed: None, ..item }
        }
    };
    let mut changed = Vec::new();
    match &event.body {
        Body::Opened(opened) => {
            if let Some(old) = opened.supersedes {
                changed.extend(find(old)?.map(closed(None, Some(event.id))));
            }
            let Opened { item: kind, text, why, refs, inferred, topic, .. } = opened.clone();
            let (id, by, seq, state) = (event.id, event.by, event.seq, State::Open);
            changed.push(Item {
                id,
                kind,
                text,
                by,
                inferred,
                seq,
                state,
                started: false,
                pinned: false,
                why,
                refs,
                topic,
                closed: None,
                lapsed: None,
            });
        }
        Body::Closed(closing) => {
            changed.extend(find(closing.closes)?.map(closed(closing.note.clone(), None)))
        }
        Body::Lapsed(guess) => {
            let lapsed = Some(Lapse { seq: event.seq, reason: guess.reason.clone() });
            changed.extend(find(guess.lapses)?.map(|item| Item {
                state: State::Lapsed,
                lapsed,
                ..item
            }));
        }
        Body::Reopened(back) => {
            changed.extend(find(back.reopens)?.map(|item| Item {
                state: State::Open,
                pinned: item.pinned || event.by != By::System,
                closed: None,
                lapsed: None,
                ..item
            }));
        }
        Body::Started { starts } => {
            changed.extend(find(*starts)?.map(|item| Item { started: true, ..item }))
        }
        Body::Retracted { retracts } => {
            for &id in retracts {
                changed.extend(find(id)?.map(|item| Item {
                    state: State::Retracted,
                    lapsed: None,
                    closed: None,
                    ..item
                }));
            }
        }
        _ => {}
    }
    Ok(changed)
}

/// The projections, worked out in memory from the events alone.
#[derive(Default)]
pub(crate) struct Replay {
    pub(crate) items: HashMap<Id, Item>,
    pub(crate) budget: Budget,
}

impl Replay {
    pub(crate) fn apply(&mut self, event: &Event) -> Result<()> {
        self.budget.apply(&event.body);
        let changed = changes(event, |id| Ok(self.items.get(&id).cloned()))?;
        self.items.extend(changed.into_iter().map(|item| (item.id, item)));
        Ok(())
    }
}

impl Ledger {
    /// The open items, oldest first.
    pub fn open_items(&self, thread: &Thread) -> Result<Vec<Item>> {
        let sql = "SELECT item FROM items WHERE thread = ?1 AND open = 1 ORDER BY seq";
        self.store.all(sql, params![thread.row], |row| row.json(0))
    }

    /// The lapsed items, oldest first.
    pub fn lapsed_items(&self, thread: &Thread) -> Result<Vec<Item>> {
        let sql = "SELECT item FROM items WHERE thread = ?1 AND lapsed = 1 ORDER BY seq";
        self.store.all(sql, params![thread.row], |row| row.json(0))
    }

    /// Every item, lapsed and closed ones too, oldest first.
    pub fn all_items(&self, thread: &Thread) -> Result<Vec<Item>> {
        let sql = "SELECT item FROM items WHERE thread = ?1 ORDER BY seq";
        self.store.all(sql, params![thread.row], |row| row.json(0))
    }

    /// The item with this id, if the thread has one.
    pub fn find_item(&self, thread: &Thread, id: Id) -> Result<Option<Item>> {
        let sql = "SELECT item FROM items WHERE thread = ?1 AND id = ?2";
        self.store.one(sql, params![thread.row, &id.to_string()], |row| row.json(0))
    }

    pub(crate) fn save_item(&self, thread: &Thread, item: &Item) -> Result<()> {
        let (id, json) = (item.id.to_string(), serde_json::to_string(item)?);
        let (open, lapsed) = (u64::from(item.is_open()), u64::from(item.is_lapsed()));
        self.store.execute(
            "INSERT INTO items (thread, id, seq, open, lapsed, item) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (thread, id)
             DO UPDATE SET open = excluded.open, lapsed = excluded.lapsed, item = excluded.item",
            params![thread.row, &id, item.seq, open, lapsed, &json],
        )
    }
}

impl Writer<'_> {
    /// Makes the projections anew from the events. A damaged chain is an error.
    pub fn rebuild(&mut self) -> Result<()> {
        let mut replay = Replay::default();
        self.ledger.replay(&self.thread, |line| match line.is_traffic() {
            true => Ok(()),
            false => replay.apply(&line.event()?),
        })?;
        self.ledger
            .store
            .execute("DELETE FROM items WHERE thread = ?1", params![self.thread.row])?;
        replay.items.values().try_for_each(|item| self.ledger.save_item(&self.thread, item))?;
        self.thread.budget = replay.budget;
        self.ledger.save_heads(&self.thread)
    }
}
