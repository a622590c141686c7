//! The decision on one write. It is pure: it asks for a judge's opinion by returning the request.

use std::collections::HashMap;

use jiff::Timestamp;
use noloss_engines::Request;
use noloss_ledger::Hash;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::gates::{Gate, Judging};
use super::history::History;
use super::patch::{Field, same};
use super::require::Requirement;
use super::sampling::{Sample, TrackRecord};
use super::verdict::{self, Doubt};
use super::{Failure, Opinion, Outcome, ReasonCode, Record, Verdict, criteria};
use crate::fingerprint;
use crate::judge::{JudgeCall, NoAnswer};
use crate::{GateSettings, Share};

/// A transition through one gate, with all that is needed to settle or undo it later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Transition {
    pub(super) gate: String,
    pub(super) producer: String,
    pub(super) field: Field,
    pub(super) from: Value,
    pub(super) to: Value,
    require: Vec<Requirement>,
}

impl Transition {
    /// A record that is gated again keeps the `from` of its pass, which a refusal goes back to.
    fn new(gate: &Gate, history: &History, before: &Record, after: &Record) -> Self {
        let field = gate.when.field.clone();
        let from = match same(field.of(before), field.of(after)) {
            true => {
                history.last_pass(Some(&gate.name)).map_or(Value::Null, |(it, _)| it.from.clone())
            }
            false => field.of(before).clone(),
        };
        Self {
            gate: gate.name.clone(),
            producer: gate.producer.clone(),
            from,
            to: field.of(after).clone(),
            field,
            require: gate.require.clone(),
        }
    }

    /// The return of a record that doesn't meet the requirements.
    pub(super) fn unmet(&self, record: &Record, now: Timestamp) -> Option<Decision> {
        let failed: Vec<_> = self.require.iter().filter_map(|it| it.check(record, now)).collect();
        (!failed.is_empty()).then(|| self.decided(Basis::Unmet { failed }))
    }

    /// The digest of all of a record but the guarded field.
    fn whole(&self, record: &Record) -> Hash {
        fingerprint::of_value(&self.field.reset(record.clone(), &Value::Null).into())
    }

    /// The digest of a record's required fields and criteria or, if it has neither, of the whole.
    pub(super) fn essentials(&self, record: &Record) -> Hash {
        let required =
            self.require.iter().map(|it| (it.field.to_string(), it.field.of(record).clone()));
        let (required, criteria): (Record, _) = (required.collect(), criteria::of(record));
        if required.is_empty() && criteria.is_empty() {
            return self.whole(record);
        }
        fingerprint::of_value(&json!({"required": required, "criteria": criteria}))
    }

    pub(super) fn decided(&self, basis: Basis) -> Decision {
        Decision { transition: self.clone(), basis, judgement: None }
    }
}

/// What one gate decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Decision {
    #[serde(rename = "crossing")]
    pub(super) transition: Transition,
    #[serde(rename = "ground")]
    pub(super) basis: Basis,
    #[serde(rename = "hearing")]
    judgement: Option<Judgement>,
}

/// The terms on which a gate that has a judge decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Judgement {
    sample: Sample,
    escalate_below: Share,
    #[serde(rename = "sitting")]
    call: Option<JudgeCall>,
    opinion: Option<Opinion>,
    /// The digest of the record that was judged.
    record: Option<Hash>,
}

impl Judgement {
    /// Which judge gave an opinion, and on which record.
    fn identity(&self) -> Option<(&str, Hash)> {
        self.opinion.as_ref()?;
        Some((&self.call.as_ref()?.judge, self.record?))
    }
}

/// What a decision rests on, which fixes its outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub(super) enum Basis {
    /// The requirements are met, and the gate has no judge.
    Met,
    NotSampled,
    Judged,
    Approved {
        who: String,
    },
    Unmet {
        failed: Vec<Failure>,
    },
    Faulted {
        by: Reviewer,
        code: ReasonCode,
        why: String,
    },
    /// It was sent again as it was when it was rejected.
    StillRejected {
        code: ReasonCode,
        why: String,
    },
    Doubted {
        doubt: Doubt,
        why: String,
    },
}

/// Who found fault with a record that met the requirements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reviewer {
    Judge,
    Person,
    /// Whoever got the record next.
    #[serde(rename = "next_seat")]
    Recipient,
}

