//! What a job's earlier attempts mean for this one.

use std::collections::{BTreeMap, BTreeSet};

use noloss_ledger::Ledger;
use serde::{Deserialize, Serialize};

use super::{Contract, Outcome, Reason, Scored};
use crate::Workspace;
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
    /// Where those were. Empty in a ledger of format 1.
    #[serde(default)]
    pub(super) paths: Vec<String>,
}

impl Entry {
    fn is_job(&self, job: &str) -> bool {
        normalised_text(&self.scored.job) == normalised_text(job)
    }

    /// Whether it had every file of `other`, as they were or edited.
    fn covers(&self, other: &Self) -> bool {
        (!other.files.is_empty() && self.files.include(&other.files))
            || (!other.paths.is_empty() && other.paths.iter().all(|it| self.paths.contains(it)))
    }
}

/// The attempts at a job, and at other jobs that share a file with it, in every thread and oldest first.
/// So neither a new title nor a new thread clears a failure.
pub(super) struct Earlier<'a> {
    contract: &'a Contract,
    files: &'a Files,
    workspace: &'a dyn Workspace,
    entries: Vec<Entry>,
}

impl<'a> Earlier<'a> {
    pub(super) fn read(
        ledger: &Ledger,
        contract: &'a Contract,
        files: &'a Files,
        workspace: &'a dyn Workspace,
    ) -> Result<Self> {
        let (mut earlier, mut found) =
            (Self { contract, files, workspace, entries: Vec::new() }, Vec::new());
        ledger.each_review(|at, seq, reviewed| {
            if SubjectKind::of(&reviewed.subject) == Some(SubjectKind::Job) {
                let entry = detail::<Entry>(reviewed);
                if entry
                    .as_ref()
                    .map_or(true, |it| earlier.is_same_job(it) || it.files.share_one_with(files))
                {
                    found.push(((at, seq), entry));
                }
            }
        })?;
        found.sort_by_key(|(when, _)| *when);
        earlier.entries = found.into_iter().map(|(_, entry)| entry).collect::<Result<_>>()?;
        Ok(earlier)
    }

    /// How the tests stand: failed ones stay failed until they are reported as passed, for that job
    /// or for all its files.
    pub(super) fn tests(&self) -> CheckResult {
        let failed = |entry: &Entry| {
            entry.scored.measurement.tests == CheckResult::Failed
                && (self.is_same_job(entry) || self.is_unedited(entry))
        };
        let passed = |later: &Entry, failed: &Entry| {
            later.scored.measurement.tests == CheckResult::Passed
                && (self.is_same_job(later)
                    || later.is_job(&failed.scored.job)
                    || later.covers(failed))
        };
        match self.contract.tests {
            CheckResult::NotRun if self.standing(failed, passed).next().is_some() => {
                CheckResult::Failed
            }
            reported => reported,
        }
    }

    /// Why work that would commit needs a person after all.
    pub(super) fn doubt(&self, judge: &str) -> Result<Option<(Reason, String)>> {
        Ok(self
            .rejection()?
            .or_else(|| self.dropped_criterion())
            .or_else(|| self.failed_with(judge)))
    }

    /// The attempts that are `faulted` and that no later one `clears`, newest first.
    fn standing(
        &self,
        faulted: impl Fn(&Entry) -> bool,
        clears: impl Fn(&Entry, &Entry) -> bool,
    ) -> impl Iterator<Item = &Entry> {
        let stands = move |&(place, entry): &(usize, &Entry)| {
            faulted(entry) && !self.entries[place + 1..].iter().any(|later| clears(later, entry))
        };
        self.entries.iter().enumerate().rev().filter(stands).map(|(_, entry)| entry)
    }

    fn rejection(&self) -> Result<Option<(Reason, String)>> {
        let is_rejection = |entry: &Entry| entry.scored.reason == Some(Reason::Rejected);
        let approves = |later: &Entry, rejected: &Entry| {
            later.scored.reason == Some(Reason::Approved)
                && (later.files.include(&rejected.files)
                    || (self.is_same_job(later) && self.is_unedited(later)))
        };
        // Without files to compare, a rejection binds its job until that commits.
        let mut rejected = self.since_commit().find(|it| it.files.is_empty() && is_rejection(it));
        for entry in self.standing(is_rejection, approves) {
            if self.is_unedited(entry) || self.is_sent_again(entry)? {
                rejected = Some(entry);
                break;
            }
        }
        Ok(rejected.map(|entry| {
            let why = entry.scored.diagnosis.as_deref().unwrap_or_default();
            let why =
                format!("A person rejected this work, and no file has been edited since: {why}");
            (Reason::RejectedBefore, why)
        }))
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
        let failed = |Entry { scored, calls, files, .. }: &Entry| {
            files == self.files
                && calls.first().is_some_and(|call| call.judge == judge)
                && scored.measurement.failed_on_its_votes(&scored.settings)
        };
        let why = "The judge did not pass these same files before.";
        // Once that has been put to a person, listing another file doesn't take it from them.
        let doubted = |it: &Entry| {
            it.scored.reason == Some(Reason::JudgeInconsistent) && self.is_unedited(it)
        };
        self.since_commit()
            .any(|it| failed(it) || doubted(it))
            .then(|| (Reason::JudgeInconsistent, why.to_owned()))
    }

    /// This job's attempts since it last committed, newest first.
    fn since_commit(&self) -> impl Iterator<Item = &Entry> {
        let attempts = self.entries.iter().rev().filter(|entry| self.is_same_job(entry));
        attempts.take_while(|entry| entry.scored.outcome != Outcome::Commit)
    }

    /// The same files under the same criteria are the same job, whatever its title.
    fn is_same_job(&self, entry: &Entry) -> bool {
        let has_same_criteria = || {
            let earlier = entry.scored.measurement.criteria.iter().map(|it| &it.criterion);
            BTreeSet::from_iter(earlier.map(|it| normalised_text(it)))
                == BTreeSet::from_iter(self.contract.criteria.iter().map(|it| normalised_text(it)))
        };
        entry.is_job(&self.contract.job)
            || (!self.files.is_empty() && entry.files == *self.files && has_same_criteria())
    }

    /// Whether this job lists some of that attempt's files again, and all are as they were.
    fn is_sent_again(&self, entry: &Entry) -> Result<bool> {
        Ok(self.is_same_job(entry)
            && entry.files.share_one_with(self.files)
            && entry.files.are_still_at(self.workspace, &entry.paths)?)
    }

    fn is_unedited(&self, entry: &Entry) -> bool {
        !entry.files.is_empty()
            && !self.files.is_empty()
            && self.files.are_unedited_since(&entry.files)
    }
}
