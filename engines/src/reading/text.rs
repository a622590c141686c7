//! Digests, and small helpers for text.

use sha2::{Digest, Sha256};

/// 128 bits of SHA-256 over the parts and their lengths, in hex.
pub(crate) fn digest(parts: &[impl AsRef<[u8]>]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex(&hasher.finalize()[..16])
}

/// Enough of a digest to tell a conversation's last few messages apart.
pub(crate) fn short_digest(text: &str) -> String {
    hex(&Sha256::digest(text)[..6])
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let mut hex = String::with_capacity(bytes.len() * 2);
    hex.extend(nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)));
    hex
}

/// What lies between the first `<tag>` and the last `</tag>`.
pub(crate) fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>"))?.0)
}

/// Adds `more` to `text`, on a line of its own.
pub(crate) fn append_line(text: &mut String, more: &str) {
    if !text.is_empty() && !more.is_empty() {
        text.push('\n');
    }
    text.push_str(more);
}
