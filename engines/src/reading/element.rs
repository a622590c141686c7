//! The XML-like elements that engines wrap text in. Their content is not escaped, so no XML
//! parser can read them.

/// One `<tag …>…</tag>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Element<'a> {
    /// Its name.
    pub tag: &'a str,
    /// What lies between its tags.
    pub inner: &'a str,
    /// All of it.
    pub whole: &'a str,
}

impl<'a> Element<'a> {
    /// The element that `text` starts with, and what follows it.
    ///
    /// Tool output can hold a closing tag, so one that nothing opened extends the element.
    pub fn first(text: &'a str) -> Option<(Self, &'a str)> {
        let text = text.trim_start();
        let tag = opening_tag(text)?;
        let (mut depth, mut close) = (0_usize, None);
        for (at, _) in text.match_indices(tag) {
            let (before, after) = (&text[..at], &text[at + tag.len()..]);
            if before.ends_with("</") && after.starts_with('>') {
                (depth, close) = (depth.saturating_sub(1), Some(at - "</".len()));
            } else if before.ends_with('<') && after.starts_with(['>', ' ']) {
                if depth == 0 && close.is_some() {
                    break;
                }
                depth += 1;
            }
        }
        let (whole, rest) = text.split_at(close? + tag.len() + "</>".len());
        let inner = text[..close?].split_once('>')?.1;
        Some((Self { tag, inner, whole }, rest))
    }

    /// The element that is all of `text`.
    pub fn only(text: &'a str) -> Option<Self> {
        Self::first(text).filter(|(_, rest)| rest.trim().is_empty()).map(|(element, _)| element)
    }

    /// The value of one of its attributes.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let (opening, _) = self.whole.split_once('>')?;
        Some(opening.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0)
    }
}

/// An element, the same with the white space around it, and the rest of the text.
type Split<'a> = (Element<'a>, &'a str, &'a str);

/// Splits off the first element, unless it starts a sentence, as in `<tick>1</tick> is wrong`.
pub(super) fn split_first(text: &str) -> Option<Split<'_>> {
    let (element, after) = Element::first(text)?;
    let rest = after.trim_start();
    let is_same_line = !after[..after.len() - rest.len()].contains('\n');
    if after.starts_with(' ') && is_same_line && !rest.is_empty() && opening_tag(rest).is_none() {
        return None;
    }
    Some((element, &text[..text.len() - rest.len()], rest))
}

/// Splits off the last element, if it starts a line.
pub(super) fn split_last(text: &str) -> Option<Split<'_>> {
    let (body, tag) = text.trim_end().strip_suffix('>')?.rsplit_once("</")?;
    let opening = format!("\n<{tag}");
    let mut starts = body.rmatch_indices(&opening).map(|(at, _)| at);
    let start = starts.find(|&at| opening_tag(&text[at..]) == Some(tag))?;
    let rest = text[..start].trim_end();
    Some((Element::only(&text[start..])?, &text[rest.len()..], rest))
}

/// The name of the tag that `text` opens with.
pub(crate) fn opening_tag(text: &str) -> Option<&str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let rest = text.trim_start().strip_prefix('<')?;
    let (name, after) = rest.split_at(rest.find(|c| !is_name(c))?);
    (!name.is_empty() && after.starts_with(['>', ' '])).then_some(name)
}
