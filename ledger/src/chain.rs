//! An event's line, and the hash chain that binds lines into a stream.
//!
//! A line starts `{"seq":…,"id":…,"at":…,"by":…,"kind":…` and ends `,"hash":"…"}`. The hash is
//! BLAKE3 over the previous hash's 32 bytes and then the line up to that last comma.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{By, Event, EventKind, Hash, Id, Spend};

/// The longest line that an event may be.
pub const MAX_EVENT_BYTES: usize = 64 << 20;

const HASH_FIELD: &[u8] = b",\"hash\":\"";
const CLOSE: &[u8] = b"\"}";
const SEAL_LEN: usize = HASH_FIELD.len() + 64 + CLOSE.len();

/// The end of a stream: enough to tell later that it has only grown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Head {
    /// The last event's `seq`, or 0.
    pub seq: u64,
    /// The last event's hash.
    pub hash: Hash,
}

impl Default for Head {
    fn default() -> Self {
        Self { seq: 0, hash: Hash::START }
    }
}

impl Head {
    /// Checks that `bytes` is the next line of the stream, and moves past it.
    pub fn follow<'a>(&mut self, bytes: &'a [u8]) -> Result<Line<'a>, Damage> {
        let seq = self.seq.saturating_add(1);
        let line = Line::read(bytes).ok_or(Damage::new(seq, "is not an event's line"))?;
        if line.seq != seq {
            let found = line.seq;
            return Err(Damage::new(seq, format!("is missing: seq {found} is in its place")));
        }
        let hash = link(self.hash, line.content);
        if hash.hex().as_str().as_bytes() != line.hash {
            return Err(Damage::new(seq, "does not match its hash"));
        }
        *self = Self { seq, hash };
        Ok(line)
    }

    /// Checks that a stream, followed to its end, ends where it was recorded to.
    pub fn ends_at(self, recorded: Self) -> Result<(), Damage> {
        if self.seq < recorded.seq {
            let problem = format!("is missing: the thread was recorded up to seq {}", recorded.seq);
            return Err(Damage::new(self.seq + 1, problem));
        }
        if self != recorded {
            return Err(Damage::new(self.seq, "does not have the hash that was recorded for it"));
        }
        Ok(())
    }

    /// Turns an event's JSON into the next line of the stream, and moves past it.
    #[cfg(feature = "store")]
    pub(crate) fn seal(&mut self, json: &mut String) {
        json.pop();
        *self = Self { seq: self.seq + 1, hash: link(self.hash, json.as_bytes()) };
        json.extend([",\"hash\":\"", self.hash.hex().as_str(), "\"}"]);
    }
}

fn link(previous: Hash, content: &[u8]) -> Hash {
    let mut hasher = blake3::Hasher::new();
    Hash(hasher.update(previous.0.as_bytes()).update(content).finalize())
}

/// The first place at which a stream is not what was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("the event at seq {seq} {problem}")]
#[non_exhaustive]
pub struct Damage {
    /// The event's place.
    pub seq: u64,
    /// What is wrong with it.
    pub problem: String,
}

impl Damage {
    pub(crate) fn new(seq: u64, problem: impl Into<String>) -> Self {
        Self { seq, problem: problem.into() }
    }
}

/// A stored line whose leading fields have been read, which is far cheaper than parsing it.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    bytes: &'a [u8],
    content: &'a [u8],
    hash: &'a [u8],
    seq: u64,
    id: &'a [u8],
    by: &'a [u8],
    kind: &'a str,
}

impl<'a> Line<'a> {
    /// Reads the leading fields, without checking the hash.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (content, seal) = bytes.split_at_checked(bytes.len().checked_sub(SEAL_LEN)?)?;
        let hash = seal.strip_prefix(HASH_FIELD)?.strip_suffix(CLOSE)?;
        let mut rest = content;
        // Every pass reads every line, so the search for a value's end skips its shortest length.
        let mut field = |name: &[u8], shortest: usize, end: u8| {
            let value = rest.strip_prefix(name)?;
            let more = value.get(shortest..)?.iter().position(|&byte| byte == end)?;
            let (value, after) = value.split_at(shortest + more);
            rest = after;
            Some(value)
        };
        let seq = str::from_utf8(field(b"{\"seq\":", 1, b',')?).ok()?.parse().ok()?;
        let id = field(b",\"id\":\"", Id::LEN, b'"')?;
        field(b"\",\"at\":\"", "2000-01-01T00:00:00Z".len(), b'"')?;
        let by = field(b"\",\"by\":\"", 0, b'"')?;
        let kind = str::from_utf8(field(b"\",\"kind\":\"", 0, b'"')?).ok()?;
        Some(Self { bytes, content, hash, seq, id, by, kind })
    }

    /// The line as it is stored, with no newline.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The event's `seq`.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// The event's id.
    pub fn id(&self) -> Option<Id> {
        self.id_text().parse().ok()
    }

    /// The event's id, as text.
    pub fn id_text(&self) -> &'a str {
        str::from_utf8(self.id).unwrap_or_default()
    }

    /// Whether the event is by this party.
    pub fn is_by(&self, by: By) -> bool {
        self.by == by.name().as_bytes()
    }

    /// The event's kind, unless it is of the gate's stream or this version doesn't know it.
    pub fn kind(&self) -> Option<EventKind> {
        self.kind.parse().ok()
    }

    /// The event's kind, as text.
    pub fn kind_text(&self) -> &'a str {
        self.kind
    }

    /// Whether the event is talk or tool traffic, which opens, closes and spends nothing.
    pub fn is_traffic(&self) -> bool {
        use EventKind::{Call, Context, Message, Noted, Result};
        matches!(self.kind(), Some(Message | Call | Result | Noted | Context))
    }

    /// The figures of a `spent` event, which are far cheaper to parse than the whole event.
    pub fn spend(&self) -> Option<Spend> {
        (self.kind() == Some(EventKind::Spent)).then(|| serde_json::from_slice(self.bytes).ok())?
    }

    /// Parses the whole event.
    pub fn event<B: DeserializeOwned>(&self) -> Result<Event<B>, Damage> {
        serde_json::from_slice(self.bytes).map_err(|error| {
            Damage::new(
                self.seq,
                format!("can't be read ({error}); a newer noloss may have written it"),
            )
        })
    }
}
