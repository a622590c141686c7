//! Telling whether something that was turned down has changed since.

use std::collections::{BTreeSet, HashSet};

use noloss_ledger::Hash;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Workspace;
use crate::error::Result;

/// The digests of some files' contents. Their names, order and white space don't count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Files(HashSet<Hash>);

impl Files {
    pub(crate) fn of(workspace: &dyn Workspace, paths: &[String]) -> Result<Self> {
        let digests = paths.iter().filter_map(|path| workspace.digest(path).transpose());
        Ok(Self(digests.collect::<Result<_>>()?))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether no file was edited. To list one file more, or one fewer, edits nothing.
    pub(crate) fn are_unedited_since(&self, earlier: &Self) -> bool {
        self.include(earlier) || earlier.include(self)
    }

    pub(crate) fn include(&self, other: &Self) -> bool {
        self.0.is_superset(&other.0)
    }

    pub(crate) fn share_one_with(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    /// Whether the paths that these were read from still hold them, whatever is listed now.
    pub(crate) fn are_still_at(&self, workspace: &dyn Workspace, paths: &[String]) -> Result<bool> {
        Ok(!self.is_empty() && Self::of(workspace, paths)? == *self)
    }
}

/// A value's digest. Case, spacing, end punctuation, blank fields and the order of a list don't count.
pub(crate) fn of_value(value: &Value) -> Hash {
    Hash::of(normalised(value).as_bytes())
}

fn normalised(value: &Value) -> String {
    let parts: BTreeSet<String> = match value {
        Value::Null => return String::new(),
        Value::String(text) => return normalised_text(text),
        Value::Bool(_) | Value::Number(_) => return value.to_string(),
        Value::Array(values) => values.iter().map(normalised).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| (name, normalised(value)));
            fields
                .filter(|(_, it)| !it.is_empty())
                .map(|(name, it)| format!("{name}={it}"))
                .collect()
        }
    };
    parts.iter().filter(|part| !part.is_empty()).map(|part| format!("({part})")).collect()
}

/// A text without its case, spacing and end punctuation.
pub(crate) fn normalised_text(text: &str) -> String {
    let visible: String = text.chars().filter(|&c| !is_invisible(c)).collect();
    visible.trim_end_matches(['.', '!', ',', ';', '。']).to_lowercase()
}

pub(crate) fn is_invisible(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200B}'..='\u{200D}' | '\u{2060}' | '\u{FEFF}')
}
