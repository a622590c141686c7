//! Where a reader puts what it finds.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;

use jiff::Timestamp;

use super::cursor::{Cursor, Reading, Recent};
use super::element::opening_tag;
use super::json::{Raw, unescaped};
use super::partition::{Class, Partition};
use super::repeats::Repeats;
use super::text::digest;
use crate::{Conversation, Entry, EntryKind, Omission, Role, SEED_MARK, Via};

/// The longest name of a record type, origin, tag or version that is passed on.
const MAX_NAME_CHARS: usize = 64;
/// How many entries may wait behind a tentative one before it is taken as confirmed.
const MAX_WAITING: usize = 256;

/// Takes what a reader finds, gives each entry its id and time, and passes it on.
pub struct Sink<'a> {
    /// The conversation that is being read.
    pub conversation: &'a Conversation,
    /// How many bytes of the transcript have been read.
    pub position: u64,
    /// The size of what is half-written, and waits for the next read.
    pub unfinished_bytes: u64,
    receiver: &'a mut dyn FnMut(Entry) -> ControlFlow<()>,
    stopped: bool,
    boilerplate: BTreeMap<&'static str, u64>,
    version: String,
    record: String,
    at: Option<Timestamp>,
    /// How many entries of each kind the record has given.
    given: Vec<(&'static str, u32)>,
    last_id: String,
    /// A tentative entry and all after it, each with the key that settles it if it is tentative.
    waiting: VecDeque<(Option<String>, Entry)>,
    tentative: Option<String>,
    /// The plans and questions that were passed on while still tentative, by their keys.
    unsettled: Recent<String>,
    pub(super) repeats: Repeats,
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
            boilerplate: BTreeMap::new(),
            version: String::new(),
            record: String::new(),
            at: None,
            given: Vec::new(),
            last_id: String::new(),
            waiting: VecDeque::new(),
            tentative: None,
            unsettled: Recent::default(),
            repeats: Repeats::default(),
        }
    }

    /// Takes over the tentative entries that an earlier read left unsettled.
    pub(crate) fn after(self, cursor: &Cursor) -> Self {
        Self { unsettled: cursor.unsettled(), ..self }
    }

    /// Whether the log has had this very record before, so that the reader must skip it. Ask only of
    /// records that can't be alike by chance, as with an id. One with no time is never a repeat.
    pub fn is_repeat(&mut self, record: &str, at: Option<Timestamp>) -> bool {
        at.is_some_and(|at| self.repeats.is_repeat(record, at))
    }

    /// Starts a record. `key` tells it from all others, and is the same in a fork's copy.
    /// `at` is when it was said; without it, the record has the time of the one before.
    pub fn begin(&mut self, key: &[&str], at: Option<Timestamp>) {
        self.record.clear();
        for part in key {
            self.record.push_str(part);
            self.record.push('\0');
        }
        self.at = at.or(self.at);
        self.given.clear();
    }

    /// Passes on one entry of the record, and gives its id.
    pub fn emit(&mut self, what: EntryKind) -> String {
        let (kind, words) = identity(&what);
        let id = self.next_id(kind, words);
        self.send(id, what)
    }

    /// Reports entries that a later record may show to be void, such as the plan of a call that
    /// then fails. They stand unless [`Sink::settle`] voids `key` within the same read. A plan or
    /// a question can be voided in a later read too.
    pub fn tentatively<T>(&mut self, key: &str, report: impl FnOnce(&mut Self) -> T) -> T {
        self.tentative = Some(key.to_owned());
        let reported = report(self);
        self.tentative = None;
        reported
    }

    /// Confirms or voids the tentative entries of this key, if there are any.
    pub fn settle(&mut self, key: &str, stands: bool) {
        self.waiting.retain_mut(|(held, _)| held.take_if(|held| held == key).is_none() || stands);
        while let Some(entry) = self.unsettled.take(key) {
            if !stands {
                self.emit(EntryKind::Voided { entry });
            }
        }
        self.release(MAX_WAITING);
    }

    /// Whether the tentative entries of this key have yet to be passed on, so can be voided unseen.
    pub(crate) fn is_waiting(&self, key: &str) -> bool {
        self.waiting.iter().any(|(held, _)| held.as_deref() == Some(key))
    }

    /// The id of the last entry.
    pub fn last_id(&self) -> &str {
        &self.last_id
    }

    fn next_id(&mut self, kind: &'static str, words: &str) -> String {
        let index = self.given.iter().position(|(given, _)| *given == kind).unwrap_or_else(|| {
            self.given.push((kind, 0));
            self.given.len() - 1
        });
        self.given[index].1 += 1;
        let nth = self.given[index].1.to_le_bytes();
        let engine = self.conversation.engine.name().as_bytes();
        digest(&[engine, self.record.as_bytes(), kind.as_bytes(), &nth, words.as_bytes()])
    }

    fn send(&mut self, id: String, what: EntryKind) -> String {
        self.last_id.clone_from(&id);
        let entry = Entry { id: id.clone(), at: self.at, position: self.position, what };
        self.waiting.push_back((self.tentative.clone(), entry));
        self.release(MAX_WAITING);
        id
    }

    /// Passes on entries in order, until a tentative one has no more than `room` behind it.
    fn release(&mut self, room: usize) {
        while self
            .waiting
            .front()
            .is_some_and(|(key, _)| key.is_none() || self.waiting.len() > room)
            && let Some((key, entry)) = self.waiting.pop_front()
        {
            use EntryKind::{Plan, Question, Task};
            if let (Some(key), Plan(_) | Task(_) | Question { .. }) = (key, &entry.what) {
                // A reader may repeat itself.
                self.unsettled.take_if(|_, id| *id == entry.id);
                self.unsettled.push(key, entry.id.clone());
            }
            self.stopped = self.stopped || (self.receiver)(entry).is_break();
        }
    }

    /// Passes on a message under the user's role: the user's words as one entry, whose id this
    /// gives, and then each piece of context.
    pub fn message(&mut self, message: Partition<'_>, via: Via) -> Option<String> {
        self.message_at(message, via, None)
    }

    /// Like [`Sink::message`], for a prompt that replaces any earlier one at its `branch_point`.
    pub fn message_at(
        &mut self,
        message: Partition<'_>,
        via: Via,
        branch_point: Option<String>,
    ) -> Option<String> {
        let words = Some(message.words()).filter(|words| !words.trim().is_empty());
        let id = words.map(|text| {
            let id = match message.identity {
                Some(identity) => self.next_id("attaching", identity),
                None => self.next_id("user", &text),
            };
            self.send(id, EntryKind::User { text: text.into(), via, branch_point })
        });
        message.each_piece(|text, class| self.piece(text, class));
        id
    }

    /// Passes on a message that is all the user's words, and gives its id unless it is blank.
    pub fn user(&mut self, text: &str, via: Via) -> Option<String> {
        let mut message = Partition::new();
        message.mark(text, Class::Words);
        self.message(message, via)
    }

    /// Passes on a text that is all of one class.
    pub fn context(&mut self, text: &str, class: Class<'_>) {
        match class {
            Class::Words => drop(self.user(text, Via::Prompt)),
            _ => self.piece(text, class),
        }
    }

    fn piece(&mut self, text: &str, class: Class<'_>) {
        match class {
            Class::Context(..) | Class::Unknown(..) if text.contains(SEED_MARK) => {
                self.emit(EntryKind::Injected { text: text.to_owned() });
            }
            _ => self.keep(text.trim(), class),
        }
    }

    fn keep(&mut self, text: &str, class: Class<'_>) {
        let (shape, role, unknown) = match class {
            _ if text.is_empty() => return,
            Class::Words => return,
            Class::Boilerplate(name) => return *self.boilerplate.entry(name).or_default() += 1,
            Class::Context(shape, role) => (shape.to_owned(), role, false),
            Class::Unknown(place, role) => {
                let tag = opening_tag(text).map(|tag| format!(" <{}>", name(tag)));
                (name(place) + &tag.unwrap_or_default(), role, true)
            }
        };
        let version = (unknown && !self.version.is_empty()).then(|| name(&self.version));
        self.emit(EntryKind::Context { text: text.to_owned(), shape, role, unknown, version });
    }

    /// Keeps a record, or a part of one, of a type that the reader doesn't know.
    pub fn unknown_record(&mut self, kind: &str, json: &str) {
        let place = format!("record:{}", if kind.is_empty() { "untyped" } else { kind });
        self.record(json, Class::Unknown(&place, Role::Background));
    }

    /// Keeps a text part of the user's in which no text was found, if it holds anything else.
    pub(crate) fn textless(&mut self, part: Raw<'_>) {
        if part.has_more_than(&["type"]) {
            self.unknown_record("user/text", part.json());
        }
    }

    /// Keeps a whole record as context. A seed in it is no receipt: the model may not have got it.
    pub fn record(&mut self, json: &str, class: Class<'_>) {
        self.keep(&unescaped(json), class);
    }

    /// Notes the version of the engine that wrote what follows.
    pub fn set_version(&mut self, version: &str) {
        if !version.is_empty() {
            version.clone_into(&mut self.version);
        }
    }

    /// Passes on the assistant's words, unless they are blank.
    pub fn assistant(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.emit(EntryKind::Assistant { text: text.to_owned() });
        }
    }

    /// Notes content that is not kept.
    pub fn omitted(&mut self, what: Omission, bytes: u64) {
        self.emit(EntryKind::Omitted { what, bytes });
    }

    /// Notes a binary attachment of the user's. A recording may be all that they said, so it is
    /// named as missing rather than counted.
    pub fn media(&mut self, media_type: &str, bytes: u64) {
        if media_type.starts_with("audio/") {
            self.missing(&format!("an audio recording that the user sent ({})", name(media_type)));
        } else {
            self.omitted(Omission::Image, bytes);
        }
    }

    /// Names something that belongs to the conversation and can't be seen. `what` is a noun phrase,
    /// which seeds print.
    pub fn missing(&mut self, what: &str) {
        self.emit(EntryKind::Missing { what: what.to_owned() });
    }

    /// Keeps a part of the transcript that can't be read. It ends the current record.
    pub fn unreadable(&mut self, place: String, cause: String, text: &str) {
        self.begin(&[&self.conversation.session, &place], None);
        self.emit(EntryKind::Unreadable { place, cause, text: text.to_owned() });
    }

    /// Whether the receiver wants no more, so that the reader can stop.
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    pub(crate) fn finish(mut self, cursor: Cursor) -> Reading {
        let was_stopped = self.stopped;
        self.release(0);
        let cursor = if self.stopped == was_stopped { cursor } else { Cursor::default() };
        let cursor = if was_stopped { cursor } else { cursor.with_unsettled(&self.unsettled) };
        Reading { cursor, boilerplate: self.boilerplate, unfinished_bytes: self.unfinished_bytes }
    }
}

