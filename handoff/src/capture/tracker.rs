//! A thread's open and lapsed items, kept in step with what capture appends.

use std::collections::{HashMap, VecDeque};

use jiff::Timestamp;
use noloss_ledger::{
    Body, By, Closed, Draft, Id, Item, ItemKind, Ledger, Opened, Prepared, Tags, Writer,
};
use serde::{Deserialize, Serialize};

use super::likeness::{Stems, keeps_particulars, wording};
use super::topic::Source;
use crate::error::Result;

/// How many of the latest lapsed items later evidence can still close.
const MAX_LAPSED: usize = 200;

/// An open or lapsed item other than a file.
pub(super) struct Tracked {
    pub(super) id: Id,
    pub(super) kind: ItemKind,
    pub(super) topic: String,
    /// `None` for an item that someone noted.
    pub(super) source: Option<Source>,
    pub(super) text: String,
    pub(super) why: Option<String>,
    pub(super) wording: String,
    pub(super) stems: Stems,
    pub(super) started: bool,
    pub(super) is_users: bool,
    /// Whether capture or an extractor read it out of prose.
    pub(super) is_inferred: bool,
    pub(super) has_lapsed: bool,
}

impl Tracked {
    fn new(id: Id, opened: Opened) -> Self {
        let Opened { item: kind, text, why, topic, inferred, .. } = opened;
        let (is_inferred, topic) = (inferred && topic.is_some(), topic.unwrap_or_default());
        let source = Source::of(&topic).or(is_inferred.then_some(Source::Said));
        let (wording, stems) = (wording(&text), Stems::of(&text));
        let (started, is_users, has_lapsed) = (false, false, false);
        Self {
            id,
            kind,
            topic,
            source,
            text,
            why,
            wording,
            stems,
            started,
            is_users,
            is_inferred,
            has_lapsed,
        }
    }

    fn of(item: Item) -> Self {
        let has_lapsed = item.is_lapsed();
        let Item { id, kind, text, by, started, why, topic, inferred, .. } = item;
        let mut opened = Opened::new(kind, text);
        (opened.why, opened.topic, opened.inferred) = (why, topic, inferred);
        Self { started, is_users: by == By::User, has_lapsed, ..Self::new(id, opened) }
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
    /// The text of the call or result that is being imported, ready to store.
    pub(crate) prepared: Option<Prepared>,
    pub(crate) tags: Tags,
    open: Vec<Tracked>,
    /// In the order in which they lapsed.
    lapsed: VecDeque<Tracked>,
    files: HashMap<String, Id>,
    pub(super) provisional: Vec<Provisional>,
}

impl<'a> Tracker<'a> {
    /// It knows no items until [`Tracker::load`].
    pub(crate) fn new(writer: Writer<'a>, tags: Tags) -> Self {
        let (open, lapsed, files, provisional) = Default::default();
        Self { writer, at: None, prepared: None, tags, open, lapsed, files, provisional }
    }

    pub(crate) fn ledger(&self) -> &'a Ledger {
        self.writer.ledger()
    }

    pub(super) fn load(&mut self) -> Result<()> {
        self.open.clear();
        self.files.clear();
        for item in self.ledger().open_items(self.writer.thread())? {
            if item.kind == ItemKind::Artifact {
                self.files.insert(item.text, item.id);
            } else if self.provisional.iter().all(|held| held.id != item.id) {
                self.open.push(Tracked::of(item));
            }
        }
        let mut lapsed = self.ledger().lapsed_items(self.writer.thread())?;
        lapsed.sort_by_key(|item| item.lapsed.as_ref().map(|lapse| lapse.seq));
        let older = lapsed.len().saturating_sub(MAX_LAPSED);
        self.lapsed = lapsed.into_iter().skip(older).map(Tracked::of).collect();
        Ok(())
    }

    /// Marks these open items as provisional, as they were in the thread that this one copies.
    pub(super) fn make_provisional(&mut self, wanted: &[Opened]) {
        let is_wanted = |open: &mut Tracked| wanted.iter().any(|item| has_topic(item, &open.topic));
        let held = self.open.extract_if(.., is_wanted);
        self.provisional.extend(held.map(|item| Provisional { id: item.id, topic: item.topic }));
    }

