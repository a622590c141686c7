//! Counts Claude Code's spend once, though rows repeat it and running totals overlap it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::wire::{Message, Row, Tokens};
use crate::reading::sink::Sink;
use crate::reading::spend::Amount;
use crate::{EntryKind, Usage};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Spend {
    /// The last response, and what its rows have counted.
    response: (String, Amount),
    /// When the running total began, and all that has been counted towards it.
    run: (u64, Amount),
    /// How much of that had been counted at the last running total.
    settled: Amount,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct CostState {
    #[serde(rename = "totalCostUSD")]
    total_cost_usd: Option<f64>,
    start_time: u64,
    model_usage: BTreeMap<String, Tokens>,
}

impl Spend {
    /// Each block of a response is a row with the usage so far, so only the growth counts.
    pub(super) fn response(&mut self, row: &Row<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
        let Some(tokens) = message.usage else { return };
        let id = format!("{}{}", message.id.filled().unwrap_or(&row.uuid), &*row.request_id);
        let is_new = id != self.response.0;
        if is_new {
            self.response = (id, Amount::default());
        }
        let so_far = tokens.amount().plus(Amount::of_dollars(row.cost_usd));
        let growth = self.response.1.raise_to(so_far);
        if is_new || !growth.is_zero() {
            self.run.1 = self.run.1.plus(growth);
            let context_tokens = Some(so_far.tokens());
            let usage = Usage { turns: is_new.into(), context_tokens, ..growth.usage() };
            sink.emit(EntryKind::Usage(usage));
        }
    }

    /// The running total adds the money, and the calls that left no row, such as a compaction's.
    pub(super) fn total(&mut self, state: &CostState, sink: &mut Sink<'_>) {
        let began = Timestamp::from_millisecond(state.start_time.cast_signed()).ok();
        let total_since = began.filter(|_| self.run.0 == 0 && state.start_time > 0);
        if state.start_time != self.run.0 {
            self.run = (state.start_time, self.run.1.minus(self.settled));
        }
        let models = state.model_usage.values().map(|tokens| tokens.amount());
        let total = models.fold(Amount::of_dollars(state.total_cost_usd), Amount::plus);
        let growth = self.run.1.raise_to(total);
        self.settled = self.run.1;
        if !growth.is_zero() {
            sink.begin(&[&self.response.0, &state.start_time.to_string(), &total.key()], None);
            sink.emit(EntryKind::Usage(Usage { total_since, ..growth.usage() }));
        }
    }
}
