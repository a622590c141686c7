//! Where a reader puts what it finds: gives entries their ids and counts what was passed over.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use jiff::Timestamp;

use super::cursor::{Cursor, Reading};
use super::text::digest;
use crate::{Conversation, Entry, EntryKind, Omission, SEED_MARK, Via};

/// Unknown types past this many, and those with longer names, are counted together.
const MAX_UNKNOWN_TYPES: usize = 64;

pub(crate) struct Sink<'a> {
    pub(crate) conversation: &'a Conversation,
    pub(crate) position: u64,
    pub(crate) unfinished_bytes: u64,
    receiver: &'a mut dyn FnMut(Entry) -> ControlFlow<()>,
    stopped: bool,
    unknown: BTreeMap<String, u64>,
    record: String,
    at: Option<Timestamp>,
    /// How many entries of each kind the record has given.
    given: Vec<(&'static str, u32)>,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(
        conversation: &'a Conversation,
        receiver: &'a mut dyn FnMut(Entry) -> ControlFlow<()>,
    ) -> Self {
        Self {
            conversation,
            position: 0,
            unfinished_bytes: 0,
            receiver,
            stopped: false,
            unknown: BTreeMap::new(),
            record: String::new(),
            at: None,
            given: Vec::new(),
        }
    }

    /// Starts a record. `key` tells it from all others, and is the same in a fork's copy.
    pub(crate) fn begin(&mut self, key: &[&str], at: Option<Timestamp>) {
        self.record.clear();
        for part in key {
            self.record.push_str(part);
            self.record.push('\0');
        }
        self.at = at;
        self.given.clear();
    }

    /// Passes on one entry of the record, and gives its id.
    pub(crate) fn emit(&mut self, what: EntryKind) -> String {
        let (kind, words) = identity(&what);
        let index = self.given.iter().position(|(given, _)| *given == kind).unwrap_or_else(|| {
            self.given.push((kind, 0));
            self.given.len() - 1
        });
        self.given[index].1 += 1;
        let nth = self.given[index].1.to_le_bytes();
        let engine = self.conversation.engine.name().as_bytes();
        let id = digest(&[engine, self.record.as_bytes(), kind.as_bytes(), &nth, words.as_bytes()]);
        if !self.stopped {
            let entry = Entry { id: id.clone(), at: self.at, position: self.position, what };
            self.stopped = (self.receiver)(entry).is_break();
        }
        id
    }

    /// Passes on the user's words, unless they are blank.
    pub(crate) fn user(&mut self, text: &str, via: Via) -> Option<String> {
        let said = || EntryKind::User { text: text.to_owned(), via, branch_point: None };
        (!text.trim().is_empty()).then(|| self.emit(said()))
    }

    /// Passes on the assistant's words, unless they are blank.
    pub(crate) fn assistant(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.emit(EntryKind::Assistant { text: text.to_owned() });
        }
    }

    /// Passes on what the engine told the model, if it holds a seed.
    pub(crate) fn injected(&mut self, text: &str) {
        if text.contains(SEED_MARK) {
            self.emit(EntryKind::Injected { text: text.to_owned() });
        }
    }

    pub(crate) fn omitted(&mut self, what: Omission, bytes: u64) {
        self.emit(EntryKind::Omitted { what, bytes });
    }

    pub(crate) fn unreadable(&mut self, place: String, cause: String, text: &str) {
        self.begin(&[&self.conversation.session, &place], None);
        self.emit(EntryKind::Unreadable { place, cause, text: text.to_owned() });
    }

    /// Counts a record of a type that this version doesn't know.
    pub(crate) fn unknown(&mut self, kind: &str) {
        let has_room = self.unknown.len() < MAX_UNKNOWN_TYPES && kind.len() <= MAX_UNKNOWN_TYPES;
        let name = match kind {
            "" => "untyped",
            _ if has_room || self.unknown.contains_key(kind) => kind,
            _ => "other",
        };
        *self.unknown.entry(name.to_owned()).or_default() += 1;
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped
    }

    pub(crate) fn finish(self, cursor: Cursor) -> Reading {
        Reading { cursor, unknown: self.unknown, unfinished_bytes: self.unfinished_bytes }
    }
}

/// What an entry adds to its id. Stored ids depend on these names.
///
/// Words count, so that a message which was edited in place is never taken for one already seen.
fn identity(what: &EntryKind) -> (&'static str, &str) {
    match what {
        EntryKind::User { text, .. } => ("user", text),
        EntryKind::Injected { text } => ("injected", text),
        EntryKind::Assistant { text } => ("assistant", text),
        EntryKind::Report { text } => ("report", text),
        EntryKind::Call { .. } => ("call", ""),
        EntryKind::Result { .. } => ("result", ""),
        EntryKind::Plan(_) => ("plan", ""),
        EntryKind::Task(_) => ("task", ""),
        EntryKind::PlanApproved { text } => ("approved", text),
        EntryKind::Question { text, .. } => ("question", text),
        EntryKind::Answer { text, .. } => ("answer", text),
        EntryKind::Usage(_) => ("usage", ""),
        EntryKind::Compacted { .. } => ("compacted", ""),
        EntryKind::Limit { .. } => ("limit", ""),
        EntryKind::Interrupted => ("interrupted", ""),
        EntryKind::Rewound { to } => ("rewound", to),
        EntryKind::Restored { prompt } => ("restored", prompt),
        EntryKind::Omitted { what: Omission::Image, .. } => ("image", ""),
        EntryKind::Omitted { what: Omission::Reasoning, .. } => ("reasoning", ""),
        EntryKind::Unreadable { text, .. } => ("unreadable", text),
    }
}
