//! Checking a thread's chains, blobs and projections against a replay.

use std::collections::HashMap;
use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::gate::{Gate, GateEvent};
use crate::ledger::Stream;
use crate::projection::Replay;
use crate::store::{Row, params};
use crate::{Blob, Damage, Event, Hash, Head, Id, Item, Ledger, Line, Order, Thread};

/// Something that is not as it was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Problem {
    /// The thread, unless the fault is in the database's own files.
    pub thread: Option<String>,
    /// What is damaged.
    pub part: Part,
    /// The first bad `seq`.
    pub seq: Option<u64>,
    /// What is wrong.
    pub detail: String,
}

/// The parts of a ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// A thread's events.
    Events,
    /// Its attempts, outcomes, asks and answers.
    GateEvents,
    /// A long text.
    Blob,
    /// Its items or spend, which `rebuild` repairs.
    Projection,
    /// The database's own files.
    Store,
}

/// What the rest of the store must hold, according to a thread's events.
#[derive(Default)]
struct Expected {
    blobs: HashMap<Hash, (u64, Blob)>,
    /// The heads that handoffs recorded.
    heads: HashMap<u64, Head>,
    projections: Replay,
}

impl Ledger {
    /// Checks the database and every thread. An empty list means that all is sound.
    pub fn check(&self) -> Result<Vec<Problem>> {
        let of_store = |detail| Problem { thread: None, part: Part::Store, seq: None, detail };
        let checked = self.consistently(|| {
            let mut problems = Vec::new();
            for thread in self.threads()? {
                problems.extend(self.check_thread(&thread)?);
            }
            problems.extend(self.store.faults()?.into_iter().map(of_store));
            Ok(problems)
        });
        match checked {
            Err(Error::Damaged(detail)) => Ok(vec![of_store(detail)]),
            checked => checked,
        }
    }

    /// Fails unless a thread's attempts, outcomes, asks and answers are as they were written.
    pub fn check_gate_chain(&self, thread: &Thread) -> Result<()> {
        let mut head = Head::default();
        let damaged = |damage| Error::Damaged(format!("among the gate's records, {damage}"));
        self.stream_lines(thread, Stream::Gate, Order::After(0), |line| {
            head.follow(line).map(|_| ControlFlow::Continue(())).map_err(damaged)
        })?;
        head.ends_at(thread.gate_head).map_err(damaged)
    }

    /// Fails unless all of the thread that `rebuild` can't repair is as it was written.
    pub(crate) fn require_sound(&self, thread: &Thread) -> Result<()> {
        let problems = self.check_thread(thread)?;
        let first = problems.into_iter().find(|problem| problem.part != Part::Projection);
        let damaged = |detail| Error::Damaged(format!("in thread `{}`, {detail}", thread.name));
        first.map_or(Ok(()), |problem| Err(damaged(problem.detail)))
    }

    pub(crate) fn check_thread(&self, thread: &Thread) -> Result<Vec<Problem>> {
        let problem =
            |part, seq, detail| Problem { thread: Some(thread.name.clone()), part, seq, detail };
        let damaged = |part, damage: Damage| problem(part, Some(damage.seq), damage.to_string());
        let mut expected = Expected::default();
        let gate = self.check_stream(thread, Stream::Gate, |line, _| expected.gate_event(line))?;
        let work =
            self.check_stream(thread, Stream::Work, |line, head| expected.event(line, head))?;
        let furthest = expected.heads.values().max_by_key(|head| head.seq);
        let work = work.or_else(|| {
            thread.head.ends_at(*furthest.filter(|head| head.seq > thread.head.seq)?).err()
        });

        let mut problems = Vec::new();
        match work {
            Some(damage) => problems.push(damaged(Part::Events, damage)),
            None => {
                let stale = self.first_stale_projection(thread, expected.projections)?;
                problems.extend(stale.map(|(seq, detail)| problem(Part::Projection, seq, detail)));
            }
        }
        problems.extend(gate.map(|damage| damaged(Part::GateEvents, damage)));
        let mut blobs: Vec<_> = expected.blobs.into_values().collect();
        blobs.sort_by_key(|(seq, _)| *seq);
        for (seq, blob) in blobs {
            match self.blob(thread, blob) {
                Err(Error::Damaged(detail)) => {
                    problems.push(problem(Part::Blob, Some(seq), detail))
                }
                result => drop(result?),
            }
        }
        Ok(problems)
    }

