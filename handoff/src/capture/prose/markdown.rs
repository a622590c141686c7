//! The shape of the assistant's Markdown: headings, list entries, table rows and sentences.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// A longer text is a dump, and is not read at all.
const MAX_BYTES: usize = 1 << 20;
/// A longer line is a paragraph, whatever follows it.
const HEADING_CHARS: usize = 90;
/// The level of a heading that is not marked as one.
pub(super) const UNMARKED: usize = usize::MAX;
/// Stands for each byte of a code span.
pub(super) const MASK: char = '`';

/// A stretch of a [`Document`].
#[derive(Clone, Copy, Debug)]
pub(in crate::capture) struct Span<'a> {
    /// As it was written.
    pub(super) text: &'a str,
    /// The same bytes with code spans masked, which is what phrases are looked for in.
    pub(super) masked: &'a str,
}

/// A line of the writer's own words, with any lines that it wraps onto.
#[derive(Clone, Copy, Debug)]
pub(in crate::capture) enum Line<'a> {
    Heading {
        level: usize,
        text: Span<'a>,
    },
    /// An entry of a list. `depth` is 1 unless the list is nested.
    Entry {
        depth: usize,
        text: Span<'a>,
    },
    /// The cells of a table's row, below its header.
    Row(Span<'a>),
    Text(Span<'a>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Kind {
    Heading(usize),
    Entry(usize),
    Row,
    #[default]
    Text,
}

/// A parsed text. Blocks of code, HTML and quotations are not among its lines.
pub(in crate::capture) struct Document<'a> {
    source: &'a str,
    masked: Cow<'a, str>,
    lines: Vec<(Kind, Range<usize>)>,
}

impl<'a> Document<'a> {
    pub(in crate::capture) fn parse(source: &'a str) -> Self {
        let source = if source.len() > MAX_BYTES { "" } else { source };
        let mut reader = Reader { source, ..Reader::default() };
        for (event, range) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
            reader.take(&event, range);
        }
        let mut masked = Cow::Borrowed(source);
        for span in reader.code.into_iter().filter(|span| source.get(span.clone()).is_some()) {
            masked.to_mut().replace_range(span.clone(), &MASK.to_string().repeat(span.len()));
        }
        Self { source, masked, lines: reader.lines }
    }

    pub(in crate::capture) fn lines(&self) -> Vec<Line<'_>> {
        let line = |(kind, range): &(Kind, Range<usize>)| {
            let text = Span {
                text: self.source.get(range.clone())?,
                masked: self.masked.get(range.clone())?,
            };
            Some(match *kind {
                Kind::Heading(level) => Line::Heading { level, text },
                Kind::Entry(depth) => Line::Entry { depth, text },
                Kind::Row => Line::Row(text),
                Kind::Text => Line::Text(text),
            })
        };
        self.lines.iter().filter_map(line).collect()
    }

    pub(super) fn whole(&self) -> Span<'_> {
        Span { text: self.source, masked: &self.masked }
    }
}

impl<'a> Line<'a> {
    pub(super) fn span(self) -> Span<'a> {
        let (Self::Heading { text, .. }
        | Self::Entry { text, .. }
        | Self::Row(text)
        | Self::Text(text)) = self;
        text
    }
}

/// Turns the parser's events into lines.
#[derive(Default)]
struct Reader<'a> {
    source: &'a str,
    lines: Vec<(Kind, Range<usize>)>,
    code: Vec<Range<usize>>,
    /// The kind of the line being read, and its bytes so far.
    kind: Kind,
    run: Option<Range<usize>>,
    list_depth: usize,
    /// How many enclosing blocks are not read as prose.
    skipping: usize,
}