/// As much of a name from a transcript as can't be prose.
fn name(text: &str) -> String {
    let is_name = |c: &char| c.is_ascii_alphanumeric() || "-_.:/$+*".contains(*c);
    text.chars().take_while(is_name).take(MAX_NAME_CHARS).collect()
}

/// What an entry adds to its id. Stored ids depend on these names.
///
/// Words count, so that a message which was edited in place is never taken for one already seen.
fn identity(what: &EntryKind) -> (&'static str, &str) {
    match what {
        EntryKind::User { text, .. } => ("user", text),
        EntryKind::Injected { text } => ("injected", text),
        EntryKind::Context { text, .. } => ("context", text),
        EntryKind::Missing { what } => ("missing", what),
        EntryKind::Instructions { text, .. } => ("instructions", text),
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
        EntryKind::Withdrawn { entry } => ("withdrawn", entry),
        EntryKind::Voided { entry } => ("voided", entry),
        EntryKind::BranchPoint { point } => ("branch", point),
        EntryKind::Restored { prompt } => ("restored", prompt),
        EntryKind::Omitted { what: Omission::Image, .. } => ("image", ""),
        EntryKind::Omitted { what: Omission::Reasoning, .. } => ("reasoning", ""),
        EntryKind::Unreadable { text, .. } => ("unreadable", text),
    }
}
