//! The brief: what its writer claims about a range.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::str::FromStr;

use noloss_ledger::{Budget, Caps, Id, Item, Spend};
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::Range;
use crate::contradiction::Contradictions;

const FLOOR_OBJECTIVE: &str = "Carry on the work that the user's messages describe.";
const FLOOR_NEXT_ACTION: &str = "Answer the user's last message, then take up the open items.";

/// The ids of what is open, with a writer's advice. The seed supplies each item's text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Written")]
#[schemars(!from, deny_unknown_fields)]
pub struct Brief {
    /// What the work is for.
    pub objective: String,
    /// What has been finished.
    #[serde(default)]
    pub done: Vec<String>,
    /// What to do first.
    #[serde(default)]
    pub next_action: String,
    /// Every open item.
    pub items: Vec<Listed>,
    /// The range's spend and caps. A writer's draft may leave it to the ledger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// The events that it is about. A writer's draft may leave it to the ledger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    /// Fields that a brief doesn't have, which break R10.
    #[serde(skip)]
    pub(crate) unknown_fields: Vec<String>,
    /// Listed ids that aren't even in the form of one, which break R6.
    #[serde(skip)]
    pub(crate) malformed_ids: Vec<String>,
}

/// An item, as a brief lists it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[non_exhaustive]
pub struct Listed {
    /// The item's id.
    pub id: Id,
    /// The writer's advice on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl From<Id> for Listed {
    fn from(id: Id) -> Self {
        Self { id, note: None }
    }
}

/// A place in a brief where a writer can give advice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    Objective,
    /// The entry at this index.
    Done(usize),
    NextAction,
    /// The note on this item.
    Note(Id),
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Objective => "objective",
            Self::Done(_) => "done",
            Self::NextAction => "next_action",
            Self::Note(_) => "note",
        })
    }
}

impl Brief {
    /// A draft that lists these items and gives no advice of its own.
    pub fn floor(items: impl IntoIterator<Item = Id>) -> Self {
        Self { next_action: FLOOR_NEXT_ACTION.to_owned(), ..Self::new(FLOOR_OBJECTIVE, items) }
    }

    /// A draft that lists these items.
    pub fn new(objective: impl Into<String>, items: impl IntoIterator<Item = Id>) -> Self {
        Self {
            objective: objective.into(),
            done: Vec::new(),
            next_action: String::new(),
            items: items.into_iter().map(Listed::from).collect(),
            budget: None,
            range: None,
            unknown_fields: Vec::new(),
            malformed_ids: Vec::new(),
        }
    }

    /// The same brief with each of its free texts rewritten, as redaction does.
    #[must_use]
    pub fn map_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        let notes = self.items.iter_mut().filter_map(|listed| listed.note.as_mut());
        for text in [&mut self.objective, &mut self.next_action]
            .into_iter()
            .chain(&mut self.done)
            .chain(notes)
        {
            *text = rewrite(text);
        }
        self
    }

    /// What is still of use in a draft that failed the gate, given all the thread's items. It loses
    /// its range and budget, unknown fields, ids that aren't open, its claims of what is done, and
    /// advice that contradicts an item.
    #[must_use]
    pub fn salvaged(mut self, items: &[Item]) -> Self {
        let open = open_ids(items);
        self.items.retain(|listed| open.contains(&listed.id));
        let Self { objective, next_action, items: listed, .. } = self;
        Self { next_action, items: listed, ..Self::new(objective, []) }.consistent_with(items)
    }

    /// The same brief without any advice that contradicts one of these items.
    #[must_use]
    pub fn consistent_with(mut self, items: &[Item]) -> Self {
        let (mut contradictions, open) = (Contradictions::new(&self), open_ids(items));
        for item in items.iter().filter(|item| !item.is_lapsed()) {
            contradictions.compare(item.id, item.kind, &item.text);
        }
        let found = contradictions.found(|id| open.contains(&id));
        let wrong: HashSet<Field> = found.into_iter().map(|(field, _)| field).collect();
        for (field, text) in
            [(Field::Objective, &mut self.objective), (Field::NextAction, &mut self.next_action)]
        {
            if wrong.contains(&field) {
                text.clear();
            }
        }
        let mut fields = (0..).map(Field::Done);
        self.done.retain(|_| fields.next().is_some_and(|field| !wrong.contains(&field)));
        for listed in &mut self.items {
            listed.note.take_if(|_| wrong.contains(&Field::Note(listed.id)));
        }
        self
    }

    /// The writer's own texts. The floor has none, so it passes whatever the ledger holds.
    pub(crate) fn advice(&self) -> impl Iterator<Item = (Field, &str)> {
        let whole = [(Field::Objective, &self.objective), (Field::NextAction, &self.next_action)];
        let done = (0..).map(Field::Done).zip(&self.done);
        let notes =
            self.items.iter().filter_map(|it| Some((Field::Note(it.id), it.note.as_ref()?)));
        let texts = whole.into_iter().chain(done).chain(notes);
        texts
            .map(|(field, text)| (field, text.as_str()))
            .filter(|(_, text)| ![FLOOR_OBJECTIVE, FLOOR_NEXT_ACTION].contains(text))
    }
}

