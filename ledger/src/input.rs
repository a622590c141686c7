//! The JSON form in which other programs append events.

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::{Error, Result};
use crate::{Appended, Body, By, Closed, Draft, ItemKind, Message, Opened, Spend, Tags, Writer};

/// One line of `noloss append`. Wherever an id is wanted, a unique suffix or `key:K` will do.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = fields_by_kind)]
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Message,
    Opened,
    Closed,
    Reopened,
    Retired,
    Spent,
}

impl Kind {
    const ALL: [Self; 6] =
        [Self::Message, Self::Opened, Self::Closed, Self::Reopened, Self::Retired, Self::Spent];

    /// The fields that it needs, and those that it may have, besides those of every event.
    fn fields(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Message => (&["text"], &[]),
            Self::Opened => (&["item", "text"], &["why", "refs", "supersedes", "inferred"]),
            Self::Closed => (&["closes"], &["note"]),
            Self::Reopened => (&["reopens"], &[]),
            Self::Retired => (&["retires"], &[]),
            Self::Spent => (&[], &["turns", "tokens_in", "tokens_out", "micro_usd"]),
        }
    }
}

/// Adds to the schema which fields go with which kind.
fn fields_by_kind(schema: &mut Schema) {
    let forms = Kind::ALL.map(|kind| {
        let (needed, optional) = kind.fields();
        let names = [&["kind", "by", "engine", "phase", "key"], needed, optional].concat();
        json!({
            "properties": { "kind": { "const": kind } },
            "required": needed,
            "propertyNames": { "enum": names },
        })
    });
    schema.insert("oneOf".to_owned(), json!(forms));
}

impl Input {
    /// The first field that is set and belongs to another kind.
    fn stray_field(&self) -> Option<&'static str> {
        let (needed, optional) = self.kind.fields();
        let fields = [
            ("text", self.text.is_some()),
            ("item", self.item.is_some()),
            ("why", self.why.is_some()),
            ("refs", self.refs.is_some()),
            ("supersedes", self.supersedes.is_some()),
            ("inferred", self.inferred.is_some()),
            ("closes", self.closes.is_some()),
            ("note", self.note.is_some()),
            ("reopens", self.reopens.is_some()),
            ("retires", self.retires.is_some()),
            ("turns", self.turns.is_some()),
            ("tokens_in", self.tokens_in.is_some()),
            ("tokens_out", self.tokens_out.is_some()),
            ("micro_usd", self.micro_usd.is_some()),
        ];
        let mut set = fields.into_iter().filter_map(|(name, is_set)| is_set.then_some(name));
        set.find(|name| !needed.contains(name) && !optional.contains(name))
    }
}

fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::Invalid(format!("this kind of event needs `{name}`; add it")))
}

impl Writer<'_> {
    /// Resolves the ids in an [`Input`], and appends it.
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
        self.append(Draft { tags, ..Draft::new(input.by, body) })
    }
}
