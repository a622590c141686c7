//! Which thread a conversation belongs to.

use std::ops::ControlFlow;

use jiff::Timestamp;
use noloss_engines::{Conversation, Cursor, EntryKind};
use noloss_ledger::{Body, ConversationRecord, Ledger, Order, Thread};
use serde::Deserialize;

use super::fold::entry_mark;
use super::{ImportTarget, Origin, Placement, Resume, read, seeds};
use crate::capture::{Lineage, Memory};
use crate::error::Result;
use crate::receipt::Sent;

const FIRST_THREAD: &str = "main";
/// How far into a conversation a seed decides its thread.
const OPENING_ENTRIES: usize = 200;
/// How much of a session's id names its thread. Some engines' ids start with the time.
const SHORT_SESSION: usize = 8;

/// Finds or makes the conversation's thread, and locks it.
pub(super) fn target<'a>(
    ledger: &'a Ledger,
    conversation: &Conversation,
    placement: &Placement,
) -> Result<ImportTarget<'a>> {
    if let Some(target) = known(ledger, conversation)? {
        return Ok(target);
    }
    // One lock for all new conversations, so that two can't both take the same free thread.
    ledger.lock_conversation("", "")?;
    match known(ledger, conversation)? {
        Some(target) => Ok(target),
        None => first_seen(ledger, conversation, placement),
    }
}

fn known<'a>(ledger: &'a Ledger, conversation: &Conversation) -> Result<Option<ImportTarget<'a>>> {
    let look_up = || ledger.conversation(conversation.engine.name(), &conversation.session);
    let Some((thread, ..)) = look_up()? else { return Ok(None) };
    let writer = ledger.write(&thread)?;
    // Asked again under the lock: another importer may have read further meanwhile.
    Ok(look_up()?.map(|(_, joined, saved)| {
        // Without it the transcript is read from the start, and the marks keep out what is old.
        let resume = Resume::deserialize(&saved).unwrap_or_default();
        ImportTarget { writer, joined, resume, origin: Origin::Known(saved) }
    }))
}

fn first_seen<'a>(
    ledger: &'a Ledger,
    conversation: &Conversation,
    placement: &Placement,
) -> Result<ImportTarget<'a>> {
    let Opening { memory, parent, seed } = Opening::of(ledger, conversation)?;
    let others = ledger.conversations()?;
    let names = Names { ledger, conversation, others: &others };
    // A history with no ids can be found again only in the thread that its caller names.
    let is_pinned_elsewhere = |sent: &Sent| {
        !conversation.engine.has_ids()
            && placement.named.as_ref().is_some_and(|it| *it != sent.thread)
    };
    let can_copy = placement.named.as_deref().map_or(Ok(true), |named| names.is_empty(named))?;
    let seed = seed.filter(|sent| can_copy || !is_pinned_elsewhere(sent));
    let received = seed.as_ref().map(|sent| sent.handoff());
    let (name, copied, origin) = match (parent, seed) {
        (Some((parent, shared)), _) => {
            let (seq, origin) =
                (ledger.quiet_until(&parent, shared)?, Origin::Fork(parent.name.clone()));
            (names.for_copy(placement)?, Some((parent, seq)), origin)
        }
        (None, Some(sent))
            if is_pinned_elsewhere(&sent)
                || others.iter().any(|(_, it)| it.received == received)
                || has_arrived(ledger, &sent)? =>
        {
            let parent = ledger.thread(&sent.thread)?;
            let copied = Some((parent, sent.outcome.head.seq));
            (names.for_copy(placement)?, copied, Origin::SecondReceiver(sent.thread))
        }
        (None, Some(sent)) => (sent.thread, None, Origin::New),
        (None, None) => (names.for_unrelated(placement)?, None, Origin::New),
    };
    let mut writer = ledger.write(&name)?;
    if let Some((parent, seq)) = &copied {
        writer.copy_from(parent, *seq)?;
    }
    let joined = ConversationRecord {
        engine: conversation.engine.name().to_owned(),
        session: conversation.session.clone(),
        path: conversation.path.clone(),
        folder: placement.folder.clone(),
        active: conversation.updated,
        touched: Timestamp::now(),
        received,
        forked_at: copied.map_or(0, |(_, seq)| seq),
    };
    Ok(ImportTarget { writer, joined, resume: Resume { memory, ..Resume::default() }, origin })
}

