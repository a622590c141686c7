//! What a decision on a record leaves in a thread, and what the caller is told.

use noloss_ledger::{AskKind, Id};

use super::decide::{self, Crossing, Decision, Ground};
use super::history::{Entry, Held, History};
use super::patch::pretty;
use super::{Outcome, Patch, Record, Write};
use crate::error::Result;
use crate::journal::{Heading, Journal, Subject, finding};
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
    /// One that comes of someone's ruling, and not of a patch.
    pub(super) fn ruled(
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
        self.decisions.iter().filter(move |decision| decision.ground.outcome() == outcome)
    }

    fn diagnosis(&self) -> String {
        let lines = self.deciding().flat_map(|Decision { crossing, ground, .. }| {
            ground.complaints().into_iter().map(|it| format!("Gate {}: {it}", crossing.gate))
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
            let heading = Heading { gate: "", outcome: "written", reason: None, producer: None };
            journal.log(heading, &entry)?;
        }
        for decision @ Decision { crossing, ground, .. } in self.deciding() {
            entry.decision = Some(decision.clone());
            let (outcome, producer) = (ground.outcome().name(), Some(&*crossing.producer));
            let heading =
                Heading { gate: &crossing.gate, outcome, reason: ground.reason(), producer };
            journal.log(heading, &entry)?;
        }
        Ok(entry.held.map(|held| held.ask))
    }

    fn hold(&self, journal: &mut Journal<'_>) -> Result<Option<Held>> {
        let doubted = self.deciding().find(|it| it.ground.outcome() == Outcome::Escalated);
        let Some((doubted, (patch, after))) = doubted.zip(self.proposed) else { return Ok(None) };
        let Crossing { producer, field, to, .. } = &doubted.crossing;
        let question = format!("May {producer} set `{field}` of record {} to {to}?", self.name);
        let diagnosis =
            format!("{}\nThe record would be: {}", self.diagnosis(), clipped(&pretty(after)));
        let ask = journal.ask(AskKind::Record, &question, &diagnosis)?;
        Ok(Some(Held { ask, patch: patch.clone(), decisions: self.decisions.clone() }))
    }

    /// An unmet requirement's finding lasts while it is unmet; a critic's, until the record passes.
    pub(super) fn open_findings(&self, journal: &mut Journal<'_>) -> Result<()> {
        for Decision { crossing, ground, .. } in self.deciding() {
            let Crossing { gate, producer, .. } = crossing;
            let lead = format!("Gate {gate} returned record {} to {producer}.", self.name);
            let findings =
                ground.complaints().into_iter().map(|it| finding(format!("{lead} {it}")));
            let (findings, [unmet, faulted]) = (findings.collect(), self.topics(gate));
            match ground {
                Ground::Unmet { .. } => journal.replace(&unmet, findings, "No longer so")?,
                Ground::Faulted { .. } => journal.add(&faulted, findings)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// A held write is moot once a gate has decided again, a field that it sets has changed, or
    /// the record has another risk than the person was shown.
    pub(super) fn close_what_is_moot(
        &self,
        journal: &mut Journal<'_>,
        new_ask: Option<Id>,
    ) -> Result<()> {
        if let Some(held) = self.history.held()
            && (!self.decisions.is_empty()
                || self.alters_risk
                || held.patch.overlaps(&self.history.record(), &self.record))
        {
            journal.supersede_asks(new_ask)?;
        }
        if self.outcome() == Outcome::Accepted {
            for gate in self.decisions.iter().map(|decision| &decision.crossing.gate) {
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
        let failed = self.deciding().flat_map(|decision| match &decision.ground {
            Ground::Unmet { failed } => failed.clone(),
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
            gates: self.deciding().map(|decision| decision.crossing.gate.clone()).collect(),
            returned_to: returned.map(|decision| decision.crossing.producer.clone()),
            failed: failed.collect(),
            reason_code: returned.and_then(|decision| decision.ground.code()),
            diagnosis: advice.map(|_| self.diagnosis()),
            advice: advice.map(str::to_owned),
            ask,
        }
    }
}
