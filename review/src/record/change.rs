//! What a decision on a record leaves in a thread, and what the caller is told.

use noloss_ledger::{AskKind, Id, ItemKind, Opened};

use super::decide::{self, Basis, Decision, Reviewer, Transition};
use super::history::{Entry, Held, History};
use super::patch::{pretty, same};
use super::{Outcome, Patch, Record, Write, criteria};
use crate::error::Result;
use crate::journal::{AuditLabels, Journal, Subject, finding};
use crate::judge::clipped;

/// A decided change to a record.
pub(super) struct Change<'a> {
    pub(super) name: &'a str,
    pub(super) subject: &'a Subject,
    pub(super) history: &'a History,
    /// The record as it is to stand.
    pub(super) record: Record,
    pub(super) decisions: Vec<Decision>,
    /// What to hold if it is escalated: the patch, and the record that it would give.
    pub(super) proposed: Option<(&'a Patch, &'a Record)>,
    /// Whether it alters what `alwaysEscalate` finds in the record.
    pub(super) alters_risk: bool,
}

impl<'a> Change<'a> {
    /// One that comes of a person's answer or a refusal, and not of a patch.
    pub(super) fn reviewed(
        name: &'a str,
        subject: &'a Subject,
        history: &'a History,
        record: Record,
        decisions: Vec<Decision>,
    ) -> Self {
        Self { name, subject, history, record, decisions, proposed: None, alters_risk: false }
    }

    fn outcome(&self) -> Outcome {
        decide::outcome(&self.decisions)
    }

    /// The decisions that made the outcome. A gate that would pass a held write has not yet.
    fn deciding(&self) -> impl Iterator<Item = &Decision> {
        let outcome = self.outcome();
        self.decisions.iter().filter(move |decision| decision.basis.outcome() == outcome)
    }

