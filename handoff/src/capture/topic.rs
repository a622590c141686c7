//! How capture knows an item again.

use noloss_ledger::Hash;
use serde::{Deserialize, Serialize};

/// What gave rise to an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    /// A step of the plan.
    Plan,
    /// A step that left the plan unfinished.
    Dropped,
    /// A plan in prose that the user approved.
    Approved,
    /// A question tool.
    Asked,
    /// A recent call that went wrong.
    Call,
    /// A sentence of the assistant's.
    Said,
    /// An entry in its list of what is left to do.
    Listed,
    /// An entry in its list of next steps, which dates as the work goes on.
    Proposed,
    /// An offer or a choice, which lasts until the user replies.
    Offered,
}

impl Source {
    /// The sources of the items that are read out of prose and can outlast a turn.
    pub(super) const PROSE: &[Self] = &[Self::Said, Self::Listed, Self::Proposed];
    fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Dropped => "dropped",
            Self::Approved => "approved",
            Self::Asked => "asked",
            Self::Call => "call",
            Self::Said => "said",
            Self::Listed => "listed",
            Self::Proposed => "proposed",
            Self::Offered => "offered",
        }
    }
}

/// Names a conversation and its forks. Two conversations of one thread may each have a task `1`,
/// and a guess that something is settled must not reach what another handed over.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lineage(String);

impl Lineage {
    pub(crate) fn starting_with(first_entry: &str) -> Self {
        Self(digest(first_entry))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn topic(&self, source: Source, name: &str) -> String {
        format!("{}:{}:{}", source.name(), self.0, digest(name))
    }

    /// Whether this lineage made the topic from one of those sources.
    pub(super) fn made(&self, sources: &[Source], topic: &str) -> bool {
        sources.iter().any(|source| topic.split(':').take(2).eq([source.name(), &self.0]))
    }
}

fn digest(text: &str) -> String {
    format!("{:.12}", Hash::of(text.as_bytes()))
}
