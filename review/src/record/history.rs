//! A record's stored outcomes, and what they add up to.
//!
//! A record belongs to the project, since the agents that work on it have different conversations.
//! Each outcome is an event of the thread that caused it, and revisions put them in order.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use noloss_ledger::gate::Reviewed;
use noloss_ledger::{Id, Ledger};
use serde::{Deserialize, Serialize};

use super::decide::{Basis, Decision, Reviewer, Transition};
use super::patch::same;
use super::{Outcome, Patch, Record, Standing};
use crate::error::Result;
use crate::journal::{Past, Subject, SubjectKind};

/// The stored detail of one gate's outcome, or of a write that crossed no gate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) name: String,
    /// From 1, over all threads. The gates of one write share it.
    pub(super) revision: u64,
    /// The record as it stood afterwards.
    pub(super) record: Record,
    pub(super) decision: Option<Decision>,
    pub(super) held: Option<Held>,
}

/// A write that waits for a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Held {
    pub(super) ask: Id,
    pub(super) patch: Patch,
    /// What each gate that fired made of it.
    pub(super) decisions: Vec<Decision>,
}

pub(super) struct History(Vec<Past<Entry>>);

impl History {
    pub(super) fn read(ledger: &Ledger, subject: &Subject) -> Result<Self> {
        let mut entries = subject.history::<Entry>(ledger)?;
        entries.sort_by_key(|past| (past.detail.revision, past.at));
        Ok(Self(entries))
    }

    pub(super) fn last(&self) -> Option<&Entry> {
        self.0.last().map(|past| &past.detail)
    }

    pub(super) fn record(&self) -> Record {
        self.last().map(|entry| entry.record.clone()).unwrap_or_default()
    }

    /// The threads that may hold its findings or its ask.
    pub(super) fn threads(&self) -> BTreeSet<&str> {
        let gated = self.0.iter().filter(|past| past.detail.decision.is_some());
        gated.map(|past| past.thread.as_str()).collect()
    }

    pub(super) fn was_written_in(&self, thread: &str) -> bool {
        self.0.iter().any(|past| past.thread == thread)
    }

    /// The write that was last held, whether or not its ask still waits.
    pub(super) fn held(&self) -> Option<&Held> {
        self.0.iter().rev().find_map(|past| past.detail.held.as_ref())
    }

    /// Whether this gate has seen the record faulted or doubted since it last passed.
    pub(super) fn doubted(&self, gate: &str) -> bool {
        let grounds = self.decisions().filter(|it| it.transition.gate == gate).map(|it| &it.basis);
        grounds
            .take_while(|basis| basis.outcome() != Outcome::Accepted)
            .any(|basis| matches!(basis, Basis::Faulted { .. } | Basis::Doubted { .. }))
    }

    /// The newest transition that passed and whose value the record still has, with the record
    /// as it passed.
    pub(super) fn last_pass(&self, gate: Option<&str>) -> Option<(&Transition, &Record)> {
        let record = &self.last()?.record;
        self.0.iter().rev().find_map(|past| {
            let Decision { transition, basis, .. } = past.detail.decision.as_ref()?;
            (basis.outcome() == Outcome::Accepted
                && gate.is_none_or(|gate| gate == transition.gate)
                && same(transition.field.of(record), &transition.to))
            .then_some((transition, &past.detail.record))
        })
    }

    /// Each rejection by a person or a recipient that no person has overruled, oldest first, with
    /// the record that was rejected.
    pub(super) fn rejections(&self) -> Vec<(&Decision, Record)> {
        let (mut rejections, mut held) = (Vec::<(&Decision, Record)>::new(), None);
        for Past { detail: entry, .. } in &self.0 {
            held = entry.held.as_ref().or(held);
            let Some(decision @ Decision { transition, basis, .. }) = &entry.decision else {
                continue;
            };
            let rejected = match basis {
                Basis::Faulted { by: Reviewer::Person, .. } => {
                    held.and_then(|held| held.patch.applied_to(&entry.record).ok())
                }
                Basis::Faulted { by: Reviewer::Recipient, .. } => Some(entry.record.clone()),
                Basis::Approved { .. } => {
                    let approved = transition.essentials(&entry.record);
                    rejections.retain(|(earlier, record)| {
                        earlier.transition.gate != transition.gate
                            || transition.essentials(record) != approved
                    });
                    None
                }
                _ => None,
            };
            rejections.extend(rejected.map(|record| (decision, record)));
        }
        rejections
    }

    pub(super) fn standing(&self, waiting: &BTreeSet<Id>) -> Option<Standing> {
        let Entry { name, record, .. } = self.last()?;
        let mut seen = BTreeSet::new();
        let mut last_of_each_gate = self.decisions().filter(|it| seen.insert(&it.transition.gate));
        let returned = last_of_each_gate.find(|it| it.basis.outcome() == Outcome::Returned);
        Some(Standing {
            name: name.clone(),
            record: record.clone(),
            returned_to: returned.map(|decision| decision.transition.producer.clone()),
            reason_code: returned.and_then(|decision| decision.basis.code()),
            ask: self.held().map(|held| held.ask).filter(|ask| waiting.contains(ask)),
        })
    }

    /// Newest first.
    pub(super) fn decisions(&self) -> impl Iterator<Item = &Decision> {
        self.0.iter().rev().filter_map(|past| past.detail.decision.as_ref())
    }
}

/// Streams the outcomes of every record, in no set order.
pub(super) fn outcomes(ledger: &Ledger, mut each: impl FnMut(Timestamp, Reviewed)) -> Result<()> {
    Ok(ledger.each_review(|at, _, reviewed| {
        if SubjectKind::of(&reviewed.subject) == Some(SubjectKind::Record) {
            each(at, reviewed);
        }
    })?)
}

/// How many of a producer's records a gate's judge has passed since any gate returned one.
pub(super) fn streak(ledger: &Ledger, gate: &str, producer: &str) -> Result<u32> {
    let (mut passes, mut last_return) = (HashMap::new(), None);
    outcomes(ledger, |at, reviewed| match reviewed.outcome.parse() {
        _ if reviewed.producer.as_deref() != Some(producer) => {}
        Ok(Outcome::Returned) => last_return = last_return.max(Some(at)),
        // Any other way of passing has a reason.
        Ok(Outcome::Accepted) if reviewed.gate == gate && reviewed.reason.is_none() => {
            let last = passes.entry(reviewed.subject).or_insert(at);
            *last = at.max(*last);
        }
        _ => {}
    })?;
    let streak = passes.into_values().filter(|&at| Some(at) > last_return).count();
    Ok(streak.try_into().unwrap_or(u32::MAX))
}
