//! Finds the whole records on a damaged line of JSON Lines.
//!
//! A crash leaves a torn record or NUL bytes before the next one, and two writers can leave two
//! records on one line.

use serde::de::IgnoredAny;

/// Failed attempts to parse may cover a line this many times, so that cost stays linear.
const MAX_PASSES: usize = 32;

/// A part of a line.
#[derive(Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    /// A whole JSON object.
    Record(&'a str),
    /// Anything else but padding.
    Damage(&'a str),
}

/// Divides a line into its records and what lies between them.
pub(crate) fn salvage(line: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut budget = line.len().saturating_mul(MAX_PASSES);
    // Where the text that is in no piece yet starts, and where to look for a record.
    let (mut start, mut from) = (0, 0);
    while let Some(at) = line[from..].find('{').map(|offset| from + offset) {
        let mut values = serde_json::Deserializer::from_str(&line[at..]).into_iter::<IgnoredAny>();
        if let Some(Err(error)) = values.next() {
            let Some(left) = budget.checked_sub(error.column()) else { break };
            (budget, from) = (left, at + 1);
            continue;
        }
        from = at + values.byte_offset();
        let before = line[start..at].trim_matches(is_padding);
        // An object inside a torn record is followed by a comma or a bracket.
        let is_followed_well = || {
            let after = &line[from..];
            after.starts_with('\0')
                || after.trim_start_matches(is_padding).chars().next().is_none_or(|c| c == '{')
        };
        if before.is_empty() || is_followed_well() {
            pieces.extend((!before.is_empty()).then_some(Piece::Damage(before)));
            pieces.push(Piece::Record(&line[at..from]));
            start = from;
        }
    }
    let rest = line[start..].trim_matches(is_padding);
    pieces.extend((!rest.is_empty()).then_some(Piece::Damage(rest)));
    pieces
}

fn is_padding(c: char) -> bool {
    c.is_ascii_whitespace() || c == '\0' || c == '\u{feff}'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_record_is_found_wherever_the_one_before_was_torn() {
        let record = r#"{"a":{"b":"x{\"y\":{}"},"c":[{"d":1},2]}"#;
        for cut in 1..=record.len() {
            let line = format!("{}{record}", &record[..cut]);
            assert_eq!(salvage(&line).last(), Some(&Piece::Record(record)), "{line}");
        }
    }

    #[test]
    fn objects_inside_a_torn_record_are_not_records() {
        let torn = r#"{"a":{"b":1},"c":[{"d":1}],"e":"#;
        assert_eq!(salvage(&format!("\0\0{torn}\0")), [Piece::Damage(torn)]);
    }

    #[test]
    fn deep_nesting_is_given_up_on_and_kept() {
        let line = r#"{"a":"#.repeat(20_000);
        assert_eq!(salvage(&line), [Piece::Damage(&line)]);
    }
}