    fn diagnosis(&self) -> String {
        let lines = self.deciding().flat_map(|Decision { transition, basis, .. }| {
            basis.complaints().into_iter().map(|it| format!("Gate {}: {it}", transition.gate))
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Records each deciding gate's outcome, and gives the ask if the write is held.
    pub(super) fn log(&self, journal: &mut Journal<'_>) -> Result<Option<Id>> {
        let mut entry = Entry {
            name: self.name.to_owned(),
            revision: self.history.last().map_or(0, |last| last.revision) + 1,
            record: self.record.clone(),
            decision: None,
            held: self.hold(journal)?,
        };
        if self.decisions.is_empty() {
            let labels = AuditLabels { gate: "", outcome: "written", reason: None, producer: None };
            journal.log(labels, &entry)?;
        }
        for decision @ Decision { transition, basis, .. } in self.deciding() {
            entry.decision = Some(decision.clone());
            let (outcome, producer) = (basis.outcome().name(), Some(&*transition.producer));
            let labels =
                AuditLabels { gate: &transition.gate, outcome, reason: basis.reason(), producer };
            journal.log(labels, &entry)?;
        }
        Ok(entry.held.map(|held| held.ask))
    }

    fn hold(&self, journal: &mut Journal<'_>) -> Result<Option<Held>> {
        let doubted = self.deciding().find(|it| it.basis.outcome() == Outcome::Escalated);
        let Some((doubted, (patch, after))) = doubted.zip(self.proposed) else { return Ok(None) };
        let Transition { producer, field, to, .. } = &doubted.transition;
        let question = match same(field.of(&self.record), to) {
            true => format!("May {producer} change record {}, whose `{field}` is {to}?", self.name),
            false => format!("May {producer} set `{field}` of record {} to {to}?", self.name),
        };
        let diagnosis =
            format!("{}\nThe record would be: {}", self.diagnosis(), clipped(&pretty(after)));
        let ask = journal.ask(AskKind::Record, &question, &diagnosis)?;
        Ok(Some(Held { ask, patch: patch.clone(), decisions: self.decisions.clone() }))
    }

    /// An unmet requirement's finding lasts while it is unmet; a reviewer's, until the record passes.
    pub(super) fn open_findings(&self, journal: &mut Journal<'_>) -> Result<()> {
        for Decision { transition, basis, .. } in self.deciding() {
            let Transition { gate, producer, .. } = transition;
            let lead = format!("Gate {gate} returned record {} to {producer}.", self.name);
            let findings = basis.complaints().into_iter().map(|it| finding(format!("{lead} {it}")));
            let (findings, [unmet, faulted]) = (findings.collect(), self.topics(gate));
            match basis {
                Basis::Unmet { .. } => journal.replace(&unmet, findings, "No longer so")?,
                Basis::Faulted { .. } => journal.add(&faulted, findings)?,
                Basis::StillRejected { .. } if journal.items(&faulted)?.is_empty() => {
                    journal.add(&faulted, findings)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// An accepted record's criteria become constraints, which the next handoff must carry. They
    /// replace its earlier ones, and end if its pass is refused. Another thread only has its own
    /// brought up to date.
    pub(super) fn keep_criteria(
        &self,
        journal: &mut Journal<'_>,
        is_this_thread: bool,
    ) -> Result<()> {
        let (topic, name) = (self.subject.topic("criteria"), self.name);
        let Some(Decision { transition, basis, .. }) = self.deciding().next() else {
            return Ok(());
        };
        if let Basis::Faulted { by: Reviewer::Recipient, .. } = basis {
            return journal.close(&topic, &format!("Record {name} was refused"));
        }
        if basis.outcome() != Outcome::Accepted
            || (!is_this_thread && journal.items(&topic)?.is_empty())
        {
            return Ok(());
        }
        let why = format!(
            "An acceptance criterion of record {name}, which passed gate {}.",
            transition.gate
        );
        let constraint = |text| Opened::new(ItemKind::Constraint, text).because(&why);
        let criteria = criteria::of(&self.record).into_iter().map(constraint).collect();
        journal.replace(&topic, criteria, &format!("Record {name} passed without it"))
    }

    /// Whether the record is no longer what the person was shown. A new field doesn't count,
    /// unless the held patch sets it or it holds a risk or criteria.
    fn outdates(&self, held: &Held) -> bool {
        let (before, after) = (&self.history.record(), &self.record);
        self.alters_risk
            || held.patch.overlaps(before, after)
            || before.iter().any(|(name, value)| after.get(name) != Some(value))
            || criteria::of(before) != criteria::of(after)
    }

    /// Withdraws a held write once a gate has decided again or the record has changed, and closes
    /// the findings of a record that passed.
    pub(super) fn close_outdated(
        &self,
        journal: &mut Journal<'_>,
        new_ask: Option<Id>,
    ) -> Result<()> {
        if let Some(held) = self.history.held()
            && (!self.decisions.is_empty() || self.outdates(held))
        {
            journal.supersede_asks(new_ask)?;
        }
        if self.outcome() == Outcome::Accepted {
            for gate in self.decisions.iter().map(|decision| &decision.transition.gate) {
                let note = format!("Record {} passed gate {gate}", self.name);
                self.topics(gate).iter().try_for_each(|topic| journal.close(topic, &note))?;
            }
        }
        Ok(())
    }

    fn topics(&self, gate: &str) -> [String; 2] {
        ["unmet", "faulted"].map(|part| self.subject.topic(&format!("{part}/{gate}")))
    }

    pub(super) fn report(&self, ask: Option<Id>) -> Write {
        let outcome = self.outcome();
        let returned = self.deciding().find(|_| outcome == Outcome::Returned);
        let failed = self.deciding().flat_map(|decision| match &decision.basis {
            Basis::Unmet { failed } => failed.clone(),
            _ => Vec::new(),
        });
        let advice = match outcome {
            Outcome::Accepted => None,
            Outcome::Returned => Some(
                "Fix the record and send the whole change again. Don't argue with the gate: it \
                 reads only the record.",
            ),
            Outcome::Escalated => Some("The change is held until a person answers the ask."),
        };
        Write {
            outcome,
            name: self.name.to_owned(),
            record: self.record.clone(),
            gates: self.deciding().map(|decision| decision.transition.gate.clone()).collect(),
            returned_to: returned.map(|decision| decision.transition.producer.clone()),
            failed: failed.collect(),
            reason_code: returned.and_then(|decision| decision.basis.code()),
            diagnosis: advice.map(|_| self.diagnosis()),
            advice: advice.map(str::to_owned),
            ask,
        }
    }
}
