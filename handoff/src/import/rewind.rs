//! Takes back what was said after a point. Spend, files written and notes stay, and so does a
//! step that another conversation has taken up.

use std::collections::HashSet;
use std::ops::ControlFlow;

use noloss_ledger::{
    Body, By, Event, Id, ItemKind, Lapsed, Notice, Opened, Order, Span, Tags, Via,
};

use crate::capture::Tracker;
use crate::error::Result;
use crate::extract::source_of;

/// Whether the conversation made this event, or has it from its parent.
fn is_own(event: &Event, tags: &Tags, forked_at: u64) -> bool {
    let inherited = event.seq <= forked_at && event.tags.session.is_some();
    event.tags.engine == tags.engine && (inherited || event.tags.session == tags.session)
}

/// Retracts the conversation's events in `span`, and reopens the items that they had ended.
pub(super) fn take_back(tracker: &mut Tracker<'_>, span: Span, forked_at: u64) -> Result<()> {
    let (ledger, thread) = (tracker.ledger(), tracker.writer.thread().clone());
    let is_own = |event: &Event| is_own(event, &tracker.tags, forked_at);
    let (mut said, mut spared) = (Vec::new(), HashSet::new());
    // Each item that was closed or lapsed, with the `seq` of that event.
    let mut ended: Vec<(Id, u64)> = Vec::new();
    let mut began = None;
    ledger.events(&thread, Order::After(span.before), |event| {
        // Words that a later reader found were said before the events that precede them.
        let is_words = matches!(event.body, Body::Message(_) | Body::Context(_)) && is_own(&event);
        match &event.body {
            _ if is_words && event.by != By::Agent && event.at < *began.get_or_insert(event.at) => {
            }
            Body::Retracted { retracts } => spared.extend(retracts.iter().copied()),
            Body::Started { starts } if !is_own(&event) => _ = spared.insert(*starts),
            _ if event.seq > span.after => {}
            body if is_own(&event) && is_talk(body) => {
                said.push(event.id);
                // What the system closed in a ledger of format 1 was provisional, and stays closed.
                let was_provisional = event.by == By::System && matches!(body, Body::Closed(_));
                let item = ends(body).filter(|_| !was_provisional);
                ended.extend(item.map(|item| (item, event.seq)));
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
    said.retain(|id| !spared.contains(id));
    for retraction in Body::retracting(&said) {
        tracker.append(By::System, retraction)?;
    }
    for &(id, ended_at) in &ended {
        let Some(item) = ledger.find_item(&thread, id)? else { continue };
        let closed_at = item.closed.as_ref().map(|closure| closure.seq);
        if closed_at.or(item.lapsed.map(|lapse| lapse.seq)) == Some(ended_at) {
            let back = tracker.writer.reopening(By::System, id)?;
            tracker.append(By::System, back.body)?;
            // It goes back to where it stood, which may be lapsed.
            let lapse = item.closed.and_then(|closure| closure.had_lapsed);
            if let Some(lapse) = lapse.filter(|lapse| !ended.contains(&(id, lapse.seq))) {
                tracker.append(By::System, Body::Lapsed(Lapsed::new(id, lapse.reason)))?;
            }
        }
    }
    Ok(())
}

/// What the assistant had said since its last call or the last prompt, as the thread now ends.
pub(super) fn closing_words(tracker: &Tracker<'_>, forked_at: u64) -> Result<Vec<String>> {
    let (ledger, thread) = (tracker.ledger(), tracker.writer.thread());
    let (mut gone, mut said) = (HashSet::new(), Vec::new());
    ledger.events(thread, Order::NewestFirst, |event| {
        let stands = is_own(&event, &tracker.tags, forked_at) && !gone.contains(&event.id);
        match (event.by, event.body) {
            (_, Body::Retracted { retracts }) => gone.extend(retracts),
            _ if !stands => {}
            (By::Agent, Body::Message(message)) => said.push(message),
            (By::User, Body::Message(it)) if matches!(it.via, None | Some(Via::Command)) => {
                return ControlFlow::Break(());
            }
            (_, Body::Call(_)) => return ControlFlow::Break(()),
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    let oldest_first = said.into_iter().rev();
    let texts =
        oldest_first.map(|it| it.blob.map_or(Ok(it.text), |blob| ledger.blob(thread, blob)));
    Ok(texts.collect::<Result<_, _>>()?)
}

/// Retracts the user's message, or the context, that was imported in `span`, and nothing else.
pub(super) fn withdraw(tracker: &mut Tracker<'_>, span: Span) -> Result<()> {
    let mut retracts = Vec::new();
    tracker.ledger().events(tracker.writer.thread(), Order::After(span.before), |event| {
        if event.seq > span.after {
            return ControlFlow::Break(());
        }
        let is_words = event.by == By::User && matches!(event.body, Body::Message(_));
        retracts.extend((is_words || matches!(event.body, Body::Context(_))).then_some(event.id));
        ControlFlow::Continue(())
    })?;
    if !retracts.is_empty() {
        tracker.append(By::System, Body::Retracted { retracts })?;
    }
    Ok(())
}

/// Records anew the messages, and the items still open, that were retracted at the start of `span`.
pub(super) fn bring_back(tracker: &mut Tracker<'_>, span: Span) -> Result<()> {
    let (ledger, thread) = (tracker.ledger(), tracker.writer.thread().clone());
    let mut gone = Vec::new();
    ledger.events(&thread, Order::After(span.before), |event| match event.body {
        Body::Retracted { retracts } if event.seq <= span.after => {
            gone.extend(retracts);
            ControlFlow::Continue(())
        }
        _ => ControlFlow::Break(()),
    })?;
    let mut opened: Vec<(Id, Opened)> = Vec::new();
    for id in gone {
        let event = ledger.event(&thread, id)?;
        let ended = ends(&event.body);
        opened.retain(|(id, _)| Some(*id) != ended);
        match event.body {
            Body::Opened(item) => opened.push((id, item)),
            Body::Message(mut message) => {
                if let Some(blob) = message.blob {
                    message.text = ledger.blob(&thread, blob)?;
                }
                let now = tracker.at.replace(event.at);
                tracker.append(event.by, Body::Message(message))?;
                tracker.at = now;
            }
            _ => {}
        }
    }
    opened.into_iter().try_for_each(|(_, item)| tracker.open_again(item))
}

fn is_talk(body: &Body) -> bool {
    match body {
        Body::Opened(opened) => opened.item != ItemKind::Artifact,
        Body::Noted(noted) => {
            matches!(noted.what, Notice::Compaction | Notice::Interrupt | Notice::Missing)
        }
        Body::Message(_)
        | Body::Context(_)
        | Body::Call(_)
        | Body::Result(_)
        | Body::Closed(_)
        | Body::Lapsed(_)
        | Body::Started { .. } => true,
        _ => false,
    }
}

fn ends(body: &Body) -> Option<Id> {
    match body {
        Body::Closed(closed) => Some(closed.closes),
        Body::Lapsed(lapsed) => Some(lapsed.lapses),
        Body::Opened(opened) => opened.supersedes,
        _ => None,
    }
}
