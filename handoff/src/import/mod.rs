//! Reads what is new in a conversation into its thread.

mod ahead;
mod backfill;
mod fold;
mod identify;
mod join;
mod marks;
mod refresh;
mod rewind;
mod secrets;
mod seeds;
mod spend;
mod unknown;

use std::ops::ControlFlow;
use std::path::PathBuf;

use jiff::Timestamp;
use noloss_engines::reading::READER_VERSION;
use noloss_engines::{Conversation, Cursor, EngineRef, Entry, ReadError, Reading};
use noloss_ledger::{ConversationRecord, Ledger, Thread, Writer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::capture::Memory;
use crate::error::{Error, Result};
use crate::receipt::{Arrival, Receipt};
use backfill::Backfill;
use fold::Fold;
pub(crate) use refresh::gone_transcripts;
pub use refresh::refresh;
use secrets::{Scanned, Scanner, Trail};
use unknown::Shapes;
pub use unknown::{UnknownShape, unknown_shapes};

/// Where a conversation goes if it is seen for the first time, and is no fork and holds no seed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Placement {
    /// The thread that the user named.
    pub named: Option<String>,
    /// The current thread, which it joins if that holds only notes. `main` unless set.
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
    /// The [`READER_VERSION`] that imported the conversation.
    reader: u32,
    cursor: Cursor,
    memory: Memory,
    #[serde(skip_serializing_if = "Trail::is_empty")]
    secrets: Trail,
    /// The parts of a seed that has yet to arrive whole.
    arrival: Option<Arrival>,
    /// The size of a half-written last line.
    unfinished_bytes: u64,
    shapes: Shapes,
    /// Whether the transcript could not be found since.
    gone: bool,
}

/// A conversation's place in the ledger, under its thread's write lock.
struct ImportTarget<'a> {
    writer: Writer<'a>,
    joined: ConversationRecord,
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
/// one if that holds only notes, or a new one. `progress` gets the number of bytes read so far.
pub fn import(
    ledger: &Ledger,
    conversation: &Conversation,
    placement: &Placement,
    progress: &mut dyn FnMut(u64),
) -> Result<Imported, Error> {
    let transaction = ledger.transaction()?;
    let conversation = &*identify::with_id(ledger, conversation, placement)?;
    let ImportTarget { writer, mut joined, mut resume, origin } =
        join::target(ledger, conversation, placement)?;
    let before = writer.thread().head.seq;
    let (mut cursor, mut backfill) = (std::mem::take(&mut resume.cursor), Backfill::default());
    let mut trail = std::mem::take(&mut resume.secrets);
    if matches!(origin, Origin::Known(_)) && resume.reader < READER_VERSION {
        (cursor, trail) = Default::default();
        backfill = Backfill::of(ledger, writer.thread(), &joined, conversation)?;
    }
    let mut fold = Fold::new(writer, &joined, resume, &origin, backfill, conversation)?;
    let mut scanner = Scanner::new(conversation, &cursor, ledger.preparer(), trail);
    let repeats = ledger.repeats();
    let reading = ahead::read(&mut scanner, |Scanned { entry, prepared, secrets }| {
        progress(entry.position);
        secrets.iter().for_each(|secrets| repeats.add(secrets));
        fold.take(entry, prepared)
    })?;
    if !matches!(origin, Origin::Known(_)) && !fold.has_request() {
        return Err(match fold.unknown_records() {
            0 => Error::NoUserTurn(conversation.path.clone()),
            count => {
                let cause =
                    format!("it has no message that can be read, and {count} unknown records");
                ReadError::too_new(&conversation.path, cause).into()
            }
        });
    }
    let unfinished_bytes = reading.unfinished_bytes;
    let (mut writer, resume, findings) = fold.finish(reading, scanner.trail)?;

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
        let parts = saved.as_object_mut().into_iter().flatten();
        for (_, part) in parts.filter(|(name, _)| !["cursor", "secrets"].contains(&name.as_str())) {
            ledger.redact_json(part);
        }
        Ok(saved)
    }
}
