//! Items: what the events say is open, has lapsed or was closed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::words;
use crate::{By, Id, ItemKind};

words! {
    /// Where an item stands.
    State {
        /// It must be carried.
        Open = "open",
        /// It is probably settled. Seeds name it, with the reason.
        Lapsed = "lapsed",
        /// It was closed or superseded.
        Closed = "closed",
        /// The user rewound the conversation past its opening.
        Retracted = "retracted",
    }
}

/// Something that can be closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Item {
    /// The id of the event that opened it.
    pub id: Id,
    /// Its kind.
    pub kind: ItemKind,
    /// What is open.
    pub text: String,
    /// Whose words those are.
    pub by: By,
    /// Whether it was read out of prose.
    pub inferred: bool,
    /// The `seq` of the event that opened it.
    pub seq: u64,
    /// Where it stands.
    pub state: State,
    /// Whether work on it has begun.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub started: bool,
    /// Whether a person or an agent has reopened it, after which it never lapses.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// The reason for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// Items that it refers to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<Id>,
    /// How whatever opened it will know it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    /// How it was closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed: Option<Closure>,
    /// Why it lapsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lapsed: Option<Lapse>,
}

/// Why an item lapsed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Lapse {
    /// The `seq` of the event that lapsed it.
    pub seq: u64,
    /// What the guess rests on, in one line.
    pub reason: String,
}

/// How an item was closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Closure {
    /// The `seq` of the event that closed it.
    pub seq: u64,
    /// Who closed it.
    pub by: By,
    /// How it was settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The item that took its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<Id>,
    /// Why it had lapsed before, if it had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub had_lapsed: Option<Lapse>,
}

impl Item {
    /// Whether it is the user's, or a rule that the agent was given. No agent can end such an item.
    pub fn binds_the_agent(&self) -> bool {
        self.by == By::User || (self.by == By::System && self.kind == ItemKind::Constraint)
    }

    /// Whether it must be carried.
    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    /// Whether it is only presumed to be settled.
    pub fn is_lapsed(&self) -> bool {
        self.state == State::Lapsed
    }

    /// Whether it can be closed or superseded: it is open, or has only lapsed.
    pub fn is_closable(&self) -> bool {
        self.is_open() || self.is_lapsed()
    }

    /// Whether a guess may end it. Constraints, what the user opened and what is pinned never lapse.
    pub fn may_lapse(&self) -> bool {
        self.is_open() && self.kind != ItemKind::Constraint && self.by != By::User && !self.pinned
    }
}
