//! Reading the gate stream, and the queue of asks that it holds.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, IdKind, Result};
use crate::gate::{ASKS, Answer, Answered, Asked, Gate, GateEvent, Outcome, Reviewed};
use crate::ledger::Stream;
use crate::store::params;
use crate::{AskKind, By, Id, Ledger, Order, Thread, Writer, by_suffix};

/// Something that waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ask {
    /// What `noloss answer` takes.
    pub id: Id,
    /// What it is about.
    pub kind: AskKind,
    /// What the person is to decide.
    pub question: String,
    /// What went wrong.
    pub diagnosis: String,
    /// The commands that settle it.
    pub commands: Vec<String>,
    /// The handoff's id, or the name of what is under review.
    pub subject: String,
    /// The thread.
    pub thread: String,
    /// Since when it has waited.
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// How it was settled, once it has been.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answered: Option<Answering>,
}

/// Who settled an ask, when and why.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Answering {
    /// What they chose.
    pub answer: Answer,
    /// Their login name.
    pub who: String,
    /// Why, if they said.
    pub reason: Option<String>,
    /// When.
    #[schemars(with = "String")]
    pub at: Timestamp,
}

impl Ask {
    fn new(thread: String, id: Id, at: Timestamp, asked: Asked) -> Self {
        let Asked { about: kind, subject, question, diagnosis } = asked;
        let answers: &[&str] = match kind {
            AskKind::Handoff => &["--floor", "--brief FILE", "--force --reason TEXT", "--abandon"],
            _ => &["--approve", "--reject --reason TEXT"],
        };
        let commands =
            answers.iter().map(|answer| format!("noloss answer {id} {answer}")).collect();
        Self { id, kind, question, diagnosis, commands, subject, thread, at, answered: None }
    }
}

impl Ledger {
    /// Every ask of every thread that has not been answered, oldest first.
    pub fn asks(&self) -> Result<Vec<Ask>> {
        let mut asks = self.all_asks()?;
        asks.retain(|ask| ask.answered.is_none());
        Ok(asks)
    }

    /// Every ask of every thread, answered or not, oldest first.
    pub fn all_asks(&self) -> Result<Vec<Ask>> {
        let (mut asks, mut answers) = (Vec::new(), HashMap::new());
        for (thread, event) in self.gate_events_about(ASKS)? {
            match event.body {
                Gate::Asked(asked) => asks.push(Ask::new(thread, event.id, event.at, asked)),
                Gate::Answered(Answered { ask, answer, who, reason }) => {
                    answers.insert(ask, Answering { answer, who, reason, at: event.at });
                }
                _ => {}
            }
        }
        // A thread that was unpacked under two names has each ask twice.
        let mut seen = HashSet::new();
        asks.retain(|ask| seen.insert(ask.id));
        for ask in &mut asks {
            ask.answered = answers.remove(&ask.id);
            ask.commands.retain(|_| ask.answered.is_none());
        }
        asks.sort_by_key(|ask| ask.at);
        Ok(asks)
    }

    /// The waiting ask that an id, or a unique suffix of one, stands for.
    pub fn ask(&self, reference: &str) -> Result<Ask> {
        let asks = self.asks()?;
        let id = by_suffix(asks.iter().map(|ask| ask.id), reference)?;
        asks.into_iter()
            .find(|ask| Some(ask.id) == id)
            .ok_or_else(|| Error::unknown_id(IdKind::Ask, reference))
    }

    /// The gate events with this subject, each with its thread's name, in order within a thread.
    pub fn gate_events_about(&self, subject: &str) -> Result<Vec<(String, GateEvent)>> {
        self.store.all(
            "SELECT t.name, e.line FROM events e CROSS JOIN threads t
             WHERE e.subject = ?2 AND t.id = e.thread AND t.project = ?1 ORDER BY e.thread, e.seq",
            params![&self.project, subject],
            |row| Ok((row.parsed(0)?, row.json(1)?)),
        )
    }

    /// Streams the handoffs' outcomes, from every thread, in no set order. `each` must not use the ledger.
    pub fn each_outcome(&self, mut each: impl FnMut(Outcome)) -> Result<()> {
        self.gate_events_of_kind("outcome", |event| {
            if let Gate::Outcome(outcome) = event.body {
                each(*outcome);
            }
        })
    }

    /// Streams the review gates' decisions as [`Ledger::each_outcome`] does outcomes, each with its
    /// time and `seq`.
    pub fn each_review(&self, mut each: impl FnMut(Timestamp, u64, Reviewed)) -> Result<()> {
        self.gate_events_of_kind("reviewed", |event| {
            if let Gate::Reviewed(reviewed) = event.body {
                each(event.at, event.seq, reviewed);
            }
        })
    }

    /// What the review gates have decided on in a thread. No event is parsed, so it may be damaged.
    pub fn reviewed_subjects(&self, thread: &Thread) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT subject FROM events
                   WHERE thread = ?1 AND stream = ?2 AND kind = 'reviewed'";
        self.store.all(sql, params![thread.row, Stream::Gate.name()], |row| row.parsed(0))
    }

    fn gate_events_of_kind(&self, kind: &str, mut each: impl FnMut(GateEvent)) -> Result<()> {
        let sql = "SELECT e.line FROM events e CROSS JOIN threads t
             WHERE e.subject IS NOT NULL AND e.kind = ?2 AND t.id = e.thread AND t.project = ?1";
        self.store.query(sql, params![&self.project, kind], &mut |row| {
            each(row.json(0)?);
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Keeps writers in other threads from deciding on this subject until the transaction ends.
    pub fn lock_subject(&self, subject: &str) -> Result<()> {
        self.store.lock(&format!("subject/{}/{subject}", self.project))
    }

    /// Streams a thread's gate events. `each` must not use the ledger.
    pub fn gate_events(
        &self,
        thread: &Thread,
        order: Order,
        mut each: impl FnMut(GateEvent) -> ControlFlow<()>,
    ) -> Result<()> {
        self.stream_lines(thread, Stream::Gate, order, |bytes| {
            Ok(each(serde_json::from_slice(bytes)?))
        })
    }

    /// The gate event with this key.
    pub fn keyed_gate_event(&self, thread: &Thread, key: &str) -> Result<Option<GateEvent>> {
        self.keyed(thread, Stream::Gate, &self.stored_key(key))
    }
}

impl Writer<'_> {
    /// Records the answer to an ask of this thread, unless another answer got there first.
    pub fn answer(
        &mut self,
        ask: Id,
        answer: Answer,
        who: &str,
        reason: Option<&str>,
    ) -> Result<()> {
        self.ledger.ask(&ask.to_string())?;
        let by = if answer == Answer::Superseded { By::System } else { By::User };
        let answered =
            Answered { ask, answer, who: who.to_owned(), reason: reason.map(str::to_owned) };
        self.record(by, Gate::Answered(answered), None).map(drop)
    }
}
