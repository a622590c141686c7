//! Reads again what an earlier version of a reader imported, to add the words that it missed.
//!
//! A reader that has changed may give the same message another id or other words. So in the part
//! that was read before, a message is compared with what the ledger holds from the same moment.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow::Continue;
use std::ops::Range;

use jiff::Timestamp;
use noloss_engines::{Conversation, Cursor, Entry, EntryKind};
use noloss_ledger::{Body, By, ConversationRecord, Ledger, Order, Thread};

use super::fold::entry_mark;
use super::read;
use crate::error::Result;

/// What the part of a conversation that was imported before looks like to the present reader.
#[derive(Default)]
pub(super) struct Backfill {
    /// How many entries that part has, and how many of them have been taken.
    length: usize,
    taken: usize,
    /// The entries that were rewound, by the id of the entry that did it.
    rewound: HashMap<String, Range<usize>>,
    /// The prompts whose rewinds the earlier import has undone.
    restored: HashSet<String>,
    last_plan: usize,
    /// By `seq`, the time and text of each message of the user's that no entry's id accounts for.
    unclaimed: BTreeMap<u64, (Timestamp, String)>,
    /// Where the thread stood after the last entry that the earlier import had too.
    pub(super) seq: u64,
}

impl Backfill {
    pub(super) fn of(
        ledger: &Ledger,
        thread: &Thread,
        joined: &ConversationRecord,
        conversation: &Conversation,
    ) -> Result<Self> {
        let mut backfill = Self::default();
        let mut newest = None;
        ledger.events(thread, Order::After(0), |event| {
            let session = event.tags.session.as_ref();
            if session.is_some_and(|it| *it == joined.session || event.seq <= joined.forked_at) {
                newest = newest.max(Some(event.at));
                if let (By::User, Body::Message(message)) = (event.by, event.body) {
                    backfill.unclaimed.insert(event.seq, (event.at, message.text));
                }
            }
            Continue(())
        })?;
        let (mut index, mut last_known, mut starts) = (0, None, HashMap::new());
        read(conversation, &Cursor::default(), |entry| {
            let span = ledger.marked(thread, entry_mark(&entry.id))?;
            if let Some(span) = span {
                let own = span.before + 1..span.after + 1;
                backfill.unclaimed.extract_if(own, |_, _| true).for_each(drop);
                last_known = entry.at;
            }
            // If ids tell where the earlier import ended, entries of that same moment may be new.
            let is_older = entry.at.is_some()
                && (entry.at < newest || (entry.at == newest && last_known != newest));
            if span.is_some() || is_older {
                backfill.length = index + 1;
            }
            backfill.survey(entry, index, span.is_some(), &mut starts);
            index += 1;
            Ok(Continue(()))
        })?;
        Ok(backfill)
    }

    /// `starts` has the index of each entry, and branch point, that a rewind can go back to.
    fn survey(
        &mut self,
        Entry { id, what, .. }: Entry,
        index: usize,
        is_known: bool,
        starts: &mut HashMap<String, usize>,
    ) {
        let start = match what {
            EntryKind::User { branch_point, .. } => {
                starts.insert(id.clone(), index);
                branch_point.and_then(|point| starts.insert(point, index))
            }
            EntryKind::BranchPoint { point } => starts.insert(point, index).and(None),
            EntryKind::Rewound { to } => starts.get(&to).copied(),
            EntryKind::Restored { prompt } => {
                self.rewound.remove(&prompt);
                self.restored.extend(is_known.then_some(prompt));
                None
            }
            EntryKind::PlanApproved { .. } => {
                self.last_plan = index;
                None
            }
            _ => None,
        };
        self.rewound.extend(start.map(|start| (id, start..index)));
    }

    /// Steps to the next entry, and tells whether it lies in the part that was imported before.
    pub(super) fn advance(&mut self) -> bool {
        self.taken += 1;
        self.taken <= self.length
    }

    /// Whether a rewind that the earlier import saw in this prompt still needs to be undone.
    pub(super) fn is_unrestored(&self, prompt: &str) -> bool {
        !self.restored.contains(prompt)
    }

    /// What the thread lacks of the current entry, which has no mark.
    ///
    /// Work is never added late, since it would undo what followed it.
    pub(super) fn missed(
        &self,
        ledger: &Ledger,
        mut what: EntryKind,
        at: Option<Timestamp>,
    ) -> Option<EntryKind> {
        let index = self.taken - 1;
        if self.rewound.values().any(|branch| branch.contains(&index)) {
            return None;
        }
        match &mut what {
            EntryKind::User { text, .. }
            | EntryKind::Answer { text, .. }
            | EntryKind::Context { text, .. } => {
                let held = self.unclaimed.values().filter(|held| at.is_none_or(|at| held.0 == at));
                for (_, held) in held {
                    *text = without(&ledger.redact(text), &ledger.redact(held));
                }
                (!text.trim().is_empty()).then_some(what)
            }
            EntryKind::PlanApproved { .. } => (index == self.last_plan).then_some(what),
            EntryKind::Missing { .. } | EntryKind::Withdrawn { .. } => Some(what),
            _ => None,
        }
    }
}

/// The lines of `text` that `held` lacks.
fn without(text: &str, held: &str) -> String {
    if held.contains(text.trim()) {
        return String::new();
    }
    if let Some(before) = text.trim_end().strip_suffix(held.trim()) {
        return before.trim_end().to_owned();
    }
    let held: HashSet<&str> = held.lines().map(str::trim).filter(|it| !it.is_empty()).collect();
    text.split_inclusive('\n').filter(|line| !held.contains(line.trim())).collect()
}
