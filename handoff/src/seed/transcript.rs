//! The full transcript: every event of the range, with long texts whole.

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};

use noloss_ledger::{Body, Event, Id, Ledger, Order, Thread};

use super::page::{Piece, label};
use crate::error::Result;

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

fn describe(event: &Event) -> String {
    match &event.body {
        Body::Message(_) => "message".to_owned(),
        Body::Opened(opened) => format!("opened {}", opened.item),
        Body::Closed(closed) => format!("closed {}", closed.closes),
        Body::Reopened(back) => format!("reopened {}", back.reopens),
        Body::Started { starts } => format!("started {starts}"),
        Body::Retired { retires } => format!("retired {retires}"),
        Body::Retracted { retracts } => format!("rewound {} events", retracts.len()),
        Body::Spent(spend) => format!("spent {} tokens", spend.tokens()),
        Body::Capped(_) => "set the caps".to_owned(),
        Body::Call(call) => format!("called {}", label(&call.tool)),
        Body::Result(result) => format!(
            "{} {}",
            label(&result.tool),
            result.ending.map_or("answered", |ending| ending.name())
        ),
        Body::Noted(noted) => format!("noted {}", noted.what),
        _ => "an event of another kind".to_owned(),
    }
}
