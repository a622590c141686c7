//! What erasing threads would let through, since a decision is kept in the thread that made it.

use std::collections::BTreeSet;

use noloss_ledger::Ledger;
use noloss_ledger::gate::Gate;

use super::history::History;
use crate::audit::Effect;
use crate::error::{Error, Result};
use crate::journal::{Subject, SubjectKind};
use crate::{Gatekeeper, Settings};

const ERASED: &str = "It was refused in a thread that has been erased";

/// The records, jobs and steps whose last decision is a no, and is in some threads.
pub struct Refusals {
    subjects: Vec<String>,
    /// The records among them, each with the gate whose pass it still has.
    records: Vec<(Subject, Option<String>)>,
}

impl Refusals {
    /// Those that these threads hold.
    pub fn in_threads(ledger: &Ledger, threads: &[String]) -> Result<Self> {
        let mut decided = BTreeSet::new();
        for name in threads {
            decided.extend(ledger.reviewed_subjects(&ledger.thread(name)?)?);
        }
        let mut refusals = Self { subjects: Vec::new(), records: Vec::new() };
        for subject in decided {
            match refusals.add_if_refused(ledger, Subject(subject), threads) {
                // Erasing is the remedy for a damaged thread, so damage must not prevent it.
                Err(Error::Ledger(noloss_ledger::Error::Damaged(_))) => {}
                added => added?,
            }
        }
        Ok(refusals)
    }

    fn add_if_refused(
        &mut self,
        ledger: &Ledger,
        subject: Subject,
        threads: &[String],
    ) -> Result<()> {
        let Some(kind) = SubjectKind::of(&subject.0) else { return Ok(()) };
        let last = ledger.gate_events_about(&subject.0)?.into_iter().max_by_key(|it| it.1.at);
        if let Some((thread, event)) = last
            && let Gate::Reviewed(reviewed) = event.body
            && threads.contains(&thread)
            && Effect::of(&reviewed.outcome) == Some(Effect::Returned)
        {
            self.subjects.push(subject.0.clone());
            if kind == SubjectKind::Record {
                let passed = passed_gate(&History::read(ledger, &subject)?);
                self.records.push((subject, passed));
            }
        }
        Ok(())
    }

    /// Their names, such as `record:export`.
    pub fn subjects(&self) -> &[String] {
        &self.subjects
    }

    /// Once the threads are erased, refuses again each record that another thread still shows as passed.
    pub fn renew(&self, ledger: &Ledger) -> Result<()> {
        for (subject, passed_before) in &self.records {
            let history = History::read(ledger, subject)?;
            let passed = passed_gate(&history).filter(|gate| Some(gate) != passed_before.as_ref());
            if let (Some(gate), Some(last), Some(thread)) =
                (passed, history.last(), history.threads().first())
            {
                Gatekeeper::new(ledger, thread, &Settings::default()).refuse(
                    &last.name,
                    Some(&gate),
                    ERASED,
                )?;
            }
        }
        Ok(())
    }
}

fn passed_gate(history: &History) -> Option<String> {
    history.last_pass(None).map(|(transition, _)| transition.gate.clone())
}
