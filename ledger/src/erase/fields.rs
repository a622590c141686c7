//! Editing a stored line field by field, so that kinds and fields of a later version survive.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::unwanted::Cuts;
use crate::error::Result;
use crate::{Blob, Hash};

/// Fields that hold ids, digests, times, fixed words and noloss's own paths. All others are prose.
#[rustfmt::skip]
const STRUCTURE: &[&str] = &[
    "id", "at", "by", "kind", "hash", "session", "item", "refs", "supersedes", "closes", "reopens",
    "starts", "retires", "retracts", "via", "ending", "what", "blob", "handoff", "began", "status",
    "mode", "head", "bundle", "brief", "seed", "ask", "delivery", "about", "answer", "was",
    "carried", "role", "lapses",
];
/// The same within a violation, or within something that a seed left out.
const INNER_STRUCTURE: &[&str] = &["rule", "item", "messages"];

/// Gives a text as it should be, borrowed if it is already.
pub(super) type Edit<'a> = &'a dyn Fn(&str) -> Cow<'_, str>;

/// A line's fields in order, each as JSON, less its hash.
pub(super) struct Fields(Vec<(String, String)>);

impl Fields {
    pub(super) fn read(line: &[u8]) -> Result<Self> {
        let fields: HashMap<String, &RawValue> = serde_json::from_slice(line)?;
        let mut fields: Vec<_> = fields.into_iter().filter(|(name, _)| name != "hash").collect();
        fields.sort_by_key(|(_, json)| json.get().as_ptr());
        Ok(Self(fields.into_iter().map(|(name, json)| (name, json.get().to_owned())).collect()))
    }

    pub(super) fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(&self.0.iter().find(|field| field.0 == name)?.1).ok()
    }

    pub(super) fn set(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        if let Some((_, json)) = self.0.iter_mut().find(|field| field.0 == name) {
            *json = serde_json::to_string(&value)?;
        }
        Ok(())
    }

    /// Takes out what `find` finds, and tells whether that was anything.
    pub(super) fn scrub(&mut self, find: &dyn Fn(&str) -> Cuts) -> Result<bool> {
        let pasted: Option<Vec<(usize, usize)>> = self.get("pasted");
        if let Some((pasted, text)) = pasted.zip(self.get::<String>("text")) {
            let cuts = find(&text);
            let moved = pasted.into_iter().map(|(from, to)| (cuts.moved(from), cuts.moved(to)));
            self.set("pasted", Vec::from_iter(moved))?;
        }
        self.edit_prose(&|text| find(text).apply(text))
    }

    /// Edits all that is not structure, and tells whether that changed anything.
    pub(super) fn edit_prose(&mut self, edit: Edit<'_>) -> Result<bool> {
        let mut changed = false;
        for (name, json) in self.0.iter_mut().filter(|(name, _)| !STRUCTURE.contains(&&**name)) {
            let mut value: Value = serde_json::from_str(json)?;
            // As on the way in, a key becomes its digest, so that two such keys stay apart.
            let digest =
                value.as_str().filter(|_| name == "key").map(|key| Hash::of(key.as_bytes()));
            let spared = if name == "detail" { &[] } else { INNER_STRUCTURE };
            if edit_json(&mut value, edit, spared) {
                *json = digest.map_or(value, |digest| digest.to_string().into()).to_string();
                changed = true;
            }
        }
        Ok(changed)
    }

    /// Points at the blobs that take the place of others, and tells whether any did.
    pub(super) fn follow(&mut self, replaced: &HashMap<Hash, Blob>) -> Result<bool> {
        let mut changed = false;
        for name in ["blob", "brief", "seed"] {
            if let Some(new) = self.get(name).and_then(|old: Blob| replaced.get(&old.digest)) {
                self.set(name, new)?;
                changed = true;
            }
        }
        Ok(changed)
    }

    /// The event's JSON, ready to be sealed.
    pub(super) fn json(&self) -> String {
        let field = |(name, json): &(String, String)| format!("{}:{json}", Value::from(&**name));
        format!("{{{}}}", Vec::from_iter(self.0.iter().map(field)).join(","))
    }
}

/// Edits every string and name, and tells whether that changed anything.
pub(super) fn edit_json(value: &mut Value, edit: Edit<'_>, spared: &[&str]) -> bool {
    let scrub = |text: &mut String| match edit(text) {
        Cow::Borrowed(_) => false,
        Cow::Owned(edited) => {
            *text = edited;
            true
        }
    };
    let mut changed = false;
    match value {
        Value::String(text) => changed = scrub(text),
        Value::Array(values) => {
            values.iter_mut().for_each(|it| changed |= edit_json(it, edit, spared))
        }
        Value::Object(fields) => {
            for (mut name, mut value) in std::mem::take(fields) {
                changed |= !spared.contains(&&*name) && edit_json(&mut value, edit, spared);
                // Where names are spared they are the format's; elsewhere they may be the user's.
                changed |= spared.is_empty() && scrub(&mut name);
                fields.insert(name, value);
            }
        }
        _ => {}
    }
    changed
}
