//! Ids and digests.

use std::fmt;
use std::str::FromStr;

use ulid::Ulid;

use crate::names::as_text;

/// The id of an event, and of the item that it opened: a ULID.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(Ulid);

impl Id {
    /// How many characters an id has.
    pub const LEN: usize = 26;

    /// Every id is random, not the last plus one, so that a miscopied id names nothing.
    #[cfg(feature = "store")]
    pub(crate) fn mint() -> Self {
        Self(Ulid::generate())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.array_to_str(&mut [0; Self::LEN]))
    }
}

impl FromStr for Id {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        // A first digit past 7 overflows 128 bits, and would read as another id.
        let fits = text.starts_with(|first| ('0'..='7').contains(&first));
        let ulid = Ulid::from_string(text).ok().filter(|_| fits);
        ulid.map(Self).ok_or(Malformed("an id of 26 letters and digits"))
    }
}

as_text!(Id, "^[0-7][0-9A-HJKMNP-TV-Z]{25}$");

/// A BLAKE3 digest: of an event and all before it, or of a long output.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Hash(pub(crate) blake3::Hash);

impl Hash {
    /// What the first event of a stream is chained to.
    pub const START: Self = Self(blake3::Hash::from_bytes([0; 32]));

    /// The digest of some bytes, as `b3sum` gives it.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes))
    }

    /// Its hex digits. `blake3`'s own `to_hex` costs a third as much as hashing an event.
    pub(crate) fn hex(&self) -> const_hex::Buffer<32> {
        let mut digits = const_hex::Buffer::new();
        digits.format(self.0.as_bytes());
        digits
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.to_hex())
    }
}

impl FromStr for Hash {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        blake3::Hash::from_hex(text).map(Self).map_err(|_| Malformed("a digest of 64 hex digits"))
    }
}

as_text!(Hash, "^[0-9a-f]{64}$");

/// Text that is no [`Id`], or no [`Hash`](struct@Hash).
#[derive(Debug, thiserror::Error)]
#[error("expected {0}")]
pub struct Malformed(&'static str);
