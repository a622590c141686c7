//! Items: what the events say is open, and what was closed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::words;
use crate::{By, Id, ItemKind};

words! {
    /// Where an item stands.
    State {
        /// It must be carried.
        Open = "open",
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
}

impl Item {
    /// Whether it must be carried.
    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }
}
