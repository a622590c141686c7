//! What a job's earlier attempts mean for this one.

use std::collections::BTreeMap;

use noloss_ledger::Ledger;
use serde::{Deserialize, Serialize};

use super::{Contract, Outcome, Reason, Scored};
use crate::error::Result;
use crate::fingerprint::{Files, normalised_text};
use crate::journal::{SubjectKind, detail};
use crate::judge::JudgeCall;
use crate::step::CheckResult;

/// The gate's name in the audit.
pub(super) const GATE: &str = "score";

/// The stored detail of an outcome.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) scored: Scored,
    /// The judge's call, then the failure judge's.
    #[serde(rename = "sittings")]
    pub(super) calls: Vec<JudgeCall>,
    /// Empty in a ledger of format 1.
    #[serde(default)]
    pub(super) files: Files,
}

/// The attempts at a job, and at other jobs with the same files, in every thread and oldest first.
/// So neither a new title nor a new thread clears a failure.
pub(super) struct Earlier<'a> {
    contract: &'a Contract,
    files: &'a Files,
    entries: Vec<Entry>,
}

impl<'a> Earlier<'a> {
    pub(super) fn read(ledger: &Ledger, contract: &'a Contract, files: &'a Files) -> Result<Self> {
        let (mut earlier, mut found) = (Self { contract, files, entries: Vec::new() }, Vec::new());
        ledger.each_review(|at, seq, reviewed| {
            if SubjectKind::Job.has(&reviewed) {
                let entry = detail::<Entry>(reviewed);
                if entry
                    .as_ref()
                    .map_or(true, |it| earlier.is_same_job(it) || earlier.is_unedited(it))
                {
                    found.push(((at, seq), entry));
                }
            }
        })?;
        found.sort_by_key(|(when, _)| *when);
        earlier.entries = found.into_iter().map(|(_, entry)| entry).collect::<Result<_>>()?;
        Ok(earlier)
    }

    /// How the tests stand: failed ones stay failed until they are reported as passed.
    pub(super) fn tests(&self) -> CheckResult {
        let reports = self.entries.iter().map(|entry| entry.scored.measurement.tests);
        match reports.chain([self.contract.tests]).rfind(|&tests| tests != CheckResult::NotRun) {
            Some(CheckResult::Failed) => CheckResult::Failed,
            _ => self.contract.tests,
        }
    }

    /// Why work that would commit needs a person after all.
    pub(super) fn doubt(&self, judge: &str) -> Option<(Reason, String)> {
        self.rejection().or_else(|| self.dropped_criterion()).or_else(|| self.failed_with(judge))
    }

    fn rejection(&self) -> Option<(Reason, String)> {
        // Without files to compare, a rejection binds its job until that commits.
        let without_files = self.since_commit().filter(|entry| entry.files.is_empty());
        let answers = self.entries.iter().rev().filter(|entry| self.is_unedited(entry));
        let answers = answers.take_while(|entry| entry.scored.reason != Some(Reason::Approved));
        let rejected =
            answers.chain(without_files).find(|it| it.scored.reason == Some(Reason::Rejected))?;
        let why = rejected.scored.diagnosis.as_deref().unwrap_or_default();
        let why = format!("A person rejected this work, and no file has been edited since: {why}");
        Some((Reason::RejectedBefore, why))
    }

    fn dropped_criterion(&self) -> Option<(Reason, String)> {
        let mut latest = BTreeMap::new();
        for criterion in self.since_commit().flat_map(|entry| &entry.scored.measurement.criteria) {
            latest.entry(normalised_text(&criterion.criterion)).or_insert(criterion);
        }
        for kept in &self.contract.criteria {
            latest.remove(&normalised_text(kept));
        }
        let dropped = &latest.into_values().find(|criterion| !criterion.met)?.criterion;
        let why =
            format!("The contract leaves out a criterion that the job did not meet: {dropped}");
        Some((Reason::CriterionDropped, why))
    }

    /// Otherwise a producer could send the same files until the votes happened to pass them.
    fn failed_with(&self, judge: &str) -> Option<(Reason, String)> {
        let failed = |Entry { scored, calls, files }: &Entry| {
            files == self.files
                && calls.first().is_some_and(|call| call.judge == judge)
                && scored.measurement.failed_on_its_votes(&scored.settings)
        };
        let why = "The judge did not pass these same files before.";
        self.since_commit().any(failed).then(|| (Reason::JudgeInconsistent, why.to_owned()))
    }

    /// This job's attempts since it last committed, newest first.
    fn since_commit(&self) -> impl Iterator<Item = &Entry> {
        let attempts = self.entries.iter().rev().filter(|entry| self.is_same_job(entry));
        attempts.take_while(|entry| entry.scored.outcome != Outcome::Commit)
    }

    fn is_same_job(&self, entry: &Entry) -> bool {
        normalised_text(&entry.scored.job) == normalised_text(&self.contract.job)
    }

    fn is_unedited(&self, entry: &Entry) -> bool {
        !entry.files.is_empty()
            && !self.files.is_empty()
            && self.files.are_unedited_since(&entry.files)
    }
}
