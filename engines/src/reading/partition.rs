//! Divides what an engine stored under the user's role into the user's words, context and
//! boilerplate, so that a reader can label text but never drop it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::element::{self, Element};
use crate::Role;

/// What a piece of text under the user's role is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class<'a> {
    /// What the user typed, pasted or dictated. It goes into the seed.
    Words,
    /// What an editor, app, timer, plugin or template added, with a name for its shape.
    Context(&'static str, Role),
    /// Context that the reader doesn't recognise, with where it was met, such as `origin:watch`.
    /// The name is shown in bug reports, so it must hold none of the conversation's text.
    Unknown(&'a str, Role),
    /// Text of a shape that is known to hold nothing of the user's, with its name. It is not kept.
    Boilerplate(&'static str),
}

impl Class<'_> {
    /// Text that has been reported already, as this or another kind of entry.
    pub const COPY: Self = Self::Boilerplate("copy");
    /// The tags and headings that an engine puts around other text.
    pub const MARKUP: Self = Self::Boilerplate("markup");
    /// The class of whatever a reader leaves unmarked.
    pub const UNMARKED: Self = Self::Unknown("text", Role::Background);
}

/// The texts of one message under the user's role, each byte in exactly one [`Class`].
///
/// A reader adds every text, marks the slices that it recognises, and gives the whole to
/// [`Sink::message`](super::Sink::message). What it leaves unmarked is kept as unknown context.
///
/// ```
/// use noloss_engines::reading::{Class, Partition, Role};
///
/// let text = "<selection>fn total()</selection>\nRename this.";
/// let mut message = Partition::of(text);
/// let typed = message.mark_wrappers(text, |element| {
///     (element.tag == "selection").then_some(Class::Context("<selection>", Role::Attached))
/// });
/// message.mark(typed, Class::Words);
/// assert_eq!(message.words(), "Rename this.");
/// ```
#[derive(Debug, Default)]
#[must_use = "a message is lost unless it is given to the sink"]
pub struct Partition<'a> {
    texts: Vec<Marked<'a>>,
    /// How many bytes at the start of the words have been reported before.
    repeated: usize,
    pub(super) identity: Option<&'a str>,
}

#[derive(Debug)]
struct Marked<'a> {
    text: &'a str,
    /// By where they start. They never overlap.
    spans: BTreeMap<usize, Span<'a>>,
}

#[derive(Debug)]
struct Span<'a> {
    end: usize,
    class: Class<'a>,
    /// The user's words that the span stands for.
    substitute: Option<String>,
}

impl<'a> Partition<'a> {
    /// A message with no text yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A message of one text.
    pub fn of(text: &'a str) -> Self {
        let mut message = Self::new();
        message.add(text);
        message
    }

    /// Adds the message's next text, unmarked.
    pub fn add(&mut self, text: &'a str) {
        if !text.is_empty() {
            self.texts.push(Marked { text, spans: BTreeMap::new() });
        }
    }

    /// Gives `class` to the bytes of `slice` that have none yet.
    ///
    /// A string that is not a slice of an added text is added as the next text.
    pub fn mark(&mut self, slice: &'a str, class: Class<'a>) {
        self.mark_as(slice, class, None);
    }

    /// Marks `slice` as standing for `words`, which the user typed and the engine keeps elsewhere
    /// or in another form.
    pub fn substitute(&mut self, slice: &'a str, words: String) {
        if let Some(words) = self.mark_as(slice, Class::Boilerplate("pointer"), Some(words)) {
            let span = Span { end: 0, class: Class::Words, substitute: Some(words) };
            self.texts.push(Marked { text: "", spans: BTreeMap::from([(0, span)]) });
        }
    }

    /// Marks the first `bytes` of the words as boilerplate, such as a copy of words reported earlier.
    pub fn mark_repeated(&mut self, bytes: usize) {
        self.repeated = bytes;
    }

    /// Derives the message's id from `text` instead of its words, which depend on files that may
    /// be gone at the next read.
    pub fn identify_by(&mut self, text: &'a str) {
        self.identity = Some(text);
    }

    /// Marks the elements at either end of `text` for as long as `classify` knows them, and gives
    /// what lies between.
    ///
    /// An element inside a sentence or between two lines of other text is left alone: people type
    /// and paste tags too.
    pub fn mark_wrappers(
        &mut self,
        mut text: &'a str,
        mut classify: impl FnMut(Element<'a>) -> Option<Class<'a>>,
    ) -> &'a str {
        for split in [element::split_first, element::split_last] {
            while let Some((element, padded, rest)) = split(text) {
                let Some(class) = classify(element) else { break };
                if class == Class::Words {
                    self.mark(element.inner.trim_matches('\n'), class);
                    self.mark(element.whole, Class::MARKUP);
                }
                // As context, the white space keeps the words on its two sides apart.
                self.mark(padded, if class == Class::Words { Class::UNMARKED } else { class });
                text = rest;
            }
        }
        text
    }

