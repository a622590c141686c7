//! Takes back what was said after a point. Spend, files written and notes stay.

use std::collections::HashSet;
use std::ops::ControlFlow;

use noloss_ledger::{Body, By, Event, Id, ItemKind, Notice, Order, State};

use crate::capture::Board;
use crate::error::Result;
use crate::extract::source_of;

/// Keeps one event's list of ids well within the size limit.
const IDS_PER_EVENT: usize = 10_000;

/// Retracts the conversation's events after `seq`, and reopens the items that they had closed.
pub(super) fn take_back(board: &mut Board<'_>, seq: u64, forked_at: u64) -> Result<()> {
    let (ledger, thread) = (board.ledger(), board.writer.thread().clone());
    let is_own = |event: &Event| {
        let inherited = event.seq <= forked_at && event.tags.session.is_some();
        event.tags.engine == board.tags.engine
            && (inherited || event.tags.session == board.tags.session)
    };
    let (mut said, mut gone) = (Vec::new(), HashSet::new());
    // Each closed item, with the `seq` that closed it.
    let mut closed: Vec<(Id, u64)> = Vec::new();
    ledger.events(&thread, Order::After(seq), |event| {
        match &event.body {
            Body::Retracted { retracts } => gone.extend(retracts.iter().copied()),
            body if is_own(&event) && is_talk(body) => {
                said.push(event.id);
                closed.extend(closes(&event).map(|item| (item, event.seq)));
            }
            Body::Opened(item)
                if source_of(item.topic.as_deref()).is_some_and(|id| said.contains(&id)) =>
            {
                said.push(event.id);
            }
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    said.retain(|id| !gone.contains(id));
    for ids in said.chunks(IDS_PER_EVENT) {
        board.append(By::System, Body::Retracted { retracts: ids.to_vec() })?;
    }
    for (id, closed_at) in closed {
        let item = ledger.find_item(&thread, id)?.filter(|item| item.state == State::Closed);
        if item.and_then(|item| item.closed).is_some_and(|closure| closure.seq == closed_at) {
            let back = board.writer.reopening(By::System, id)?;
            board.append(By::System, back.body)?;
        }
    }
    Ok(())
}

fn is_talk(body: &Body) -> bool {
    match body {
        Body::Opened(opened) => opened.item != ItemKind::Artifact,
        Body::Noted(noted) => matches!(noted.what, Notice::Compaction | Notice::Interrupt),
        Body::Message(_)
        | Body::Call(_)
        | Body::Result(_)
        | Body::Closed(_)
        | Body::Started { .. } => true,
        _ => false,
    }
}

/// The system closes only what was provisional, and that never comes back.
fn closes(event: &Event) -> Option<Id> {
    match &event.body {
        Body::Closed(closed) if event.by != By::System => Some(closed.closes),
        Body::Opened(opened) => opened.supersedes,
        _ => None,
    }
}