    pub(crate) fn append(&mut self, by: By, body: Body) -> Result<Id> {
        self.append_draft(Draft::new(by, body))
    }

    fn append_draft(&mut self, mut draft: Draft) -> Result<Id> {
        (draft.tags, draft.at) = (self.tags.clone(), self.at);
        if matches!(draft.body, Body::Call(_) | Body::Result(_)) {
            draft.prepared = self.prepared.take();
        }
        Ok(self.writer.append(draft)?.id)
    }

    /// The open items, oldest first.
    pub(super) fn items(&self) -> impl Iterator<Item = &Tracked> {
        self.open.iter()
    }

    pub(super) fn open_and_lapsed(&self) -> impl Iterator<Item = &Tracked> {
        self.open.iter().chain(&self.lapsed)
    }

    /// The open item with this topic.
    pub(super) fn about(&self, topic: &str) -> Option<&Tracked> {
        self.items().find(|item| item.topic == topic)
    }

    /// Every item with this topic that has not been closed, provisional ones too.
    pub(super) fn all_about(&self, topic: &str) -> Vec<Id> {
        let tracked = self.open_and_lapsed().map(|item| (item.id, &item.topic));
        let all = tracked.chain(self.provisional.iter().map(|held| (held.id, &held.topic)));
        all.filter(|(_, its)| *its == topic).map(|(id, _)| id).collect()
    }

    /// The open items that match, oldest first.
    pub(super) fn ids(&self, matches: impl Fn(&Tracked) -> bool) -> Vec<Id> {
        self.items().filter(|item| matches(item)).map(|item| item.id).collect()
    }

    /// Every id that a seed may have shown the assistant as open or lapsed.
    pub(super) fn closable_ids(&self) -> impl Iterator<Item = Id> {
        let provisional = self.provisional.iter().map(|held| held.id);
        self.open_and_lapsed()
            .map(|item| item.id)
            .chain(self.files.values().copied())
            .chain(provisional)
    }

    /// The open item that already says what this one would.
    pub(super) fn repeated_by(&self, item: &Opened) -> Option<&Tracked> {
        self.all_repeated_by(item).next()
    }

