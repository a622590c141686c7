//! What a gate requires of a record, checked with no model.

use std::collections::HashSet;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::patch::{Field, same};
use super::{Failure, Record};
use crate::fields::one_of;
use crate::fingerprint::{self, is_invisible};

/// How far ahead of our clock a time may be: no zone is further from UTC than this.
const DAY: SignedDuration = SignedDuration::from_hours(24);

/// What one field must be like.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Requirement {
    /// A dotted path.
    pub(super) field: Field,
    /// Whether it must be there or must not. Blank is absent.
    present: Option<bool>,
    /// It is a list with at least this many different items that are not blank.
    min_items: Option<usize>,
    /// It is one of these.
    one_of: Option<Vec<Value>>,
    /// It is a date or time no older than this.
    max_age_days: Option<u32>,
    /// What the producer is told when it fails.
    message: Option<String>,
}

impl Requirement {
    /// What makes it unusable, if anything does.
    pub(super) fn mistake(&self) -> Option<&'static str> {
        let needs_value =
            self.min_items.is_some() || self.one_of.is_some() || self.max_age_days.is_some();
        match self.present {
            None if !needs_value => {
                Some("the requirement checks nothing; add present, minItems, oneOf or maxAgeDays")
            }
            Some(false) if needs_value => Some("`present: false` can't go with another check"),
            _ if self.one_of.as_ref().is_some_and(Vec::is_empty) => {
                Some("`oneOf` is empty, so nothing could pass; list the values")
            }
            _ => None,
        }
    }

    pub(super) fn check(&self, record: &Record, now: Timestamp) -> Option<Failure> {
        let value = self.field.of(record);
        let faults = [
            self.present.and_then(|wanted| presence(value, wanted)),
            self.min_items.and_then(|least| count(value, least)),
            self.one_of.as_ref().and_then(|allowed| membership(value, allowed)),
            self.max_age_days.and_then(|days| age(value, days, now)),
        ];
        let faults: Vec<_> = faults.into_iter().flatten().collect();
        let own = self.message.clone().filter(|message| !message.trim().is_empty());
        (!faults.is_empty()).then(|| Failure {
            field: self.field.to_string(),
            message: own.unwrap_or_else(|| faults.join("; ")),
        })
    }
}

/// Null, white space, or a list or object that holds nothing else. Zero and false are values.
pub(super) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.chars().all(is_invisible),
        Value::Array(values) => values.iter().all(is_blank),
        Value::Object(fields) => fields.values().all(is_blank),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn presence(value: &Value, wanted: bool) -> Option<String> {
    let fault = if wanted { "is missing or blank" } else { "must be absent" };
    (is_blank(value) == wanted).then(|| fault.to_owned())
}

fn count(value: &Value, least: usize) -> Option<String> {
    let found = match value {
        Value::Array(values) => {
            let filled = values.iter().filter(|value| !is_blank(value));
            filled.map(fingerprint::of_value).collect::<HashSet<_>>().len()
        }
        Value::Null => 0,
        _ => return Some(format!("must be a list of at least {least}")),
    };
    (found < least).then(|| format!("must list at least {least}, and lists {found}"))
}

fn membership(value: &Value, allowed: &[Value]) -> Option<String> {
    (!allowed.iter().any(|each| same(each, value))).then(|| format!("must be {}", one_of(allowed)))
}

fn age(value: &Value, days: u32, now: Timestamp) -> Option<String> {
    let fault = match value.as_str().and_then(|text| age_of(text.trim(), now)) {
        None => "must be a date or time such as 2025-03-01 or 2025-03-01T09:30:00Z,",
        Some(age) if age < -DAY => "is in the future, and must be",
        Some(age) if age > SignedDuration::from_hours(24 * i64::from(days)) => "must be",
        Some(_) => return None,
    };
    Some(format!("{fault} no more than {days} day{} old", if days == 1 { "" } else { "s" }))
}

/// A time with no offset is in UTC. A date's age is in whole days.
fn age_of(text: &str, now: Timestamp) -> Option<SignedDuration> {
    if let Ok(then) = text.parse::<Timestamp>() {
        return Some(now.duration_since(then));
    }
    let now = TimeZone::UTC.to_datetime(now);
    match text.contains(':') {
        true => Some(now.duration_since(text.parse::<DateTime>().ok()?)),
        false => Some(now.date().duration_since(text.parse::<Date>().ok()?)),
    }
}
