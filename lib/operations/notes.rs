//! Writing to a thread by hand: single items, and batches of events.

use noloss_ledger::{Appended, Body, By, Draft, Id, Input, Item, ItemKind, Opened, Writer};
use serde::Serialize;

use crate::call::Call;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::threads::{Purpose, is_from_settings};

/// An item to open.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Note {
    /// Its kind.
    pub kind: ItemKind,
    /// What is open; for an artifact, its path.
    pub text: String,
    /// The reason for it.
    pub why: Option<String>,
    /// Ids, or their ends, of the items that it refers to.
    pub refs: Vec<String>,
    /// The open item that it replaces.
    pub supersedes: Option<String>,
    /// The same key with the same content adds nothing.
    pub key: Option<String>,
    /// If an open item says the same, gives that one instead of opening a second.
    pub reuse_same: bool,
    /// Who is writing.
    pub author: Author,
}

impl Note {
    /// An item with this text alone.
    pub fn new(kind: ItemKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            why: None,
            refs: Vec::new(),
            supersedes: None,
            key: None,
            reuse_same: false,
            author: Author::default(),
        }
    }
}

/// Whose words a write holds.
#[derive(Clone, Debug, Default)]
pub struct Author {
    /// By default the user, or the agent if the call comes from an engine's shell.
    pub by: Option<By>,
    /// The engine at work.
    pub engine: Option<String>,
}

impl From<By> for Author {
    fn from(by: By) -> Self {
        Self { by: Some(by), engine: None }
    }
}

/// An event that was written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// Its place in the thread.
    pub seq: u64,
    /// Its id.
    pub id: Id,
    /// The thread that was used.
    pub thread: String,
}

/// What a write did to an item or a message.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Changed {
    /// The event that did it.
    #[serde(flatten)]
    pub written: Written,
    /// The item or message.
    #[serde(skip)]
    pub subject: Id,
    /// Its text, as stored.
    #[serde(skip)]
    pub text: String,
    /// The note with which it was closed, as stored.
    #[serde(skip)]
    pub note: Option<String>,
}

impl Project {
    /// Opens an item.
    pub fn note(&self, note: Note) -> Result<Changed> {
        self.call(|call| {
            let (ledger, by) = (call.ledger()?, self.speaker(&note.author));
            let mut writer = ledger.write(&call.thread_to_write()?)?;
            let item = |reference: &String| ledger.resolve_item(writer.thread(), reference);
            let mut opened = Opened::new(note.kind, ledger.redact(&note.text));
            opened.why = note.why.map(|why| ledger.redact(&why).into_owned());
            opened.refs = note.refs.iter().map(item).collect::<Result<_, _>>()?;
            opened.supersedes = note.supersedes.as_ref().map(item).transpose()?;
            if let Some(replaced) = opened.supersedes {
                call.check_may_end(&writer, by, replaced)?;
            } else if note.reuse_same
                && let Some(Item { id, seq, text, .. }) =
                    ledger.open_items(writer.thread())?.into_iter().find(|it| says(it, &opened))
            {
                let written = Written { seq, id, thread: writer.thread().name.clone() };
                return Ok(Changed { written, subject: id, text, note: None });
            }
            let mut draft = Draft::open(by, opened);
            (draft.tags.key, draft.tags.engine) = (note.key, note.author.engine);
            let changed = append(&mut writer, draft, None)?;
            writer.commit()?;
            Ok(changed)
        })
    }

    /// Closes items, all or none. `note` says how they were settled.
    pub fn close(
        &self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        author: &Author,
    ) -> Result<Vec<Changed>> {
        self.change_each(ids, author, |call, writer, by, reference| {
            let id = writer.ledger().resolve_item(writer.thread(), reference)?;
            call.check_may_end(writer, by, id)?;
            Ok((id, Draft::close(by, id, note.map(str::to_owned))))
        })
    }

    /// Opens closed or lapsed items again, all or none.
    pub fn reopen(&self, ids: &[impl AsRef<str>], author: &Author) -> Result<Vec<Changed>> {
        self.change_each(ids, author, |_, writer, by, reference| {
            let id = writer.ledger().resolve_item(writer.thread(), reference)?;
            Ok((id, writer.reopening(by, id)?))
        })
    }

    /// Stops carrying these messages in seeds, all or none.
    pub fn retire(&self, ids: &[impl AsRef<str>], author: &Author) -> Result<Vec<Changed>> {
        self.change_each(ids, author, |_, writer, by, reference| {
            let id = writer.ledger().resolve_event(writer.thread(), reference)?;
            Ok((id, Draft::new(by, Body::Retired { retires: id })))
        })
    }