impl Basis {
    pub(super) fn faulted(by: Reviewer, reason: &str) -> Self {
        Self::Faulted { by, code: ReasonCode::leading(reason), why: reason.to_owned() }
    }

    pub(super) fn outcome(&self) -> Outcome {
        match self {
            Self::Met | Self::NotSampled | Self::Judged | Self::Approved { .. } => {
                Outcome::Accepted
            }
            Self::Unmet { .. } | Self::Faulted { .. } | Self::StillRejected { .. } => {
                Outcome::Returned
            }
            Self::Doubted { .. } => Outcome::Escalated,
        }
    }

    pub(super) fn code(&self) -> Option<ReasonCode> {
        match self {
            Self::Unmet { .. } => Some(ReasonCode::MissingEvidence),
            Self::Faulted { code, .. } | Self::StillRejected { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// What `audit` counts it under.
    pub(super) fn reason(&self) -> Option<&'static str> {
        match self {
            Self::NotSampled => Some("not-sampled"),
            Self::Approved { .. } => Some("approved"),
            Self::Doubted { doubt, .. } => Some(doubt.name()),
            _ => self.code().map(ReasonCode::name),
        }
    }

    /// Each thing that is wrong or in doubt, in words.
    pub(super) fn complaints(&self) -> Vec<String> {
        match self {
            Self::Unmet { failed } => {
                failed.iter().map(|it| format!("`{}`: {}", it.field, it.message)).collect()
            }
            Self::Faulted { code, why, .. } if why.starts_with(code.name()) => vec![why.clone()],
            Self::Faulted { code, why, .. } => vec![format!("{code}: {why}")],
            Self::StillRejected { why, .. } => {
                vec![format!("it has not changed since it was rejected: {why}")]
            }
            Self::Doubted { why, .. } => vec![why.clone()],
            _ => Vec::new(),
        }
    }
}

/// What the judge answered, by prompt. An answer holds only for the record that it was about.
pub(super) type Opinions = HashMap<String, (Result<Opinion, NoAnswer>, Option<JudgeCall>)>;

/// A write that is yet to be decided.
pub(super) struct Proposal<'a> {
    pub(super) name: &'a str,
    pub(super) history: &'a History,
    pub(super) before: &'a Record,
    pub(super) after: &'a Record,
    pub(super) now: Timestamp,
    pub(super) settings: &'a GateSettings,
    pub(super) answered: &'a Opinions,
}

impl Proposal<'_> {
    /// The decisions of the gates that fired, or the request that must be answered first.
    ///
    /// No judge is asked until every gate's requirements are met, nor after one returns the record.
    pub(super) fn decide(&self, fired: &[(&Gate, TrackRecord)]) -> Result<Vec<Decision>, Request> {
        let transition = |gate| Transition::new(gate, self.history, self.before, self.after);
        let unmet =
            fired.iter().filter_map(|(gate, _)| transition(gate).unmet(self.after, self.now));
        let unmet: Vec<_> = unmet.collect();
        if !unmet.is_empty() {
            return Ok(unmet);
        }
        if let Some(decision) = self.rejected_as_it_is(fired) {
            return Ok(vec![decision]);
        }
        let mut decisions = Vec::new();
        for &(gate, track_record) in fired {
            let transition = transition(gate);
            let (mut basis, judgement) = match &gate.judge {
                Some(judging) => self.judge(gate, &transition, judging, track_record)?,
                None => (Basis::Met, None),
            };
            if basis.outcome() == Outcome::Accepted
                && let Some(doubt) = self.earlier_doubt(&transition, judgement.as_ref())
            {
                basis = doubt;
            }
            let decision = Decision { transition, basis, judgement };
            if decision.basis.outcome() == Outcome::Returned {
                return Ok(vec![decision]);
            }
            decisions.push(decision);
        }
        Ok(decisions)
    }

    /// The rejection of this very record, which stands whatever a judge would say. It also binds
    /// the transition if the gate has been renamed or removed.
    fn rejected_as_it_is(&self, fired: &[(&Gate, TrackRecord)]) -> Option<Decision> {
        self.history.rejections().into_iter().rev().find_map(|(decision, rejected)| {
            let Transition { gate, field, to, .. } = &decision.transition;
            let applies = fired.iter().any(|(fired, _)| fired.name == *gate)
                || (same(field.of(self.after), to) && !same(field.of(self.before), to));
            let Basis::Faulted { code, why, .. } = decision.basis.clone() else { return None };
            (applies
                && decision.transition.whole(&rejected) == decision.transition.whole(self.after))
            .then(|| decision.transition.decided(Basis::StillRejected { code, why }))
        })
    }

