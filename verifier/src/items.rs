//! R1 to R5, R7 and R9: the brief and the seed carry every open item, and show no other as open.

use std::collections::{BTreeSet, HashMap, HashSet};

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

struct Lapsed {
    seq: u64,
    kind: ItemKind,
    /// The start of its text, if there is a seed and that doesn't name it.
    unnamed: Option<String>,
}

/// An id that the brief or the seed gives as an open item's.
struct Claim {
    in_brief: bool,
    /// Known once the range has opened it.
    kind: Option<ItemKind>,
}

/// The open and lapsed items so far. A closed one is remembered only if it is claimed to be open.
pub(crate) struct Items {
    open: HashMap<Id, Open>,
    lapsed: HashMap<Id, Lapsed>,
    claims: HashMap<Id, Claim>,
    has_brief: bool,
}

impl Items {
    pub(crate) fn new(brief: Option<&Brief>, seed: Option<&Contents>) -> Self {
        // What a successor received may have other text around it, so it is asked only for what it lacks.
        let shown = seed.filter(|_| brief.is_some()).into_iter().flat_map(|seed| &seed.shown_open);
        let listed = brief.iter().flat_map(|brief| &brief.items).map(|listed| (listed.id, true));
        let claims = shown.map(|&id| (id, false)).chain(listed);
        Self {
            open: HashMap::new(),
            lapsed: HashMap::new(),
            claims: claims.map(|(id, in_brief)| (id, Claim { in_brief, kind: None })).collect(),
            has_brief: brief.is_some(),
        }
    }

    pub(crate) fn apply(&mut self, event: &Event, seed: Option<&Contents>) {
        match &event.body {
            Body::Opened(opened) => {
                self.close(opened.supersedes.as_slice());
                self.open(event.id, opened, seed);
            }
            Body::Reopened(back) => self.open(back.reopens, &back.opened, seed),
            Body::Closed(closed) => self.close(&[closed.closes]),
            Body::Retracted { retracts } => self.close(retracts),
            Body::Lapsed(lapse) => {
                let Some(Open { kind, excerpt, .. }) = self.open.remove(&lapse.lapses) else {
                    return;
                };
                let unnamed = seed.filter(|seed| !seed.lists(lapse.lapses)).map(|_| excerpt);
                self.lapsed.insert(lapse.lapses, Lapsed { seq: event.seq, kind, unnamed });
            }
            _ => {}
        }
    }

    fn open(&mut self, id: Id, opened: &Opened, seed: Option<&Contents>) {
        let Opened { item: kind, text, why, refs, .. } = opened;
        let missing_from_seed =
            seed.is_some_and(|seed| !why.iter().chain([text]).all(|text| seed.quotes(id, text)));
        self.claims.entry(id).and_modify(|claim| claim.kind = Some(*kind));
        self.lapsed.remove(&id);
        let (excerpt, refs) = (excerpt(text, DETAIL_CHARS), refs.clone());
        self.open.insert(id, Open { kind: *kind, excerpt, refs, missing_from_seed });
    }

    fn close(&mut self, ids: &[Id]) {
        for id in ids {
            self.open.remove(id);
            self.lapsed.remove(id);
        }
    }

    pub(crate) fn is_open(&self, id: Id) -> bool {
        self.open.contains_key(&id)
    }

    /// The open items that must be carried: an artifact only while another refers to it.
    fn required(&self) -> impl Iterator<Item = (&Id, &Open)> {
        let referred_to: HashSet<Id> =
            self.open.values().flat_map(|item| item.refs.iter().copied()).collect();
        self.open
            .iter()
            .filter(move |(id, item)| item.kind != ItemKind::Artifact || referred_to.contains(id))
    }

    /// The rules that have an item to account for.
    pub(crate) fn applicable_rules(&self) -> BTreeSet<Rule> {
        let open = self.required().map(|(_, item)| item.kind);
        open.chain(self.lapsed.values().map(|item| item.kind)).map(ItemKind::rule).collect()
    }

    /// Ids given as items' that the range never opened.
    pub(crate) fn invented(&self) -> impl Iterator<Item = Violation> {
        self.claims.iter().filter(|(_, claim)| claim.kind.is_none()).map(|(&id, claim)| {
            let detail = format!("{} lists an id that is no item of the range", claim.source());
            Violation::new(Rule::R6, Some(id), detail)
        })
    }

    /// Open items that the brief or the seed omits.
    pub(crate) fn omitted(&self) -> impl Iterator<Item = Violation> {
        self.required().filter_map(|(&id, Open { kind, excerpt, missing_from_seed, .. })| {
            let is_listed = self.claims.get(&id).is_some_and(|claim| claim.in_brief);
            let source = match (is_listed || !self.has_brief, missing_from_seed) {
                (false, _) => "the brief",
                (true, true) => "the seed",
                (true, false) => return None,
            };
            let detail = format!("{source} lacks the open {kind}: {excerpt}");
            Some(Violation::new(kind.rule(), Some(id), detail))
        })
    }

    /// Closed and lapsed items that are given as open.
    pub(crate) fn revived(&self) -> impl Iterator<Item = Violation> {
        self.claims.iter().filter(|(id, _)| !self.open.contains_key(id)).filter_map(
            |(id, claim)| {
                let (kind, source) = (claim.kind?, claim.source());
                let state = if self.lapsed.contains_key(id) { "has lapsed" } else { "is closed" };
                let detail = format!("{source} lists this {kind} as open, and it {state}");
                Some(Violation::new(kind.rule(), Some(*id), detail))
            },
        )
    }

    /// Lapsed items that the seed neither names nor counts. Its count is taken to be of the oldest.
    pub(crate) fn unnamed_lapsed(&self, counted: u64) -> impl Iterator<Item = Violation> {
        let unnamed = self.lapsed.iter().filter_map(|(&id, Lapsed { seq, kind, unnamed })| {
            Some((*seq, id, *kind, unnamed.as_ref()?))
        });
        let oldest_first: BTreeSet<_> = unnamed.collect();
        let uncounted = oldest_first.into_iter().skip(counted.try_into().unwrap_or(usize::MAX));
        uncounted.map(|(_, id, kind, excerpt)| {
            let detail = format!("the seed neither names nor counts the lapsed {kind}: {excerpt}");
            Violation::new(kind.rule(), Some(id), detail)
        })
    }
}

impl Claim {
    fn source(&self) -> &'static str {
        if self.in_brief { "the brief" } else { "the seed" }
    }
}
