//! Scoring work into a ledger.

use noloss_ledger::AskKind;
use serde::{Deserialize, Serialize};

use super::decide::{Decision, Retries};
use super::measure::Work;
use super::{Contract, Outcome, Reason, Scored};
use crate::error::Result;
use crate::journal::{Heading, Journal, Ruling, Subject, finding};
use crate::judge::{Sitting, consult_once};
use crate::step::CheckResult;
use crate::{Gatekeeper, Judge, Workspace};

/// The gate's name in the audit.
const GATE: &str = "score";
/// How much of a job's text names it in a finding or a question.
const TITLE_CHARS: usize = 80;

/// The stored detail of an outcome.
#[derive(Serialize, Deserialize)]
struct Entry {
    scored: Scored,
    sittings: Vec<Sitting>,
}

impl Gatekeeper<'_> {
    /// Runs a job's checks, has its criteria judged, and decides what becomes of the work.
    pub fn score(
        &self,
        contract: &Contract,
        workspace: &dyn Workspace,
        judge: &dyn Judge,
        failure_judge: Option<&dyn Judge>,
    ) -> Result<Scored> {
        contract.validate()?;
        let (job, settings) = (&contract.job, &self.settings.score);
        let subject = Subject::new(self.ledger, "job", job);
        let mut work = Work::gather(contract, workspace, settings)?;
        work.redact(self.ledger);
        let (measurement, sitting) = work.measure(contract, judge, settings)?;
        let (mut sittings, mut triage) = (vec![sitting], None);
        if let Some(judge) = failure_judge.filter(|_| measurement.needs_triage(settings)) {
            let request = measurement.triage_request(job, &self.retries(&subject)?, settings);
            let (heard, sitting) = consult_once(judge, request)?;
            sittings.push(sitting);
            triage = Some(heard);
        }

        // The retries are counted again under the lock, since another attempt may have ended.
        let mut journal = Journal::open(self.ledger, self.thread, &subject)?;
        let retries = self.retries(&subject)?;
        let Decision { outcome, why } = measurement.decide(triage.as_ref(), &retries, settings);
        let mut scored = Scored {
            outcome,
            reason: why.as_ref().map(|(reason, _)| *reason),
            diagnosis: why.map(|(_, why)| format!("{why}\n{}", measurement.summary(settings))),
            job: job.clone(),
            producer: contract.producer.clone(),
            measurement,
            retries: retries.count(),
            triage: triage.and_then(Result::ok),
            settings: settings.clone(),
            ask: None,
        };
        if let (Outcome::Review, Some(diagnosis)) = (outcome, &scored.diagnosis) {
            let question = format!("Should the work on job \"{}\" commit?", scored.title());
            scored.ask = Some(journal.ask(AskKind::Score, &question, diagnosis)?);
        }
        journal.supersede_asks(scored.ask)?;
        Entry { scored, sittings }.commit(journal, &subject)
    }

    pub(crate) fn settle_score(&self, ruling: &Ruling<'_>) -> Result<Scored> {
        let subject = ruling.subject();
        let mut journal = Journal::open(self.ledger, self.thread, &subject)?;
        journal.answer(ruling)?;
        let history = subject.history_in::<Entry>(self.ledger, self.thread)?;
        let asked = history.into_iter().rfind(|entry| entry.scored.ask == Some(ruling.ask.id));
        let asked = asked.ok_or_else(|| ruling.orphaned())?.scored;
        let (outcome, reason) = match ruling.rejection {
            None => (Outcome::Commit, Reason::Approved),
            Some(why) => {
                let text = format!("Job \"{}\" was rejected: {why}", asked.title());
                journal.add(&subject.topic("rejected"), vec![finding(text)])?;
                (Outcome::SendBack, Reason::Rejected)
            }
        };
        let diagnosis = ruling.rejection.map(str::to_owned);
        let scored = Scored { outcome, reason: Some(reason), diagnosis, ask: None, ..asked };
        Entry { scored, sittings: Vec::new() }.commit(journal, &subject)
    }

    fn retries(&self, subject: &Subject) -> Result<Retries> {
        let history = subject.history_in::<Entry>(self.ledger, self.thread)?;
        Ok(Retries::of(history.iter().map(|entry| &entry.scored)))
    }
}

impl Entry {
    fn commit(self, mut journal: Journal<'_>, subject: &Subject) -> Result<Scored> {
        let Scored { outcome, reason, producer, measurement, .. } = &self.scored;
        let (errors, tests) = (subject.topic("errors"), subject.topic("tests"));
        // Tests that were not run again are not known to pass.
        if measurement.tests == CheckResult::Passed || *reason == Some(Reason::Approved) {
            journal.close(&tests, "The tests passed, or a person let the job commit")?;
        }
        match outcome {
            Outcome::Commit => {
                journal.close(&errors, "The job committed")?;
                journal.close(&subject.topic("rejected"), "The job committed")?;
            }
            Outcome::SendBack => {
                let lead = format!("Job \"{}\" was sent back. ", self.scored.title());
                journal.add(&tests, Vec::from_iter(measurement.failing_tests(&lead)))?;
                journal.replace(
                    &errors,
                    measurement.findings(&lead),
                    "A later attempt fixed it",
                )?;
            }
            Outcome::Review => {}
        }
        let (reason, producer) = (reason.map(Reason::name), producer.as_deref());
        journal.log(Heading { gate: GATE, outcome: outcome.name(), reason, producer }, &self)?;
        journal.commit()?;
        Ok(self.scored)
    }
}

impl Scored {
    /// The start of the job's text, on one line and cut between words.
    fn title(&self) -> String {
        let mut title = String::new();
        for word in self.job.split_whitespace() {
            if title.chars().count() >= TITLE_CHARS {
                return title + "…";
            }
            title += word;
            title.push(' ');
        }
        title.trim_end().to_owned()
    }
}
