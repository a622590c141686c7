//! A thread's open items, kept in step with what capture appends.

use std::collections::HashMap;

use jiff::Timestamp;
use noloss_ledger::{Body, By, Closed, Draft, Id, Item, ItemKind, Ledger, Opened, Tags, Writer};
use serde::{Deserialize, Serialize};

use super::likeness::{Stems, keeps_particulars, wording};
use crate::error::Result;

/// An open item other than a file.
pub(super) struct Card {
    pub(super) id: Id,
    pub(super) kind: ItemKind,
    pub(super) topic: String,
    pub(super) text: String,
    pub(super) why: Option<String>,
    pub(super) wording: String,
    pub(super) stems: Stems,
    pub(super) started: bool,
    pub(super) is_users: bool,
}

impl Card {
    fn new(id: Id, opened: Opened) -> Self {
        let Opened { item: kind, text, why, topic, .. } = opened;
        let (wording, stems, topic) = (wording(&text), Stems::of(&text), topic.unwrap_or_default());
        Self { id, kind, topic, text, why, wording, stems, started: false, is_users: false }
    }

    fn of(item: Item) -> Self {
        let Item { id, kind, text, by, started, why, topic, .. } = item;
        let mut opened = Opened::new(kind, text);
        (opened.why, opened.topic) = (why, topic);
        Self { started, is_users: by == By::User, ..Self::new(id, opened) }
    }
}

/// An item that is open only because the transcript ended where it did.
///
/// The rules never see it, so they decide the same however often an import stopped. If they come
/// to open it, it keeps its id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Provisional {
    id: Id,
    topic: String,
}

/// Appends a conversation's events, and knows what is open.
pub(crate) struct Tracker<'a> {
    pub(crate) writer: Writer<'a>,
    /// The time of the entry in hand.
    pub(crate) at: Option<Timestamp>,
    pub(crate) tags: Tags,
    cards: Vec<Card>,
    files: HashMap<String, Id>,
    pub(super) provisional: Vec<Provisional>,
}

impl<'a> Tracker<'a> {
    /// An empty tracker; [`Tracker::load`] fills it.
    pub(crate) fn new(writer: Writer<'a>, tags: Tags) -> Self {
        Self { writer, at: None, tags, cards: vec![], files: HashMap::new(), provisional: vec![] }
    }

