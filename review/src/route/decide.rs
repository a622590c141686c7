//! The routing table. Pure.

use super::report::Report;
use super::{Next, Role, Routed, Status, Stop, Verdict};
use crate::fields::one_of;

/// What the ledger knows of the handoff that a result cites.
pub(super) struct Dispatch {
    pub(super) accepted: bool,
    pub(super) role: Option<String>,
    pub(super) routed: bool,
    /// Whether this work, or later work, has been reported to fail since the handoff.
    pub(super) overtaken: bool,
    /// Whether a finding is open that this role's pass would not close.
    pub(super) others_object: bool,
}

impl Report {
    pub(super) fn route(&self, dispatch: Option<&Dispatch>) -> Routed {
        let (next_role, stop_condition, mut reason) = match self.next(dispatch) {
            Ok((role, reason)) => (Next::Role(role), None, reason.to_owned()),
            Err(stop) => (Next::Stop, Some(stop), self.explain(stop)),
        };
        let mut missing = Vec::new();
        let status = if stop_condition.is_some_and(|stop| stop != Stop::Done) {
            Status::Blocked
        } else if self.evidence.is_none() {
            missing.push("evidence".to_owned());
            reason += " Missing: `evidence`, which should say what was checked and what it showed.";
            Status::Incomplete
        } else {
            Status::Pass
        };
        Routed { next_role, reason, stop_condition, status, missing }
    }

    fn next(&self, dispatch: Option<&Dispatch>) -> Result<(Role, &'static str), Stop> {
        let role = self.result_role.filter(|_| self.problems.is_empty()).ok_or(Stop::Malformed)?;
        let dispatch = dispatch.ok_or(Stop::UnknownDispatch)?;
        dispatch.admits(role)?;
        let verdict = self.verdict().ok_or(Stop::UnknownVerdict)?;
        if self.out_of_scope {
            return Err(Stop::OutOfScope);
        }
        Ok(match verdict {
            Verdict::PatchRequired => (Role::Implementer, "The work needs a patch."),
            Verdict::ReplanRequired => (Role::CorrectionPlanner, "The plan needs correcting."),
            Verdict::MissingEvidence => {
                let owner = self.evidence_owner.as_ref().and_then(|owner| owner.parse().ok());
                (owner.ok_or(Stop::NoEvidenceOwner)?, "Evidence is missing, and this role owns it.")
            }
            Verdict::Pass if !self.blockers.is_empty() => return Err(Stop::PassWithBlockers),
            Verdict::Pass if dispatch.overtaken => return Err(Stop::Overtaken),
            Verdict::Pass => {
                let end = if dispatch.others_object { Stop::OpenFindings } else { Stop::Done };
                let named = self.next_role.as_ref().filter(|role| *role != "stop").ok_or(end)?;
                let next = named.parse().map_err(|_| Stop::UnknownRole)?;
                (next, "The work passed, and the result names this role next.")
            }
            Verdict::Blocked if self.replan_reason.is_some() => {
                (Role::Planner, "The work is blocked, and the result gives a reason to plan again.")
            }
            Verdict::Blocked => return Err(Stop::Blocked),
        })
    }

    fn explain(&self, stop: Stop) -> String {
        let roles = one_of(Role::ALL);
        match stop {
            Stop::Done => "The work passed, and the result names no next role.".to_owned(),
            Stop::Malformed => format!("The result is malformed: {}.", self.problems.join("; ")),
            Stop::UnknownDispatch => {
                "`dispatch` names no single handoff; `noloss handoffs` lists them.".to_owned()
            }
            Stop::NotAccepted => "The handoff was not accepted, so it gave out no work.".to_owned(),
            Stop::WrongRole => "The handoff was to another role than `result_role`.".to_owned(),
            Stop::AlreadyRouted => "A result of this handoff has been routed already.".to_owned(),
            Stop::UnknownVerdict => format!("`verdict` must be exactly {}.", one_of(Verdict::ALL)),
            Stop::PassWithBlockers => "The result passes the work, but lists blockers.".to_owned(),
            Stop::Overtaken => "A failure has been reported since the handoff, so its pass is out of date; hand the work off again.".to_owned(),
            Stop::OpenFindings => "Another role's finding is open, so the work is not done; name the Reviewer as `next_role`.".to_owned(),
            Stop::OutOfScope => "The result says that the work is out of scope.".to_owned(),
            Stop::NoEvidenceOwner => {
                format!("Evidence is missing, and `evidence_owner` is not {roles}.")
            }
            Stop::UnknownRole => format!("`next_role` is not {roles}."),
            Stop::Blocked => "The work is blocked, and there is no `replan_reason`.".to_owned(),
        }
    }
}

impl Dispatch {
    fn admits(&self, role: Role) -> Result<(), Stop> {
        match self {
            Self { accepted: false, .. } => Err(Stop::NotAccepted),
            Self { role: Some(given), .. } if !role.is_called(given) => Err(Stop::WrongRole),
            Self { routed: true, .. } => Err(Stop::AlreadyRouted),
            _ => Ok(()),
        }
    }
}
