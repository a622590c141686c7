//! Appending to a thread.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::blob::{Compressor, MAX_TEXT_BYTES, TOOL_EXCERPT_BYTES, TOOL_TEXT_BYTES};
use crate::error::{Error, IdKind, Result};
use crate::gate::Gate;
use crate::ledger::{Stream, Transaction};
use crate::store::params;
use crate::{
    Body, By, Draft, Event, Hash, Id, Ledger, Line, MAX_EVENT_BYTES, Opened, Reopened, Tags, Thread,
};
use crate::{Item, Prepared, paste, projection};

/// The longest key, engine name, phase or look-up subject.
const MAX_TAG_BYTES: usize = 1000;
/// The same as [`TOOL_TEXT_BYTES`] for the assistant's prose, which seeds quote.
const PROSE_BYTES: usize = 64 << 10;

/// The place and id that the ledger gave an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Appended {
    /// Its place in the thread.
    pub seq: u64,
    /// Its id.
    pub id: Id,
}

/// A thread's write lock. Nothing appended through it is kept unless it is committed.
#[must_use = "appends are undone unless the writer is committed"]
pub struct Writer<'a> {
    pub(crate) ledger: &'a Ledger,
    pub(crate) thread: Thread,
    pub(crate) compressor: Compressor,
    saved: Thread,
    /// Kept from one line to the next, since growing it is slower than filling it.
    buffer: Vec<u8>,
    transaction: Transaction<'a>,
}

impl Ledger {
    /// Takes a thread's write lock, creating the thread if need be.
    pub fn write(&self, thread: &str) -> Result<Writer<'_>> {
        let transaction = self.transaction()?;
        let thread = self.lock_thread(thread)?;
        Ok(Writer {
            ledger: self,
            saved: thread.clone(),
            thread,
            compressor: Compressor::default(),
            buffer: Vec::new(),
            transaction,
        })
    }
}

