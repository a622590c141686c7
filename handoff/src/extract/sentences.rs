//! Finds a quotation in a message, as the whole sentences that hold it.
//!
//! Where it is unclear whether a sentence ends, it goes on: a longer quotation is harmless, and a
//! shorter one can say the opposite.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const TERMINATORS: &[char] = &['.', '!', '?', '。', '！', '？', '।', '؟'];
/// What may close a sentence after its terminator.
const CLOSERS: &[char] = &['"', '\'', '”', '’', '»', ')', '*', '_', '」', '）'];
/// Those that have no dot inside them, as "e.g." has.
const ABBREVIATIONS: &[&str] = &[
    "approx", "bzw", "ca", "cf", "dr", "eg", "esp", "etc", "excl", "ie", "incl", "mr", "mrs", "ms",
    "vs",
];

/// A message, divided into sentences.
pub(super) struct Sentences<'a> {
    text: &'a str,
    /// The text without white space, which models don't copy faithfully.
    compact: String,
    /// Each sentence's place in `text`, and where it ends in `compact`.
    sentences: Vec<(Range<usize>, usize)>,
    /// The Markdown lists, outermost first.
    lists: Vec<Range<usize>>,
}

/// The sentences that hold a quotation.
pub(super) struct Quoted {
    pub(super) sentences: String,
    /// What introduces the list that they are in, such as "Never do these:".
    pub(super) lead_in: String,
    /// Whether the quotation had every word of the sentences.
    pub(super) was_whole: bool,
}

impl<'a> Sentences<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let (mut cuts, lists) = blocks(text);
        cuts.extend(sentence_ends(text).chain([0, text.len()]));
        cuts.sort_unstable();
        cuts.dedup();
        let (mut compact, mut sentences) = (String::new(), Vec::new());
        for range in cuts.windows(2).map(|pair| pair[0]..pair[1]) {
            compact.extend(text[range.clone()].split_whitespace());
            sentences.push((range, compact.len()));
        }
        Self { text, compact, sentences, lists }
    }

    pub(super) fn find(&self, quote: &str) -> Option<Quoted> {
        let quote: String = quote.split_whitespace().collect();
        let start = self.compact.rfind(&quote)?;
        let holding =
            |at| self.sentences.get(self.sentences.partition_point(|(_, end)| *end <= at));
        let range = holding(start)?.0.start..holding(start + quote.len().checked_sub(1)?)?.0.end;
        let lists = self.lists.iter().filter(|list| list.contains(&range.start));
        let lead_in = lists.filter_map(|list| self.lead_in(list.start)).collect();
        let sentences = spaced(&self.text[range]);
        let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).count();
        Some(Quoted { was_whole: letters(&sentences) == letters(&quote), sentences, lead_in })
    }

    /// The unfinished sentence, heading or parent entry before a list.
    fn lead_in(&self, list: usize) -> Option<String> {
        let before = self.sentences.iter().rev().filter(|(range, _)| range.end <= list);
        let mut texts = before.map(|(range, _)| self.text[range.clone()].trim());
        let last = texts.find(|text| text.contains(char::is_alphabetic))?;
        let lead_in = spaced(last.trim_matches(['*', '_', ':', '：']));
        (!lead_in.ends_with(TERMINATORS)).then(|| format!("{lead_in}: "))
    }
}

/// Where Markdown blocks and their text begin and end, and where the lists are.
fn blocks(text: &str) -> (Vec<usize>, Vec<Range<usize>>) {
    let (mut cuts, mut lists, mut is_block_start) = (Vec::new(), Vec::new(), true);
    for (event, range) in Parser::new_ext(text, Options::empty()).into_offset_iter() {
        match event {
            Event::Start(Tag::List(_)) => {
                cuts.push(range.start);
                lists.push(range);
            }
            Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::Item | Tag::CodeBlock(_)) => {
                is_block_start = true;
            }
            Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::CodeBlock,
            ) => {
                cuts.push(range.end);
            }
            _ if std::mem::take(&mut is_block_start) => cuts.push(range.start),
            _ => {}
        }
    }
    (cuts, lists)
}

/// Unicode's sentence boundaries won't do: they end a sentence at every wrapped line, and never
/// before a lower-case letter.
fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(TERMINATORS).filter_map(|(at, mark)| {
        let after = &text[at + mark.len()..];
        let rest = after.trim_start_matches(CLOSERS);
        if mark.is_ascii() && !rest.starts_with(char::is_whitespace) {
            return None;
        }
        let word = text[..at].rsplit(|c: char| c.is_whitespace() || c == '(').next()?;
        let is_abbreviation = mark == "."
            && (word.ends_with('.')
                || word
                    .split('.')
                    .all(|part| part.chars().count() == 1 && part.contains(char::is_alphabetic))
                || ABBREVIATIONS.contains(&word.to_lowercase().as_str()));
        // As in: Never print "done." before it is.
        let goes_on = rest.len() < after.len() && rest.trim_start().starts_with(char::is_lowercase);
        (!is_abbreviation && !goes_on).then_some(text.len() - rest.len())
    })
}

fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotation_keeps_what_governs_it() {
        for (text, quote, whole) in [
            ("Hi. Never use the ORM. Bye.", "use the ORM.", "Never use the ORM."),
            ("Drop it only after the backup.", "Drop it", "Drop it only after the backup."),
            ("Do not use\nPostgres here.", "Postgres here.", "Do not use Postgres here."),
            ("ok. never push. thanks", "never push", "never push."),
            ("No ORM, e.g. Diesel, here.", "Diesel, here.", "No ORM, e.g. Diesel, here."),
            ("Never... Push to main.", "Push to main.", "Never... Push to main."),
            ("Never say \"done.\" too soon.", "too soon.", "Never say \"done.\" too soon."),
            (
                "Never do these:\n- push\n- use the ORM\n",
                "use the ORM",
                "Never do these: use the ORM",
            ),
            (
                "## Out of scope\n\n1. Billing\n   - refunds",
                "refunds",
                "Out of scope: Billing: refunds",
            ),
            ("Thanks.\n- Add retries\n- Add docs", "Add retries", "Add retries"),
            ("好的。不要使用缓存。谢谢。", "使用缓存", "不要使用缓存。"),
        ] {
            let found = Sentences::of(text).find(quote).unwrap();
            assert_eq!(found.lead_in + &found.sentences, whole);
        }
    }
}
