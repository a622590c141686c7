//! How capture knows an item again.

use noloss_ledger::Hash;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// What gave rise to an item. Its name is the first part of the item's topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Source {
    /// A step of a plan tool.
    Plan,
    /// A step of a checklist file.
    Checklist,
    /// A plan in prose that the user approved.
    Approved,
    /// A question tool.
    Asked,
    /// A test, build or linter that failed.
    #[strum(serialize = "run")]
    Check,
    /// Another call that went wrong.
    Call,
    /// A command or a sub-agent that runs in the background.
    Background,
    /// A sentence of the assistant's.
    Said,
    /// An entry in its list of what is left to do.
    Listed,
    /// An entry that it puts off until later.
    Deferred,
    /// An entry in its list of next steps, which dates as the work goes on.
    Proposed,
    /// An offer or a choice, which lasts until the user replies.
    Offered,
}

impl Source {
    pub(crate) fn of(topic: &str) -> Option<Self> {
        topic.split_once(':')?.0.parse().ok()
    }

    /// The topics of this source that belong to one conversation or one file.
    pub(super) fn within(self, owner: &str) -> Scope {
        Scope(format!("{}:{owner}:", <&str>::from(self)))
    }
}

/// The common start of some topics.
pub(super) struct Scope(String);

impl Scope {
    pub(super) fn topic(&self, name: &str) -> String {
        format!("{}{}", self.0, digest(name))
    }

    pub(super) fn has(&self, topic: &str) -> bool {
        topic.starts_with(&self.0)
    }
}

/// Names a conversation and its forks, since two conversations of a thread may each have a task `1`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lineage(String);

impl Lineage {
    pub(crate) fn starting_with(first_entry: &str) -> Self {
        Self(digest(first_entry))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn scope(&self, source: Source) -> Scope {
        source.within(&self.0)
    }

    pub(super) fn topic(&self, source: Source, name: &str) -> String {
        self.scope(source).topic(name)
    }
}

pub(super) fn digest(text: &str) -> String {
    format!("{:.12}", Hash::of(text.as_bytes()))
}
