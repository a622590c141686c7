//! The words in which the gate's results are recorded.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::words;
use crate::{Id, ItemKind};

words! {
    /// The ten rules of the gate.
    Rule {
        /// Open work is carried.
        R1 = "R1",
        /// Unanswered questions are carried.
        R2 = "R2",
        /// Decisions not superseded are carried.
        R3 = "R3",
        /// Assumptions neither confirmed nor refuted are carried.
        R4 = "R4",
        /// Unresolved findings are carried.
        R5 = "R5",
        /// The range is whole, current and the one that the brief names.
        R6 = "R6",
        /// Artifacts that an open item refers to are carried.
        R7 = "R7",
        /// The brief's spend and caps are the range's.
        R8 = "R8",
        /// Constraints, acceptance criteria and the user's messages are carried.
        R9 = "R9",
        /// The brief grants nothing and alters nothing.
        R10 = "R10",
    }
}

impl Rule {
    /// What the rule is about, in one word.
    pub fn title(self) -> &'static str {
        match self {
            Self::R1 => "work",
            Self::R2 => "questions",
            Self::R3 => "decisions",
            Self::R4 => "assumptions",
            Self::R5 => "findings",
            Self::R6 => "range",
            Self::R7 => "artifacts",
            Self::R8 => "budget",
            Self::R9 => "constraints",
            Self::R10 => "containment",
        }
    }
}

impl ItemKind {
    /// The rule that carries items of this kind.
    pub fn rule(self) -> Rule {
        match self {
            Self::Work => Rule::R1,
            Self::Question => Rule::R2,
            Self::Decision => Rule::R3,
            Self::Assumption => Rule::R4,
            Self::Finding => Rule::R5,
            Self::Artifact => Rule::R7,
            Self::Constraint => Rule::R9,
        }
    }
}

/// One way in which a rule is broken.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Violation {
    /// The rule.
    pub rule: Rule,
    /// The item or message concerned, if there is one.
    pub item: Option<Id>,
    /// What is wrong, with the item's text.
    pub detail: String,
}

impl Violation {
    /// A violation.
    pub fn new(rule: Rule, item: Option<Id>, detail: impl Into<String>) -> Self {
        Self { rule, item, detail: detail.into() }
    }
}

words! {
    /// The terms on which a handoff was gated.
    Mode {
        /// All ten rules, with no waiver.
        Strict = "strict",
        /// Every event is in the seed, so the brief need not list the items.
        FullTranscript = "full_transcript",
        /// After a compaction: messages of the user's that didn't fit are named instead.
        ByReference = "by_reference",
        /// It waits for a person, or a person chose its brief. The gate is strict.
        Human = "human",
        /// A person let it through a failed gate.
        Forced = "forced",
    }
}

words! {
    /// Where a handoff stands.
    Status {
        /// It has a bundle.
        Accepted = "accepted",
        /// It waits for a person.
        Parked = "parked",
        /// A person gave it up.
        Abandoned = "abandoned",
        /// It has attempts and no outcome: it is running, or was interrupted.
        Unfinished = "unfinished",
    }
}

words! {
    /// Whether a seed arrived.
    Delivery {
        /// It has not been met again yet.
        Pending = "pending",
        /// It arrived cut.
        Partial = "partial",
        /// All that the gate required arrived.
        Delivered = "delivered",
    }
}

words! {
    /// What an ask is about.
    AskKind {
        /// A parked handoff.
        Handoff = "handoff",
        /// Too many wind-downs in a row.
        WindDown = "wind_down",
        /// A record that a declared gate escalated.
        Record = "record",
        /// Scored work that needs a person.
        Score = "score",
        /// A reviewer's question.
        Review = "review",
    }
}

/// How much a seed holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Carried {
    /// Messages of the user's.
    pub messages: u64,
    /// Open items, by kind.
    pub items: BTreeMap<ItemKind, u64>,
}

/// Something that a seed does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LeftOut {
    /// What it is.
    pub what: String,
    /// Its size.
    pub bytes: u64,
    /// The command that shows it.
    pub show: String,
    /// The user's messages concerned, if it is a paste or goes by reference.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Id>,
    /// How many lapsed items it stands for.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub lapsed: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl LeftOut {
    /// Something that is not the user's words.
    pub fn new(what: impl Into<String>, bytes: u64, show: impl Into<String>) -> Self {
        Self { what: what.into(), bytes, show: show.into(), messages: Vec::new(), lapsed: 0 }
    }

    /// Says that what is left out is a part or the whole of these messages of the user's.
    pub fn of_messages(self, messages: Vec<Id>) -> Self {
        Self { messages, ..self }
    }

    /// Says that what is left out is this many lapsed items.
    pub fn of_lapsed(self, lapsed: u64) -> Self {
        Self { lapsed, ..self }
    }
}
