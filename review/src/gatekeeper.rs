//! The gates, joined to a ledger. Each gate's own methods are in its module.

use jiff::Timestamp;
use noloss_ledger::{Ask, AskKind, Ledger};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::journal::PersonsAnswer;
use crate::{Settings, record, score, step};

/// Runs gates and records what they decide. No lock is held while a judge or a check runs.
pub struct Gatekeeper<'a> {
    pub(crate) ledger: &'a Ledger,
    pub(crate) thread: &'a str,
    pub(crate) settings: &'a Settings,
}

/// What a person says to a gate's ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer<'a> {
    /// Yes, with a reason if the person gave one.
    Approve(Option<&'a str>),
    /// No, for this reason. It may begin with a reason code: `scope-invented: nobody asked`.
    Reject(&'a str),
}

/// What an answer led to.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Settled {
    /// An escalated write was accepted or returned.
    Record(record::Write),
    /// Scored work was committed or sent back.
    Score(score::Scored),
    /// A reviewer's question was answered.
    Step(step::Answered),
}

impl<'a> Gatekeeper<'a> {
    /// Outcomes, findings and asks go to `thread`.
    pub fn new(ledger: &'a Ledger, thread: &'a str, settings: &'a Settings) -> Self {
        Self { ledger, thread, settings }
    }

    /// Settles a gate's ask, in the thread where it was asked.
    pub fn answer(
        &self,
        ask: &Ask,
        answer: Answer<'_>,
        who: &str,
        now: Timestamp,
    ) -> Result<Settled> {
        let (rejection, reason) = match answer {
            Answer::Approve(reason) => (None, reason.and_then(|reason| stated(reason).ok())),
            Answer::Reject(reason) => (Some(stated(reason)?), Some(reason.trim())),
        };
        let given = PersonsAnswer { ask, who, rejection, reason };
        let there = Gatekeeper { thread: &ask.thread, ..*self };
        match ask.kind {
            AskKind::Record => there.settle_record(&given, now).map(Settled::Record),
            AskKind::Score => there.settle_score(&given).map(Settled::Score),
            AskKind::Review => there.settle_step(&given).map(Settled::Step),
            kind => Err(Error::Invalid(format!(
                "ask {} is about a {kind}, not a review gate, so it can't be approved or rejected",
                ask.id
            ))),
        }
    }
}

pub(crate) fn stated(reason: &str) -> Result<&str> {
    Some(reason.trim()).filter(|reason| !reason.is_empty()).ok_or_else(|| {
        Error::Invalid("the reason is blank; say what the producer has to fix".to_owned())
    })
}