    pub(super) fn all_repeated_by<'b>(
        &'b self,
        item: &Opened,
    ) -> impl Iterator<Item = &'b Tracked> {
        let words = wording(&item.text);
        // One word can turn a decision or an assumption into its opposite.
        let may_be_reworded =
            item.inferred && !matches!(item.item, ItemKind::Decision | ItemKind::Assumption);
        let stems = may_be_reworded.then(|| Stems::of(&item.text));
        let named = Vec::from_iter(
            super::shell::rough_words(&item.text).filter_map(|word| word.parse::<Id>().ok()),
        );
        self.open.iter().filter(|open| open.kind == item.item).filter(move |open| {
            open.wording == words
                || named.contains(&open.id)
                || stems.as_ref().is_some_and(|stems| {
                    stems.are_in(&open.stems, 80)
                        && open.stems.are_in(stems, 60)
                        && (open.kind != ItemKind::Work || keeps_particulars(&words, &open.wording))
                })
        })
    }

    /// Opens an item. It takes the place of a lapsed one with the same topic.
    pub(super) fn open(&mut self, mut item: Opened) -> Result<Id> {
        let lapsed = self.lapsed.iter().find(|lapsed| has_topic(&item, &lapsed.topic));
        item.supersedes = item.supersedes.or(lapsed.map(|lapsed| lapsed.id));
        let Some(held) = self.provisional.iter().position(|held| has_topic(&item, &held.topic))
        else {
            if let Some(old) = item.supersedes {
                self.forget(old);
            }
            let id = self.append_opening(item.clone())?;
            self.open.push(Tracked::new(id, item));
            return Ok(id);
        };
        let id = self.provisional.remove(held).id;
        self.close(item.supersedes, "it was said again")?;
        self.open.extend(self.item(id)?.filter(Item::is_open).map(Tracked::of));
        Ok(id)
    }

    /// Opens an item that a rewind took back, unless another has taken its place.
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
        if self.files.contains_key(path) {
            return Ok(());
        }
        let path = self.ledger().redact(path);
        if !path.trim().is_empty() && !self.files.contains_key(path.as_ref()) {
            let file = Opened::new(ItemKind::Artifact, path.as_ref()).about(format!("file:{path}"));
            let id = self.append(By::Agent, Body::Opened(file))?;
            self.files.insert(path.into_owned(), id);
        }
        Ok(())
    }

    /// The written files at or below a path, oldest first.
    pub(super) fn files_under(&self, path: &str) -> Vec<Id> {
        let below =
            self.files.iter().filter(|(file, _)| std::path::Path::new(file).starts_with(path));
        let mut ids = Vec::from_iter(below.map(|(_, &id)| id));
        ids.sort_unstable();
        ids
    }

    pub(super) fn start(&mut self, id: Id) -> Result<()> {
        if let Some(item) = self.open.iter_mut().find(|item| item.id == id && !item.started) {
            item.started = true;
            self.append(By::Agent, Body::Started { starts: id })?;
        }
        Ok(())
    }

    /// Closes, on evidence, those of the items that are open or lapsed and an agent may end.
    pub(super) fn close(&mut self, ids: impl IntoIterator<Item = Id>, note: &str) -> Result<()> {
        for id in ids {
            let Some(item) =
                self.item(id)?.filter(|item| item.is_closable() && !item.binds_the_agent())
            else {
                continue;
            };
            let note = Some(note.to_owned()).filter(|note| !note.is_empty());
            self.end(Draft::new(By::Agent, Body::Closed(Closed::new(id, note))), id)?;
            if item.kind == ItemKind::Artifact {
                self.files.remove(&item.text);
            }
        }
        Ok(())
    }

    /// Lapses, on a guess, those of the items that may lapse.
    pub(super) fn lapse(&mut self, ids: impl IntoIterator<Item = Id>, reason: &str) -> Result<()> {
        for id in ids {
            let Some(item) = self.item(id)?.filter(Item::may_lapse) else { continue };
            self.end(Draft::lapse(id, reason), id)?;
            if self.lapsed.len() == MAX_LAPSED {
                self.lapsed.pop_front();
            }
            self.lapsed.push_back(Tracked { has_lapsed: true, ..Tracked::of(item) });
        }
        Ok(())
    }

    /// The end of a provisional item belongs to no conversation, so that no rewind undoes it.
    fn end(&mut self, mut draft: Draft, id: Id) -> Result<()> {
        self.forget(id);
        let Some(held) = self.provisional.iter().position(|held| held.id == id) else {
            return self.append_draft(draft).map(drop);
        };
        self.provisional.remove(held);
        draft.at = self.at;
        Ok(self.writer.append(draft).map(drop)?)
    }

    fn forget(&mut self, id: Id) {
        self.open.retain(|item| item.id != id);
        self.lapsed.retain(|item| item.id != id);
    }

    pub(super) fn item(&self, id: Id) -> Result<Option<Item>> {
        Ok(self.ledger().find_item(self.writer.thread(), id)?)
    }

    /// Makes these the provisional items, and lapses the earlier ones.
    pub(super) fn replace_provisional(&mut self, mut wanted: Vec<Opened>) -> Result<()> {
        wanted.retain(|item| self.repeated_by(item).is_none());
        let is_wanted = |held: &Provisional| wanted.iter().any(|item| has_topic(item, &held.topic));
        let past = self.provisional.iter().filter(|held| !is_wanted(held)).map(|held| held.id);
        self.lapse(Vec::from_iter(past), "the conversation moved on")?;
        self.provisional.retain(is_wanted);
        for item in wanted {
            if !self.provisional.iter().any(|held| has_topic(&item, &held.topic)) {
                let topic = item.topic.clone().unwrap_or_default();
                let id = self.append_opening(item)?;
                self.provisional.push(Provisional { id, topic });
            }
        }
        Ok(())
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
