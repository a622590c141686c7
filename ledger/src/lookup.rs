//! Finding an event or an item by its id, the end of its id, or its key.

use serde::de::DeserializeOwned;

use crate::error::{Error, IdKind, Result};
use crate::ledger::Stream;
use crate::store::params;
use crate::{Damage, Event, Head, Id, Ledger, Thread};

/// The one id among `ids` that ends with `suffix`, in either case.
pub fn by_suffix(ids: impl IntoIterator<Item = Id>, suffix: &str) -> Result<Option<Id>> {
    let wanted = suffix.to_ascii_uppercase();
    let mut matching =
        ids.into_iter().filter(|id| !wanted.is_empty() && id.to_string().ends_with(&wanted));
    let Some(first) = matching.next() else { return Ok(None) };
    match matching.find(|&other| other != first) {
        Some(second) => Err(Error::AmbiguousId { suffix: wanted, first, second }),
        None => Ok(Some(first)),
    }
}

impl Ledger {
    /// The item that an id, a unique suffix of one, or `key:K` stands for.
    pub fn resolve_item(&self, thread: &Thread, reference: &str) -> Result<Id> {
        self.resolve(thread, reference, "items WHERE")?
            .ok_or_else(|| Error::unknown_id(IdKind::Item, reference))
    }

    /// The event that an id, a unique suffix of one, or `key:K` stands for.
    pub fn resolve_event(&self, thread: &Thread, reference: &str) -> Result<Id> {
        // Only the gate stream's events have a subject.
        let work = "events WHERE subject IS NULL AND";
        self.resolve(thread, reference, work)?
            .ok_or_else(|| Error::unknown_id(IdKind::Event, reference))
    }

    fn resolve(&self, thread: &Thread, reference: &str, among: &str) -> Result<Option<Id>> {
        if let Some(key) = reference.strip_prefix("key:") {
            let event = self.keyed::<crate::Body>(thread, Stream::Work, &self.stored_key(key))?;
            return Ok(event.map(|event| event.id));
        }
        if !reference.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Ok(None);
        }
        let upper = reference.to_ascii_uppercase();
        let (test, value) = match upper.len() {
            Id::LEN => ("id = ?2", upper),
            // Items have an index on their last four characters, for a batch of short ids.
            4.. => {
                ("substr(id, 23) = substr(?2, length(?2) - 3) AND id LIKE ?2", format!("%{upper}"))
            }
            _ => ("id LIKE ?2", format!("%{upper}")),
        };
        let sql = format!("SELECT id FROM {among} {test} AND thread = ?1 LIMIT 2");
        by_suffix(
            self.store.all(&sql, params![thread.row, &value], |row| row.parsed(0))?,
            reference,
        )
    }

    /// The stored line of an event.
    pub fn line(&self, thread: &Thread, id: Id) -> Result<String> {
        let id = id.to_string();
        let sql = "SELECT line FROM events WHERE id = ?2 AND thread = ?1";
        self.store
            .one(sql, params![thread.row, &id], |row| row.parsed(0))?
            .ok_or_else(|| Error::unknown_id(IdKind::Event, &id))
    }

    /// The event with this id.
    pub fn event(&self, thread: &Thread, id: Id) -> Result<Event> {
        Ok(serde_json::from_str(&self.line(thread, id)?)?)
    }

    /// An event's whole text, even where the event holds only its head and tail.
    pub fn whole_text(&self, thread: &Thread, event: &Event) -> Result<Option<String>> {
        match event.body.blob() {
            Some(blob) => self.blob(thread, blob).map(Some),
            None => Ok(event.body.text().map(str::to_owned)),
        }
    }

    /// Whether the thread once stood at this head, by the hash that is stored there.
    pub fn passes_through(&self, thread: &Thread, head: Head) -> Result<bool> {
        Ok(head.seq <= thread.head.seq && self.head_at(thread, Stream::Work, head.seq)? == head)
    }

    /// Where a stream stood at `seq`, by the hash stored there.
    pub(crate) fn head_at(&self, thread: &Thread, stream: Stream, seq: u64) -> Result<Head> {
        if seq == 0 {
            return Ok(Head::default());
        }
        let sql = "SELECT line FROM events WHERE thread = ?1 AND stream = ?2 AND seq = ?3";
        let head =
            self.store.one(sql, params![thread.row, stream.name(), seq], |row| row.json(0))?;
        Ok(head.ok_or_else(|| Damage::new(seq, "is missing"))?)
    }

    pub(crate) fn keyed<B: DeserializeOwned>(
        &self,
        thread: &Thread,
        stream: Stream,
        key: &str,
    ) -> Result<Option<Event<B>>> {
        let sql = "SELECT line FROM events WHERE thread = ?1 AND stream = ?2 AND key = ?3";
        self.store.one(sql, params![thread.row, stream.name(), key], |row| row.json(0))
    }
}