/// Whether a conversation that was in the seed's thread already has been given the seed.
fn has_arrived(ledger: &Ledger, sent: &Sent) -> Result<bool> {
    let mut found = false;
    ledger.events(&ledger.thread(&sent.thread)?, Order::After(sent.outcome.head.seq), |event| {
        found = matches!(event.body, Body::Received(it) if it.handoff == sent.handoff());
        if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(found)
}

/// What the start of a conversation says of where it belongs.
#[derive(Default)]
struct Opening {
    /// As it stands after the entries that are shared with the parent.
    memory: Memory,
    /// The thread that has the most of its first entries, and the `seq` that they reach there.
    parent: Option<(Thread, u64)>,
    seed: Option<Sent>,
}

impl Opening {
    fn of(ledger: &Ledger, conversation: &Conversation) -> Result<Self> {
        let (mut opening, mut entries) = (Self::default(), 0);
        let mut sharing: Vec<Thread> = Vec::new();
        read(conversation, &Cursor::default(), |entry| {
            // These differ between versions, or between a fork and its parent.
            use EntryKind::{BranchPoint, Context, Missing, Withdrawn};
            if matches!(
                entry.what,
                Context { .. } | Missing { .. } | BranchPoint { .. } | Withdrawn { .. }
            ) {
                return Ok(ControlFlow::Continue(()));
            }
            let mark = entry_mark(&entry.id);
            entries += 1;
            if entries == 1 {
                opening.memory = Memory::new(Lineage::starting_with(&entry.id));
                for name in ledger.threads_marked(mark)? {
                    sharing.push(ledger.thread(&name)?);
                }
            }
            let mut reached = None;
            for thread in std::mem::take(&mut sharing) {
                if let Some(span) = ledger.marked(&thread, mark)? {
                    reached.get_or_insert_with(|| (thread.clone(), span.after));
                    sharing.push(thread);
                }
            }
            if reached.is_some() {
                opening.parent = reached;
                opening.memory.recall(ledger, &entry.what);
                return Ok(ControlFlow::Continue(()));
            }
            if let EntryKind::User { text, .. }
            | EntryKind::Injected { text, .. }
            | EntryKind::Instructions { text, .. } = &entry.what
            {
                opening.seed = seeds::newest_known(ledger, text)?;
            }
            let settled =
                opening.parent.is_some() || opening.seed.is_some() || entries >= OPENING_ENTRIES;
            Ok(if settled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(opening)
    }
}

struct Names<'a> {
    ledger: &'a Ledger,
    conversation: &'a Conversation,
    others: &'a [(String, ConversationRecord)],
}

impl Names<'_> {
    fn for_unrelated(&self, placement: &Placement) -> Result<String> {
        if let Some(named) = &placement.named {
            return Ok(named.clone());
        }
        let current = placement.current.as_deref().unwrap_or(FIRST_THREAD);
        if self.holds_only_notes(current)? { Ok(current.to_owned()) } else { self.fresh() }
    }

    /// A thread that was unpacked from elsewhere holds a conversation without listing it.
    fn holds_only_notes(&self, name: &str) -> Result<bool> {
        let mut is_free = self.is_free(name);
        if let Some(thread) = self.ledger.find_thread(name)?.filter(|_| is_free) {
            self.ledger.events(&thread, Order::After(0), |event| {
                is_free = event.tags.session.is_none();
                if is_free { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        }
        Ok(is_free)
    }

    /// A copy needs an empty thread, so it takes the user's name for it only if that is unused.
    fn for_copy(&self, placement: &Placement) -> Result<String> {
        match &placement.named {
            Some(name) if self.is_empty(name)? => Ok(name.clone()),
            _ => self.fresh(),
        }
    }

    fn fresh(&self) -> Result<String> {
        let Conversation { engine, session, .. } = self.conversation;
        let letters: Vec<char> = session.chars().filter(char::is_ascii_alphanumeric).collect();
        let short: String =
            letters.iter().skip(letters.len().saturating_sub(SHORT_SESSION)).collect();
        let (mut name, mut number) = (format!("{engine}-{short}"), 1);
        while !self.is_empty(&name)? {
            number += 1;
            name = format!("{engine}-{short}-{number}");
        }
        Ok(name)
    }

    fn is_free(&self, name: &str) -> bool {
        self.others.iter().all(|(taken, _)| taken != name)
    }

    fn is_empty(&self, name: &str) -> Result<bool> {
        let has_events = self.ledger.find_thread(name)?.is_some_and(|thread| thread.head.seq > 0);
        Ok(self.is_free(name) && !has_events)
    }
}