impl Reader<'_> {
    fn take(&mut self, event: &Event<'_>, range: Range<usize>) {
        match event {
            Event::Code(_) => {
                self.code.push(range.clone());
                self.extend(range);
            }
            Event::Start(
                Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::TableHead,
            ) => {
                self.end_line();
                self.skipping += 1;
            }
            Event::Start(Tag::TableRow) => {
                let row = self.source.get(range.clone()).unwrap_or_default();
                let edge = ['|', ' ', '\t', '\r', '\n'];
                let start = range.end - row.trim_start_matches(edge).len();
                self.kind = Kind::Row;
                self.extend(start..start + row.trim_matches(edge).len());
                self.end_line();
                self.skipping += 1;
            }
            Event::End(
                TagEnd::BlockQuote(_)
                | TagEnd::CodeBlock
                | TagEnd::HtmlBlock
                | TagEnd::TableHead
                | TagEnd::TableRow,
            ) => {
                self.skipping -= 1;
            }
            _ if self.skipping > 0 => {}
            Event::Start(Tag::Heading { level, .. }) => {
                self.end_line();
                self.kind = Kind::Heading(*level as usize);
            }
            Event::Start(Tag::List(_)) => {
                self.end_line();
                self.list_depth += 1;
            }
            Event::Start(Tag::Item) => self.kind = Kind::Entry(self.list_depth),
            Event::End(TagEnd::List(_)) => {
                self.list_depth -= 1;
                self.kind = self.body_kind();
            }
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item) | Event::Rule => {
                self.end_line()
            }
            Event::Start(Tag::Paragraph | Tag::Table(_)) | Event::End(TagEnd::Table) => {}
            Event::SoftBreak | Event::HardBreak => self.line_break(range),
            // Emphasis or a link, which may span a line break.
            Event::Start(_) => self.extend(range.start..range.start),
            Event::End(_) => self.extend(range.end..range.end),
            _ => self.extend(range),
        }
    }

    fn extend(&mut self, range: Range<usize>) {
        if self.skipping == 0 {
            self.run = Some(self.run.as_ref().map_or(range.start, |run| run.start)..range.end);
        }
    }

    /// Further paragraphs of an entry count as entries below it.
    fn body_kind(&self) -> Kind {
        if self.list_depth == 0 { Kind::Text } else { Kind::Entry(self.list_depth + 1) }
    }

    /// To Markdown a single line break is a space, but assistants also use it to start a new line.
    fn line_break(&mut self, range: Range<usize>) {
        let (before, after) = (self.source.get(..range.start), self.source.get(range.end..));
        let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
        let is_indented = self.list_depth > 0 && after.starts_with([' ', '\t']);
        let goes_on = after.trim_start_matches(' ').starts_with(char::is_lowercase)
            && !before.ends_with(['.', '!', '?', ':']);
        if !(is_indented || goes_on) || other_bullet(after.trim_start_matches(' ')).is_some() {
            self.end_line();
            if !is_indented {
                self.kind = Kind::Text;
            }
        }
    }

    fn end_line(&mut self) {
        let Some(mut range) = self.run.take() else { return };
        let body_kind = self.body_kind();
        let mut kind = std::mem::replace(&mut self.kind, body_kind);
        if kind == Kind::Text
            && let Some(entry) = self.source.get(range.clone()).and_then(other_bullet)
        {
            (kind, range.start) = (Kind::Entry(1), range.end - entry.len());
        }
        // A short line straight above a list or a table is its heading, marked as one or not.
        if matches!(kind, Kind::Entry(_) | Kind::Row)
            && let Some((above @ Kind::Text, span)) = self.lines.last_mut()
            && let Some(text) = self.source.get(span.clone())
            && text.chars().count() <= HEADING_CHARS
            && !text.ends_with(['.', '!', '。'])
        {
            *above = Kind::Heading(UNMARKED);
        }
        self.lines.push((kind, range));
    }
}

/// The text of a list entry with a marker that Markdown doesn't know, such as `•` or `1、`.
fn other_bullet(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - numbered.len() {
        0 => line.strip_prefix(['•', '–', '・']),
        _ => numbered.strip_prefix('、'),
    };
    rest.map(str::trim_start)
}

