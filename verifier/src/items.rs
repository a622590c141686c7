//! R1 to R5, R7 and R9: what is open, less what the brief and the seed carry, is nothing.

use std::collections::{HashMap, HashSet};

use noloss_ledger::{Body, Event, Id, ItemKind, Opened, Rule, Violation};

use crate::Brief;
use crate::quote::excerpt;
use crate::seed::Contents;

/// How much of a text a violation repeats.
pub(crate) const DETAIL_CHARS: usize = 300;

struct Open {
    kind: ItemKind,
    excerpt: String,
    refs: Vec<Id>,
    missing_from_seed: bool,
}

/// The open items so far. Of closed ones, only those that the brief lists are remembered.
pub(crate) struct Items {
    open: HashMap<Id, Open>,
    /// The brief's ids, each with its kind once the range has opened it.
    listed: HashMap<Id, Option<ItemKind>>,
    has_brief: bool,
}

impl Items {
    pub(crate) fn new(brief: Option<&Brief>) -> Self {
        let listed =
            brief.iter().flat_map(|brief| &brief.items).map(|listed| (listed.id, None)).collect();
        Self { open: HashMap::new(), listed, has_brief: brief.is_some() }
    }

    pub(crate) fn apply(&mut self, event: &Event, seed: Option<&Contents>) {
        match &event.body {
            Body::Opened(opened) => {
                self.close(opened.supersedes.as_slice());
                self.open(event.id, opened, seed);
            }
            Body::Reopened(back) => self.open(back.reopens, &back.opened, seed),
            Body::Closed(closed) => self.close(&[closed.closes]),
            Body::Lapsed(lapsed) => self.close(&[lapsed.lapses]),
            Body::Retracted { retracts } => self.close(retracts),
            _ => {}
        }
    }

    fn open(&mut self, id: Id, opened: &Opened, seed: Option<&Contents>) {
        let Opened { item: kind, text, why, refs, .. } = opened;
        let missing_from_seed =
            seed.is_some_and(|seed| !why.iter().chain([text]).all(|text| seed.quotes(id, text)));
        self.listed.entry(id).and_modify(|known| *known = Some(*kind));
        self.open.insert(
            id,
            Open {
                kind: *kind,
                excerpt: excerpt(text, DETAIL_CHARS),
                refs: refs.clone(),
                missing_from_seed,
            },
        );
    }

    fn close(&mut self, ids: &[Id]) {
        for id in ids {
            self.open.remove(id);
        }
    }

    pub(crate) fn is_open(&self, id: Id) -> bool {
        self.open.contains_key(&id)
    }

    /// Ids in the brief that the range never opened.
    pub(crate) fn invented(&self) -> impl Iterator<Item = Violation> {
        let invented = self.listed.iter().filter(|(_, kind)| kind.is_none());
        invented.map(|(&id, _)| {
            Violation::new(Rule::R6, Some(id), "the brief lists an id that is no item of the range")
        })
    }

    /// Open items that were dropped, and closed ones that came back.
    pub(crate) fn miscarried(&self) -> Vec<Violation> {
        let referred_to: HashSet<Id> =
            self.open.values().flat_map(|item| item.refs.iter().copied()).collect();
        let required = self
            .open
            .iter()
            .filter(|(id, item)| item.kind != ItemKind::Artifact || referred_to.contains(id));
        let dropped =
            required.filter_map(|(&id, Open { kind, excerpt, missing_from_seed, .. })| {
                let lacks =
                    match (!self.has_brief || self.listed.contains_key(&id), missing_from_seed) {
                        (false, _) => "the brief",
                        (true, true) => "the seed",
                        (true, false) => return None,
                    };
                Some(Violation::new(
                    kind.rule(),
                    Some(id),
                    format!("{lacks} lacks the open {kind}: {excerpt}"),
                ))
            });
        let revived = self.listed.iter().filter(|(id, _)| !self.open.contains_key(id)).filter_map(
            |(&id, &kind)| {
                Some(Violation::new(
                    kind?.rule(),
                    Some(id),
                    format!("the brief lists this {} as open, and it is closed", kind?),
                ))
            },
        );
        dropped.chain(revived).collect()
    }
}
