//! Moving a thread to another ledger, directly or as one file, with its ids and hashes intact.

mod pack;
mod receive;

use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::receive::Receiver;
use crate::error::{Error, Result};
use crate::ledger::Stream;
use crate::store::params;
use crate::{Blob, ConversationRecord, Head, Ledger, Mark, Order, Span, Thread};

/// What a ledger gained from a pack, or from another ledger.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Received {
    /// The thread's name here.
    pub thread: String,
    /// Its head now.
    pub head: Head,
    /// How many of its events were new.
    pub events: u64,
    /// How many of its attempts, outcomes, asks and answers were new.
    pub gate_events: u64,
    /// Its conversations that stay with another thread here, as `ENGINE/SESSION`.
    pub joined_elsewhere: Vec<String>,
}

/// Which thread is coming, and where its two streams end.
#[derive(Clone, Serialize, Deserialize)]
struct Manifest {
    thread: String,
    head: Head,
    gate_head: Head,
}

/// The parts of a thread, which travel in this order.
enum Part<'a> {
    /// The lines of the work stream, and then those of the gate stream.
    Line(&'a [u8]),
    Blob(Blob, &'a str),
    Mark(Mark, Span),
    Conversation(Box<ConversationRecord>, Value),
}

impl Ledger {
    /// Copies a thread to another ledger, where it gets the name `name`.
    ///
    /// A thread of that name gains what it lacks. If each has events that the other lacks, or
    /// anything is damaged, nothing is written.
    pub fn copy_to(&self, thread: &str, other: &Self, name: &str) -> Result<Received> {
        self.consistently(|| {
            let thread = self.sendable(thread)?;
            let mut receiver = Receiver::new(other, Manifest::of(&thread), name)?;
            self.send(&thread, |part| receiver.take(part))?;
            receiver.finish()
        })
    }

    fn sendable(&self, name: &str) -> Result<Thread> {
        let thread = self.thread(name)?;
        self.require_sound(&thread).map(|()| thread)
    }

    fn send(&self, thread: &Thread, mut each: impl FnMut(Part<'_>) -> Result<()>) -> Result<()> {
        for stream in [Stream::Work, Stream::Gate] {
            self.stream_lines::<Error>(thread, stream, Order::After(0), |line| {
                each(Part::Line(line)).map(ControlFlow::Continue)
            })?;
        }
        self.each_blob(thread, |digest, text| {
            each(Part::Blob(Blob { digest, bytes: text.len() as u64 }, &text))
        })?;
        self.store.query(
            "SELECT mark, seq_before, seq_after FROM marks WHERE thread = ?1 ORDER BY mark, seq_before",
            params![thread.row],
            &mut |row| {
                let mark = row.bytes(0).try_into().map(Mark);
                let mark = mark.map_err(|_| Error::Damaged("an import's mark is cut".into()))?;
                let span = Span { before: row.number(1)?, after: row.number(2)? };
                each(Part::Mark(mark, span)).map(ControlFlow::Continue)
            },
        )?;
        let mut conversations = self.conversations_of(thread)?.into_iter();
        conversations
            .try_for_each(|(joined, resume)| each(Part::Conversation(joined.into(), resume)))
    }
}

impl Manifest {
    fn of(thread: &Thread) -> Self {
        Self { thread: thread.name.clone(), head: thread.head, gate_head: thread.gate_head }
    }
}
