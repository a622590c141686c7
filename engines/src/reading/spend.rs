//! Arithmetic on spend, which no figure in a transcript can overflow.

use serde::{Deserialize, Serialize};

use crate::Usage;

/// A number of tokens. Through some providers the engines record `null`, or less than none.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Count(Option<f64>);

/// Tokens in, tokens out and micro-dollars.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Amount(u64, u64, u64);

impl Amount {
    pub(crate) fn of_tokens(input: &[Count], output: &[Count]) -> Self {
        let sum = |counts: &[Count]| {
            counts.iter().filter_map(|count| count.0).map(|n| n as u64).fold(0, u64::saturating_add)
        };
        Self(sum(input), sum(output), 0)
    }

    pub(crate) fn of_dollars(usd: Option<f64>) -> Self {
        Self(0, 0, usd.map_or(0, |usd| (usd * 1e6).round() as u64))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }

    /// Catches up with a running total, and gives how much that added.
    pub(crate) fn raise_to(&mut self, total: Self) -> Self {
        let growth = total.minus(*self);
        *self = self.plus(growth);
        growth
    }

    fn zip(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self(combine(self.0, other.0), combine(self.1, other.1), combine(self.2, other.2))
    }

    pub(crate) fn is_zero(self) -> bool {
        self == Self::default()
    }

    pub(crate) fn tokens(self) -> u64 {
        self.0.saturating_add(self.1)
    }

    /// Tells one running total from the next, in an entry's id.
    pub(crate) fn key(self) -> String {
        format!("{}/{}/{}", self.0, self.1, self.2)
    }

    /// As spend that is not a response's. Engines write a cost of 0 when they know no price.
    pub(crate) fn usage(self) -> Usage {
        let micro_usd = (self.2 > 0).then_some(self.2);
        Usage { tokens_in: self.0, tokens_out: self.1, micro_usd, ..Usage::default() }
    }

    /// As the spend of one whole response.
    pub(crate) fn response(self) -> Usage {
        Usage { turns: 1, context_tokens: Some(self.tokens()), ..self.usage() }
    }
}
