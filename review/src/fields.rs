//! Reading a JSON object field by field, so that every problem is named and not only the first.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::judge::from_object;

/// The fields that have not been taken yet, and what was wrong with those that have.
#[derive(Default)]
pub(crate) struct Fields {
    left: BTreeMap<String, Box<RawValue>>,
    /// The path to this object, such as `evidence.`.
    prefix: String,
    problems: Vec<Problem>,
}

/// What is wrong with one field.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("`{0}` is missing")]
    Missing(String),
    #[error("`{0}` must be {1}")]
    Malformed(String, String),
    #[error("`{0}` is given twice")]
    Repeated(String),
    #[error("`{0}` is not a known field")]
    Unknown(String),
}

impl Fields {
    pub(crate) fn parse(json: &str) -> Result<Self, String> {
        from_object(json)
    }

    /// Fails if a field is given twice, which a JSON reader would settle silently.
    pub(crate) fn unrepeated(self) -> Result<(), String> {
        self.problems.first().map_or(Ok(()), |repeated| Err(repeated.to_string()))
    }

    /// A field that may be absent or null. `form` finishes "must be".
    pub(crate) fn optional<T: DeserializeOwned>(&mut self, name: &str, form: &str) -> Option<T> {
        let raw = self.left.remove(name)?;
        serde_json::from_str(raw.get()).unwrap_or_else(|_| {
            self.malformed(name, form);
            None
        })
    }

    pub(crate) fn required<T: DeserializeOwned>(&mut self, name: &str, form: &str) -> Option<T> {
        if self.left.get(name).is_none_or(|raw| raw.get() == "null") {
            self.problems.push(Problem::Missing(format!("{}{name}", self.prefix)));
        }
        self.optional(name, form)
    }

    /// Optional text, of which blank is absent.
    pub(crate) fn text(&mut self, name: &str) -> Option<String> {
        self.optional::<String>(name, "text").filter(|text| !text.trim().is_empty())
    }

    /// Reads the object in a required field.
    pub(crate) fn within<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let mut inner: Self = self.required(name, "an object")?;
        inner.prefix = format!("{name}.");
        let value = read(&mut inner);
        self.problems.extend(inner.finish());
        Some(value)
    }

    pub(crate) fn malformed(&mut self, name: &str, form: &str) {
        self.problems.push(Problem::Malformed(format!("{}{name}", self.prefix), form.to_owned()));
    }

    /// Every problem, the fields that nobody took among them.
    pub(crate) fn finish(mut self) -> Vec<Problem> {
        let unknown = self.left.keys().map(|name| format!("{}{name}", self.prefix));
        self.problems.extend(unknown.map(Problem::Unknown));
        self.problems
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, raw)) = map.next_entry::<String, _>()? {
            if self.left.insert(name.clone(), raw).is_some() {
                self.problems.push(Problem::Repeated(name));
            }
        }
        Ok(self)
    }
}

/// A word of a closed list, read only from its exact text. Serde alone takes `{"pass":null}` too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Exactly<T>(pub(crate) T);

impl<'de, T: FromStr<Err: fmt::Display>> Deserialize<'de> for Exactly<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        String::deserialize(source)?.parse().map(Self).map_err(serde::de::Error::custom)
    }
}

/// For `deserialize_with`.
pub(crate) fn exactly<'de, D, T>(source: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: fmt::Display>,
{
    Exactly::deserialize(source).map(|word| word.0)
}

/// For `deserialize_with`: text that a model may leave null.
pub(crate) fn or_blank<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(source)?.unwrap_or_default())
}

/// "one of a, b, c".
pub(crate) fn one_of(words: &[impl ToString]) -> String {
    format!("one of {}", words.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}
