//! Spend and its caps.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What was spent, as the engines reported it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Spend {
    /// Responses of a model.
    pub turns: u64,
    /// Input tokens, cached ones included.
    pub tokens_in: u64,
    /// Output tokens.
    pub tokens_out: u64,
    /// Millionths of a US dollar. Null when no engine reported money: unknown is not zero.
    pub micro_usd: Option<u64>,
}

impl Spend {
    /// Spend with these figures.
    pub fn new(turns: u64, tokens_in: u64, tokens_out: u64, micro_usd: Option<u64>) -> Self {
        Self { turns, tokens_in, tokens_out, micro_usd }
    }

    /// Input and output tokens together.
    pub fn tokens(&self) -> u64 {
        self.tokens_in.saturating_add(self.tokens_out)
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, more: Self) {
        self.turns = self.turns.saturating_add(more.turns);
        self.tokens_in = self.tokens_in.saturating_add(more.tokens_in);
        self.tokens_out = self.tokens_out.saturating_add(more.tokens_out);
        if let Some(money) = more.micro_usd {
            self.micro_usd = Some(self.micro_usd.unwrap_or(0).saturating_add(money));
        }
    }
}

/// The most that a thread is meant to spend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Caps {
    /// Responses of a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<u64>,
    /// Input and output tokens together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    /// Millionths of a US dollar.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub micro_usd: Option<u64>,
}

impl Caps {
    /// Caps with these figures.
    pub fn new(turns: Option<u64>, tokens: Option<u64>, micro_usd: Option<u64>) -> Self {
        Self { turns, tokens, micro_usd }
    }

    /// Whether nothing is capped.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The sum of a range's spend, and the caps in force at its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Budget {
    /// The sum.
    #[serde(flatten)]
    pub spend: Spend,
    /// The caps.
    #[serde(default, skip_serializing_if = "Caps::is_empty")]
    pub caps: Caps,
}

impl Budget {
    /// Takes one more event into account.
    pub fn apply(&mut self, body: &crate::Body) {
        match body {
            crate::Body::Spent(spend) => self.spend += *spend,
            crate::Body::Capped(caps) => self.caps = *caps,
            _ => {}
        }
    }

    /// The largest share of any cap that has been spent, if there is a cap.
    pub fn share_spent(&self) -> Option<f64> {
        let Self { spend, caps } = self;
        let money = (spend.micro_usd.unwrap_or(0), caps.micro_usd);
        [(spend.turns, caps.turns), (spend.tokens(), caps.tokens), money]
            .into_iter()
            .filter_map(|(spent, cap)| Some(spent as f64 / cap?.max(1) as f64))
            .reduce(f64::max)
    }
}
