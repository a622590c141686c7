//! Brings a thread up to date with all of its conversations.

use std::io::ErrorKind;

use noloss_engines::{ReadError, Registry};
use noloss_ledger::{ConversationRecord, Ledger, Thread};
use serde::Deserialize;
use serde_json::Value;

use super::{Placement, Resume, import};
use crate::error::{Error, Result};

/// Imports what is new in every conversation of a thread, and gives the number of events added.
///
/// A transcript that the engine has moved is followed. One that has been deleted, or whose file
/// now holds something else, is marked as gone, so that a handoff names it.
pub fn refresh(ledger: &Ledger, engines: &Registry, thread: &str) -> Result<u64, Error> {
    let mut events = 0;
    for joined in ledger.joined_to(thread)?.into_iter().rev() {
        let Some(engine) = engines.get(&joined.engine).filter(|it| it.has_ids()) else { continue };
        let found = match engine.reopen(&joined.session, &joined.path) {
            Err(ReadError::Io { cause, .. })
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                None
            }
            Err(ReadError::NotTranscript { .. } | ReadError::NoSuchSession { .. }) => None,
            found => found?,
        };
        match found {
            Some(found) => {
                let placement = Placement::new(joined.folder);
                events += import(ledger, &found, &placement, &mut |_| {})?.events;
            }
            None => mark_gone(ledger, thread, &joined)?,
        }
    }
    Ok(events)
}

/// It is no event: in a shared ledger, a transcript is gone for one machine and there for another.
fn mark_gone(ledger: &Ledger, thread: &str, joined: &ConversationRecord) -> Result<()> {
    let look_up = || ledger.conversation(&joined.engine, &joined.session);
    if look_up()?.is_none_or(|(.., saved)| is_gone(&saved)) {
        return Ok(());
    }
    let mut writer = ledger.write(thread)?;
    // The rest stays as it was saved, since it may be an earlier version's.
    if let Some((_, joined, Value::Object(mut saved))) = look_up()? {
        saved.insert("gone".into(), true.into());
        writer.save_conversation(&joined, &saved.into())?;
    }
    writer.commit()?;
    Ok(())
}

fn is_gone(saved: &Value) -> bool {
    Resume::deserialize(saved).is_ok_and(|resume| resume.gone)
}

/// The conversations of a thread whose transcripts were gone when they were last looked for.
pub(crate) fn gone_transcripts(
    ledger: &Ledger,
    thread: &Thread,
) -> Result<Vec<ConversationRecord>> {
    let all = ledger.conversations_of(thread)?.into_iter();
    Ok(all.filter(|(_, saved)| is_gone(saved)).map(|(joined, _)| joined).collect())
}
