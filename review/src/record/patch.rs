//! Records, the merge patches that change them, and dotted paths into them.

use std::fmt;
use std::str::FromStr;

use noloss_ledger::Ledger;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::fields::Fields;
use crate::fingerprint::normalised_text;
use crate::judge::from_object;

/// A judge is shown the whole record, and every outcome stores it.
pub(super) const MAX_RECORD_BYTES: usize = 1 << 20;
/// Well under what a JSON reader takes, since an event wraps the record in further objects.
const MAX_DEPTH: usize = 64;

/// A record: any JSON object.
pub type Record = Map<String, Value>;

/// A JSON merge patch (RFC 7396).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patch(Record);

impl FromStr for Patch {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        let once_each = |()| from_object(json).map(Self);
        Fields::parse(json).and_then(Fields::unrepeated).and_then(once_each).map_err(|cause| {
            Error::Invalid(format!("the patch can't be read: {cause}; give a JSON merge patch"))
        })
    }
}

impl From<Record> for Patch {
    fn from(fields: Record) -> Self {
        Self(fields)
    }
}

impl Patch {
    /// The record as it would be after the write.
    pub(super) fn applied_to(&self, record: &Record) -> Result<Record> {
        let mut after = Value::Object(record.clone());
        json_patch::merge(&mut after, &self.0.clone().into());
        let after = after.as_object_mut().map(std::mem::take).unwrap_or_default();
        let too_deep = after.values().any(|value| depth(value) >= MAX_DEPTH);
        if too_deep || pretty(&after).len() > MAX_RECORD_BYTES {
            return Err(Error::TooLarge(format!(
                "the record would be past the limit of {MAX_RECORD_BYTES} bytes or {MAX_DEPTH} \
                 levels; keep long content in a file and name it in the record"
            )));
        }
        Ok(after)
    }

    /// The patch as the ledger would store it, so that what is judged is what is kept.
    pub(super) fn redacted(&self, ledger: &Ledger) -> Self {
        let mut patch = self.clone();
        patch.0.iter_mut().for_each(|(name, value)| redact_field(ledger, name, value));
        patch
    }

    /// Whether the two records differ in a top-level field that this patch names.
    pub(super) fn overlaps(&self, before: &Record, after: &Record) -> bool {
        self.0.keys().any(|name| before.get(name) != after.get(name))
    }
}

/// A password has no shape of its own, so a text is also read together with its field's name.
fn redact_field(ledger: &Ledger, name: &str, value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, value)| redact_field(ledger, name, value))
        }
        Value::Array(values) => values.iter_mut().for_each(|it| redact_field(ledger, name, it)),
        Value::String(text) => {
            let (lead, alone) = (format!("\"{name}\": \""), ledger.redact(text).into_owned());
            let named = ledger.redact(&format!("{lead}{alone}\"")).into_owned();
            let inner = named.strip_prefix(&lead).and_then(|rest| rest.strip_suffix('"'));
            *text = inner.map_or(alone, str::to_owned);
        }
        _ => {}
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(values) => 1 + values.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

pub(super) fn pretty(record: &Record) -> String {
    format!("{:#}", Value::Object(record.clone()))
}

/// Equality in which `1` is `1.0`.
pub(super) fn same(a: &Value, b: &Value) -> bool {
    a == b || (a.is_f64() != b.is_f64() && a.is_number() && a.as_f64() == b.as_f64())
}

/// The same, or different only in case, spacing, end punctuation, quotes or a list of one.
pub(super) fn alike(a: &Value, b: &Value) -> bool {
    same(a, b) || plain(a) == plain(b)
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => normalised_text(text),
        Value::Array(only) if only.len() == 1 => plain(&only[0]),
        other => other.to_string(),
    }
}

/// A dotted path, such as `plan.steps.0.owner`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub(super) struct Field(String);

impl TryFrom<String> for Field {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        match path.split('.').any(|name| name.trim().is_empty()) {
            true => Err(format!("`{path}` is no field; join names with single dots")),
            false => Ok(Self(path)),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Field {
    /// Whether it is this top-level field, or inside it.
    pub(super) fn is_under(&self, name: &str) -> bool {
        self.0.split('.').next() == Some(name)
    }

    /// Its value in the record; null if it has none.
    pub(super) fn of<'a>(&self, record: &'a Record) -> &'a Value {
        let mut names = self.0.split('.');
        let top = names.next().and_then(|name| record.get(name));
        let step = |value: &'a Value, name: &str| match value {
            Value::Array(values) => values.get(name.parse::<usize>().ok()?),
            _ => value.get(name),
        };
        top.and_then(|top| names.try_fold(top, step)).unwrap_or(&Value::Null)
    }

    /// Gives a field that the record has another value. Null removes it from its object.
    pub(super) fn reset(&self, record: Record, value: &Value) -> Record {
        let (parents, last) = self.0.rsplit_once('.').unwrap_or(("", &self.0));
        let pointer: String = (parents.split_terminator('.'))
            .map(|name| format!("/{}", name.replace('~', "~0").replace('/', "~1")))
            .collect();
        let mut whole = Value::Object(record);
        match whole.pointer_mut(&pointer) {
            Some(Value::Object(fields)) if value.is_null() => drop(fields.remove(last)),
            Some(Value::Object(fields)) => drop(fields.insert(last.to_owned(), value.clone())),
            Some(Value::Array(values)) => {
                if let Some(slot) = last.parse().ok().and_then(|at: usize| values.get_mut(at)) {
                    *slot = value.clone();
                }
            }
            _ => {}
        }
        whole.as_object_mut().map(std::mem::take).unwrap_or_default()
    }
}
