//! Digests, and small helpers for text.

use sha2::{Digest, Sha256};

/// 128 bits of SHA-256 over the parts and their lengths, in hex.
pub(crate) fn digest(parts: &[impl AsRef<[u8]>]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    const_hex::encode(&hasher.finalize()[..16])
}

/// Enough of a digest to tell a conversation's last few messages apart.
pub(crate) fn short_digest(text: &str) -> String {
    const_hex::encode(&Sha256::digest(text)[..6])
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
