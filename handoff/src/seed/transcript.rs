//! The full transcript: every event of the range, with long texts whole.

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};

use noloss_ledger::{Body, Id, Ledger, Order, Thread};

use super::page::Piece;
use crate::error::Result;
use crate::wording::describe;

/// Less than any event takes.
const ENTRY_BYTES: u64 = 30;

/// `None` if it would be larger than `limit`.
pub(super) fn section(ledger: &Ledger, thread: &Thread, limit: usize) -> Result<Option<String>> {
    let (mut events, mut bytes, mut retracted) = (Vec::new(), 0_u64, HashSet::<Id>::new());
    ledger.events(thread, Order::After(0), |event| {
        let own = event.body.text().map_or(0, |text| text.len() as u64);
        bytes = bytes
            .saturating_add(ENTRY_BYTES)
            .saturating_add(event.body.blob().map_or(own, |blob| blob.bytes));
        if let Body::Retracted { retracts } = &event.body {
            retracted.extend(retracts);
        }
        events.push(event);
        if bytes > limit as u64 { Break(()) } else { Continue(()) }
    })?;
    if bytes > limit as u64 {
        return Ok(None);
    }
    let mut text =
        "## Full transcript\n\nEvery event, oldest first. What is still open is listed above.\n\n"
            .to_owned();
    for event in events.iter().filter(|event| !retracted.contains(&event.id)) {
        let entry = Piece::entry(
            &event.seq.to_string(),
            &format!("`{}` {}: {}", event.id, event.by, describe(event)),
        );
        let entry = match ledger.whole_text(thread, event)? {
            Some(words) => entry.quote(&words),
            None => entry.line(""),
        };
        text.push_str(&entry.text);
    }
    Ok(Some(text))
}
