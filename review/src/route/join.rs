//! Routing results against the handoffs in a ledger.

use noloss_ledger::gate::Gate;
use noloss_ledger::{Id, by_suffix};
use serde::{Deserialize, Serialize};

use super::decide::Dispatch;
use super::report::Report;
use super::{Role, Routed, Status, Stop, Verdict};
use crate::Gatekeeper;
use crate::error::Result;
use crate::journal::{Heading, Journal, Subject, finding};

/// The gate's name in the audit.
const GATE: &str = "route";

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
}

impl Gatekeeper<'_> {
    /// Routes a role's result, in the thread of the handoff that it cites. Text that is no result
    /// stops. A blocked routing doesn't use the handoff up, so a mended result can still be routed.
    pub fn route(&self, json: &str) -> Result<Routed> {
        let result = Report::read(json);
        let handoff = result.dispatch.as_deref().map_or(Ok(None), |id| self.handoff(id))?;
        let (id, thread) = match &handoff {
            Some(handoff) => (handoff.id.to_string(), handoff.thread.as_str()),
            None => (String::new(), self.thread),
        };
        let subject = Subject(format!("dispatch:{id}"));
        let mut journal = Journal::open(self.ledger, thread, &subject)?;
        let dispatch = handoff.as_ref().map(|it| self.dispatch(it, &subject)).transpose()?;
        let entry = Entry { routed: result.route(dispatch.as_ref()), result };
        entry.keep_findings(&mut journal)?;
        journal.log(entry.heading(), &entry)?;
        journal.commit()?;
        Ok(entry.routed)
    }

    fn dispatch(&self, handoff: &Handoff, subject: &Subject) -> Result<Dispatch> {
        let history = subject.history::<Entry>(self.ledger)?;
        let routed = history.iter().any(|past| past.detail.routed.status != Status::Blocked);
        Ok(Dispatch { accepted: handoff.accepted, role: handoff.role.clone(), routed })
    }

    /// The handoff that an id, or a unique suffix of one, stands for.
    fn handoff(&self, reference: &str) -> Result<Option<Handoff>> {
        let Some(id) = self.handoff_id(reference)? else { return Ok(None) };
        let events = self.ledger.gate_events_about(&id.to_string())?;
        Ok(events.into_iter().rev().find_map(|(thread, event)| {
            let Gate::Outcome(outcome) = event.body else { return None };
            let accepted = outcome.status == noloss_ledger::Status::Accepted;
            Some(Handoff { id, thread, accepted, role: outcome.role })
        }))
    }

    fn handoff_id(&self, reference: &str) -> Result<Option<Id>> {
        if let Ok(id) = reference.parse() {
            return Ok(Some(id));
        }
        let mut ids = Vec::new();
        self.ledger.gate_events_of_kind("outcome", |event| {
            if let Gate::Outcome(outcome) = event.body {
                ids.push(outcome.handoff);
            }
        })?;
        Ok(by_suffix(ids, reference).ok().flatten())
    }
}

impl Entry {
    fn heading(&self) -> Heading<'_> {
        let (outcome, reason) = match (self.routed.status, self.result.verdict()) {
            (Status::Blocked, _) => ("blocked", self.routed.stop_condition.map(Stop::name)),
            (_, Some(Verdict::Pass)) => ("accepted", None),
            (_, verdict) => ("returned", verdict.map(Verdict::name)),
        };
        Heading { gate: GATE, outcome, reason, producer: self.result.result_role.map(Role::name) }
    }

    /// A role's findings stay open until that role, or the Reviewer, passes the work on evidence.
    fn keep_findings(&self, journal: &mut Journal<'_>) -> Result<()> {
        let Report { result_role, evidence, blockers, replan_reason, .. } = &self.result;
        let credible = self.routed.stop_condition.is_none_or(|stop| {
            matches!(stop, Stop::Done | Stop::Blocked | Stop::NoEvidenceOwner | Stop::OutOfScope)
        });
        let Some((role, verdict)) = result_role.zip(self.result.verdict()).filter(|_| credible)
        else {
            return Ok(());
        };
        let topic = |role: Role| format!("route#{role}");
        let mut findings = Vec::new();
        if verdict != Verdict::Pass {
            let evidence = evidence.as_deref().unwrap_or("no evidence was given");
            let mut opened = finding(format!("{role} reported {verdict}: {evidence}"));
            opened.why.clone_from(replan_reason);
            findings.push(opened);
        } else if self.routed.status == Status::Pass {
            for &answered in Role::ALL.iter().filter(|&&it| it == role || role == Role::Reviewer) {
                journal.close(&topic(answered), &format!("{role} passed the work"))?;
            }
        }
        findings.extend(blockers.iter().map(|it| finding(format!("{role} is blocked by: {it}"))));
        journal.add(&topic(role), findings)
    }
}
