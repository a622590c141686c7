//! What each tool takes, does and answers. Whatever a tool writes is the agent's.

use noloss::engines::Caller;
use noloss::ledger::{By, Id, Item, ItemKind, State};
use noloss::{Author, Error, Match, Project, Result, TOOL_NAME_MARK, Which, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::Answer;
use crate::hints::with_hint;

/// Engines cut a long answer, so one stops here and says where the next starts.
const PAGE_BYTES: usize = 16_000;

pub(super) trait Tool: Sized + Send + 'static {
    type Output: Serialize;

    fn call(self, project: &Project, agent: Author) -> Result<Self::Output>;
}

impl<T: Tool> InThread<T> {
    pub(super) fn answer(self, project: &Project, client: Option<&Caller>) -> Answer {
        let project = project.for_client(client, self.thread.as_deref()).map_err(explain)?;
        let agent = Author { by: Some(By::Agent), engine: client.map(|it| it.engine.to_string()) };
        let output = self.tool.call(&project, agent).map_err(explain)?;
        let secrets_redacted = Some(project.secrets_redacted()).filter(|&count| count > 0);
        let answered = Answered { thread: project.named_thread(), output, secrets_redacted };
        serde_json::to_string(&answered).map_err(|error| error.to_string())
    }
}

fn explain(error: Error) -> String {
    match error {
        Error::AmbiguousThread(_) | Error::UnknownCaller(_) => {
            format!("{error}; name your thread with the argument `thread`")
        }
        _ => with_hint(&error),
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
    thread: Option<&'a str>,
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
    #[serde(default, deserialize_with = "or_default")]
    refs: Vec<String>,
    /// The id of an open item that it replaces.
    #[serde(default, deserialize_with = "filled", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    supersedes: Option<String>,
}

impl Tool for Note {
    type Output = Written;

    fn call(self, project: &Project, agent: Author) -> Result<Written> {
        let mut note = noloss::Note::new(self.kind, self.text);
        (note.why, note.refs, note.supersedes) = (self.why, self.refs, self.supersedes);
        // Clients repeat a call that they think was lost.
        (note.author, note.reuse_same) = (agent, true);
        Ok(Written { id: project.note(note)?.subject, state: State::Open })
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

    fn call(self, project: &Project, agent: Author) -> Result<Written> {
        let closed = project.close(&[&self.id], self.note.as_deref(), &agent)?.pop();
        Ok(Written { id: closed.ok_or(Error::UnknownId(self.id))?.subject, state: State::Closed })
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Reopen {
    /// The item's id, or the end of it.
    id: String,
}

impl Tool for Reopen {
    type Output = Written;

    fn call(self, project: &Project, agent: Author) -> Result<Written> {
        // What was closed, perhaps by the user, is not the agent's to bring back.
        if let noloss::Shown::Event(shown) = project.show(&self.id)?
            && let Some(item) = shown.now.filter(|item| !item.is_closable())
        {
            let (id, state) = (item.id, item.state);
            return Err(Error::Invalid(format!(
                "item {id} is {state}, not lapsed; note a new one"
            )));
        }
        let back = project.reopen(&[&self.id], &agent)?.pop();
        Ok(Written { id: back.ok_or(Error::UnknownId(self.id))?.subject, state: State::Open })
    }
}

/// Models send a null or a blank for what they mean to leave out.
fn filled<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(value)?.filter(|text| !text.trim().is_empty()))
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    value: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(value)?.unwrap_or_default())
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
    /// Closed items too, and lapsed ones with the reason.
    #[serde(default, deserialize_with = "or_default")]
    all: bool,
    /// The `next_offset` of the answer before, to get the rest.
    #[serde(default, deserialize_with = "or_default")]
    offset: usize,
}

impl Tool for Items {
    type Output = Page<Item>;

    fn call(self, project: &Project, _: Author) -> Result<Page<Item>> {
        let mut items = project.items(if self.all { Which::All } else { Which::Open })?.items;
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
    #[serde(default, deserialize_with = "or_default")]
    offset: usize,
}

impl Tool for Search {
    type Output = Page<Match>;

    fn call(self, project: &Project, _: Author) -> Result<Page<Match>> {
        let mut matches = project.search(&self.text, Within::Thread)?;
        // Searches are recorded too. They would match themselves, and shift the later pages.
        matches.retain(|found| found.tool.as_ref().is_none_or(|it| !it.contains(TOOL_NAME_MARK)));
        matches.reverse();
        Ok(Page::of(matches, self.offset))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Show {
    /// An id, or the end of one.
    id: String,
    /// The `next_offset` of the answer before, to get the rest.
    #[serde(default, deserialize_with = "or_default")]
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

    fn call(self, project: &Project, _: Author) -> Result<Shown> {
        let shown = project.event(&self.id)?;
        let (logged, whole) =
            (&shown.logged, shown.logged.full_text.as_deref().unwrap_or_default());
        let end = whole.floor_char_boundary(self.offset.saturating_add(PAGE_BYTES));
        let text = whole.get(self.offset..end).ok_or_else(|| {
            Error::Invalid(
                "the text has no such offset; give the `next_offset` of an answer".into(),
            )
        })?;
        Ok(Shown {
            id: logged.event.id,
            by: logged.event.by,
            what: logged.description(),
            state: shown.now.as_ref().map(|item| item.state),
            text: text.to_owned(),
            next_offset: Some(end).filter(|&end| end < whole.len()),
        })
    }
}
