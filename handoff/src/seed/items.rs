//! Items in a seed: the open ones in the ledger's own words, the files, and what was closed.

use std::collections::HashSet;

use noloss_ledger::{By, Id, Item, ItemKind};
use noloss_verifier::quote::excerpt;

use super::page::{Lacking, Offer, Page, Piece};
use crate::survey::Said;

/// The kinds, in the order in which a successor needs them.
const TITLES: [(ItemKind, &str); 7] = [
    (ItemKind::Constraint, "Constraint"),
    (ItemKind::Work, "Work"),
    (ItemKind::Question, "Question"),
    (ItemKind::Finding, "Finding"),
    (ItemKind::Decision, "Decision"),
    (ItemKind::Assumption, "Assumption"),
    (ItemKind::Artifact, "File"),
];
/// How much of a closed item is shown: enough to keep it from being done again.
const CLOSED_CHARS: usize = 140;
/// Work that is older than this many turns is shown with its age.
const OLD_TURNS: usize = 25;

/// The open items that the gate requires, and the artifacts that it doesn't.
pub(crate) fn required_and_files(open: &[Item]) -> (Vec<&Item>, Vec<&Item>) {
    let referred_to: HashSet<Id> = open.iter().flat_map(|item| item.refs.iter().copied()).collect();
    open.iter().partition(|item| item.kind != ItemKind::Artifact || referred_to.contains(&item.id))
}

pub(super) fn put_open(page: &mut Page, required: &[&Item], said: &[Said]) {
    if required.is_empty() {
        page.put(
            "None was recorded. The messages above may still leave something to do.\n\n".to_owned(),
        );
    }
    if required.iter().any(|item| item.inferred) {
        page.put("An `inferred` item was read out of the assistant's prose, and may be settled already.\n\n".to_owned());
    }
    let open: HashSet<Id> = required.iter().map(|item| item.id).collect();
    for (kind, title) in TITLES {
        for item in required.iter().filter(|item| item.kind == kind) {
            let marks = [
                (item.by == By::User, ", the user's"),
                (item.started, ", in progress"),
                (item.inferred, ", inferred"),
            ];
            let mut rest = format!("`{}`", item.id);
            rest.extend(marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)));
            rest.extend(age(item, said).map(|turns| format!(", from {turns} turns ago")));
            rest.extend(
                item.refs.iter().filter(|id| open.contains(id)).map(|id| format!(", see {id}")),
            );
            let entry = Piece::entry(title, &rest).quote(&item.text);
            page.put(item.why.iter().fold(entry, |entry, why| entry.line("Why:").quote(why)));
        }
    }
}

/// How many times the user has spoken since capture opened the item, if that is many. Assistants
/// often finish a plan without ticking it off.
fn age(item: &Item, said: &[Said]) -> Option<usize> {
    let turns = said.len() - said.partition_point(|said| said.seq < item.seq);
    (item.topic.is_some() && item.kind == ItemKind::Work && turns > OLD_TURNS).then_some(turns)
}

/// The offers come newest first.
pub(super) fn put_files(page: &mut Page, files: &[&Item]) -> Vec<Offer> {
    let offer = |file: &&Item| {
        let why = file
            .why
            .as_ref()
            .map(|why| format!(": {}", excerpt(why, usize::MAX)))
            .unwrap_or_default();
        let line = format!("> - {} ({}){why}\n", excerpt(&file.text, usize::MAX), file.id);
        Offer(page.put(Piece::absent(Lacking::File, file.text.len() as u64)), line.into())
    };
    let mut offers: Vec<_> = files.iter().map(offer).collect();
    offers.reverse();
    offers
}

pub(super) fn put_closed(page: &mut Page, closed: &[Item]) -> Vec<Offer> {
    let offer = |item: &Item| {
        let closure = item.closed.as_ref()?;
        // Capture replaces an item whenever its wording or outcome changes, which is no news.
        if item.kind == ItemKind::Artifact
            || (closure.superseded_by.is_some() && item.topic.is_some())
        {
            return None;
        }
        let how = if closure.superseded_by.is_some() { "superseded" } else { "closed" };
        let note = closure
            .note
            .as_ref()
            .map(|note| format!(" ({})", excerpt(note, CLOSED_CHARS)))
            .unwrap_or_default();
        let line = format!(
            "> - {}, {how} by the {}: {}{note}\n",
            item.kind,
            closure.by,
            excerpt(&item.text, CLOSED_CHARS)
        );
        Some(Offer(page.put(Piece::absent(Lacking::Closed, item.text.len() as u64)), line.into()))
    };
    closed.iter().filter_map(offer).collect()
}
