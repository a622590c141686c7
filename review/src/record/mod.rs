//! Declared gates: a record may make a transition only when it has what the gate requires, and
//! then only if the gate's judge passes it.

mod apply;
mod calibrate;
mod cases;
mod change;
mod criteria;
mod decide;
mod gates;
mod history;
mod patch;
mod refusals;
mod require;
mod sampling;
mod verdict;
mod yaml;

use noloss_ledger::{Id, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use calibrate::{Calibration, Miss, TagMisses};
pub use gates::Gates;
pub use patch::{Patch, Record};
pub use refusals::Refusals;
pub use verdict::{Opinion, ReasonCode, Verdict};

words! {
    /// What became of a write.
    Outcome {
        /// It was written.
        Accepted = "accepted",
        /// It was refused, and the record is back with its producer.
        Returned = "returned",
        /// It is held for a person.
        Escalated = "escalated",
    }
}

/// Something that a record lacks, or gets wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Failure {
    /// The field's dotted path.
    pub field: String,
    /// The requirement's own message, else what is wrong.
    pub message: String,
}

/// The result of a patch, a refusal or a person's answer.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Write {
    /// What became of it.
    pub outcome: Outcome,
    /// The record's name.
    pub name: String,
    /// The record as it now stands, which is without the patch unless that was accepted.
    pub record: Record,
    /// The gates that decided it. None, if the write made no guarded transition.
    pub gates: Vec<String>,
    /// The producer, if the record was returned.
    pub returned_to: Option<String>,
    /// Every requirement that was not met.
    pub failed: Vec<Failure>,
    /// Why it was returned.
    pub reason_code: Option<ReasonCode>,
    /// Why it was returned or escalated, in words.
    pub diagnosis: Option<String>,
    /// What the caller is to do next.
    pub advice: Option<String>,
    /// The ask that holds it.
    pub ask: Option<Id>,
}

/// A record, and where it stands.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Standing {
    /// Its name.
    pub name: String,
    /// Its fields.
    pub record: Record,
    /// The producer that it was returned to, until it passes that gate.
    pub returned_to: Option<String>,
    /// Why it was.
    pub reason_code: Option<ReasonCode>,
    /// The ask that holds a write to it.
    pub ask: Option<Id>,
}
