//! Finds the sentences among lines that look like machine output.

use std::collections::HashMap;

use super::{LEVELS, Look, has_clock_time, has_level, is_source_position};

/// How often a log says the same thing, where a person would not.
const MIN_REPEATS: usize = 5;
/// Words of someone who speaks to someone.
#[rustfmt::skip]
const PERSONAL: &[&str] = &[
    "I", "we", "you", "my", "our", "your", "please", "must", "should", "never", "always", "don't",
];
const BINDING: &[&str] = &["must", "shall", "should", "never", "always", "MUST", "SHALL", "SHOULD"];
/// What a compiler or a test runner puts after a source position.
const DIAGNOSES: &[&str] = &["error", "error:", "warning", "warning:", "note:", "in"];
const BROWSER_DIAGNOSES: &[&str] = &["Warning:", "Uncaught"];

/// The lines that read as prose, each with its byte range.
#[derive(Default)]
pub(super) struct Sentences<'a> {
    lines: Vec<Sentence<'a>>,
}

struct Sentence<'a> {
    range: (usize, usize),
    /// Its wording, if it would be a log's by being repeated.
    wording: Option<Vec<&'a str>>,
}

impl<'a> Sentences<'a> {
    /// Takes note of a line that ends at the byte `end`.
    pub(super) fn consider(&mut self, whole: &'a str, end: usize, look: Look) {
        let line = whole.trim();
        if look == Look::Words || (is_json(line) && !line.starts_with('"')) {
            return;
        }
        let tokens: Vec<_> = line.split_whitespace().map(plain_word).collect();
        let wording: Vec<_> = tokens.iter().flatten().copied().collect();
        let in_a_row = tokens.split(Option::is_none).map(<[_]>::len).max().unwrap_or_default();
        let is_personal =
            wording.iter().any(|word| PERSONAL.iter().any(|own| own.eq_ignore_ascii_case(word)));
        let range = (end - whole.len(), end);
        if is_json(line) {
            // A field that states a rule is a specification's, unless a dump repeats it exactly.
            let is_rule = in_a_row >= 4 && wording.iter().any(|word| BINDING.contains(word));
            self.lines.extend(is_rule.then(|| Sentence { range, wording: Some(vec![line]) }));
            return;
        }
        let is_note = is_note(line);
        let enough = match look {
            _ if (is_personal || is_note) && !line.contains(['=', '{', ';']) => 2,
            Look::Output => 4,
            _ => 5,
        };
        // Some scripts have no spaces to count words by.
        let other_letters = line.chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).count();
        if in_a_row >= enough || other_letters >= 4 {
            let is_log = has_level(line) || is_diagnosis(line) || !(is_personal || is_note);
            self.lines.push(Sentence { range, wording: is_log.then_some(wording) });
        }
    }

    /// The ranges of those that are not a log's, in order.
    pub(super) fn ranges(&self) -> Vec<(usize, usize)> {
        let mut repeats = HashMap::<_, usize>::new();
        for wording in self.lines.iter().filter_map(|line| line.wording.as_ref()) {
            *repeats.entry(wording).or_default() += 1;
        }
        let is_log = |wording| repeats.get(&wording).is_some_and(|times| *times >= MIN_REPEATS);
        let typed = self.lines.iter().filter(|line| !line.wording.as_ref().is_some_and(is_log));
        typed.map(|line| line.range).collect()
    }
}

/// The word without its punctuation, unless it is a number, a path, a log level or the like.
fn plain_word(token: &str) -> Option<&str> {
    let word = token.trim_start_matches('(').trim_end_matches([',', '.', ':', '!', '?', ')']);
    let is_letter = |c: char| c.is_alphabetic() || !c.is_ascii() || matches!(c, '\'' | '-');
    let is_hex = word.len() == 2 && word != "be" && word.chars().all(|c| c.is_ascii_hexdigit());
    let is_plain = word.starts_with(char::is_alphabetic) && word.chars().all(is_letter);
    (is_plain && !is_hex && !LEVELS.contains(&word)).then_some(word)
}

fn is_json(line: &str) -> bool {
    (line.starts_with(['{', '"']) || line.starts_with("[{"))
        && line.contains("\":")
        && line.ends_with(['}', ']', ',', '"'])
}

/// Whether it starts as a line of a checklist, a review or a meeting's minutes does.
fn is_note(line: &str) -> bool {
    let is_speaker = |word: &str| {
        word.ends_with(':') && word.starts_with(char::is_uppercase) && plain_word(word).is_some()
    };
    let mut words = line.split_whitespace();
    let first = words.clone().next().unwrap_or_default();
    matches!(first, "✓" | "✔" | "note:")
        || (is_source_position(first) && !has_clock_time(first) && !is_diagnosis(line))
        || (!has_level(line) && words.any(has_clock_time) && words.take(3).any(is_speaker))
}

fn is_diagnosis(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let first = words.next().unwrap_or_default();
    matches!(first, "warning:" | "npm" | "E")
        || (is_source_position(first)
            && words.next().is_some_and(|word| match first.ends_with(':') {
                true => DIAGNOSES.contains(&word),
                false => BROWSER_DIAGNOSES.contains(&word),
            }))
}
