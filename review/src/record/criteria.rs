//! The acceptance criteria in a record.

use serde_json::Value;

use super::Record;
use super::require::is_blank;

/// The entries of every field, at any depth, that is named `acceptance` or has `criteria` in its name.
pub(super) fn of(record: &Record) -> Vec<String> {
    record.iter().flat_map(|(name, value)| in_field(name, value)).collect()
}

fn in_field(name: &str, value: &Value) -> Vec<String> {
    let is_criteria =
        name.to_lowercase().contains("criteria") || name.eq_ignore_ascii_case("acceptance");
    match value {
        _ if is_blank(value) => Vec::new(),
        Value::Array(values) => values.iter().flat_map(|value| in_field(name, value)).collect(),
        Value::String(text) if is_criteria => vec![text.clone()],
        Value::Object(fields) if is_criteria => {
            let text =
                |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let fields = fields.iter().map(|(name, value)| format!("{name}: {}", text(value)));
            vec![fields.collect::<Vec<_>>().join("; ")]
        }
        Value::Object(fields) => of(fields),
        _ => Vec::new(),
    }
}
