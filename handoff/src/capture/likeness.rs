//! Whether two texts are about the same thing, in any script and with no dictionary.

use std::hash::{DefaultHasher, Hash, Hasher};

/// Words that begin alike are taken for forms of one word.
const STEM_CHARS: usize = 5;
/// Words that differ this early are surely two words.
const BEGINNING_CHARS: usize = 3;
/// The most words, or characters, that one name has.
const NAME_WORDS: usize = 3;

#[rustfmt::skip]
const COMMON: &[&str] = &[
    "about", "all", "also", "and", "any", "are", "been", "but", "can", "could", "did", "does", "for",
    "from", "has", "have", "how", "into", "its", "just", "let", "like", "not", "now", "one", "our",
    "please", "prefer", "should", "that", "the", "their", "them", "then", "there", "these", "they",
    "this", "those", "use", "want", "was", "were", "what", "when", "where", "which", "why", "will",
    "with", "would", "you", "your",
];

/// Words too short for a stem that tell nothing either.
const LITTLE: &[&str] =
    &["a", "an", "as", "at", "be", "by", "do", "in", "is", "it", "of", "on", "s", "to", "up"];
const PUNCTUATION: &str = ".,:;!?'\"`*_-/()[]–—…‘’“”«»¿¡。，、：；！？（）「」";

/// A text's letters and digits alone, in which to look for phrases.
pub(crate) fn plain(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// A text less its case, spacing, punctuation and markup. Symbols stay: `C++` is not `C#`.
pub(crate) fn wording(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let (mut chars, mut last) = (text.chars().peekable(), ' ');
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or(' ');
        let is_operator = match c {
            '!' => next == '=' || (!last.is_alphanumeric() && next.is_alphanumeric()),
            '-' => !last.is_alphanumeric() && next.is_numeric(),
            '*' | '/' => last == ' ' && next == ' ',
            _ => false,
        };
        kept.push(if PUNCTUATION.contains(c) && !is_operator { ' ' } else { c });
        last = c;
    }
    kept.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether the second [`wording`] has the numbers, symbols and short names of the first, in order.
/// Stems pass over these, yet they are all that tells "shard 1" from "shard 2".
pub(crate) fn keeps_particulars(first: &str, second: &str) -> bool {
    let is_particular = |word: &&str| {
        !word.chars().all(char::is_alphabetic) || (word.len() <= 2 && !LITTLE.contains(word))
    };
    let mut words = second.split(' ');
    first.split(' ').filter(is_particular).all(|particular| words.any(|word| word == particular))
}

/// Whether the second text has other words just where the first has its own, as "retry the CSV
/// import" has for "retry the CSV export". Then they are about two things, however alike.
pub(crate) fn swaps_a_name(first: &str, second: &str) -> bool {
    let (first, second) = (beginnings(first), beginnings(second));
    let (ours, theirs) =
        (tails_at_differences(&first, &second), tails_at_differences(&second, &first));
    ours.iter().any(|ours| {
        theirs.iter().any(|theirs| {
            ours[0] == theirs[0]
                && words_after_name(ours).any(|next| words_after_name(theirs).any(|it| it == next))
        })
    })
}

/// How each telling word begins; in a script without spaces, each character.
fn beginnings(text: &str) -> Vec<String> {
    let mut beginnings = Vec::new();
    for word in
        plain(text).split(' ').filter(|word| !COMMON.contains(word) && !LITTLE.contains(word))
    {
        match word.contains(is_unspaced) {
            true => beginnings.extend(word.chars().map(String::from)),
            false => beginnings.push(word.chars().take(BEGINNING_CHARS).collect()),
        }
    }
    beginnings
}

/// For each word that `other` lacks, the text from the word before it to the end: "CSV import now"
/// in "retry CSV import now". The first word is the verb, and may differ.
fn tails_at_differences<'a>(words: &'a [String], other: &[String]) -> Vec<&'a [String]> {
    let own = (1..words.len()).filter(|&at| !other.contains(&words[at]));
    own.map(|at| &words[at - 1..]).collect()
}

/// What may follow the differing name in such a tail: a word, or the end of the text.
fn words_after_name(tail: &[String]) -> impl Iterator<Item = Option<&String>> {
    (2..=tail.len()).take(NAME_WORDS).map(|at| tail.get(at))
}

/// The stems of the names in a sentence: its later words that begin with a capital, and Latin
/// words amid a script without spaces.
pub(super) fn names(sentence: &str) -> Stems {
    let words = sentence.split(|c: char| !c.is_alphanumeric() || is_unspaced(c)).skip(1);
    let is_name =
        |word: &&str| word.starts_with(char::is_uppercase) || sentence.contains(is_unspaced);
    Stems::of(&Vec::from_iter(words.filter(is_name)).join(" "))
}

/// The stems of a text's telling words; in a script without spaces, its pairs of characters.
#[derive(Clone, Debug)]
pub(crate) struct Stems(Vec<u64>);

impl Stems {
    pub(crate) fn of(text: &str) -> Self {
        let mut stems = Vec::new();
        let mut chars = Vec::new();
        for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
            if COMMON.binary_search(&word).is_ok() {
                continue;
            }
            chars.clear();
            chars.extend(word.chars());
            for run in chars.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
                if run.iter().copied().any(is_unspaced) {
                    stems.extend(run.windows(2).filter(|pair| !is_grammar(pair)).map(hash));
                } else if run.iter().any(|c| c.is_numeric()) {
                    stems.push(hash(run));
                } else if run.len() > 2 {
                    let singular = run.strip_suffix(&['s']).unwrap_or(run);
                    stems.push(hash(singular.get(..STEM_CHARS).unwrap_or(singular)));
                }
            }
        }
        stems.sort_unstable();
        stems.dedup();
        Self(stems)
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn shared_with(&self, other: &Self) -> usize {
        self.0.iter().filter(|stem| other.0.binary_search(stem).is_ok()).count()
    }

    pub(crate) fn without(mut self, other: &Self) -> Self {
        self.0.retain(|stem| other.0.binary_search(stem).is_err());
        self
    }

    /// Whether `other` has at least this percentage of these stems, and at least two.
    pub(crate) fn are_in(&self, other: &Self, percent: usize) -> bool {
        let shared = self.shared_with(other);
        shared >= 2 && shared * 100 >= self.count() * percent
    }
}

/// Thai, kana, Han and Hangul, whose words are not set apart or carry their particles.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Hiragana mostly spells endings and particles.
fn is_grammar(pair: &[char]) -> bool {
    pair.iter().any(|c| ('\u{3040}'..='\u{309f}').contains(c))
}

fn hash(chars: &[char]) -> u64 {
    let mut hasher = DefaultHasher::new();
    chars.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_common_words_are_sorted_for_the_search() {
        assert!(COMMON.is_sorted());
    }

    #[test]
    fn a_rewording_is_alike_and_another_subject_is_not() {
        for (text, reworded, other) in [
            ("Document the relay", "Write documentation for the relays", "Document the schema"),
            ("为中继添加重试策略", "添加中继的重试策略", "更新部署文档"),
        ] {
            assert!(Stems::of(text).are_in(&Stems::of(reworded), 60), "{text}");
            assert!(!Stems::of(text).are_in(&Stems::of(other), 60), "{text}");
        }
    }
}
