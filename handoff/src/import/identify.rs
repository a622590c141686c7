//! Which conversation a history is, when its format has no ids.

use std::borrow::Cow;
use std::ops::ControlFlow::{Break, Continue};

use noloss_engines::{Conversation, Cursor, EntryKind};
use noloss_ledger::Ledger;
use serde::Deserialize;

use super::{Placement, Resume, read, seeds};
use crate::error::Result;

/// With no thread to go by, a history is compared with this many of the project's latest.
const COMPARED: usize = 100;
/// A seed that decides the thread is among this many first entries.
const OPENING_ENTRIES: usize = 8;

/// The conversation, with the id that the ledger knows it by or a new one.
///
/// A thread has one such conversation, which all its histories belong to.
pub(super) fn with_id<'a>(
    ledger: &Ledger,
    conversation: &'a Conversation,
    placement: &Placement,
) -> Result<Cow<'a, Conversation>> {
    if conversation.engine.has_ids() {
        return Ok(Cow::Borrowed(conversation));
    }
    let engine = conversation.engine.name();
    let thread = match &placement.named {
        None => thread_of_seed(ledger, conversation)?,
        named => named.clone(),
    };
    // Two first imports must not each mint an id.
    ledger.lock_conversation(engine, thread.as_deref().unwrap_or_default())?;
    let known = match thread {
        Some(name) => {
            let joined = ledger.find_thread(&name)?.map(|it| ledger.conversations_of(&it));
            let mut joined = joined.transpose()?.into_iter().flatten();
            joined.find(|(it, _)| it.engine == engine).map(|(it, _)| it.session)
        }
        None => continued(ledger, conversation, placement)?,
    };
    let mut identified = conversation.clone();
    identified.session = known.unwrap_or_else(|| ledger.mint().to_string());
    Ok(Cow::Owned(identified))
}

fn thread_of_seed(ledger: &Ledger, conversation: &Conversation) -> Result<Option<String>> {
    let (mut thread, mut entries) = (None, 0);
    read(conversation, &Cursor::default(), |entry| {
        if let EntryKind::User { text, .. } | EntryKind::Instructions { text, .. } = &entry.what {
            thread = seeds::newest_known(ledger, text)?.map(|sent| sent.thread);
        }
        entries += 1;
        Ok(if thread.is_some() || entries == OPENING_ENTRIES { Break(()) } else { Continue(()) })
    })?;
    Ok(thread)
}

/// The id of the latest conversation that this one carries on.
fn continued(
    ledger: &Ledger,
    conversation: &Conversation,
    placement: &Placement,
) -> Result<Option<String>> {
    let (engine, joined) = (&conversation.engine, ledger.conversations()?.into_iter());
    let recent =
        joined.filter(|(_, it)| it.engine == engine.name() && it.folder == placement.folder);
    for (_, joined) in recent.take(COMPARED) {
        if let Some((.., saved)) = ledger.conversation(&joined.engine, &joined.session)?
            && let Ok(Resume { cursor, .. }) = Resume::deserialize(saved)
            && engine.transcripts().is_some_and(|it| it.continues(&cursor))
        {
            return Ok(Some(joined.session));
        }
    }
    Ok(None)
}
