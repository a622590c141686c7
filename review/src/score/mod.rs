//! Scoring a job's work against its criteria, and deciding whether it commits, goes back or goes
//! to a person. "Commit" is a verdict: nothing here runs git.

mod apply;
mod contract;
mod decide;
mod earlier;
mod lint;
mod measure;

use noloss_ledger::{Id, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use contract::Contract;
pub use decide::{Advice, Triage};
pub use measure::{Criterion, Measurement, Vote};

use crate::ScoreSettings;

words! {
    /// What becomes of scored work.
    Outcome {
        /// It is good enough.
        Commit = "commit",
        /// Its producer is to try again.
        SendBack = "send_back",
        /// A person decides.
        Review = "review",
    }
}

words! {
    /// Why work did not simply commit.
    Reason {
        /// Its tests failed.
        TestsFailed = "tests-failed",
        /// A check on one of its files failed.
        CheckFailed = "check-failed",
        /// Too few criteria are met.
        LowScore = "low-score",
        /// The runs' scores are too far apart.
        JudgesDisagree = "judges-disagree",
        /// The judge failed, or could not be read.
        JudgeFailed = "judge-failed",
        /// None of its files is text, so the judge saw nothing.
        NothingToJudge = "nothing-to-judge",
        /// A person rejected these files, and none has been edited since.
        RejectedBefore = "rejected-before",
        /// The same judge did not pass the same files before.
        JudgeInconsistent = "judge-inconsistent",
        /// A criterion that it failed is no longer in the contract.
        CriterionDropped = "criterion-dropped",
        /// The settings ask for a person on every job.
        AlwaysAsk = "always-ask",
        /// It failed, and there is no failure judge.
        NoFailureJudge = "no-failure-judge",
        /// The failure judge failed, or could not be read.
        FailureJudgeFailed = "failure-judge-failed",
        /// The failure judge parked it.
        Parked = "parked",
        /// The failure judge was not sure enough of a retry.
        LowConfidence = "low-confidence",
        /// It has no fewer errors than when it was last sent back.
        NotShrinking = "not-shrinking",
        /// It has been sent back as often as it may be.
        RetriesUsed = "retries-used",
        /// A person approved it.
        Approved = "approved",
        /// A person rejected it.
        Rejected = "rejected",
    }
}

/// The outcome of scoring, as it is also stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Scored {
    /// What becomes of the work.
    pub outcome: Outcome,
    /// Why, unless it simply committed.
    pub reason: Option<Reason>,
    /// The reason in words, with all that failed.
    pub diagnosis: Option<String>,
    /// The job.
    pub job: String,
    /// Whose work it is.
    pub producer: Option<String>,
    /// What the judge and the checks found.
    #[serde(flatten)]
    pub measurement: Measurement,
    /// How often the job had been sent back since it last committed or a person answered for it.
    pub retries: u32,
    /// What the failure judge said.
    pub triage: Option<Triage>,
    /// The numbers that it was held to.
    pub settings: ScoreSettings,
    /// The ask, if a person decides.
    pub ask: Option<Id>,
}
