//! An event before the ledger has given it a place and an id.

use jiff::Timestamp;

use crate::{Body, By, Closed, Id, Lapsed, Message, Opened, Prepared, Tags};

/// What [`Writer::append`](crate::Writer::append) takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draft {
    /// Whose words it holds.
    pub by: By,
    /// What happened.
    pub body: Body,
    /// Where it came from.
    pub tags: Tags,
    /// When it happened, if not now.
    pub at: Option<Timestamp>,
    /// The text of a call or a result, if it has been made ready to store.
    pub prepared: Option<Prepared>,
}

impl Draft {
    /// An event with no tags, that happens now.
    pub fn new(by: By, body: Body) -> Self {
        Self { by, body, tags: Tags::default(), at: None, prepared: None }
    }

    /// A plain message.
    pub fn message(by: By, text: impl Into<String>) -> Self {
        Self::new(by, Body::Message(Message::new(text)))
    }

    /// The opening of an item.
    pub fn open(by: By, item: Opened) -> Self {
        Self::new(by, Body::Opened(item))
    }

    /// The closing of an item.
    pub fn close(by: By, item: Id, note: Option<String>) -> Self {
        Self::new(by, Body::Closed(Closed::new(item, note)))
    }

    /// The guess that an item is settled, with what it rests on.
    pub fn lapse(item: Id, reason: impl Into<String>) -> Self {
        Self::new(By::System, Body::Lapsed(Lapsed::new(item, reason)))
    }

    /// Gives the draft a key, so that appending it again adds nothing.
    pub fn keyed(mut self, key: impl Into<String>) -> Self {
        self.tags.key = Some(key.into());
        self
    }
}
