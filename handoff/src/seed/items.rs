//! Items in a seed: the open ones in the ledger's own words, and a line each for the rest.

use std::collections::HashSet;

use noloss_ledger::{By, Id, Item, ItemKind};
use noloss_verifier::quote::{excerpt, item_title};

use super::page::{Lacking, Offer, Page, Piece};
use crate::capture::Source;
use crate::survey::{History, Survey};

/// The kinds under "Open items", in the order in which a successor needs them.
const KINDS: [ItemKind; 6] = [
    ItemKind::Work,
    ItemKind::Question,
    ItemKind::Finding,
    ItemKind::Decision,
    ItemKind::Assumption,
    ItemKind::Artifact,
];
/// How much is shown of an item that is not open: enough to know it again.
const LINE_CHARS: usize = 140;
const REASON_CHARS: usize = 80;
/// Work that is older than this many turns is shown with its age.
const OLD_TURNS: usize = 25;
/// How many lapsed items are named beside the open ones. The others come after the conversation.
const LAPSED_FIRST: usize = 5;

/// The open items that the gate requires, and the artifacts that it doesn't.
pub(crate) fn required_and_files(open: &[Item]) -> (Vec<&Item>, Vec<&Item>) {
    let referred_to: HashSet<Id> = open.iter().flat_map(|item| item.refs.iter().copied()).collect();
    open.iter().partition(|item| item.kind != ItemKind::Artifact || referred_to.contains(&item.id))
}

pub(super) fn put_open(page: &mut Page, required: &[&Item], history: &History) {
    let of_kind = |kind| required.iter().filter(move |item| item.kind == kind);
    let items: Vec<_> = KINDS.into_iter().flat_map(of_kind).collect();
    if items.is_empty() {
        page.put("None is recorded.\n\n".to_owned());
    }
    if items.iter().any(|item| item.inferred) {
        page.put(
            "An `inferred` item was read out of the assistant's prose, and may be settled.\n\n"
                .to_owned(),
        );
    }
    for item in items {
        page.put(entry(item, required, history));
    }
}

/// An open item, with its id and its reason.
pub(super) fn entry(item: &Item, required: &[&Item], history: &History) -> Piece {
    let is_projects = item.kind == ItemKind::Constraint && item.by == By::System;
    let marks = [
        (item.by == By::User, ", the user's"),
        (is_projects, ", the project's, not typed by the user"),
        (item.kind == ItemKind::Constraint && item.by == By::Agent, ", recorded by an agent"),
        (item.started, ", in progress"),
        (item.inferred, ", inferred"),
        (is_from_unfinished_work(item, history), ", from the unfinished work"),
    ];
    let mut rest = format!("`{}`", item.id);
    rest.extend(marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)));
    rest.extend(age(item, history).map(|turns| format!(", from {turns} turns ago")));
    let is_shown = |id: &&Id| required.iter().any(|other| other.id == **id);
    rest.extend(item.refs.iter().filter(is_shown).map(|id| format!(", see {id}")));
    let entry = Piece::entry(item_title(item.kind), &rest).quote(&item.text);
    let why = if is_projects { "Source:" } else { "Why:" };
    item.why.iter().fold(entry, |entry, reason| entry.line(why).quote(reason))
}

/// Whether capture opened this finding during the work that is to be carried on. It may otherwise
/// pass for an old failure.
fn is_from_unfinished_work(item: &Item, history: &History) -> bool {
    item.kind == ItemKind::Finding
        && item.topic.is_some()
        && !item.inferred
        && history.unfinished_work().first().is_some_and(|turn| item.seq > turn.seq)
}

/// How many turns have begun since capture opened the item, if that is many. Assistants often
/// finish a plan without ticking it off.
fn age(item: &Item, history: &History) -> Option<usize> {
    let turns = || history.turns.iter().rev().take_while(|turn| turn.seq > item.seq).count();
    (item.topic.is_some() && item.kind == ItemKind::Work).then(turns).filter(|&n| n > OLD_TURNS)
}

