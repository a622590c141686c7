//! Borrowed, tolerant views of the engines' JSON.
//!
//! No wire type is recursive, and `serde_json` skips without recursing, so nesting has no limit.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use jiff::Timestamp;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// Replaces each lone surrogate escape, which JavaScript writes and Rust refuses, with U+FFFD's.
pub(crate) fn mend(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended = Cow::Borrowed(json);
    let mut paired = None;
    for at in memchr::memmem::find_iter(json.as_bytes(), b"\\u") {
        let Some(first @ 0xD800..=0xDFFF) = unit(at) else { continue };
        let backslashes = json.as_bytes()[..at].iter().rev().take_while(|byte| **byte == b'\\');
        if paired == Some(at) || backslashes.count() % 2 == 1 {
            continue;
        }
        if first < 0xDC00 && matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) {
            paired = Some(at + 6);
        } else {
            mended.to_mut().replace_range(at..at + 6, "\\ufffd");
        }
    }
    mended
}

/// The JSON with its strings unescaped, so that their text can be read and searched.
pub(crate) fn unescaped(json: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(quote) = rest.find('"') {
        let mut strings =
            serde_json::Deserializer::from_str(&rest[quote..]).into_iter::<Text<'_>>();
        let Some(Ok(text)) = strings.next() else { break };
        plain.extend([&rest[..=quote], &text, "\""]);
        rest = &rest[quote + strings.byte_offset()..];
    }
    plain + rest
}

/// The value, if `json` has that shape.
pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    serde_json::from_str(json).ok()
}

/// A string, borrowed where it can be. `null` is empty, and a number is its digits.
#[derive(Clone, Default)]
pub(crate) struct Text<'a>(Cow<'a, str>);

impl Text<'_> {
    pub(crate) fn into_string(self) -> String {
        self.0.into_owned()
    }

    pub(crate) fn filled(&self) -> Option<&str> {
        Some(&*self.0).filter(|text| !text.is_empty())
    }

    pub(crate) fn time(&self) -> Option<Timestamp> {
        self.filled()?.parse().ok()
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self(Cow::Borrowed(text))
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Text(Cow::Owned(text.to_owned())))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Text(Cow::Owned(number.to_string())))
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Text::default())
    }
}

/// Any value, left unparsed until it is needed.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(transparent)]
pub(crate) struct Raw<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Raw<'a> {
    /// Its JSON; empty if it is absent or `null`.
    pub(crate) fn json(self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }

    pub(crate) fn is_present(self) -> bool {
        self.0.is_some()
    }

    /// Whether it is absent, or an empty string, list or object.
    pub(crate) fn is_empty(self) -> bool {
        matches!(self.json(), "" | "\"\"" | "[]" | "{}")
    }

    /// Whether it is an object that holds something in another field than these.
    pub(crate) fn has_more_than(self, names: &[&str]) -> bool {
        self.fields().iter().any(|(name, value)| !names.contains(&&**name) && !value.is_empty())
    }

    pub(crate) fn bytes(self) -> u64 {
        self.json().len() as u64
    }

    pub(crate) fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        parse(self.0?.get())
    }

    /// The value, or the default if it has another shape.
    pub(crate) fn or_default<T: Deserialize<'a> + Default>(self) -> T {
        self.parse().unwrap_or_default()
    }

    /// One field of the object that it is.
    pub(crate) fn field(self, name: &str) -> Self {
        self.fields().remove(name).unwrap_or_default()
    }

    /// The fields of the object that it is; none if it is anything else.
    pub(crate) fn fields(self) -> BTreeMap<String, Self> {
        self.or_default()
    }

    /// The string that it is; empty if it is anything else.
    pub(crate) fn text(self) -> Text<'a> {
        self.or_default()
    }

    /// The string that it is, or else its JSON.
    pub(crate) fn display(self) -> String {
        self.parse().unwrap_or_else(|| self.json().to_owned())
    }
}

/// Content that is a string, one part, or a list of strings and parts.
pub(crate) struct Parts<P>(pub(crate) Vec<P>);

impl<P> Default for Parts<P> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, P: Deserialize<'de> + From<Text<'de>>> Deserialize<'de> for Parts<P> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PartsVisitor { in_list: false, part: PhantomData })
    }
}

struct PartsVisitor<P> {
    in_list: bool,
    part: PhantomData<P>,
}

impl<'de, P: Deserialize<'de> + From<Text<'de>>> de::DeserializeSeed<'de> for PartsVisitor<P> {
    type Value = Parts<P>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Parts<P>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, P: Deserialize<'de> + From<Text<'de>>> Visitor<'de> for PartsVisitor<P> {
    type Value = Parts<P>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of parts")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Parts(vec![Text(Cow::Borrowed(text)).into()]))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Parts(vec![Text(Cow::Owned(text.to_owned())).into()]))
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Parts::default())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Ok(Parts(vec![P::deserialize(de::value::MapAccessDeserializer::new(map))?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        if self.in_list {
            return Err(de::Error::invalid_type(de::Unexpected::Seq, &"a part"));
        }
        let mut parts = Vec::new();
        while let Some(more) = list.next_element_seed(Self { in_list: true, part: PhantomData })? {
            parts.extend(more.0);
        }
        Ok(Parts(parts))
    }
}