    /// Follows every row of a stream, past its recorded head too. `each` gives the row's key and subject.
    fn check_stream(
        &self,
        thread: &Thread,
        stream: Stream,
        mut each: impl FnMut(Line<'_>, Head) -> Result<Columns, Damage>,
    ) -> Result<Option<Damage>> {
        let (mut head, mut damage) = (Head::default(), None);
        let mut follow = |row: &dyn Row| {
            let line = head.follow(row.bytes(0))?;
            let (key, subject) = each(line, head)?;
            let agree = row.number(1).ok() == Some(line.seq())
                && row.bytes(2) == line.id_text().as_bytes()
                && row.bytes(3) == line.kind_text().as_bytes()
                && row.try_bytes(4) == key.as_deref().map(str::as_bytes)
                && subject.is_none_or(|subject| row.bytes(5) == subject.as_bytes());
            agree
                .then_some(())
                .ok_or_else(|| Damage::new(line.seq(), "differs from the columns beside it"))
        };
        self.store.query(
            "SELECT line, seq, id, kind, key, subject FROM events WHERE thread = ?1 AND stream = ?2 ORDER BY seq",
            params![thread.row, stream.name()],
            &mut |row| {
                damage = follow(row).err();
                Ok(if damage.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            },
        )?;
        Ok(damage.or_else(|| head.ends_at(thread.head_of(stream)).err()))
    }

    fn first_stale_projection(
        &self,
        thread: &Thread,
        mut replay: Replay,
    ) -> Result<Option<(Option<u64>, String)>> {
        let sql = "SELECT id, seq, open, lapsed, item FROM items WHERE thread = ?1";
        let mut stale = self.store.all(sql, params![thread.row], |row| {
            let expected = row.parsed::<Id>(0).ok().and_then(|id| replay.items.remove(&id));
            let stored =
                ([1, 2, 3].map(|column| row.number(column).ok()), row.json::<Item>(4).ok());
            Ok(match expected {
                Some(item) => {
                    let seq = item.seq;
                    let columns = [seq, item.is_open().into(), item.is_lapsed().into()].map(Some);
                    (stored != (columns, Some(item))).then_some(seq)
                }
                None => Some(stored.0[0].unwrap_or(0)),
            })
        })?;
        stale.extend(replay.items.values().map(|item| Some(item.seq)));
        Ok(match stale.into_iter().flatten().min() {
            Some(seq) => Some((Some(seq), format!("the item of seq {seq} differs from a replay"))),
            None => (replay.budget != thread.budget)
                .then(|| (None, "the spend differs from a replay".to_owned())),
        })
    }
}

/// The `key` and, where this version knows it, the `subject` that a line's row should have.
type Columns = (Option<String>, Option<String>);

impl Expected {
    fn blob(&mut self, seq: u64, blob: Option<Blob>) {
        if let Some(blob) = blob {
            self.blobs.entry(blob.digest).or_insert((seq, blob));
        }
    }

    fn gate_event(&mut self, line: Line<'_>) -> Result<Columns, Damage> {
        let event: GateEvent = line.event()?;
        match &event.body {
            Gate::Attempt(attempt) => self.blob(event.seq, Some(attempt.brief)),
            Gate::Outcome(outcome) => {
                self.blob(event.seq, outcome.seed);
                self.heads.insert(outcome.head.seq, outcome.head);
            }
            _ => {}
        }
        Ok((event.tags.key, (event.body != Gate::Unknown).then(|| event.body.subject())))
    }

    fn event(&mut self, line: Line<'_>, head: Head) -> Result<Columns, Damage> {
        let event: Event = line.event()?;
        self.heads.get(&head.seq).map_or(Ok(()), |recorded| head.ends_at(*recorded))?;
        self.blob(event.seq, event.body.blob());
        self.projections
            .apply(&event)
            .map_err(|error| Damage::new(event.seq, error.to_string()))?;
        Ok((event.tags.key, None))
    }
}