    /// Whether an id, or the end of one, names an item of any thread.
    pub fn names_item(&self, reference: &str) -> Result<bool> {
        self.read_ledger(|ledger| {
            for thread in ledger.threads()? {
                match ledger.resolve_item(&thread, reference) {
                    Err(noloss_ledger::Error::UnknownId { .. }) => {}
                    resolved => return Ok(resolved.map(|_| true)?),
                }
            }
            Ok(false)
        })
    }

    /// Appends events, given as JSON Lines: all or none.
    ///
    /// With `expected_seq`, the batch is refused unless the thread's last event has that `seq`.
    pub fn append(&self, json_lines: &str, expected_seq: Option<u64>) -> Result<Vec<Written>> {
        self.call(|call| {
            let (thread, ledger) = (call.thread_to_write()?, call.ledger()?);
            let transaction = ledger.transaction()?;
            if let Some(seq) = expected_seq {
                let writer = ledger.write(&thread)?;
                writer.expect_seq(seq)?;
                writer.commit()?;
            }
            call.apply_settings(&thread, Purpose::Work)?;
            let (mut writer, mut written) = (ledger.write(&thread)?, Vec::new());
            for (number, line) in (1_u64..).zip(json_lines.lines()) {
                if line.trim().is_empty() {
                    continue;
                }
                let appended = parse(line).and_then(|input| Ok(writer.append_input(input)?));
                let Appended { seq, id, .. } = appended
                    .map_err(|error| error.at(format!("nothing was appended: line {number}")))?;
                written.push(Written { seq, id, thread: thread.clone() });
            }
            writer.commit()?;
            transaction.commit()?;
            Ok(written)
        })
    }

    pub(crate) fn speaker(&self, author: &Author) -> By {
        author.by.unwrap_or_else(|| if self.caller().is_some() { By::Agent } else { By::User })
    }

    /// Writes one event about each of these, in one transaction of the thread that holds them.
    fn change_each(
        &self,
        references: &[impl AsRef<str>],
        author: &Author,
        draft: impl Fn(&Call<'_>, &Writer<'_>, By, &str) -> Result<(Id, Draft)>,
    ) -> Result<Vec<Changed>> {
        self.call(|call| {
            let threads = references.iter().map(|id| call.thread_holding(id.as_ref()));
            let mut threads = threads.collect::<Result<Vec<_>>>()?.into_iter();
            let Some(thread) = threads.next() else { return Ok(Vec::new()) };
            if let Some(other) = threads.find(|other| *other != thread) {
                return Err(Error::SeveralThreads(thread, other));
            }
            let (mut writer, mut changes) = (call.ledger()?.write(&thread)?, Vec::new());
            for reference in references {
                let (subject, mut draft) =
                    draft(call, &writer, self.speaker(author), reference.as_ref())?;
                draft.tags.engine.clone_from(&author.engine);
                changes.push(append(&mut writer, draft, Some(subject))?);
            }
            writer.commit()?;
            Ok(changes)
        })
    }
}

impl Call<'_> {
    /// Refuses to end an item that the settings would open again, or a rule by the agent that it binds.
    fn check_may_end(&self, writer: &Writer<'_>, by: By, id: Id) -> Result<()> {
        match writer.ledger().find_item(writer.thread(), id)? {
            Some(item) if is_from_settings(&item) && self.settings()?.has_term(&item.text) => {
                Err(Error::FromSettings(id))
            }
            Some(item) if by == By::Agent && item.binds_the_agent() => {
                Err(noloss_ledger::Error::UsersOwn(id).into())
            }
            _ => Ok(()),
        }
    }
}

/// Appends an event that is about `subject`, or else about itself.
fn append(writer: &mut Writer<'_>, draft: Draft, subject: Option<Id>) -> Result<Changed> {
    let has_note = matches!(&draft.body, Body::Closed(closed) if closed.note.is_some());
    let Appended { seq, id, .. } = writer.append(draft)?;
    let (subject, thread) = (subject.unwrap_or(id), writer.thread());
    let stored_text = |id| -> Result<_> {
        Ok(writer.ledger().event(thread, id)?.body.text().unwrap_or_default().to_owned())
    };
    let (text, note) = (stored_text(subject)?, has_note.then(|| stored_text(id)).transpose()?);
    Ok(Changed { written: Written { seq, id, thread: thread.name.clone() }, subject, text, note })
}

fn says(item: &Item, opened: &Opened) -> bool {
    (item.kind, &item.text, &item.why, &item.refs)
        == (opened.item, &opened.text, &opened.why, &opened.refs)
        && !item.inferred
}

fn parse(line: &str) -> Result<Input> {
    serde_json::from_str(line).map_err(|error| {
        let fields = serde_json::from_str::<serde_json::Map<_, _>>(line);
        match fields.is_ok_and(|fields| fields.contains_key("id")) {
            true => Error::OwnId,
            false => Error::NotAnEvent(error.to_string().replace(" line 1 column ", " column ")),
        }
    })
}
