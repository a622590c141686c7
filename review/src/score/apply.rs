//! Scoring work into a ledger.

use noloss_ledger::{AskKind, Hash};

use super::decide::{Decision, Retries};
use super::earlier::{Earlier, Entry, GATE};
use super::measure::Work;
use super::{Contract, Outcome, Reason, Scored};
use crate::error::Result;
use crate::fingerprint::{Files, normalised_text};
use crate::journal::{AuditLabels, Journal, PersonsAnswer, Subject, SubjectKind, finding};
use crate::judge::consult_once;
use crate::step::CheckResult;
use crate::{Gatekeeper, Judge, Workspace};

/// How much of a job's text names it in a finding or a question.
const TITLE_CHARS: usize = 80;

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
        let subject = Subject::new(self.ledger, SubjectKind::Job, job);
        let mut work = Work::gather(contract, workspace, settings)?;
        work.redact(self.ledger);
        let (files, has_text) = (Files::of(workspace, &contract.files)?, work.has_text);
        let earlier = || Earlier::read(self.ledger, contract, &files, workspace);
        let (measurement, call) = work.measure(contract, earlier()?.tests(), judge, settings)?;
        let (mut calls, mut triage) = (vec![call], None);
        if let Some(judge) = failure_judge.filter(|_| measurement.needs_triage(settings)) {
            let request = measurement.triage_request(job, &self.retries(&subject)?, settings);
            let (answer, call) = consult_once(judge, request)?;
            calls.push(call);
            triage = Some(answer);
        }

        // The history is read again under the lock, since another attempt may have ended.
        let mut journal = Journal::open(self.ledger, self.thread, &subject)?;
        let retries = self.retries(&subject)?;
        let unseen = || (Reason::NothingToJudge, "The judge was shown no file's text.".to_owned());
        let doubt = earlier()?.doubt(&calls[0].judge)?.or_else(|| (!has_text).then(unseen));
        let Decision { outcome, why } =
            measurement.decide(doubt, triage.as_ref(), &retries, settings);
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
            // A person's answer is about the files that there were when they were asked.
            let last = subject.history_in::<Entry>(self.ledger, self.thread)?.pop();
            if last.is_some_and(|last| last.files != files) {
                journal.supersede_asks(None)?;
            }
            scored.ask = Some(journal.ask(AskKind::Score, &question, diagnosis)?);
        }
        journal.supersede_asks(scored.ask)?;
        Entry { scored, calls, files, paths: contract.files.clone() }.commit(journal, &subject)
    }

    pub(crate) fn settle_score(&self, given: &PersonsAnswer<'_>) -> Result<Scored> {
        let subject = given.subject();
        let mut journal = Journal::open(self.ledger, self.thread, &subject)?;
        journal.answer(given)?;
        let history = subject.history_in::<Entry>(self.ledger, self.thread)?;
        let asked = history.into_iter().rfind(|entry| entry.scored.ask == Some(given.ask.id));
        let Entry { scored: asked, files, paths, .. } = asked.ok_or_else(|| given.orphaned())?;
        let (outcome, reason) = match given.rejection {
            None => (Outcome::Commit, Reason::Approved),
            Some(why) => {
                let text = format!("Job \"{}\" was rejected: {why}", asked.title());
                journal.add(&subject.topic("rejected"), vec![finding(text)])?;
                (Outcome::SendBack, Reason::Rejected)
            }
        };
        let diagnosis = given.rejection.map(str::to_owned);
        let scored = Scored { outcome, reason: Some(reason), diagnosis, ask: None, ..asked };
        Entry { scored, calls: Vec::new(), files, paths }.commit(journal, &subject)
    }

    fn retries(&self, subject: &Subject) -> Result<Retries> {
        let history = subject.history_in::<Entry>(self.ledger, self.thread)?;
        Ok(Retries::of(history.iter().map(|entry| &entry.scored)))
    }
}

impl Entry {
    fn commit(self, mut journal: Journal<'_>, subject: &Subject) -> Result<Scored> {
        let Scored { outcome, reason, producer, measurement, .. } = &self.scored;
        let lead = format!("Job \"{}\". ", self.scored.title());
        let tests = subject.topic("tests");
        journal.add(&tests, Vec::from_iter(measurement.failing_tests(&lead)))?;
        if measurement.tests == CheckResult::Passed {
            journal.close(&tests, "The tests passed")?;
        }
        if *outcome != Outcome::Review {
            let fixed = "A later attempt fixed it";
            journal.replace(&subject.topic("errors"), measurement.failing_checks(&lead), fixed)?;
            // Each criterion has its own topic, so that its finding closes only when it is met.
            for criterion in &measurement.criteria {
                let name = Hash::of(normalised_text(&criterion.criterion).as_bytes());
                let topic = subject.topic(&format!("criterion/{name:.16}"));
                journal.replace(&topic, Vec::from_iter(criterion.finding(&lead)), fixed)?;
            }
        }
        if *outcome == Outcome::Commit {
            journal.close(&subject.topic("rejected"), "The job committed")?;
        }
        let (reason, producer) = (reason.map(Reason::name), producer.as_deref());
        journal
            .log(AuditLabels { gate: GATE, outcome: outcome.name(), reason, producer }, &self)?;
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