impl<'a> Span<'a> {
    /// The text on one line.
    pub(in crate::capture) fn unwrapped(self) -> Cow<'a, str> {
        match self.text.contains('\n') {
            true => Vec::from_iter(self.text.lines().map(str::trim)).join(" ").into(),
            false => self.text.into(),
        }
    }

    /// Splits after a full stop, outside `code` and (brackets).
    pub(super) fn sentences(self) -> impl Iterator<Item = Self> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let rest = self.masked.get(start..)?.trim_start();
            let from = self.masked.len() - rest.len();
            start = from + sentence_end(rest);
            let sentence =
                Self { text: self.text.get(from..start)?, masked: self.masked.get(from..start)? };
            (!sentence.text.is_empty()).then_some(sentence)
        })
    }
}

fn sentence_end(text: &str) -> usize {
    let mut in_brackets = false;
    for (at, c) in text.char_indices() {
        match c {
            '(' | ')' => in_brackets = c == '(',
            _ if in_brackets => {}
            '。' | '？' | '！' | '؟' | '।' => return at + c.len_utf8(),
            '.' | '?' | '!' => {
                let (before, after) = text.split_at(at + 1);
                let after = after.strip_prefix("**").unwrap_or(after);
                let shortened = ["e.g.", "i.e.", "vs.", "etc.", "z.B."];
                if after.starts_with([' ', '\n', '\r'])
                    && !shortened.iter().any(|word| before.ends_with(word))
                {
                    return text.len() - after.len();
                }
            }
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn outline(text: &str) -> Vec<String> {
        let show = |line: Line<'_>| match line {
            Line::Heading { text, .. } => format!("# {}", text.unwrapped()),
            Line::Entry { depth, text } => format!("{} {}", "-".repeat(depth), text.unwrapped()),
            Line::Row(text) => format!("| {}", text.unwrapped()),
            Line::Text(text) => text.unwrapped().into_owned(),
        };
        Document::parse(text).lines().into_iter().map(show).collect()
    }

    #[test]
    fn lines_follow_the_markdown_and_the_way_that_assistants_break_them() {
        for (text, expected) in [
            ("````\n```\n- [ ] no\n```\n````\nYes", &["Yes"][..]),
            ("Yes:\n\n    no?\n\n> no\n> - no", &["Yes:"]),
            (
                "Left\n- **One**, which\n  wraps\n  - `a`\n- Two",
                &["# Left", "- **One**, which wraps", "-- `a`", "- Two"],
            ),
            (
                "Done:\n- One\nLeft:\n- Two\nMore?",
                &["# Done:", "- One", "# Left:", "- Two", "More?"],
            ),
            ("One that\nwraps.\nTwo", &["One that wraps.", "Two"]),
            ("a | b\n--- | ---\nc | ?", &["| c | ?"]),
            ("待办：\n1、一\n• 二", &["# 待办：", "- 一", "- 二"]),
            ("1. One\n\n   Why\n\nEnd", &["- One", "-- Why", "End"]),
        ] {
            assert_eq!(outline(text), expected, "{text}");
        }
    }

    #[test]
    fn a_full_stop_in_a_code_span_ends_no_sentence() {
        let document = Document::parse("Use ``a`. b`` here. A lone ` too. End");
        let sentences = Vec::from_iter(document.whole().sentences().map(|it| it.text));
        assert_eq!(sentences, ["Use ``a`. b`` here.", "A lone ` too.", "End"]);
    }

    #[test]
    fn deep_nesting_overflows_nothing() {
        for piece in ["> ", "- ", "[", "*a ", "`", "|a"] {
            assert!(outline(&piece.repeat(20_000)).len() <= 1, "{piece}");
        }
    }

    const PIECES: &[&str] = &[
        "a", "É", " ", "    ", "\t", "\n", "\n\n", "\r\n", "- ", "1. ", "> ", "# ", "`", "```",
        "*", "[", "](", ")", "[a]: b", "|", "\n-|-\n", "---", "<b>", "<div>", "\\", "•", "。",
        ". ",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn every_sentence_of_any_text_is_a_part_of_it(pieces in prop::collection::vec(prop::sample::select(PIECES), 1..16)) {
            let text = pieces.concat();
            for line in Document::parse(&text).lines() {
                prop_assert!(line.span().sentences().all(|sentence| text.contains(sentence.text)));
            }
        }
    }
}
