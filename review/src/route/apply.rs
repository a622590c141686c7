//! Routing results against the handoffs in a ledger.

use std::ops::ControlFlow::{Break, Continue};

use noloss_ledger::gate::Gate;
use noloss_ledger::{Id, Order, by_suffix};
use serde::{Deserialize, Serialize};

use super::decide::Dispatch;
use super::report::Report;
use super::{Role, Routed, Status, Stop, Verdict};
use crate::Gatekeeper;
use crate::audit::BLOCKED;
use crate::error::Result;
use crate::journal::{AuditLabels, Journal, Subject, detail, finding};
use crate::record::Outcome;

/// The gate's name in the audit.
const GATE: &str = "route";

/// What begins the subject of every result.
const DISPATCH: &str = "dispatch:";

/// The stored detail of an outcome.
#[derive(Serialize, Deserialize)]
struct Entry {
    routed: Routed,
    result: Report,
}

/// A handoff's last outcome.
struct Handoff {
    id: Id,
    thread: String,
    accepted: bool,
    role: Option<String>,
    /// How many events the thread had.
    seq: u64,
}

impl Gatekeeper<'_> {
    /// Routes a role's result, in the thread of the handoff that it cites. Text that is no result
    /// stops. A blocked routing doesn't use the handoff up, so a corrected result can still be routed.
    pub fn route(&self, json: &str) -> Result<Routed> {
        let result = Report::read(json);
        let handoff = result.dispatch.as_deref().map_or(Ok(None), |id| self.handoff(id))?;
        let (id, thread) = match &handoff {
            Some(handoff) => (handoff.id.to_string(), handoff.thread.as_str()),
            None => (String::new(), self.thread),
        };
        let subject = Subject(format!("{DISPATCH}{id}"));
        let mut journal = Journal::open(self.ledger, thread, &subject)?;
        let dispatch = handoff
            .as_ref()
            .map(|it| self.dispatch(it, &subject, &journal, result.result_role))
            .transpose()?;
        let entry = Entry { routed: result.route(dispatch.as_ref()), result };
        entry.keep_findings(&mut journal)?;
        journal.log(entry.labels(), &entry)?;
        journal.commit()?;
        Ok(entry.routed)
    }

    fn dispatch(
        &self,
        handoff: &Handoff,
        subject: &Subject,
        journal: &Journal<'_>,
        role: Option<Role>,
    ) -> Result<Dispatch> {
        let history = subject.history::<Entry>(self.ledger)?;
        let routed = history.iter().any(|past| past.detail.routed.status != Status::Blocked);
        let mut others_object = false;
        for &other in
            Role::ALL.iter().filter(|&&other| !role.is_some_and(|role| role.answers_for(other)))
        {
            others_object |= !journal.items(&topic(other))?.is_empty();
        }
        let (accepted, role) = (handoff.accepted, handoff.role.clone());
        Ok(Dispatch {
            accepted,
            role,
            routed,
            overtaken: self.is_overtaken(handoff)?,
            others_object,
        })
    }

    /// Whether a failure was reported after this handoff, of work no older than its own.
    fn is_overtaken(&self, handoff: &Handoff) -> Result<bool> {
        let mut results = Vec::new();
        self.ledger.gate_events(
            &self.ledger.thread(&handoff.thread)?,
            Order::NewestFirst,
            |event| {
                match event.body {
                    Gate::Outcome(outcome) if outcome.handoff == handoff.id => return Break(()),
                    Gate::Reviewed(reviewed) => results.push(reviewed),
                    _ => {}
                }
                Continue(())
            },
        )?;
        for reviewed in results {
            let Some(id) = reviewed.subject.strip_prefix(DISPATCH).map(str::to_owned) else {
                continue;
            };
            if detail::<Entry>(reviewed)?.reports_a_failure()
                && self.handoff(&id)?.is_some_and(|failed| failed.seq >= handoff.seq)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The handoff that an id, or a unique suffix of one, stands for.
    fn handoff(&self, reference: &str) -> Result<Option<Handoff>> {
        let Some(id) = self.handoff_id(reference)? else { return Ok(None) };
        let events = self.ledger.gate_events_about(&id.to_string())?;
        Ok(events.into_iter().rev().find_map(|(thread, event)| {
            let Gate::Outcome(outcome) = event.body else { return None };
            let accepted = outcome.status == noloss_ledger::Status::Accepted;
            Some(Handoff { id, thread, accepted, role: outcome.role, seq: outcome.head.seq })
        }))
    }

    fn handoff_id(&self, reference: &str) -> Result<Option<Id>> {
        if let Ok(id) = reference.parse() {
            return Ok(Some(id));
        }
        let mut ids = Vec::new();
        self.ledger.each_outcome(|outcome| ids.push(outcome.handoff))?;
        Ok(by_suffix(ids, reference).ok().flatten())
    }
}

impl Entry {
    fn labels(&self) -> AuditLabels<'_> {
        let (outcome, reason) = match (self.routed.status, self.result.verdict()) {
            (Status::Blocked, _) => (BLOCKED, self.routed.stop_condition.map(Stop::name)),
            (_, Some(Verdict::Pass)) => (Outcome::Accepted.name(), None),
            (_, verdict) => (Outcome::Returned.name(), verdict.map(Verdict::name)),
        };
        AuditLabels {
            gate: GATE,
            outcome,
            reason,
            producer: self.result.result_role.map(Role::name),
        }
    }

    /// The role and its verdict, if the result is well-formed and its handoff was that role's.
    fn credible(&self) -> Option<(Role, Verdict)> {
        let is_credible = self.routed.stop_condition.is_none_or(|stop| {
            use Stop::{Blocked, Done, NoEvidenceOwner, OutOfScope, PassWithBlockers};
            matches!(stop, Done | Blocked | NoEvidenceOwner | OutOfScope | PassWithBlockers)
        });
        self.result.result_role.zip(self.result.verdict()).filter(|_| is_credible)
    }

    fn reports_a_failure(&self) -> bool {
        self.credible()
            .is_some_and(|(_, it)| it != Verdict::Pass || !self.result.blockers.is_empty())
    }

    /// A role's findings stay open until that role, or the Reviewer, passes the work on evidence.
    fn keep_findings(&self, journal: &mut Journal<'_>) -> Result<()> {
        let Report { evidence, blockers, replan_reason, .. } = &self.result;
        let Some((role, verdict)) = self.credible() else { return Ok(()) };
        let mut findings = Vec::new();
        if verdict != Verdict::Pass {
            let evidence = evidence.as_deref().unwrap_or("no evidence was given");
            let mut opened = finding(format!("{role} reported {verdict}: {evidence}"));
            opened.why.clone_from(replan_reason);
            findings.push(opened);
        } else if self.routed.status == Status::Pass {
            for &answered in Role::ALL.iter().filter(|&&it| role.answers_for(it)) {
                journal.close(&topic(answered), &format!("{role} passed the work"))?;
            }
        }
        findings.extend(blockers.iter().map(|it| finding(format!("{role} is blocked by: {it}"))));
        journal.add(&topic(role), findings)
    }
}

fn topic(role: Role) -> String {
    format!("route#{role}")
}
