//! Routing a role's result to the next role. The answer is one role or stop, in fixed words that
//! quote nothing of the result, so it names no engine and no path.

mod apply;
mod decide;
mod report;

use noloss_ledger::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use report::schema;

words! {
    /// A role in the pipeline.
    Role {
        /// Decides what to do.
        Planner = "Planner",
        /// Does it.
        Implementer = "Implementer",
        /// Checks it.
        Reviewer = "Reviewer",
        /// Plans again when the plan was wrong.
        CorrectionPlanner = "Correction Planner",
    }
}

impl Role {
    /// Whether this role's pass closes the other's findings.
    fn answers_for(self, other: Self) -> bool {
        self == other || self == Self::Reviewer
    }

    /// Whether a name from the settings, such as `correction-planner`, stands for this role.
    pub(crate) fn is_called(self, name: &str) -> bool {
        let letters = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        letters(name) == letters(self.name())
    }
}

words! {
    /// A role's verdict on the work. No other spelling is one.
    Verdict {
        /// It is good.
        Pass = "PASS",
        /// The plan is right and the work is not.
        PatchRequired = "PATCH_REQUIRED",
        /// The plan is wrong.
        ReplanRequired = "REPLAN_REQUIRED",
        /// It can't be told without more evidence.
        MissingEvidence = "MISSING_EVIDENCE",
        /// It can't go on.
        Blocked = "BLOCKED",
    }
}

words! {
    /// How the routing went, whatever the verdict on the work.
    Status {
        /// A route was chosen.
        Pass = "PASS",
        /// A route was chosen on thin evidence.
        Incomplete = "INCOMPLETE",
        /// No route could be chosen.
        Blocked = "BLOCKED",
    }
}

words! {
    /// Why nobody gets the work next.
    Stop {
        /// It passed, and no next role is named.
        Done = "done",
        /// The result is not in the form of one.
        Malformed = "malformed-result",
        /// It cites no handoff of this project.
        UnknownDispatch = "unknown-dispatch",
        /// Its handoff was not accepted.
        NotAccepted = "dispatch-not-accepted",
        /// Its handoff was to another role.
        WrongRole = "wrong-role",
        /// A result of its handoff was routed before.
        AlreadyRouted = "already-routed",
        /// Its verdict is none of the five.
        UnknownVerdict = "unknown-verdict",
        /// It passes the work, and lists blockers.
        PassWithBlockers = "pass-with-blockers",
        /// It passes work of which a failure has been reported since the handoff.
        Overtaken = "pass-overtaken",
        /// It would end the work while another role's finding is open.
        OpenFindings = "open-findings",
        /// It says that the work is out of scope.
        OutOfScope = "out-of-scope",
        /// Evidence is missing, and no role is named as its owner.
        NoEvidenceOwner = "no-evidence-owner",
        /// What it names as the next role is none.
        UnknownRole = "unknown-role",
        /// The work is blocked, with no reason to plan again.
        Blocked = "blocked",
    }
}

/// One role, or stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Next {
    /// Nobody.
    Stop,
    /// This role.
    #[serde(untagged)]
    Role(Role),
}

/// Who gets the work next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Routed {
    /// A role, or `stop`.
    pub next_role: Next,
    /// Why.
    pub reason: String,
    /// What stopped it; null if a role is next.
    pub stop_condition: Option<Stop>,
    /// How the routing went.
    pub status: Status,
    /// The fields that an incomplete result left blank.
    pub missing: Vec<String>,
}
