//! The kinds of a thread's events, for telling them apart without parsing them.

use crate::names::words;

words! {
    /// Which variant of [`Body`](crate::Body) an event has.
    EventKind {
        /// Something was said.
        Message = "message",
        /// An item was opened.
        Opened = "opened",
        /// An item was closed.
        Closed = "closed",
        /// An item is open again.
        Reopened = "reopened",
        /// An item is probably settled.
        Lapsed = "lapsed",
        /// Work on an item began.
        Started = "started",
        /// A message need no longer be carried.
        Retired = "retired",
        /// The user rewound the conversation.
        Retracted = "retracted",
        /// Something was spent.
        Spent = "spent",
        /// The caps were set.
        Capped = "capped",
        /// A tool was called.
        Call = "call",
        /// A tool answered.
        Result = "result",
        /// Something about the conversation itself.
        Noted = "noted",
        /// Text that is not the user's words, or an unknown record.
        Context = "context",
        /// A seed arrived whole.
        Received = "received",
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_kind_of_body_has_its_word() {
        let schema = schemars::schema_for!(crate::Body).to_value();
        let bodies = schema["oneOf"].as_array().unwrap().iter();
        let bodies = bodies.map(|body| body["properties"]["kind"]["const"].as_str().unwrap());
        let words = EventKind::ALL.iter().map(|kind| kind.name());
        assert_eq!(BTreeSet::from_iter(words), BTreeSet::from_iter(bodies));
    }
}
