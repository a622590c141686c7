//! Spend that a fork has from its parent already.

use std::ops::ControlFlow::Continue;

use noloss_engines::Usage;
use noloss_ledger::{Body, Order, Spend};

use crate::capture::Tracker;
use crate::error::Result;

/// Takes out of a fork's first running total the parent's totals, which its thread has copied.
pub(super) fn less_inherited(
    mut usage: Usage,
    tracker: &Tracker<'_>,
    forked_at: u64,
) -> Result<Usage> {
    let Some(since) = usage.total_since.filter(|_| forked_at > 0) else { return Ok(usage) };
    tracker.ledger().events(tracker.writer.thread(), Order::After(0), |event| {
        // Only a total has money and no response.
        if let Body::Spent(total @ Spend { turns: 0, micro_usd: Some(money), .. }) = event.body
            && event.seq <= forked_at
            && event.at >= since
            && event.tags.engine == tracker.tags.engine
        {
            usage.tokens_in = usage.tokens_in.saturating_sub(total.tokens_in);
            usage.tokens_out = usage.tokens_out.saturating_sub(total.tokens_out);
            usage.micro_usd = usage.micro_usd.map(|all| all.saturating_sub(money));
        }
        Continue(())
    })?;
    Ok(usage)
}