impl<'a> Writer<'a> {
    /// The ledger, whose reads now see what has been appended so far.
    pub fn ledger(&self) -> &'a Ledger {
        self.ledger
    }

    /// The thread, with what has been appended so far.
    pub fn thread(&self) -> &Thread {
        &self.thread
    }

    /// Fails unless the thread's last event has this `seq`.
    pub fn expect_seq(&self, expected: u64) -> Result<()> {
        let found = self.thread.head.seq;
        if found == expected { Ok(()) } else { Err(Error::HeadMoved { expected, found }) }
    }

    /// Makes every append durable, and gives the thread as it now stands.
    pub fn commit(self) -> Result<Thread> {
        if self.thread != self.saved {
            self.ledger.save_heads(&self.thread)?;
        }
        self.transaction.commit()?;
        Ok(self.thread)
    }

    /// Appends an event, with its secrets redacted. A repeat under a key gives the first's id.
    pub fn append(&mut self, draft: Draft) -> Result<Appended> {
        let Draft { by, mut body, mut tags, at, prepared } = draft;
        self.clean_tags(&mut tags)?;
        let most = if by == By::User { MAX_EVENT_BYTES } else { MAX_TEXT_BYTES };
        if let Some(bytes) = body.text().map(str::len).filter(|&bytes| bytes > most) {
            return Err(Error::TooLarge { bytes, most });
        }
        if !self.use_prepared(&mut body, prepared)? {
            self.clean_body(by, &mut body)?;
        }
        if let Some(key) = &tags.key
            && let Some(first) = self.ledger.keyed::<Body>(&self.thread, Stream::Work, key)?
        {
            let same = (first.by, &first.body, &first.tags) == (by, &body, &tags);
            let appended = Appended { seq: first.seq, id: first.id };
            return same.then_some(appended).ok_or_else(|| Error::KeyReused(key.clone()));
        }
        self.check_allowed(by, &body)?;
        let event = self.seal(Stream::Work, (by, at), body, tags, None)?;
        self.thread.budget.apply(&event.body);
        for item in projection::changes(&event, |id| self.ledger.find_item(&self.thread, id))? {
            self.ledger.save_item(&self.thread, &item)?;
        }
        Ok(Appended { seq: event.seq, id: event.id })
    }

    /// The draft that brings a closed or lapsed item back.
    pub fn reopening(&self, by: By, item: Id) -> Result<Draft> {
        let Item { kind, text, why, refs, inferred, topic, .. } = self.item(item)?;
        let opened = Opened { why, refs, inferred, topic, ..Opened::new(kind, text) };
        Ok(Draft::new(by, Body::Reopened(Reopened { reopens: item, opened })))
    }

    /// Appends to the gate stream, which leaves the thread's head where it is.
    pub fn record(&mut self, by: By, body: Gate, key: Option<&str>) -> Result<Id> {
        let body = self.ledger.redact_gate(&body)?;
        let subject = body.subject();
        check_tag("name", &subject)?;
        let mut tags = Tags { key: key.map(str::to_owned), ..Tags::default() };
        self.clean_tags(&mut tags)?;
        Ok(self.seal(Stream::Gate, (by, None), body, tags, Some(&subject))?.id)
    }

    fn item(&self, id: Id) -> Result<Item> {
        self.ledger
            .find_item(&self.thread, id)?
            .ok_or_else(|| Error::unknown_id(IdKind::Item, &id.to_string()))
    }

    fn clean_tags(&self, tags: &mut Tags) -> Result<()> {
        for (name, tag) in [("engine", &mut tags.engine), ("phase", &mut tags.phase)] {
            if let Some(tag) = tag {
                check_tag(name, tag)?;
                self.ledger.redact_in_place(tag);
            }
        }
        if let Some(key) = &mut tags.key {
            check_tag("key", key)?;
            if key.trim().is_empty() {
                return Err(Error::Invalid("the key is blank; give one, or leave it out".into()));
            }
            *key = self.ledger.stored_key(key);
        }
        Ok(())
    }

    /// Gives a call or a result the text that was prepared for it, and returns whether it could.
    fn use_prepared(&mut self, body: &mut Body, prepared: Option<Prepared>) -> Result<bool> {
        let (Body::Call(tool) | Body::Result(tool), Some(prepared)) = (body, prepared) else {
            return Ok(false);
        };
        self.ledger.count_redacted(prepared.secrets);
        let Some((text, compressed)) = prepared.stored else { return Ok(false) };
        let blob = match compressed.map(|it| self.keep_compressed(it)).transpose()? {
            Some(None) => return Ok(false),
            blob => blob.flatten(),
        };
        (tool.text, tool.blob) = (text, blob);
        Ok(true)
    }

    /// Redacts every text, and moves a long one to a blob.
    fn clean_body(&mut self, by: By, body: &mut Body) -> Result<()> {
        let ledger = self.ledger;
        let redact = |text: &mut String| ledger.redact_in_place(text);
        let is_tools = matches!(body, Body::Call(_) | Body::Result(_));
        let (text, blob, limit) = match body {
            Body::Message(message) => {
                redact(&mut message.text);
                message.answers.iter_mut().for_each(redact);
                let limit = match by {
                    By::User => usize::MAX,
                    By::Tool => TOOL_TEXT_BYTES,
                    By::Agent | By::System => PROSE_BYTES,
                };
                message.pasted =
                    if by == By::User { paste::middles(&message.text) } else { vec![] };
                (&mut message.text, &mut message.blob, limit)
            }
            Body::Call(tool) | Body::Result(tool) => {
                redact(&mut tool.text);
                (&mut tool.text, &mut tool.blob, TOOL_TEXT_BYTES)
            }
            Body::Noted(noted) => {
                redact(&mut noted.text);
                (&mut noted.text, &mut noted.blob, TOOL_TEXT_BYTES)
            }
            Body::Context(context) => {
                redact(&mut context.text);
                context.version.iter_mut().chain([&mut context.shape]).for_each(redact);
                let is_quoted = context.role != crate::ContextRole::Background;
                let limit = if is_quoted { PROSE_BYTES } else { TOOL_TEXT_BYTES };
                (&mut context.text, &mut context.blob, limit)
            }
            Body::Opened(opened) => {
                redact(&mut opened.text);
                opened.why.iter_mut().chain(&mut opened.topic).for_each(redact);
                return Ok(());
            }
            Body::Closed(closed) => {
                closed.note.iter_mut().for_each(redact);
                return Ok(());
            }
            Body::Lapsed(lapsed) => {
                redact(&mut lapsed.reason);
                return Ok(());
            }
            _ => return Ok(()),
        };
        *blob = None;
        if text.len() > limit {
            *blob = Some(self.keep(text)?);
            *text = crate::blob::head_and_tail(
                text,
                if is_tools { TOOL_EXCERPT_BYTES } else { limit / 2 },
            );
        }
        Ok(())
    }

    /// Refuses an event that the thread's state doesn't allow.
    fn check_allowed(&self, by: By, body: &Body) -> Result<()> {
        let may_close = |id: Id| match self.item(id)? {
            item if !item.is_closable() => Err(Error::NotOpen(id)),
            item if item.by == By::User && by != By::User => Err(Error::UsersOwn(id)),
            _ => Ok(()),
        };
        match body {
            Body::Opened(opened) => {
                if opened.text.trim().is_empty() {
                    return Err(Error::Invalid(
                        "the item's text is blank; say what is open".into(),
                    ));
                }
                opened.refs.iter().try_for_each(|&id| self.item(id).map(drop))?;
                opened.supersedes.map_or(Ok(()), may_close)
            }
            Body::Closed(closed) => may_close(closed.closes),
            Body::Lapsed(lapsed) => match self.item(lapsed.lapses)? {
                item if !item.is_open() => Err(Error::NotOpen(item.id)),
                item if !item.may_lapse() || by != By::System => Err(Error::Invalid(format!(
                    "item {} can't lapse: only the system lapses items, and never a constraint \
                     or one that the user opened or that was reopened; close it instead",
                    item.id
                ))),
                _ => Ok(()),
            },
            Body::Reopened(Reopened { reopens, .. }) if self.item(*reopens)?.is_open() => {
                Err(Error::AlreadyOpen(*reopens))
            }
            Body::Reopened(Reopened { reopens, .. })
                if self.reopening(by, *reopens)?.body != *body =>
            {
                Err(Error::Invalid(format!(
                    "reopening {reopens} can't change it; supersede it instead"
                )))
            }
            Body::Started { starts } => self.item(*starts).map(drop),
            Body::Retired { retires } => {
                let event = self.ledger.event(&self.thread, *retires)?;
                if !matches!(event.body, Body::Message(_)) {
                    return Err(Error::NotAMessage(*retires));
                }
                if event.by == By::User && by != By::User {
                    Err(Error::UsersOwn(*retires))
                } else {
                    Ok(())
                }
            }
            Body::Received(_) if by != By::System => {
                Err(Error::Invalid("only noloss records the arrival of a seed".into()))
            }
            Body::Unknown => {
                Err(Error::Invalid("an event of an unknown kind can't be appended".into()))
            }
            _ => Ok(()),
        }
    }

    fn seal<B: Serialize>(
        &mut self,
        stream: Stream,
        (by, at): (By, Option<Timestamp>),
        body: B,
        tags: Tags,
        subject: Option<&str>,
    ) -> Result<Event<B>> {
        let mut head = self.thread.head_of(stream);
        let at = at.unwrap_or_else(|| self.ledger.now());
        let event = Event { seq: head.seq + 1, id: Id::mint(), at, by, body, tags };
        let mut json = std::mem::take(&mut self.buffer);
        json.clear();
        serde_json::to_writer(&mut json, &event)?;
        let mut line =
            String::from_utf8(json).map_err(|error| Error::Invalid(error.to_string()))?;
        head.seal(&mut line);
        if line.len() > MAX_EVENT_BYTES {
            return Err(Error::TooLarge { bytes: line.len(), most: MAX_EVENT_BYTES });
        }
        self.insert_line(stream, &line, event.tags.key.as_deref(), subject)?;
        self.buffer = line.into_bytes();
        match stream {
            Stream::Work => self.thread.head = head,
            Stream::Gate => self.thread.gate_head = head,
        }
        Ok(event)
    }

    /// Stores a line that was sealed elsewhere. The caller moves the head.
    pub(crate) fn insert_sealed(&self, stream: Stream, line: &str) -> Result<()> {
        if line.len() > MAX_EVENT_BYTES {
            return Err(Error::TooLarge { bytes: line.len(), most: MAX_EVENT_BYTES });
        }
        let (tags, subject) = match stream {
            Stream::Work => (serde_json::from_str::<Event>(line)?.tags, None),
            Stream::Gate => {
                let event: Event<Gate> = serde_json::from_str(line)?;
                (event.tags, Some(event.body.subject()))
            }
        };
        self.insert_line(stream, line, tags.key.as_deref(), subject.as_deref())
    }

    fn insert_line(
        &self,
        stream: Stream,
        text: &str,
        key: Option<&str>,
        subject: Option<&str>,
    ) -> Result<()> {
        let line = Line::read(text.as_bytes());
        let line = line.ok_or_else(|| Error::Damaged("a line is not an event".to_owned()))?;
        self.ledger.store.insert(
            "INSERT OR FAIL INTO events (thread, stream, seq, id, kind, key, subject, line)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            params![
                self.thread.row,
                stream.name(),
                line.seq(),
                line.id_text(),
                line.kind_text(),
                key,
                subject,
                text
            ],
        )
    }
}

impl Ledger {
    /// A key with a secret in it is stored as its digest, so that two such keys stay apart.
    pub(crate) fn stored_key(&self, key: &str) -> String {
        if self.redact(key) == key { key.to_owned() } else { Hash::of(key.as_bytes()).to_string() }
    }
}

fn check_tag(name: &str, value: &str) -> Result<()> {
    if value.len() > MAX_TAG_BYTES || value.contains('\0') {
        let rule = format!("keep it to {MAX_TAG_BYTES} bytes of text");
        return Err(Error::Invalid(format!("the {name} is too long or holds a NUL; {rule}")));
    }
    Ok(())
}
