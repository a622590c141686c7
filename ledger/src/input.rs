//! The JSON form in which other programs append events.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::{Appended, Body, By, Closed, Draft, ItemKind, Message, Opened, Spend, Tags, Writer};

/// One line of `noloss append`. Wherever an id is wanted, a unique suffix or `key:K` will do.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    kind: Kind,
    /// Whose words it holds.
    #[serde(default)]
    by: By,
    engine: Option<String>,
    phase: Option<String>,
    /// The same key with the same content again adds nothing.
    key: Option<String>,
    /// Of a `message` or an `opened` item.
    text: Option<String>,
    /// The kind of an `opened` item.
    item: Option<ItemKind>,
    /// The reason for an `opened` item.
    why: Option<String>,
    /// Items that an `opened` item refers to.
    refs: Option<Vec<String>>,
    /// The item that an `opened` item replaces.
    supersedes: Option<String>,
    /// Whether an `opened` item was read out of prose.
    inferred: Option<bool>,
    /// The item that is `closed`.
    closes: Option<String>,
    /// How it was settled.
    note: Option<String>,
    /// The item that is `reopened`.
    reopens: Option<String>,
    /// The message that is `retired`.
    retires: Option<String>,
    turns: Option<u64>,
    tokens_in: Option<u64>,
    tokens_out: Option<u64>,
    /// Leave it out when it is unknown.
    micro_usd: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Message,
    Opened,
    Closed,
    Reopened,
    Retired,
    Spent,
}

impl Input {
    /// The first field that is set and belongs to another kind.
    fn stray_field(&self) -> Option<&'static str> {
        use Kind::{Closed, Message, Opened, Reopened, Retired, Spent};
        let fields: [(_, _, &[Kind]); 14] = [
            ("text", self.text.is_some(), &[Message, Opened]),
            ("item", self.item.is_some(), &[Opened]),
            ("why", self.why.is_some(), &[Opened]),
            ("refs", self.refs.is_some(), &[Opened]),
            ("supersedes", self.supersedes.is_some(), &[Opened]),
            ("inferred", self.inferred.is_some(), &[Opened]),
            ("closes", self.closes.is_some(), &[Closed]),
            ("note", self.note.is_some(), &[Closed]),
            ("reopens", self.reopens.is_some(), &[Reopened]),
            ("retires", self.retires.is_some(), &[Retired]),
            ("turns", self.turns.is_some(), &[Spent]),
            ("tokens_in", self.tokens_in.is_some(), &[Spent]),
            ("tokens_out", self.tokens_out.is_some(), &[Spent]),
            ("micro_usd", self.micro_usd.is_some(), &[Spent]),
        ];
        fields
            .into_iter()
            .find(|(_, set, kinds)| *set && !kinds.contains(&self.kind))
            .map(|field| field.0)
    }
}

fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::Invalid(format!("this kind of event needs `{name}`; add it")))
}

impl Writer<'_> {
    /// Resolves the ids in an [`Input`], and appends it.
    #[doc(hidden)]
    pub fn append_input(&mut self, input: Input) -> Result<Appended> {
        if let Some(field) = input.stray_field() {
            return Err(Error::Invalid(format!(
                "`{field}` is no field of this kind of event; remove it"
            )));
        }
        let item = |reference: &str| self.ledger.resolve_item(&self.thread, reference);
        let body = match input.kind {
            Kind::Message => Body::Message(Message::new(required("text", input.text)?)),
            Kind::Opened => Body::Opened(Opened {
                why: input.why,
                refs: input.refs.iter().flatten().map(|id| item(id)).collect::<Result<_>>()?,
                supersedes: input.supersedes.as_deref().map(item).transpose()?,
                inferred: input.inferred.unwrap_or(false),
                ..Opened::new(required("item", input.item)?, required("text", input.text)?)
            }),
            Kind::Closed => {
                Body::Closed(Closed::new(item(&required("closes", input.closes)?)?, input.note))
            }
            Kind::Reopened => {
                self.reopening(input.by, item(&required("reopens", input.reopens)?)?)?.body
            }
            Kind::Retired => {
                let reference = required("retires", input.retires)?;
                Body::Retired { retires: self.ledger.resolve_event(&self.thread, &reference)? }
            }
            Kind::Spent => Body::Spent(Spend {
                turns: input.turns.unwrap_or(0),
                tokens_in: input.tokens_in.unwrap_or(0),
                tokens_out: input.tokens_out.unwrap_or(0),
                micro_usd: input.micro_usd,
            }),
        };
        let tags =
            Tags { engine: input.engine, phase: input.phase, key: input.key, ..Tags::default() };
        self.append(Draft { by: input.by, body, tags, at: None })
    }
}
