//! Reference cases: records whose right verdict is known.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{Record, Verdict, yaml};
use crate::error::{Error, Result};
use crate::workspace::read_text;

/// One case. A judge is shown it as it was written, whatever its keys.
#[derive(Clone, Debug)]
pub(super) struct Case {
    pub(super) written: Value,
    file: PathBuf,
    line: u64,
}

/// What calibration needs of a case.
#[derive(Deserialize)]
pub(super) struct Labelled {
    #[serde(alias = "id")]
    pub(super) name: Option<Value>,
    #[serde(alias = "input")]
    pub(super) record: Record,
    #[serde(alias = "expected", alias = "expect")]
    pub(super) verdict: Verdict,
    #[serde(default)]
    pub(super) tags: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapped {
    cases: Vec<Spanned<Value>>,
}

/// Reads a list of cases, which may stand under the key `cases`.
pub(super) fn load(file: &Path) -> Result<Vec<Case>> {
    let text = read_text(file)?;
    let cases = match yaml::parse(file, &text)? {
        Value::Object(_) => yaml::parse::<Wrapped>(file, &text)?.cases,
        _ => yaml::parse(file, &text)?,
    };
    let case = |case: Spanned<Value>| Case {
        written: case.value,
        file: file.to_owned(),
        line: case.referenced.line(),
    };
    Ok(cases.into_iter().map(case).collect())
}

impl Case {
    pub(super) fn labelled(&self) -> Result<Labelled> {
        Labelled::deserialize(&self.written).map_err(|error| {
            let remedy = "to be calibrated against, a case needs `record` and `verdict`";
            Error::mistake(&self.file, self.line, format!("{error}; {remedy}"))
        })
    }
}
