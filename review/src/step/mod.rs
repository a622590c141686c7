//! A reviewer's typed decision on one step. It is checked before it counts, and it authorises no
//! side effect: all that it can do is open and close items, and ask a person.

mod apply;
mod review;

use noloss_ledger::{Id, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use review::schema;

words! {
    /// What a review comes to.
    Decision {
        /// The step is done.
        StepComplete = "step_complete",
        /// The step is done, and the next one is opened as work.
        ApproveNextStep = "approve_next_step",
        /// The work, or the review itself, must change.
        ChangesRequired = "changes_required",
        /// A person must answer the question in `notes`.
        EscalateHuman = "escalate_human",
    }
}

words! {
    /// A check that a review gives evidence of.
    CheckKind {
        /// The tests.
        Tests = "tests",
        /// The linter.
        Lint = "lint",
        /// The type checker.
        Typecheck = "typecheck",
    }
}

words! {
    /// How a check ended.
    CheckResult {
        /// It ran and passed.
        Passed = "passed",
        /// It ran and failed.
        Failed = "failed",
        /// It did not run, which is never a pass.
        NotRun = "not_run",
    }
}

/// A review, once checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Checked {
    /// The reviewer's decision, or `changes_required` if there are problems.
    pub decision: Decision,
    /// The step, if the review names one.
    pub step_id: Option<String>,
    /// The step that was opened as work.
    pub next_step_id: Option<String>,
    /// Why the review can't stand as it was written.
    pub problems: Vec<String>,
    /// What the reviewer wants changed.
    pub changes: Vec<String>,
    /// The ask, if there is a question for a person.
    pub ask: Option<Id>,
}

/// A person's answer to a reviewer's question. It completes no step: the next review does that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Answered {
    /// The step.
    pub step_id: String,
    /// The question.
    pub question: String,
    /// Whether the person said yes, which is carried as a decision. A no is carried as a finding.
    pub approved: bool,
    /// Why not.
    pub reason: Option<String>,
}
