//! What a job promises.

use std::collections::HashSet;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::fields::exactly;
use crate::fingerprint::normalised_text;
use crate::judge::from_object;
use crate::step::CheckResult;

/// Each criterion costs several calls to a model.
const MAX_CRITERIA: usize = 200;

/// A job, its acceptance criteria and the files that hold the work.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    /// The job. Attempts with the same text are attempts at the same job.
    pub(super) job: String,
    /// What the work must do.
    #[schemars(length(min = 1, max = MAX_CRITERIA))]
    pub(super) criteria: Vec<String>,
    /// The work.
    pub(super) files: Vec<String>,
    /// How its tests ended.
    #[serde(deserialize_with = "exactly")]
    pub(super) tests: CheckResult,
    /// Whose work it is, for `audit`.
    pub(super) producer: Option<String>,
}

impl FromStr for Contract {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        from_object(json).map_err(|cause| unusable(&cause))
    }
}

impl Contract {
    /// Each criterion once, so that repeating an easy one doesn't raise the score.
    pub(super) fn distinct_criteria(&self) -> Vec<&String> {
        let mut seen = HashSet::new();
        self.criteria.iter().filter(|it| seen.insert(normalised_text(it))).collect()
    }

    pub(super) fn validate(&self) -> Result<()> {
        let blank = |text: &String| text.trim().is_empty();
        if blank(&self.job) || self.criteria.iter().any(blank) {
            return Err(unusable("`job` or a criterion is blank"));
        }
        match self.criteria.len() {
            1..=MAX_CRITERIA => Ok(()),
            count => Err(unusable(&format!("it has {count} criteria, not 1 to {MAX_CRITERIA}"))),
        }
    }
}

fn unusable(cause: &str) -> Error {
    let remedy = "it needs `job`, `criteria`, `files` and `tests`";
    Error::Invalid(format!("the contract can't be used: {cause}; {remedy}"))
}
