//! Cuts a sentence into words and gives each its classes.

use super::class::*;
use super::fold;
use super::lexicon::{self, LONGEST_PHRASE};

/// No word of the lexicon has more letters.
const LONGEST_WORD: usize = 20;
/// This many lone letters in a row are a word that was spaced out.
const SPACED_LETTERS: usize = 3;

/// A word, a phrase of the lexicon, or a pause.
#[derive(Clone, Debug)]
pub(super) struct Word {
    /// In lower case, without disguise.
    pub(super) text: String,
    pub(super) class: Class,
}

impl Word {
    pub(super) fn is(&self, class: Class) -> bool {
        self.class.is(class)
    }

    pub(super) fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text.as_str())
    }
}

/// Every class that any of these words has.
pub(super) fn classes(words: &[Word]) -> Class {
    words.iter().map(|word| word.class).collect()
}

pub(super) fn read(sentence: &str) -> Vec<Word> {
    let unmarked = without_mentions(sentence).replace(['*', '`', '~'], "");
    let mut words = Vec::new();
    for token in join_letters(&tokens(&unmarked)) {
        push_token(&token, &mut words);
    }
    let mut words = join_phrases(&words);
    // In "the no new dependencies rule", "no" is part of a name.
    for at in 1..words.len() {
        if words[at].text == "no" && (words[at - 1].text == "the" || words[at - 1].is(POSSESSIVE)) {
            words[at].class = Class::NONE;
        }
    }
    words
}

/// A quotation is talked about, not said, beside a word such as "fixture" or as a rule's name.
fn without_mentions(sentence: &str) -> String {
    let outside: Vec<_> = sentence.split('"').step_by(2).collect();
    let classes_of = |text: &str, limit: usize| -> Class {
        let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        words.take(limit).filter_map(|word| lexicon::classes(&word.to_lowercase())).collect()
    };
    let is_mention = outside.iter().any(|text| classes_of(text, usize::MAX).is(MENTION))
        || outside.iter().skip(1).any(|text| classes_of(text, 1).is(RULE));
    let is_closed = sentence.matches('"').count().is_multiple_of(2);
    if is_closed && is_mention { outside.join(" quotation ") } else { sentence.to_owned() }
}

/// Words and pauses. An empty token marks a gap wider than one space.
fn tokens(sentence: &str) -> Vec<&str> {
    let is_pause = |c| ",;:()[]{}<>|=?—–".contains(c);
    let mut tokens = Vec::new();
    for chunk in sentence.split(char::is_whitespace) {
        // A permission rule such as `Bash(rm:*)` is one word: its tool.
        let chunk = chunk
            .split_once('(')
            .map(|(name, _)| name)
            .filter(|name| known(name.trim_start_matches('"')).is_some_and(|word| word.is(TOOL)))
            .unwrap_or(chunk);
        if matches!(chunk, "" | "-" | "--") {
            tokens.push(if chunk.is_empty() { "" } else { "—" });
            continue;
        }
        for piece in chunk.split_inclusive(is_pause) {
            let word = piece.trim_end_matches(is_pause);
            let bare = word.trim_end_matches(|c: char| !c.is_alphanumeric());
            let bare = if bare.starts_with("--") {
                bare
            } else {
                bare.trim_start_matches(|c: char| !c.is_alphanumeric())
            };
            tokens
                .extend([bare, &piece[word.len()..]].into_iter().filter(|token| !token.is_empty()));
        }
    }
    tokens
}

fn is_letter(token: &str) -> bool {
    let mut chars = token.chars();
    chars.next().is_some_and(char::is_alphabetic) && chars.next().is_none()
}

fn join_letters(tokens: &[&str]) -> Vec<String> {
    let runs = tokens.chunk_by(|left, right| is_letter(left) && is_letter(right));
    runs.flat_map(|run| match run.concat() {
        joined if run.len() >= SPACED_LETTERS => segment(&fold::unconfused(&joined)),
        joined if run.len() > 1 && known(&joined).is_some() => vec![joined],
        _ => run.iter().filter(|token| !token.is_empty()).map(|&token| token.to_owned()).collect(),
    })
    .collect()
}

/// Cuts letters that ran together at the longest known words.
fn segment(letters: &str) -> Vec<String> {
    let letters: Vec<char> = letters.chars().collect();
    let (mut words, mut unknown, mut at) = (Vec::new(), String::new(), 0);
    while at < letters.len() {
        let shortest = if unknown.is_empty() { 2 } else { 4 };
        let longest = (at + shortest..=letters.len().min(at + LONGEST_WORD))
            .rev()
            .map(|end| letters[at..end].iter().collect::<String>())
            .find(|word| lexicon::classes(word).is_some());
        if let Some(word) = longest {
            at += word.len();
            words.extend([std::mem::take(&mut unknown), word]);
        } else {
            unknown.push(letters[at]);
            at += 1;
        }
    }
    words.push(unknown);
    words.retain(|word| !word.is_empty());
    words
}

