//! The decision on one write. It is pure: it asks for a judge's opinion by returning the request.

use std::collections::HashMap;

use jiff::Timestamp;
use noloss_engines::Request;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::gates::{Gate, Judging};
use super::patch::Field;
use super::require::Requirement;
use super::sampling::{Reputation, Sample};
use super::verdict::{self, Doubt};
use super::{Failure, Opinion, Outcome, ReasonCode, Record, Verdict};
use crate::judge::{Silence, Sitting};
use crate::{GateSettings, Share};

/// A transition through one gate, with all that is needed to settle or undo it later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Crossing {
    pub(super) gate: String,
    pub(super) producer: String,
    pub(super) field: Field,
    pub(super) from: Value,
    pub(super) to: Value,
    require: Vec<Requirement>,
}

impl Crossing {
    pub(super) fn new(gate: &Gate, before: &Record, after: &Record) -> Self {
        let field = gate.when.field.clone();
        Self {
            gate: gate.name.clone(),
            producer: gate.producer.clone(),
            from: field.of(before).clone(),
            to: field.of(after).clone(),
            field,
            require: gate.require.clone(),
        }
    }

    /// The return of a record that doesn't meet the requirements.
    pub(super) fn unmet(&self, record: &Record, now: Timestamp) -> Option<Decision> {
        let failed: Vec<_> = self.require.iter().filter_map(|it| it.check(record, now)).collect();
        (!failed.is_empty()).then(|| self.decided(Ground::Unmet { failed }))
    }

    pub(super) fn decided(&self, ground: Ground) -> Decision {
        Decision { crossing: self.clone(), ground, hearing: None }
    }
}

/// What one gate decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Decision {
    pub(super) crossing: Crossing,
    pub(super) ground: Ground,
    hearing: Option<Hearing>,
}

/// The terms on which a gate that has a judge decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hearing {
    sample: Sample,
    escalate_below: Share,
    sitting: Option<Sitting>,
    opinion: Option<Opinion>,
}

/// What a decision rests on, which fixes its outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub(super) enum Ground {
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
        by: Critic,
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
pub(super) enum Critic {
    Judge,
    Person,
    NextSeat,
}

impl Ground {
    pub(super) fn faulted(by: Critic, reason: &str) -> Self {
        Self::Faulted { by, code: ReasonCode::leading(reason), why: reason.to_owned() }
    }

    pub(super) fn outcome(&self) -> Outcome {
        match self {
            Self::Met | Self::NotSampled | Self::Judged | Self::Approved { .. } => {
                Outcome::Accepted
            }
            Self::Unmet { .. } | Self::Faulted { .. } => Outcome::Returned,
            Self::Doubted { .. } => Outcome::Escalated,
        }
    }

    pub(super) fn code(&self) -> Option<ReasonCode> {
        match self {
            Self::Unmet { .. } => Some(ReasonCode::MissingEvidence),
            Self::Faulted { code, .. } => Some(*code),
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
            Self::Doubted { why, .. } => vec![why.clone()],
            _ => Vec::new(),
        }
    }
}

/// What the judge answered, by prompt. An answer holds only for the record that it was about.
pub(super) type Heard = HashMap<String, (Result<Opinion, Silence>, Option<Sitting>)>;

/// A write that is yet to be decided.
pub(super) struct Proposal<'a> {
    pub(super) name: &'a str,
    pub(super) before: &'a Record,
    pub(super) after: &'a Record,
    pub(super) now: Timestamp,
    pub(super) settings: &'a GateSettings,
    pub(super) heard: &'a Heard,
}

impl Proposal<'_> {
    /// The decisions of the gates that fired, or the request that must be answered first.
    ///
    /// No judge is asked until every gate's requirements are met, nor after one returns the record.
    pub(super) fn decide(&self, fired: &[(&Gate, Reputation)]) -> Result<Vec<Decision>, Request> {
        let crossing = |gate| Crossing::new(gate, self.before, self.after);
        let unmet = fired.iter().filter_map(|(gate, _)| crossing(gate).unmet(self.after, self.now));
        let unmet: Vec<_> = unmet.collect();
        if !unmet.is_empty() {
            return Ok(unmet);
        }
        let mut decisions = Vec::new();
        for &(gate, reputation) in fired {
            let (ground, hearing) = match &gate.judge {
                Some(judging) => self.judge(gate, judging, reputation)?,
                None => (Ground::Met, None),
            };
            let decision = Decision { crossing: crossing(gate), ground, hearing };
            if decision.ground.outcome() == Outcome::Returned {
                return Ok(vec![decision]);
            }
            decisions.push(decision);
        }
        Ok(decisions)
    }

    fn judge(
        &self,
        gate: &Gate,
        judging: &Judging,
        reputation: Reputation,
    ) -> Result<(Ground, Option<Hearing>), Request> {
        let Judging { sample_rate, escalate_below, .. } = *judging;
        let sample = Sample::draw((&gate.name, self.name), sample_rate, reputation, self.settings);
        let mut hearing = Hearing { sample, escalate_below, sitting: None, opinion: None };
        let mut ground = Ground::NotSampled;
        if sample.drawn {
            let request = verdict::request(gate, judging, &judging.cases, self.after);
            let Some((heard, sitting)) = self.heard.get(request.prompt()) else {
                return Err(request);
            };
            (hearing.sitting, hearing.opinion) = (sitting.clone(), heard.clone().ok());
            ground = match verdict::weigh(heard, self.after, escalate_below) {
                Ok(opinion) if opinion.verdict == Verdict::Pass => Ground::Judged,
                Ok(opinion) => {
                    let (code, why) = (opinion.reason_code, opinion.grounds());
                    Ground::Faulted { by: Critic::Judge, code, why }
                }
                Err((doubt, why)) => Ground::Doubted { doubt, why },
            };
        }
        if let Some((field, value)) = judging.risk_in(self.after) {
            let aside = match &ground {
                Ground::NotSampled => "it was not sampled for the judge".to_owned(),
                Ground::Judged => "the judge would pass it".to_owned(),
                Ground::Faulted { code, why, .. } => {
                    format!("the judge would return it as {code}: {why}")
                }
                doubted => doubted.complaints().concat(),
            };
            let why = format!("`{field}` is {value}, which always goes to a person; {aside}");
            ground = Ground::Doubted { doubt: Doubt::AlwaysEscalate, why };
        }
        Ok((ground, Some(hearing)))
    }
}

/// What a write comes to: a return outweighs an escalation, which outweighs a pass.
pub(super) fn outcome(decisions: &[Decision]) -> Outcome {
    let any = |outcome| decisions.iter().any(|decision| decision.ground.outcome() == outcome);
    [Outcome::Returned, Outcome::Escalated]
        .into_iter()
        .find(|&it| any(it))
        .unwrap_or(Outcome::Accepted)
}
