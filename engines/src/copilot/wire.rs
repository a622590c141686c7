//! The events of a Copilot session, as the program's `session-events.schema.json` gives them.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::reading::json::{Raw, Text};
use crate::reading::spend::{Amount, Count};

/// The newest format that is read.
pub(super) const FORMAT_VERSION: u64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Event<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Text<'a>,
    pub(super) id: Text<'a>,
    pub(super) timestamp: Text<'a>,
    /// The sub-agent that it comes from.
    pub(super) agent_id: Text<'a>,
    pub(super) data: Raw<'a>,
}

/// An object whose fields depend on the event's type. Each is parsed when it is asked for.
pub(super) struct Fields<'a>(BTreeMap<String, Raw<'a>>);

impl<'a> Fields<'a> {
    pub(super) fn of(object: Raw<'a>) -> Self {
        Self(object.fields())
    }

    pub(super) fn get(&self, name: &str) -> Raw<'a> {
        self.0.get(name).copied().unwrap_or_default()
    }

    pub(super) fn text(&self, name: &str) -> Text<'a> {
        self.get(name).text()
    }

    pub(super) fn is(&self, name: &str) -> bool {
        self.get(name).or_default()
    }

    /// The tokens that it counts. The input includes the cache.
    pub(super) fn tokens(&self) -> Amount {
        let count = |name| [self.get(name).or_default::<Count>()];
        Amount::of_tokens(&count("inputTokens"), &count("outputTokens"))
    }
}
