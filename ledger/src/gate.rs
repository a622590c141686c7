//! The events of a thread's second stream: attempts, outcomes, receipts, asks and answers.
//!
//! They are kept apart so that gating a thread doesn't move its head.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::names::words;
use crate::{AskKind, Blob, Carried, Delivery, Head, Id, LeftOut, Mode, Spend, Status, Violation};

/// An event of the gate stream.
pub type GateEvent = crate::Event<Gate>;

/// What an event of the gate stream says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Gate {
    /// A brief was put to the gate.
    Attempt(Attempt),
    /// A writer gave no reply, and yielded to the next.
    Yielded(Yielded),
    /// A handoff was accepted, parked or abandoned. The last outcome stands.
    Outcome(Box<Outcome>),
    /// A seed was met again, in what its successor received.
    Receipt(Receipt),
    /// Something waits for a person. The ask is known by this event's id.
    Asked(Asked),
    /// A person settled an ask.
    Answered(Answered),
    /// A review gate decided.
    Reviewed(Reviewed),
    /// The user erased some text, or a thread.
    Erased(Erased),
    /// A kind that this version doesn't know.
    #[serde(other)]
    Unknown,
}

impl Gate {
    /// What the event is looked up by.
    pub fn subject(&self) -> String {
        match self {
            Self::Attempt(Attempt { handoff, .. })
            | Self::Yielded(Yielded { handoff, .. })
            | Self::Receipt(Receipt { handoff, .. }) => handoff.to_string(),
            Self::Outcome(outcome) => outcome.handoff.to_string(),
            Self::Asked(_) | Self::Answered(_) => ASKS.to_owned(),
            Self::Reviewed(reviewed) => reviewed.subject.clone(),
            Self::Erased(_) | Self::Unknown => ERASURES.to_owned(),
        }
    }
}

/// The subject of every ask and answer.
pub(crate) const ASKS: &str = "asks";
/// The subject of every erasure.
pub const ERASURES: &str = "erasures";

/// Which engines a handoff is between, and in which phase of the work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// The outgoing engine.
    pub from: Option<String>,
    /// The successor.
    pub to: String,
    /// The phase, in the caller's own terms.
    pub phase: Option<String>,
}

/// One brief put to the gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// The handoff's id.
    pub handoff: Id,
    /// Who hands off to whom.
    #[serde(flatten)]
    pub route: Route,
    /// From 1, over all the handoff's attempts.
    pub number: u32,
    /// The terms on which it was gated.
    pub mode: Mode,
    /// Who wrote the brief, or was asked to.
    pub writer: String,
    /// Whether an earlier brief was gated again because the thread had grown.
    pub regated: bool,
    /// The rules that the brief broke.
    pub violations: Vec<Violation>,
    /// Why the reply could not be read as a brief. Such an attempt failed, and broke no rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
    /// The brief, or the reply that was none.
    pub brief: Blob,
    /// What the writer spent on it.
    pub spend: Option<Spend>,
}

/// A writer that was missing, failed or timed out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Yielded {
    /// The handoff's id.
    pub handoff: Id,
    /// Who wrote the brief, or was asked to.
    pub writer: String,
    /// What went wrong.
    pub cause: String,
}

/// How a handoff ended, or where it waits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The handoff's id.
    pub handoff: Id,
    /// Who hands off to whom.
    #[serde(flatten)]
    pub route: Route,
    /// Why, if a reason was given.
    pub reason: Option<String>,
    /// The successor's role.
    pub role: Option<String>,
    /// The conversation that its seed is a catch-up for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumes: Option<String>,
    /// Whether it carried a conversation across its engine's compaction.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compaction: bool,
    /// Whether the successor was to read the seed and start nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wait: bool,
    /// When the handoff began.
    pub began: Timestamp,
    /// Where the handoff stands.
    pub status: Status,
    /// The terms on which it was gated.
    pub mode: Mode,
    /// Who wrote the brief, or was asked to.
    pub writer: String,
    /// The end of the range that was gated.
    pub head: Head,
    /// The seed's budget.
    pub max_bytes: usize,
    /// The most that the successor can take.
    pub window_bytes: usize,
    /// The bundle's folder; while parked, the folder that was asked for.
    pub bundle: Option<String>,
    /// The seed, if it was accepted.
    pub seed: Option<Blob>,
    /// How much the seed holds.
    pub carried: Carried,
    /// What the seed does not hold.
    pub left_out: Vec<LeftOut>,
    /// The ask.
    pub ask: Option<Id>,
}

/// What a successor received.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The handoff's id.
    pub handoff: Id,
    /// Who hands off to whom.
    #[serde(flatten)]
    pub route: Route,
    /// Whether the seed arrived whole.
    pub delivery: Delivery,
    /// What the gate required and the successor did not get.
    pub violations: Vec<Violation>,
}

/// Something that waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    /// What kind of thing waits.
    pub about: AskKind,
    /// The handoff's id, or the `subject` of the review that asks.
    pub subject: String,
    /// What the person is to decide.
    pub question: String,
    /// What went wrong, written for the person.
    pub diagnosis: String,
}

/// A person's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    /// The ask.
    pub ask: Id,
    /// What they chose.
    pub answer: Answer,
    /// The person's login name.
    pub who: String,
    /// Why, if a reason was given.
    pub reason: Option<String>,
}

words! {
    /// The ways to settle an ask.
    Answer {
        /// Gate the floor brief.
        Floor = "floor",
        /// Gate the person's own brief.
        Brief = "brief",
        /// Skip the gate.
        Force = "force",
        /// Give the handoff up.
        Abandon = "abandon",
        /// Let the work go on.
        Approve = "approve",
        /// Send the work back.
        Reject = "reject",
        /// A later event made the ask moot.
        Superseded = "superseded",
    }
}

/// A review gate's decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reviewed {
    /// What was reviewed, such as `record:r1`.
    pub subject: String,
    /// The gate's name.
    pub gate: String,
    /// What the gate decided.
    pub outcome: String,
    /// Why, if a reason was given.
    pub reason: Option<String>,
    /// Who made the work.
    pub producer: Option<String>,
    /// The rest, in the shape that this kind of gate gives it.
    pub detail: Value,
}

/// The record of an erasure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Erased {
    /// The person's login name.
    pub who: String,
    /// Why, if a reason was given.
    pub reason: Option<String>,
    /// Whether the whole thread went, rather than some text.
    pub whole_thread: bool,
    /// How many events were changed or removed.
    pub events: u64,
    /// The thread's head before the erasure.
    pub was: Head,
}
