//! Digests, and the tags that engines wrap their own text in.

use sha2::{Digest, Sha256};

pub(crate) use super::element::opening_tag;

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

/// Splits off the elements named in `tags` that stand before and after the rest of `text`.
pub(crate) fn peel<'a>(mut text: &'a str, tags: &[&str]) -> (&'a str, Vec<&'a str>) {
    let mut peeled = Vec::new();
    while let Some(tag) = opening_tag(text).filter(|tag| tags.contains(tag)) {
        let close = format!("</{tag}>");
        let Some(end) = text.find(&close) else { break };
        let (element, rest) = text.split_at(end + close.len());
        peeled.push(element);
        text = rest.trim_start();
    }
    while let Some(start) = trailing_element(text, tags) {
        let (rest, element) = text.split_at(start);
        peeled.push(element);
        text = rest.trim_end();
    }
    (text, peeled)
}

/// Where the element that ends `text` starts, if that is at the start of a line.
fn trailing_element(text: &str, tags: &[&str]) -> Option<usize> {
    let (body, tag) = text.trim_end().strip_suffix('>')?.rsplit_once("</")?;
    tags.contains(&tag).then(|| body.rfind(&format!("\n<{tag}>")))?
}

/// Adds `more` to `text`, on a line of its own.
pub(crate) fn append_line(text: &mut String, more: &str) {
    if !text.is_empty() && !more.is_empty() {
        text.push('\n');
    }
    text.push_str(more);
}