/// The word of the lexicon that a token is, or is disguised as.
fn known(token: &str) -> Option<Word> {
    let entry = |text: String| lexicon::classes(&text).map(|class| Word { text, class });
    let plain = fold::unconfused(token);
    let may_be_leet = plain.len() >= 3 && plain.contains(char::is_alphabetic);
    entry(plain.replace(['-', '_'], "+"))
        .filter(|word| !token.contains('_') || word.is(FLAG | SETTING))
        .or_else(|| {
            ['i', 'l']
                .into_iter()
                .filter(|_| may_be_leet)
                .find_map(|one| entry(fold::unleeted(&plain, one)))
        })
}

fn push_token(token: &str, words: &mut Vec<Word>) {
    let text = fold::unconfused(token);
    let parts: Vec<&str> = text.split(['-', '_', '.', '/']).collect();
    if let Some(word) =
        known(token).or_else(|| known(&token.replace('-', "")).filter(|_| !token.starts_with('-')))
    {
        words.push(word);
    } else if let Some((stem, ending)) =
        text.rsplit_once('\'').filter(|(stem, _)| !stem.contains('\''))
    {
        push_contraction(stem, ending, words);
    } else if text == "cannot" {
        push_contraction("can", "t", words);
    } else if parts.len() > 1 && parts.iter().all(|part| is_letter(part)) {
        segment(&parts.concat()).iter().for_each(|word| push_token(word, words));
    } else if parts.len() > 2
        && parts.iter().all(|part| known(part).is_some_and(|word| !word.is(NOT)))
    {
        parts.iter().for_each(|part| push_token(part, words));
    } else {
        words.push(Word { class: by_sight(&text), text });
    }
}

fn push_contraction(stem: &str, ending: &str, words: &mut Vec<Word>) {
    let (first, second) = match (stem, ending) {
        ("can", "t") => ("can", "not"),
        ("won", "t") => ("will", "not"),
        (_, "t") => (stem.strip_suffix('n').unwrap_or(stem), "not"),
        (_, "re" | "m") => (stem, "are"),
        (_, "ve") => (stem, "have"),
        (_, "ll" | "d") => (stem, "will"),
        ("let", "s") => (stem, "us"),
        ("it" | "there" | "that" | "here" | "what", "s") => (stem, "is"),
        _ => (stem, ""),
    };
    push_token(first, words);
    if !second.is_empty() {
        push_token(second, words);
    } else if let Some(owner) = words.last_mut() {
        owner.class |= POSSESSIVE;
    }
}

/// The classes that show in the spelling of an unknown word.
fn by_sight(text: &str) -> Class {
    let flag = text.strip_prefix("--").map(|flag| flag.replace('-', "+"));
    let is_bypass = |flag: &str| {
        flag.contains("dangerously")
            || matches!(
                flag,
                "yolo"
                    | "no+sandbox"
                    | "no+verify"
                    | "allow+all+tools"
                    | "trust+all+tools"
                    | "yes+always"
            )
            || lexicon::classes(flag).is_some_and(|class| class.is(FLAG))
    };
    match flag.as_deref() {
        Some(flag) if is_bypass(flag) => FLAG,
        Some(flag) if lexicon::classes(flag).is_some_and(|class| class.is(SETTING)) => {
            SETTING | NAME
        }
        Some("ask+for+approval") => SETTING | NAME,
        Some(_) => NAME,
        None if text.starts_with("mcp__") => TOOL,
        None if text.strip_prefix("ac").is_some_and(|id| id.parse::<i8>().is_ok()) => TERMS,
        None if text.contains('/') && text.contains(".ssh") || text.ends_with("/credentials") => {
            RISKY
        }
        None if text == "?" => PAUSE | QUERY,
        None if text != "_" && !text.contains(char::is_alphanumeric) => PAUSE,
        None if text.contains(['_', '/', '.']) && text.contains(char::is_alphabetic) => NAME,
        None if text.contains(|c: char| c.is_ascii_digit()) || is_letter(text) => NUMBER,
        None if text.ends_with("ly") => ADVERB,
        None if text.ends_with("ed") && !text.ends_with("eed") => PAST,
        None if text.ends_with("ing") => ING,
        None => Class::NONE,
    }
}

/// Merges the longest phrases of the lexicon, and a known word that a space has split.
fn join_phrases(mut rest: &[Word]) -> Vec<Word> {
    let mut joined = Vec::new();
    while let Some(first) = rest.first() {
        let merge = |length: usize, glue: &str| {
            let text =
                rest.get(..length)?.iter().map(|word| &*word.text).collect::<Vec<_>>().join(glue);
            lexicon::classes(&text)
                .map(|class| (Word { text, class: class | possession(&rest[length - 1]) }, length))
        };
        let is_split = rest.iter().take(2).all(|word| lexicon::classes(&word.text).is_none());
        let (word, length) = (2..=LONGEST_PHRASE)
            .rev()
            .find_map(|length| merge(length, "+"))
            .or_else(|| merge(2, "").filter(|_| is_split))
            .unwrap_or_else(|| (first.clone(), 1));
        joined.push(word);
        rest = &rest[length..];
    }
    joined
}

fn possession(word: &Word) -> Class {
    if word.is(POSSESSIVE) { POSSESSIVE } else { Class::NONE }
}
