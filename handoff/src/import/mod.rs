//! Reads what is new in a conversation into its thread.

mod ahead;
mod fold;
mod join;
mod marks;
mod rewind;
mod seeds;

use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::PathBuf;

use jiff::Timestamp;
use noloss_engines::{Conversation, Cursor, EngineRef, Entry, ReadError, Reading, Registry};
use noloss_ledger::{Joined, Ledger, Thread, Writer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::capture::Memory;
use crate::error::{Error, Result};
use crate::receipt::{Arrival, Receipt};
use fold::Fold;

/// Where a conversation goes if it is seen for the first time, and is no fork and holds no seed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Placement {
    /// The thread that the user named.
    pub named: Option<String>,
    /// The current thread, which it joins if no conversation has yet. `main` unless set.
    pub current: Option<String>,
    folder: PathBuf,
}

impl Placement {
    /// For the project in `folder`.
    pub fn new(folder: PathBuf) -> Self {
        Self { named: None, current: None, folder }
    }
}

/// What an import did.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Imported {
    /// The conversation's thread.
    pub thread: String,
    /// The engine that wrote it.
    #[schemars(with = "String")]
    pub engine: EngineRef,
    /// The engine's id for it.
    pub session: String,
    /// How many events were added, not counting those that a fork copied.
    pub events: u64,
    /// The thread that this one has just started as a copy of.
    pub forked_from: Option<String>,
    /// The seeds that were met in it, and whether they had arrived whole.
    pub receipts: Vec<Receipt>,
    /// The size of a half-written last line, which waits for the next import.
    pub unfinished_bytes: u64,
}

/// What one import leaves for the next.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Resume {
    cursor: Cursor,
    memory: Memory,
    /// The parts of a seed that has yet to arrive whole.
    arrival: Option<Arrival>,
    /// The size of a half-written last line.
    unfinished_bytes: u64,
}

/// A conversation's place in the ledger, under its thread's write lock.
struct ImportTarget<'a> {
    writer: Writer<'a>,
    joined: Joined,
    resume: Resume,
    origin: Origin,
}

enum Origin {
    /// It has been imported before, and left this.
    Known(Value),
    New,
    /// Its first entries are those of a conversation in this thread, which its own copies.
    Fork(String),
    /// Another conversation received its seed first, in this thread, which its own copies.
    SecondReceiver(String),
}

/// Appends what is new in a conversation to its thread, all of it or none.
///
/// A conversation that is seen for the first time gets a thread of its own if it is a fork, and
/// else joins the thread of the seed that it holds, the one that `placement` names, the current
/// one if that is free, or a new one. `progress` gets the number of bytes read so far.
pub fn import(
    ledger: &Ledger,
    conversation: &Conversation,
    placement: &Placement,
    progress: &mut dyn FnMut(u64),
) -> Result<Imported, Error> {
    let transaction = ledger.transaction()?;
    let ImportTarget { writer, mut joined, mut resume, origin } =
        join::seat(ledger, conversation, placement)?;
    let before = writer.thread().head.seq;
    let cursor = std::mem::take(&mut resume.cursor);
    let mut fold = Fold::new(writer, &joined, resume, &origin, conversation.cwd.as_deref())?;
    let reading = ahead::read(conversation, &cursor, |entry| {
        progress(entry.position);
        fold.take(entry)
    })?;
    if !matches!(origin, Origin::Known(_)) && !fold.has_heard_the_user() {
        return Err(Error::NoUserTurn(conversation.path.clone()));
    }
    let unfinished_bytes = reading.unfinished_bytes;
    let (mut writer, resume, findings) = fold.finish(reading)?;

    let events = writer.thread().head.seq - before;
    let saved = resume.redacted(ledger)?;
    let moved = joined.path != conversation.path;
    if events > 0 || moved || !matches!(&origin, Origin::Known(old) if *old == saved) {
        joined.path.clone_from(&conversation.path);
        joined.folder.clone_from(&placement.folder);
        (joined.active, joined.touched) = (conversation.updated, Timestamp::now());
        writer.save_conversation(&joined, &saved)?;
    }
    let thread = writer.commit()?.name;
    let receipts =
        findings.into_iter().map(|finding| finding.record(ledger)).collect::<Result<_>>()?;
    transaction.commit()?;

    let forked_from = match origin {
        Origin::Fork(parent) | Origin::SecondReceiver(parent) => Some(parent),
        Origin::Known(_) | Origin::New => None,
    };
    let (engine, session) = (conversation.engine.clone(), joined.session);
    Ok(Imported { thread, engine, session, events, forked_from, receipts, unfinished_bytes })
}

/// Imports what is new in every conversation of a thread, and gives the number of events added.
///
/// A transcript that the engine has moved is followed. One that has been deleted, or whose file
/// now holds something else, has nothing new.
pub fn refresh(ledger: &Ledger, engines: &Registry, thread: &str) -> Result<u64, Error> {
    let mut events = 0;
    for (_, joined) in ledger.conversations()?.into_iter().rev().filter(|(name, _)| name == thread)
    {
        let Some(engine) = engines.get(&joined.engine) else { continue };
        let conversation = match engine.reopen(&joined.session, &joined.path) {
            Ok(Some(conversation)) => conversation,
            Err(ReadError::Io { cause, .. }) if cause.kind() == ErrorKind::NotFound => continue,
            Err(error @ (ReadError::Io { .. } | ReadError::TooLarge { .. })) => {
                return Err(error.into());
            }
            Ok(None) | Err(_) => continue,
        };
        events +=
            import(ledger, &conversation, &Placement::new(joined.folder), &mut |_| {})?.events;
    }
    Ok(events)
}

/// How much of a thread's transcripts was half-written when they were last read.
pub(crate) fn unfinished_bytes(ledger: &Ledger, thread: &Thread) -> Result<u64> {
    let saved = ledger.conversations_of(thread)?.into_iter();
    let resumes = saved.filter_map(|(_, saved)| Resume::deserialize(saved).ok());
    Ok(resumes.fold(0, |sum, resume| sum.saturating_add(resume.unfinished_bytes)))
}

/// [`Conversation::read`] with a receiver that can fail.
fn read(
    conversation: &Conversation,
    cursor: &Cursor,
    mut receiver: impl FnMut(Entry) -> Result<ControlFlow<()>>,
) -> Result<Reading> {
    let mut failure = None;
    let reading = conversation.read(cursor, &mut |entry| {
        receiver(entry).unwrap_or_else(|error| {
            failure = Some(error);
            ControlFlow::Break(())
        })
    });
    failure.map_or(Ok(reading?), Err)
}

impl Resume {
    fn redacted(&self, ledger: &Ledger) -> Result<Value> {
        let mut saved = serde_json::to_value(self).map_err(noloss_ledger::Error::from)?;
        // A cursor holds no text, and its digests must not be taken for secrets.
        for (_, part) in
            saved.as_object_mut().into_iter().flatten().filter(|(name, _)| *name != "cursor")
        {
            ledger.redact_json(part);
        }
        Ok(saved)
    }
}
