//! Writes a schema's `properties` in the order of its `required`.
//!
//! A server that enforces a schema makes the model write the fields in the order of `properties`.
//! In the alphabetical order of a [`Value`], a judge would give its confidence before its verdict.

use serde::{Serialize, Serializer};
use serde_json::Value;

pub(super) struct InFieldOrder<'a> {
    value: &'a Value,
    /// The keys that come first, if the value is an object.
    order: &'a [Value],
}

impl<'a> InFieldOrder<'a> {
    pub(super) fn of(value: &'a Value) -> Self {
        Self { value, order: &[] }
    }
}

impl Serialize for InFieldOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Value::Object(fields) = self.value else { return self.value.serialize(serializer) };
        let required = self.value["required"].as_array().map_or(&[][..], Vec::as_slice);
        let mut fields: Vec<_> = fields.iter().collect();
        fields.sort_by_key(|(name, _)| {
            self.order.iter().position(|it| it == *name).unwrap_or(usize::MAX)
        });
        serializer.collect_map(fields.into_iter().map(|(name, value)| {
            (name, Self { value, order: if name == "properties" { required } else { &[] } })
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn properties_follow_required() {
        let schema = r#"{"schema":{"properties":{"z":1,"a":2,"b":3},"required":["z","a"]}}"#;
        let value = serde_json::from_str(schema).unwrap();
        assert_eq!(serde_json::to_string(&InFieldOrder::of(&value)).unwrap(), schema);
    }
}
