//! Cutting a text to a size, at the places where a reader would.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;

/// Stands where the middle of a text was cut.
const GAP: &str = "\n[…]\n";

/// The start of `text`, at most `bytes` long, up to the end of a line if one is near.
pub(crate) fn head(text: &str, bytes: usize) -> &str {
    let (start, after) = text.split_at(text.floor_char_boundary(bytes));
    let cut_at = |gap| start.rsplit_once(gap).filter(|(_, part)| part.len() < bytes / 2);
    match cut_at('\n').or_else(|| cut_at(' ')) {
        Some((whole, _)) if !after.is_empty() => whole.trim_end(),
        _ => start,
    }
}

/// The end of `text`, at most `bytes` long, from the start of a line if one is near.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    let (before, end) = text.split_at(text.ceil_char_boundary(text.len().saturating_sub(bytes)));
    let cut_at = |gap| end.split_once(gap).filter(|(part, _)| part.len() < bytes / 2);
    match cut_at('\n').or_else(|| cut_at(' ')) {
        Some((_, whole)) if !before.is_empty() => whole.trim_start_matches('\n'),
        _ => end,
    }
}

/// The text or, if it is longer than `bytes`, its two ends.
pub(crate) fn ends(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let each = bytes.saturating_sub(GAP.len()) / 2;
    format!("{}{GAP}{}", head(text, each), tail(text, each)).into()
}

/// The first sentences, until they come to `enough` bytes, and at most `most`.
pub(crate) fn opening(text: &str, enough: usize, most: usize) -> &str {
    let start = head(text, most);
    let mut ends = start.split_sentence_bound_indices().map(|(at, _)| start.split_at(at).0);
    ends.find(|whole| text.len() > most && whole.len() >= enough).unwrap_or(start).trim_end()
}
