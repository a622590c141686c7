//! Knowing an erased text when it comes again, without keeping it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::unwanted::{Cuts, Unwanted};
use crate::error::Result;
use crate::store::params;
use crate::{Hash, Id, Ledger};

/// The base of a rolling hash. It is part of the stored format.
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;

/// The fingerprints of a project's erased texts, by the texts' length.
#[derive(Clone, Default)]
pub(crate) struct Fingerprints(BTreeMap<usize, Vec<Fingerprint>>);

#[derive(Clone)]
struct Fingerprint {
    /// Sixteen bits of the rolling hash, which spare nearly every place the digest.
    sieve: u64,
    salt: String,
    digest: Hash,
}

fn roll(hash: u64, byte: &u8) -> u64 {
    hash.wrapping_add(u64::from(*byte)).wrapping_mul(BASE)
}

fn sieve(rolling: u64) -> u64 {
    rolling >> 48
}

fn digest(salt: &str, text: &[u8]) -> Hash {
    Hash(blake3::Hasher::new().update(salt.as_bytes()).update(text).finalize())
}

impl Fingerprints {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text without what was erased, and in how many places that stood.
    pub(crate) fn remove_from<'a>(&self, text: Cow<'a, str>) -> (Cow<'a, str>, u64) {
        let cuts = self.find(&text);
        let clean = if cuts.is_empty() { text } else { cuts.apply(&text).into_owned().into() };
        (clean, cuts.len() as u64)
    }

    pub(super) fn find(&self, text: &str) -> Cuts {
        let mut spans = Vec::new();
        for (&length, prints) in self.0.range(1..text.len() + 2) {
            let Some(first) = text.as_bytes().get(..length - 1) else { continue };
            let weight = BASE.wrapping_pow(length as u32);
            let mut rolling = first.iter().fold(0, roll);
            for (at, window) in text.as_bytes().windows(length).enumerate() {
                rolling = roll(rolling, &window[length - 1]);
                let matches = |print: &Fingerprint| {
                    print.sieve == sieve(rolling) && print.digest == digest(&print.salt, window)
                };
                if prints.iter().any(matches) && text.get(at..at + length).is_some() {
                    spans.push(at..at + length);
                }
                rolling = rolling.wrapping_sub(weight.wrapping_mul(window[0].into()));
            }
        }
        Cuts::new(spans)
    }
}

impl Ledger {
    /// Reads the fingerprints anew, since another process may have erased something.
    pub(crate) fn load_fingerprints(&self) -> Result<()> {
        let mut loaded = Fingerprints::default();
        let sql = "SELECT bytes, sieve, salt, digest FROM erased_texts WHERE project = ?1";
        self.store.all(sql, params![&self.project], |row| {
            let print =
                Fingerprint { sieve: row.number(1)?, salt: row.parsed(2)?, digest: row.parsed(3)? };
            loaded.0.entry(row.number(0)? as usize).or_default().push(print);
            Ok(())
        })?;
        self.erased.replace(loaded);
        Ok(())
    }

    pub(super) fn save_fingerprints(&self, unwanted: &Unwanted) -> Result<()> {
        for form in unwanted.forms.iter().filter(|form| self.erased.borrow().find(form).is_empty())
        {
            let (salt, bytes) = (Id::mint().to_string(), form.as_bytes());
            let (sieve, digest) = (sieve(bytes.iter().fold(0, roll)), digest(&salt, bytes));
            self.store.execute(
                "INSERT INTO erased_texts (project, bytes, sieve, salt, digest) VALUES (?1, ?2, ?3, ?4, ?5)",
                params![&self.project, bytes.len() as u64, sieve, &salt, &digest.to_string()],
            )?;
        }
        self.load_fingerprints()
    }
}