    /// The user's words. Those that only boilerplate parted are joined again, and others are put
    /// on separate lines.
    pub fn words(&self) -> Cow<'_, str> {
        let mut words = Cow::Borrowed("");
        for marked in &self.texts {
            let mut is_parted = true;
            marked.each_piece(|text, class| match class {
                Class::Words if text.is_empty() => {}
                Class::Words if words.is_empty() => (words, is_parted) = (text.into(), false),
                Class::Words => {
                    if std::mem::take(&mut is_parted) {
                        words.to_mut().push('\n');
                    }
                    words.to_mut().push_str(text);
                }
                Class::Boilerplate(_) => {}
                Class::Context(..) | Class::Unknown(..) => is_parted = true,
            });
        }
        match words.get(self.repeated..) {
            Some(rest) if self.repeated > 0 => rest.to_owned().into(),
            _ => words,
        }
    }

    /// Visits every piece, in order.
    pub(super) fn each_piece<'s>(&'s self, mut visit: impl FnMut(&'s str, Class<'a>)) {
        self.texts.iter().for_each(|marked| marked.each_piece(&mut visit));
    }

    /// Gives the substitute back if no byte of `slice` was left for it to stand for.
    fn mark_as(
        &mut self,
        slice: &'a str,
        class: Class<'a>,
        mut substitute: Option<String>,
    ) -> Option<String> {
        if slice.is_empty() {
            return substitute;
        }
        let holds = |marked: &Marked<'_>| marked.range_of(slice).is_some();
        let index = self.texts.iter().rposition(holds).unwrap_or_else(|| {
            self.add(slice);
            self.texts.len() - 1
        });
        let marked = &mut self.texts[index];
        for gap in marked.range_of(slice).map(|range| marked.gaps(range)).unwrap_or_default() {
            let span = Span { end: gap.end, class, substitute: substitute.take() };
            marked.spans.insert(gap.start, span);
        }
        substitute
    }
}

impl<'a> Marked<'a> {
    fn range_of(&self, slice: &str) -> Option<Range<usize>> {
        let start = slice.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        (start + slice.len() <= self.text.len()).then_some(start..start + slice.len())
    }

    /// The parts of `range` that no span covers.
    fn gaps(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let before = self.spans.range(..range.start).next_back();
        let mut from = before.map_or(0, |(_, span)| span.end).max(range.start);
        let mut gaps = Vec::new();
        for (&start, span) in self.spans.range(range.clone()) {
            gaps.push(from..start);
            from = span.end;
        }
        gaps.push(from..range.end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }

    fn each_piece<'s>(&'s self, mut visit: impl FnMut(&'s str, Class<'a>)) {
        let mut from = 0;
        for (&start, span) in &self.spans {
            if from < start {
                visit(&self.text[from..start], Class::UNMARKED);
            }
            visit(&self.text[start..span.end], span.class);
            if let Some(words) = &span.substitute {
                visit(words, Class::Words);
            }
            from = span.end;
        }
        if from < self.text.len() {
            visit(&self.text[from..], Class::UNMARKED);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces<'a>(message: &'a Partition<'a>) -> Vec<(&'a str, Class<'a>)> {
        let mut pieces = Vec::new();
        message.each_piece(|text, class| pieces.push((text, class)));
        pieces
    }

    #[test]
    fn the_pieces_make_up_the_text_however_it_is_marked() {
        let text = "abcde";
        let ranges = || (0..=5).flat_map(|start| (start..=5).map(move |end| start..end));
        for (first, second) in ranges().flat_map(|a| ranges().map(move |b| (a.clone(), b))) {
            let mut message = Partition::of(text);
            message.mark(&text[first.clone()], Class::Words);
            message.mark(&text[second], Class::MARKUP);
            assert_eq!(pieces(&message).iter().map(|piece| piece.0).collect::<String>(), text);
            assert_eq!(message.words(), &text[first]);
        }
    }

    #[test]
    fn a_copy_of_a_text_marks_none_of_it() {
        let (text, copy) = ("Keep it.".to_owned(), "Keep it.".to_owned());
        let mut message = Partition::of(&text);
        message.mark(&copy, Class::COPY);
        assert_eq!(pieces(&message)[0], ("Keep it.", Class::UNMARKED));
    }

    #[test]
    fn a_substitute_is_kept_even_if_its_slice_was_marked_before() {
        let text = "See FILE now.";
        let mut message = Partition::of(text);
        message.substitute(&text[4..8], "this".into());
        message.mark(text, Class::Words);
        message.substitute(&text[4..8], "And that.".into());
        assert_eq!(message.words(), "See this now.\nAnd that.");
    }
}