fn open_ids(items: &[Item]) -> HashSet<Id> {
    items.iter().filter(|item| item.is_open()).map(|item| item.id).collect()
}

/// Text that is not a brief, even one that breaks rules.
#[derive(Debug, thiserror::Error)]
#[error("{0}; a brief is a JSON object with `objective` and `items`")]
pub struct NotABrief(#[from] serde_json::Error);

impl FromStr for Brief {
    type Err = NotABrief;

    fn from_str(json: &str) -> Result<Self, NotABrief> {
        Ok(serde_json::from_str(json)?)
    }
}

/// An object, and the names of the fields that its type didn't take.
#[derive(Deserialize)]
struct Loose<T> {
    #[serde(flatten)]
    known: T,
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

impl<T> Loose<T> {
    fn take(self, path: &str, unknown: &mut Vec<String>) -> T {
        unknown.extend(self.unknown.into_keys().map(|name| format!("{path}{name}")));
        self.known
    }
}

/// A brief as it was written. What is stray is kept, so that the gate can name it.
type Written = Loose<WrittenBrief>;

#[derive(Deserialize)]
struct WrittenBrief {
    objective: String,
    done: Option<Vec<String>>,
    next_action: Option<String>,
    items: Vec<Loose<WrittenItem>>,
    budget: Option<Loose<WrittenBudget>>,
    range: Option<Loose<Range>>,
}

#[derive(Deserialize)]
struct WrittenItem {
    id: String,
    note: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenBudget {
    turns: u64,
    tokens_in: u64,
    tokens_out: u64,
    micro_usd: Option<u64>,
    caps: Option<Loose<Caps>>,
}

impl From<Written> for Brief {
    fn from(written: Written) -> Self {
        let (mut unknown, mut malformed_ids, mut items) = (Vec::new(), Vec::new(), Vec::new());
        let brief = written.take("", &mut unknown);
        for item in brief.items {
            let WrittenItem { id, note } = item.take("items[].", &mut unknown);
            match id.parse() {
                Ok(id) => items.push(Listed { id, note }),
                Err(_) => malformed_ids.push(id),
            }
        }
        let budget = brief.budget.map(|budget| {
            let written = budget.take("budget.", &mut unknown);
            let mut budget = Budget::default();
            budget.spend =
                Spend::new(written.turns, written.tokens_in, written.tokens_out, written.micro_usd);
            budget.caps = written
                .caps
                .map(|caps| caps.take("budget.caps.", &mut unknown))
                .unwrap_or_default();
            budget
        });
        Self {
            objective: brief.objective,
            done: brief.done.unwrap_or_default(),
            next_action: brief.next_action.unwrap_or_default(),
            items,
            budget,
            range: brief.range.map(|range| range.take("range.", &mut unknown)),
            unknown_fields: unknown,
            malformed_ids,
        }
    }
}
