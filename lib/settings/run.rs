//! `[run]` in `noloss.toml`.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

/// When `noloss run` winds an engine down.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RunSettings {
    /// The share of the context at which a fresh conversation starts, such as 0.8.
    pub(crate) context_share: Option<Share>,
    /// The share of a cap under [budget] at which the next engine starts.
    pub(crate) budget_share: Option<Share>,
    /// Whether to go back to the first engine once its limit has reset, and to resume an engine's
    /// earlier conversation whenever its turn comes again.
    pub(crate) back: bool,
    /// How many wind-downs in a row, with no word from the user, stop the run.
    pub(crate) max_wind_downs: NonZeroU32,
    /// How long a silent model is waited for, in an engine that hides its limits. 0 is for ever.
    pub(crate) silence_seconds: u64,
    /// How many tokens an engine's model holds.
    pub(crate) context_tokens: BTreeMap<String, NonZeroU64>,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            context_share: None,
            budget_share: None,
            back: false,
            max_wind_downs: const { NonZeroU32::new(5).unwrap() },
            silence_seconds: 300,
            context_tokens: BTreeMap::new(),
        }
    }
}

/// A number above 0, and at most 1.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Share(pub(crate) f64);

const NO_SHARE: &str = "expected a share above 0 and at most 1, such as 0.8";

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        (share > 0.0 && share <= 1.0).then_some(Self(share)).ok_or(NO_SHARE)
    }
}

impl FromStr for Share {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<f64>().map_err(|_| NO_SHARE)?.try_into()
    }
}
