//! Every number and switch that a gate turns on: the `[defaults]` tables of `noloss.toml`.

use std::collections::BTreeMap;
use std::fmt;
use std::num::{NonZeroU8, NonZeroU32};
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::step::CheckKind;

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, extend("minimum" = 0, "maximum" = 1))]
pub struct Share(pub(crate) f64);

impl Share {
    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }

    /// One division, so that 3 of 5 is exactly the `0.6` that a setting spells.
    pub(crate) fn of(part: usize, whole: usize) -> Self {
        Self(part as f64 / whole.max(1) as f64)
    }
}

impl TryFrom<f64> for Share {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let within = (0.0..=1.0).contains(&number);
        within.then_some(Self(number)).ok_or_else(|| format!("{number} is not from 0 to 1"))
    }
}

impl FromStr for Share {
    type Err = String;

    /// Reads `0.8` or `80%`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (digits, scale) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
        let number: f64 = digits.parse().map_err(|_| "write a share as 0.8 or 80%".to_owned())?;
        Self::try_from(number / scale)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The settings of all gates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ReviewGateDefaults")]
#[non_exhaustive]
pub struct Settings {
    /// For `gate record` and `gate calibrate`.
    pub gates: GateSettings,
    /// For `gate score`.
    pub score: ScoreSettings,
    /// For `gate review`.
    pub review: ReviewSettings,
}

/// What the project sets for all declared gates. Keys are spelled as in a gates file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct GateSettings {
    /// Replaces every gate's `sampleRate`.
    #[serde(alias = "sample_rate")]
    pub sample_rate: Option<Share>,
    /// Replaces every gate's `escalateBelow`.
    #[serde(alias = "escalate_below")]
    pub escalate_below: Option<Share>,
    /// A producer's sample rate halves after each run of this many judged passes.
    #[serde(alias = "halve_after")]
    pub halve_after: Option<NonZeroU32>,
    /// Halving takes the rate no lower than this.
    #[serde(alias = "min_sample_rate")]
    pub min_sample_rate: Share,
    /// The agreement under which `gate calibrate` fails.
    #[serde(alias = "min_agreement")]
    pub min_agreement: Share,
    /// The project's own rubrics, by slug, as paths within the project.
    pub rubrics: BTreeMap<String, PathBuf>,
    /// The project's own reference cases, likewise.
    pub cases: BTreeMap<String, PathBuf>,
}

impl Default for GateSettings {
    fn default() -> Self {
        Self {
            sample_rate: None,
            escalate_below: None,
            halve_after: None,
            min_sample_rate: Share(0.1),
            min_agreement: Share(0.8),
            rubrics: BTreeMap::new(),
            cases: BTreeMap::new(),
        }
    }
}

/// The numbers that a score is held to. They are recorded with each outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ScoreSettings {
    /// How many times each criterion is judged. A tie is not a majority.
    pub runs: NonZeroU8,
    /// The lowest score that commits.
    pub commit_at: Share,
    /// How far apart the runs' scores may be.
    pub max_spread: Share,
    /// The confidence that the failure judge needs to send work back.
    pub retry_confidence: Share,
    /// How many times one job is sent back before a person sees it.
    pub max_retries: u32,
    /// Whether a person decides on work that would commit.
    pub always_ask: bool,
    /// The most text that a job's files may hold, since a judge is shown all of it.
    pub max_bytes: u64,
}

impl Default for ScoreSettings {
    fn default() -> Self {
        Self {
            runs: NonZeroU8::MIN.saturating_add(2),
            commit_at: Share(0.6),
            max_spread: Share(0.2),
            retry_confidence: Share(0.6),
            max_retries: 8,
            always_ask: false,
            max_bytes: 400_000,
        }
    }
}

/// What a review needs in order to complete a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReviewSettings {
    /// The reviewer's least confidence.
    pub min_confidence: Share,
    /// The checks that must have passed, for a step that `steps` doesn't name.
    pub checks: Vec<CheckKind>,
    /// The checks that each step requires, by its id.
    pub steps: BTreeMap<String, Vec<CheckKind>>,
}

impl Default for ReviewSettings {
    fn default() -> Self {
        Self { min_confidence: Share(0.5), checks: Vec::new(), steps: BTreeMap::new() }
    }
}