    pub(crate) fn ledger(&self) -> &'a Ledger {
        self.writer.ledger()
    }

    pub(super) fn load(&mut self) -> Result<()> {
        self.cards.clear();
        self.files.clear();
        for item in self.ledger().open_items(self.writer.thread())? {
            if item.kind == ItemKind::Artifact {
                self.files.insert(item.text, item.id);
            } else if self.provisional.iter().all(|held| held.id != item.id) {
                self.cards.push(Card::of(item));
            }
        }
        Ok(())
    }

    /// Takes these open items for provisional, as they were in the thread that this one copies.
    pub(super) fn hold(&mut self, wanted: &[Opened]) {
        let is_wanted = |card: &mut Card| wanted.iter().any(|item| has_topic(item, &card.topic));
        let held = self.cards.extract_if(.., is_wanted);
        self.provisional.extend(held.map(|card| Provisional { id: card.id, topic: card.topic }));
    }

    pub(crate) fn append(&mut self, by: By, body: Body) -> Result<Id> {
        let mut draft = Draft::new(by, body);
        (draft.tags, draft.at) = (self.tags.clone(), self.at);
        Ok(self.writer.append(draft)?.id)
    }

    /// Oldest first.
    pub(super) fn cards(&self) -> impl DoubleEndedIterator<Item = &Card> {
        self.cards.iter()
    }

    pub(super) fn about(&self, topic: &str) -> Option<&Card> {
        self.cards().find(|card| card.topic == topic)
    }

    pub(super) fn ids(&self, matches: impl Fn(&Card) -> bool) -> Vec<Id> {
        self.cards().filter(|card| matches(card)).map(|card| card.id).collect()
    }

    /// Every id that the assistant may have been shown as open.
    pub(super) fn open_ids(&self) -> impl Iterator<Item = Id> {
        let provisional = self.provisional.iter().map(|held| held.id);
        self.cards().map(|card| card.id).chain(self.files.values().copied()).chain(provisional)
    }

    /// The open item that already says what this one would.
    pub(super) fn repeated_by(&self, item: &Opened) -> Option<&Card> {
        self.all_repeated_by(item).next()
    }

    pub(super) fn all_repeated_by<'b>(&'b self, item: &Opened) -> impl Iterator<Item = &'b Card> {
        let words = wording(&item.text);
        let stems = item.inferred.then(|| Stems::of(&item.text));
        self.cards.iter().filter(|card| card.kind == item.item).filter(move |card| {
            card.wording == words
                || item.text.contains(&card.id.to_string())
                || stems.as_ref().is_some_and(|stems| {
                    stems.are_in(&card.stems, 80)
                        && card.stems.are_in(stems, 60)
                        && (card.kind != ItemKind::Work || keeps_particulars(&words, &card.wording))
                })
        })
    }

    pub(super) fn open(&mut self, item: Opened) -> Result<Id> {
        self.cards.retain(|card| Some(card.id) != item.supersedes);
        let Some(held) = self.provisional.iter().position(|held| has_topic(&item, &held.topic))
        else {
            let id = self.append_opening(item.clone())?;
            self.cards.push(Card::new(id, item));
            return Ok(id);
        };
        let id = self.provisional.remove(held).id;
        self.cards.extend(self.if_open(id)?.map(Card::of));
        Ok(id)
    }

    /// Opens an item that was taken back, unless another has taken its place.
    pub(crate) fn open_again(&mut self, mut item: Opened) -> Result<()> {
        item.supersedes = None;
        if self.repeated_by(&item).is_none() { self.open(item).map(drop) } else { Ok(()) }
    }

    fn append_opening(&mut self, mut item: Opened) -> Result<Id> {
        let named = self.files.iter().filter(|(path, _)| names_path(&item.text, path));
        item.refs = named.map(|(_, &id)| id).collect();
        item.refs.sort_unstable();
        self.append(By::Agent, Body::Opened(item))
    }

    pub(super) fn add_file(&mut self, path: &str) -> Result<()> {
        let path = self.ledger().redact(path);
        if !path.trim().is_empty() && !self.files.contains_key(path.as_ref()) {
            let file = Opened::new(ItemKind::Artifact, path.as_ref()).about(format!("file:{path}"));
            let id = self.append(By::Agent, Body::Opened(file))?;
            self.files.insert(path.into_owned(), id);
        }
        Ok(())
    }

    pub(super) fn start(&mut self, id: Id) -> Result<()> {
        if let Some(card) = self.cards.iter_mut().find(|card| card.id == id && !card.started) {
            card.started = true;
            self.append(By::Agent, Body::Started { starts: id })?;
        }
        Ok(())
    }

    /// Closes those of the items that are open and not the user's.
    pub(super) fn close(&mut self, ids: impl IntoIterator<Item = Id>, note: &str) -> Result<()> {
        ids.into_iter().try_for_each(|id| self.close_as(By::Agent, id, note))
    }

    fn close_as(&mut self, by: By, id: Id, note: &str) -> Result<()> {
        if let Some(item) = self.if_open(id)?.filter(|item| item.by != By::User) {
            let note = Some(note.to_owned()).filter(|note| !note.is_empty());
            self.append(by, Body::Closed(Closed::new(id, note)))?;
            self.cards.retain(|card| card.id != id);
            if item.kind == ItemKind::Artifact {
                self.files.remove(&item.text);
            }
        }
        Ok(())
    }

    pub(super) fn item(&self, id: Id) -> Result<Option<Item>> {
        Ok(self.ledger().find_item(self.writer.thread(), id)?)
    }

    fn if_open(&self, id: Id) -> Result<Option<Item>> {
        Ok(self.item(id)?.filter(Item::is_open))
    }

    /// Makes these the provisional items. The closures are the system's, and no rewind undoes them.
    pub(super) fn settle(&mut self, mut wanted: Vec<Opened>) -> Result<()> {
        wanted.retain(|item| self.repeated_by(item).is_none());
        let is_past =
            |held: &mut Provisional| !wanted.iter().any(|item| has_topic(item, &held.topic));
        for past in self.provisional.extract_if(.., is_past).collect::<Vec<_>>() {
            self.close_as(By::System, past.id, "the conversation moved on")?;
        }
        for item in wanted {
            if !self.provisional.iter().any(|held| has_topic(&item, &held.topic)) {
                let topic = item.topic.clone().unwrap_or_default();
                let id = self.append_opening(item)?;
                self.provisional.push(Provisional { id, topic });
            }
        }
        Ok(())
    }

    /// Closes the provisional items, whose cause a rewind has taken back.
    pub(super) fn release(&mut self) -> Result<()> {
        self.settle(Vec::new())
    }
}

fn has_topic(item: &Opened, topic: &str) -> bool {
    item.topic.as_deref() == Some(topic)
}

/// Whether the path stands in the text as a whole, not as the end or start of a longer one.
fn names_path(text: &str, path: &str) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_-/".contains(c);
    text.contains(path)
        && text.match_indices(path).any(|(at, _)| {
            let (before, from) = text.split_at(at);
            !before.ends_with(in_name) && !from.split_at(path.len()).1.starts_with(in_name)
        })
}
