//! What each tool takes, does and answers. Whatever a tool writes is the agent's.

use noloss_ledger::{By, Draft, Id, Item, ItemKind, Opened, State, Writer};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::calling::Client;
use crate::commands::history::Match;
use crate::context::Context;
use crate::error::{Failure, Result};
use crate::threads::View;

/// Engines cut a long answer, so one stops here and says where the next starts.
const PAGE_BYTES: usize = 16_000;

pub(super) trait Tool: Sized + Send + 'static {
    type Output: Serialize;

    fn call(self, context: &Context<'_>, thread: &str, client: &Client) -> Result<Self::Output>;
}

impl<T: Tool> InThread<T> {
    pub(super) fn answer(self, context: &Context<'_>, client: &Client) -> Result<String> {
        let thread = client.thread(context, self.thread)?;
        let output = self.tool.call(context, &thread, client)?;
        let secrets_redacted = Some(context.secrets_redacted()).filter(|&count| count > 0);
        let json = serde_json::to_string(&Answered { thread: &thread, output, secrets_redacted });
        Ok(json.map_err(noloss_ledger::Error::from)?)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct InThread<T> {
    #[serde(flatten)]
    tool: T,
    /// Leave this out, unless an error asks for it.
    #[serde(default, deserialize_with = "filled", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    thread: Option<String>,
}

#[derive(Serialize)]
struct Answered<'a, T> {
    thread: &'a str,
    #[serde(flatten)]
    output: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    secrets_redacted: Option<u64>,
}

#[derive(Serialize)]
pub(super) struct Written {
    id: Id,
    state: State,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Note {
    /// What it is. An artifact is a file, and its text the path.
    #[schemars(with = "String", extend("enum" = ItemKind::ALL))]
    kind: ItemKind,
    /// What is open, in a sentence or two.
    text: String,
    /// The reason for it. A decision should have one.
    #[serde(default, deserialize_with = "filled", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    why: Option<String>,
    /// The ids of items that it refers to.
    #[serde(default)]
    refs: Vec<String>,
    /// The id of an open item that it replaces.
    #[serde(default, deserialize_with = "filled", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    supersedes: Option<String>,
}

impl Tool for Note {
    type Output = Written;

    fn call(self, context: &Context<'_>, thread: &str, client: &Client) -> Result<Written> {
        let ledger = context.ledger()?;
        let writer = ledger.write(thread)?;
        let item = |reference: &String| ledger.resolve_item(writer.thread(), reference);
        let mut opened = Opened::new(self.kind, ledger.redact(&self.text));
        opened.why = self.why.map(|why| ledger.redact(&why).into_owned());
        opened.refs = self.refs.iter().map(item).collect::<Result<_, _>>()?;
        opened.supersedes = self.supersedes.as_ref().map(item).transpose()?;
        // Clients repeat a call that they think was lost.
        let is_same = |old: &Item| {
            (old.kind, &old.text, &old.why, &old.refs)
                == (opened.item, &opened.text, &opened.why, &opened.refs)
                && !old.inferred
                && opened.supersedes.is_none()
        };
        let id = match ledger.open_items(writer.thread())?.into_iter().find(is_same) {
            Some(old) => old.id,
            None => commit(writer, Draft::open(By::Agent, opened), client)?,
        };
        Ok(Written { id, state: State::Open })
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Close {
    /// The item's id, or the end of it.
    id: String,
    /// How it was settled.
    #[serde(default, deserialize_with = "filled", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    note: Option<String>,
}

impl Tool for Close {
    type Output = Written;

    fn call(self, context: &Context<'_>, thread: &str, client: &Client) -> Result<Written> {
        let ledger = context.ledger()?;
        let writer = ledger.write(thread)?;
        let id = ledger.resolve_item(writer.thread(), &self.id)?;
        commit(writer, Draft::close(By::Agent, id, self.note), client)?;
        Ok(Written { id, state: State::Closed })
    }
}

/// Models send a null or a blank for what they mean to leave out.
fn filled<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(value)?.filter(|text| !text.trim().is_empty()))
}

fn commit(mut writer: Writer<'_>, mut draft: Draft, client: &Client) -> Result<Id> {
    draft.tags.engine = client.engine.as_ref().map(|engine| engine.to_string());
    let id = writer.append(draft)?.id;
    writer.commit()?;
    Ok(id)
}

#[derive(Serialize)]
pub(super) struct Page<T> {
    total: usize,
    results: Vec<T>,
    /// The `offset` that gives the rest, if there is more.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

impl<T: Serialize> Page<T> {
    fn of(all: Vec<T>, offset: usize) -> Self {
        let (total, mut bytes) = (all.len(), 0);
        let fits = |each: &T| {
            let has_room = bytes < PAGE_BYTES;
            bytes += serde_json::to_string(each).map_or(0, |json| json.len());
            has_room
        };
        let results: Vec<_> = all.into_iter().skip(offset).take_while(fits).collect();
        let next_offset = Some(offset.saturating_add(results.len())).filter(|&next| next < total);
        Self { total, results, next_offset }
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Items {
    /// Closed items too.
    #[serde(default)]
    all: bool,
    /// The `next_offset` of the answer before, to get the rest.
    #[serde(default)]
    offset: usize,
}

impl Tool for Items {
    type Output = Page<Item>;

    fn call(self, context: &Context<'_>, thread: &str, _: &Client) -> Result<Page<Item>> {
        let View { ledger, thread } = context.view_of(thread)?;
        let mut items =
            if self.all { ledger.all_items(&thread)? } else { ledger.open_items(&thread)? };
        items.sort_by_key(|item| (item.state, item.kind == ItemKind::Artifact));
        items.iter_mut().for_each(|item| item.topic = None);
        Ok(Page::of(items, self.offset))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Search {
    /// What to look for, literally, in either case.
    text: String,
    /// The `next_offset` of the answer before, to get the rest.
    #[serde(default)]
    offset: usize,
}

impl Tool for Search {
    type Output = Page<Match>;

    fn call(self, context: &Context<'_>, thread: &str, _: &Client) -> Result<Page<Match>> {
        let mut matches = context.view_of(thread)?.search(&self.text)?;
        // Searches are recorded too. They would match themselves, and shift the later pages.
        matches.retain(|found| !found.what.contains("noloss"));
        matches.reverse();
        Ok(Page::of(matches, self.offset))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Show {
    /// An id, or the end of one.
    id: String,
    /// The `next_offset` of the answer before, to get the rest.
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
pub(super) struct Shown {
    id: Id,
    by: By,
    what: String,
    /// Where the item stands, if the event opened one.
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<State>,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

impl Tool for Show {
    type Output = Shown;

    fn call(self, context: &Context<'_>, thread: &str, _: &Client) -> Result<Shown> {
        let view = context.view_of(thread)?;
        let View { ledger, thread } = &view;
        let id = ledger.resolve_event(thread, &self.id);
        let id = id.or_else(|error| ledger.resolve_item(thread, &self.id).map_err(|_| error))?;
        let event = ledger.event(thread, id)?;
        let whole = view.full_text(&event)?;
        let end = whole.floor_char_boundary(self.offset.saturating_add(PAGE_BYTES));
        let text = whole.get(self.offset..end).ok_or_else(|| {
            Failure::invalid("the text has no such offset; give the `next_offset` of an answer")
        })?;
        Ok(Shown {
            id,
            by: event.by,
            what: view.rewound_after(event.seq)?.describe(&event),
            state: ledger.find_item(thread, id)?.map(|item| item.state),
            text: text.to_owned(),
            next_offset: Some(end).filter(|&end| end < whole.len()),
        })
    }
}
