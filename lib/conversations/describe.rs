//! What can be told of a conversation without importing it.

use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use noloss_engines::{Conversation, Cursor, EntryKind, SEED_MARK};
use noloss_ledger::{Id, Ledger};
use noloss_verifier::quote::excerpt;

use crate::frontend::Candidate;

/// How far into a conversation a seed or the first words are looked for.
const PEEKED_ENTRIES: usize = 50;
const TITLE_CHARS: usize = 60;

/// Describes each conversation. The first `rivals` also get their last request if another has the
/// same title.
pub(super) fn candidates(found: &[Conversation], rivals: usize, ledger: &Ledger) -> Vec<Candidate> {
    let titles: Vec<_> = found.iter().map(|each| title(each, ledger).unwrap_or_default()).collect();
    let candidate = |(index, (each, title)): (usize, (&Conversation, &String))| {
        let is_twin = index < rivals && titles.iter().filter(|other| *other == title).count() > 1;
        let last_request = is_twin.then(|| last_request(each)).flatten();
        Candidate {
            engine: each.engine.name().to_owned(),
            session: each.session.clone(),
            updated: each.updated,
            title: title.clone(),
            folder: each.working_folder().map(Path::to_owned),
            last_request: last_request.map(|words| ledger.redact(&words).into_owned()),
        }
    };
    found.iter().zip(&titles).enumerate().map(candidate).collect()
}

fn last_request(conversation: &Conversation) -> Option<String> {
    let mut last = None;
    let read = conversation.read(&Cursor::default(), &mut |entry| {
        // A lone word tells little, and may be a password that only its question would reveal.
        if let EntryKind::User { text, .. } = entry.what
            && !text.trim().chars().all(|c| c.is_ascii_graphic())
        {
            last = Some(text).filter(|text| !text.contains(SEED_MARK));
        }
        Continue(())
    });
    read.ok().and(last)
}

/// The engine's title for a conversation, or else how it began. Secrets are redacted.
pub(crate) fn title(conversation: &Conversation, ledger: &Ledger) -> Option<String> {
    let opening = |entry: &EntryKind| match (seed_in(entry), entry) {
        (Some(handoff), _) => Some(format!("From handoff {handoff}")),
        (_, EntryKind::User { text, .. }) => Some(excerpt(&ledger.redact(text), TITLE_CHARS)),
        _ => None,
    };
    let given = conversation.title.as_ref().map(|title| ledger.redact(title).into_owned());
    given.or_else(|| peek(conversation, opening))
}

/// The handoff whose seed a conversation began with.
pub(crate) fn began_from(conversation: &Conversation) -> Option<Id> {
    peek(conversation, seed_in)
}

/// The first thing that `look` finds near the start of a conversation. One that can't be read has none.
fn peek<T>(conversation: &Conversation, look: impl Fn(&EntryKind) -> Option<T>) -> Option<T> {
    let (mut found, mut seen) = (None, 0);
    let read = conversation.read(&Cursor::default(), &mut |entry| {
        (found, seen) = (look(&entry.what), seen + 1);
        if found.is_some() || seen == PEEKED_ENTRIES { Break(()) } else { Continue(()) }
    });
    read.ok().and(found)
}

fn seed_in(entry: &EntryKind) -> Option<Id> {
    let (EntryKind::User { text, .. } | EntryKind::Injected { text, .. }) = entry else {
        return None;
    };
    text.split_once(SEED_MARK)?.1.get(..Id::LEN)?.parse().ok()
}
