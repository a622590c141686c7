//! The shape of the assistant's Markdown: headings, list entries and sentences.

/// A longer line is a paragraph, whatever follows it.
const HEADING_CHARS: usize = 90;

/// The level of a heading that is not marked as one.
pub(super) const UNMARKED: usize = usize::MAX;

/// A line of the assistant's own words. Code and quotations are passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Line<'a> {
    Heading {
        level: usize,
        text: &'a str,
    },
    Entry {
        indent: usize,
        text: &'a str,
    },
    /// The cells of a table's row, below its header.
    Row(&'a str),
    Text(&'a str),
}

/// Each line of the text. Those of a block of code are blank.
pub(crate) fn outside_code(text: &str) -> impl Iterator<Item = &str> {
    let mut fenced = false;
    text.lines().map(move |line| {
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        fenced ^= is_fence;
        if fenced || is_fence { "" } else { line }
    })
}

pub(super) fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut in_table = false;
    for raw in outside_code(text) {
        let line = raw.trim();
        in_table &= line.starts_with('|');
        if line.is_empty() || line.starts_with('>') {
        } else if in_table {
            mark_heading(&mut lines);
            lines.push(Line::Row(line.trim_matches(['|', ' '])));
        } else if line.starts_with('|') {
            in_table = line.chars().all(|c| "|-: ".contains(c));
        } else if let Some(text) = list_entry(line) {
            mark_heading(&mut lines);
            lines.push(Line::Entry { indent: raw.len() - raw.trim_start().len(), text });
        } else if line.starts_with('#') {
            let text = line.trim_start_matches('#');
            lines.push(Line::Heading { level: line.len() - text.len(), text: text.trim_start() });
        } else {
            lines.push(Line::Text(line));
        }
    }
    lines
}

/// A short line straight above a list or a table is its heading, marked as one or not.
fn mark_heading(lines: &mut [Line<'_>]) {
    if let Some(last @ &mut Line::Text(text)) = lines.last_mut()
        && text.chars().count() <= HEADING_CHARS
        && !text.ends_with(['.', '!', '。'])
    {
        *last = Line::Heading { level: UNMARKED, text };
    }
}

fn list_entry(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - numbered.len() {
        0 => line.strip_prefix(['-', '*', '+', '•', '–'])?,
        1 | 2 if numbered.starts_with('、') => {
            return numbered.strip_prefix('、').map(str::trim_start);
        }
        1 | 2 => numbered.strip_prefix(['.', ')'])?,
        _ => return None,
    };
    rest.strip_prefix(' ').map(str::trim_start)
}

/// Splits after a full stop, outside `code` and (brackets).
pub(super) fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let (sentence, after) = rest.split_at(sentence_end(rest));
        rest = after.trim_start();
        (!sentence.is_empty()).then_some(sentence)
    })
}

fn sentence_end(text: &str) -> usize {
    let (mut in_code, mut in_brackets) = (false, false);
    for (at, c) in text.char_indices() {
        match c {
            '`' => in_code = !in_code,
            _ if in_code => {}
            '(' | ')' => in_brackets = c == '(',
            _ if in_brackets => {}
            '。' | '？' | '！' => return at + c.len_utf8(),
            '.' | '?' | '!' => {
                let (before, after) = text.split_at(at + 1);
                let after = after.strip_prefix("**").unwrap_or(after);
                let shortened = ["e.g.", "i.e.", "vs.", "etc.", "z.B."];
                if after.starts_with(' ') && !shortened.iter().any(|word| before.ends_with(word)) {
                    return text.len() - after.len();
                }
            }
            _ => {}
        }
    }
    text.len()
}