    /// Why a record that would pass needs a person after all, given what was said of it before.
    fn earlier_doubt(
        &self,
        transition: &Transition,
        judgement: Option<&Judgement>,
    ) -> Option<Basis> {
        let rejection = self.history.rejections().into_iter().rfind(|(decision, rejected)| {
            decision.transition.gate == transition.gate
                && transition.essentials(rejected) == transition.essentials(self.after)
        });
        if let Some((decision, _)) = rejection {
            let why = format!(
                "it was rejected, and its required fields and criteria have not changed since. {}",
                decision.basis.complaints().concat()
            );
            return Some(Basis::Doubted { doubt: Doubt::RejectedBefore, why });
        }
        // Otherwise a producer could send a record again until the judge happened to pass it.
        let now = judgement?.identity()?;
        let at_gate = self.history.decisions().filter(|it| it.transition.gate == transition.gate);
        let earlier = at_gate
            .take_while(|it| !matches!(it.basis, Basis::Approved { .. }))
            .filter(|it| it.basis.outcome() != Outcome::Accepted)
            .find(|it| it.judgement.as_ref().and_then(Judgement::identity) == Some(now))?;
        let why = format!(
            "the judge passes a record that it did not pass before: {}",
            earlier.basis.complaints().concat()
        );
        let is_repeat = matches!(earlier.basis, Basis::Doubted { doubt: Doubt::Inconsistent, .. });
        Some(if is_repeat {
            earlier.basis.clone()
        } else {
            Basis::Doubted { doubt: Doubt::Inconsistent, why }
        })
    }

    fn judge(
        &self,
        gate: &Gate,
        transition: &Transition,
        judging: &Judging,
        track_record: TrackRecord,
    ) -> Result<(Basis, Option<Judgement>), Request> {
        let Judging { sample_rate, escalate_below, .. } = *judging;
        let sample =
            Sample::draw((&gate.name, self.name), sample_rate, track_record, self.settings);
        let record = Some(transition.whole(self.after));
        let mut judgement = Judgement { sample, escalate_below, call: None, opinion: None, record };
        let mut basis = Basis::NotSampled;
        if sample.drawn {
            let request = verdict::request(gate, judging, &judging.cases, self.after);
            let Some((answered, call)) = self.answered.get(request.prompt()) else {
                return Err(request);
            };
            (judgement.call, judgement.opinion) = (call.clone(), answered.clone().ok());
            basis = match verdict::weigh(answered, self.after, escalate_below) {
                Ok(opinion) if opinion.verdict == Verdict::Pass => Basis::Judged,
                Ok(opinion) => {
                    let (code, why) = (opinion.reason_code.unwrap_or_default(), opinion.grounds());
                    Basis::Faulted { by: Reviewer::Judge, code, why }
                }
                Err((doubt, why)) => Basis::Doubted { doubt, why },
            };
        }
        if let Some((field, value)) = judging.risk_in(self.after) {
            let aside = match &basis {
                Basis::NotSampled => "it was not sampled for the judge".to_owned(),
                Basis::Judged => "the judge would pass it".to_owned(),
                Basis::Faulted { code, why, .. } => {
                    format!("the judge would return it as {code}: {why}")
                }
                doubted => doubted.complaints().concat(),
            };
            let why = format!("`{field}` is {value}, which always goes to a person; {aside}");
            basis = Basis::Doubted { doubt: Doubt::AlwaysEscalate, why };
        }
        Ok((basis, Some(judgement)))
    }
}

/// What a write comes to: a return outweighs an escalation, which outweighs a pass.
pub(super) fn outcome(decisions: &[Decision]) -> Outcome {
    let any = |outcome| decisions.iter().any(|decision| decision.basis.outcome() == outcome);
    [Outcome::Returned, Outcome::Escalated]
        .into_iter()
        .find(|&it| any(it))
        .unwrap_or(Outcome::Accepted)
}