/// The lapsed items that go beside the open ones, the others, and the earlier questions in prose,
/// nearly all of which were answered. Exact signals go before guesses.
pub(super) fn split_lapsed(survey: &Survey) -> [Vec<&Item>; 3] {
    // A question becomes an item at the end of its turn.
    let recent = survey.history.turns.iter().nth_back(1).map_or(0, |turn| turn.seq);
    let (questions, mut first): (Vec<_>, Vec<_>) = survey
        .lapsed
        .iter()
        .partition(|item| item.inferred && item.kind == ItemKind::Question && item.seq < recent);
    let mut rest = first.split_off(first.len().min(4 * LAPSED_FIRST));
    first.sort_by_key(|item| (item.inferred, item.inferred && item.kind == ItemKind::Question));
    rest.splice(..0, first.split_off(first.len().min(LAPSED_FIRST)));
    [first, rest, questions]
}

/// A catch-up only counts those that its conversation knows of.
pub(super) fn put_lapsed(page: &mut Page, lapsed: &[&Item], history: &History) -> Vec<Offer> {
    let offer = |item: &&Item| {
        let slot = page.put(Piece::absent(Lacking::Lapsed, item.text.len() as u64));
        let lapse = item.lapsed.as_ref().filter(|lapse| history.is_news_at(lapse.seq))?;
        let (text, reason) =
            (excerpt(&item.text, LINE_CHARS), excerpt(&lapse.reason, REASON_CHARS));
        // A check can be run again to see its error, and another call can't.
        let is_call = item.topic.as_deref().and_then(Source::of) == Some(Source::Call);
        let why = item.why.as_ref().filter(|_| is_call);
        let why = why.map(|why| format!(". {}", excerpt(why, REASON_CHARS))).unwrap_or_default();
        let line = format!("> - `{}` {}: {text}{why} ({reason})\n", item.id, item.kind);
        Some(Offer(slot, line.into()))
    };
    lapsed.iter().filter_map(offer).collect()
}

/// The offers come newest first.
pub(super) fn put_files(page: &mut Page, files: &[&Item]) -> Vec<Offer> {
    let offer = |file: &&Item| {
        let why = file.why.as_ref().map(|why| format!(": {}", excerpt(why, usize::MAX)));
        let path = excerpt(&file.text, usize::MAX);
        let line = format!("> - `{}` {path}{}\n", file.id, why.unwrap_or_default());
        Offer(page.put(Piece::absent(Lacking::File, file.text.len() as u64)), line.into())
    };
    let mut offers: Vec<_> = files.iter().map(offer).collect();
    offers.reverse();
    offers
}

/// The items that the user closed with a note, which is given whole.
pub(super) fn put_noted(page: &mut Page, noted: &[Item]) -> Vec<Offer> {
    let offer = |item: &Item| {
        let note = item.closed.as_ref()?.note.as_ref()?;
        let text = excerpt(&item.text, LINE_CHARS);
        let said = format!("{}, closed by the user: {text}\nThe user's note: {note}", item.kind);
        let whole = Piece::from(String::new()).quote(&said).line("");
        Some(Offer(page.put(Piece::absent(Lacking::Closed, said.len() as u64)), whole))
    };
    noted.iter().filter_map(offer).collect()
}

pub(super) fn put_closed(page: &mut Page, closed: &[Item]) -> Vec<Offer> {
    let offer = |item: &Item| {
        let closure = item.closed.as_ref()?;
        let how = if closure.superseded_by.is_some() { "superseded" } else { "closed" };
        let note = closure.note.as_ref().map(|note| format!(" ({})", excerpt(note, LINE_CHARS)));
        let (text, note) = (excerpt(&item.text, LINE_CHARS), note.unwrap_or_default());
        let line = format!("> - {}, {how} by the {}: {text}{note}\n", item.kind, closure.by);
        Some(Offer(page.put(Piece::absent(Lacking::Closed, item.text.len() as u64)), line.into()))
    };
    closed.iter().filter_map(offer).collect()
}
