//! Reading a thread's events in order.

use std::ops::ControlFlow;

use crate::error::{Error, Result};
use crate::ledger::Stream;
use crate::store::params;
use crate::{Event, Head, Ledger, Line, Thread};

/// A server sends all that was asked for, read or not. So a scan asks for growing pages, and one
/// that stops early costs little more than what it read.
const FIRST_PAGE: u64 = 256;

/// Which way to go through a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Oldest first, starting after this `seq`.
    After(u64),
    /// Newest first.
    NewestFirst,
}

impl Ledger {
    /// Streams the thread's lines exactly as they are stored and exported, less their newlines.
    ///
    /// Nothing is checked. `each` must not use the ledger.
    pub fn lines<E: From<Error>>(
        &self,
        thread: &Thread,
        order: Order,
        each: impl FnMut(&[u8]) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        self.stream_lines(thread, Stream::Work, order, each)
    }

    pub(crate) fn stream_lines<E: From<Error>>(
        &self,
        thread: &Thread,
        stream: Stream,
        order: Order,
        mut each: impl FnMut(&[u8]) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let (mut after, direction) = match order {
            Order::After(seq) => (seq, "ASC"),
            Order::NewestFirst => (0, "DESC"),
        };
        let sql = format!(
            "SELECT line FROM events WHERE thread = ?1 AND stream = ?2 AND seq > ?3 AND seq <= ?4 ORDER BY seq {direction}"
        );
        let (mut last, mut page, mut ended) = (thread.head_of(stream).seq, FIRST_PAGE, None);
        while after < last && ended.is_none() {
            let (from, to);
            if order == Order::NewestFirst {
                (from, to) = (last.saturating_sub(page), last);
                last = from;
            } else {
                (from, to) = (after, last.min(after.saturating_add(page)));
                after = to;
            }
            self.store.query(&sql, params![thread.row, stream.name(), from, to], &mut |row| {
                ended = match each(row.bytes(0)) {
                    Ok(ControlFlow::Continue(())) => return Ok(ControlFlow::Continue(())),
                    stop => Some(stop.map(drop)),
                };
                Ok(ControlFlow::Break(()))
            })?;
            page = page.saturating_mul(4);
        }
        ended.unwrap_or(Ok(()))
    }

    /// Streams the thread's events, parsed but unchecked. `each` must not use the ledger.
    pub fn events(
        &self,
        thread: &Thread,
        order: Order,
        mut each: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<()> {
        self.lines(thread, order, |bytes| Ok(each(serde_json::from_slice(bytes)?)))
    }

    /// Streams the thread's lines from the first, checking the chain up to the recorded head.
    pub(crate) fn replay(
        &self,
        thread: &Thread,
        mut each: impl FnMut(Line<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut head = Head::default();
        self.lines(thread, Order::After(0), |bytes| {
            each(head.follow(bytes)?).map(ControlFlow::Continue)
        })?;
        Ok(head.ends_at(thread.head)?)
    }
}
