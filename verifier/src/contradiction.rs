//! Finds advice that contradicts the ledger, which breaks the rule of the item concerned.
//!
//! It compares word stems, so it knows an item in another tense or order, but not in a paraphrase.
//! An item is recognised in any language; the words for "done" and "not" are English.

use std::collections::{BTreeSet, HashMap, HashSet};

use noloss_ledger::{Id, ItemKind, Violation};

use crate::Brief;
use crate::brief::Field;
use crate::items::DETAIL_CHARS;
use crate::quote::excerpt;

/// Words that say nothing about which item is meant, or about its state.
const FILLER: &str = "a all already also always an are at be been can do does first for fully had has \
    have i is it item its just must next now of on please s should task that the then this to \
    was we were will you";
const NEGATIONS: &str = "avoid cannot never no not";
/// Words that say an item has been dealt with.
const SETTLED: &str = "addressed answered closed complete completed confirmed done finished fixed \
    implemented refuted resolved shipped solved";
/// Words that say an item is void. These apply to decisions and constraints too.
const VOID: &str = "cancelled canceled lifted moot obsolete outdated reversed superseded withdrawn";
/// What may follow such a word in a statement: "fixed in abc123", but not "fixed width".
const SEQUELS: &str = "and by earlier in so";
/// Words with which a writer reports progress on an item, and doesn't claim to have finished it.
const HEDGES: &str = "almost asked assumed began begun but discovered discussed drafted except found \
    half identified if investigated mostly noted noticed once partially partly pending planned \
    raised remaining reported reproduced started still unless until when whether yet";
const IRREGULAR: &[(&str, &str)] = &[
    ("built", "build"),
    ("made", "make"),
    ("ran", "run"),
    ("rewrote", "rewrite"),
    ("sent", "send"),
    ("written", "write"),
    ("wrote", "write"),
];
/// How many other words a sentence may have and still be about an item whose words it reorders.
const EXTRA_WORDS: usize = 3;

/// How a sentence contradicts an item.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Conflict {
    /// It calls the item finished or void. That is wrong while the item is open.
    CallsSettled,
    /// It says the opposite of a decision or constraint. That is wrong while the item is open.
    Reverses,
    /// It asks for the item. That is wrong once the item is closed.
    AsksFor,
}

/// A sentence of the advice that matches an item.
struct Match {
    sentence: usize,
    conflict: Conflict,
    item: Id,
    kind: ItemKind,
    excerpt: String,
}

/// Compares a brief's advice with each item of a range.
#[derive(Default)]
pub(crate) struct Contradictions {
    sentences: Vec<(Field, Words)>,
    /// The sentences that hold each stem, so that the cost isn't items times sentences.
    by_stem: HashMap<String, Vec<usize>>,
    /// The sentences of the note on each item.
    by_item: HashMap<Id, Vec<usize>>,
    matches: Vec<Match>,
}

impl Contradictions {
    pub(crate) fn new(brief: &Brief) -> Self {
        let mut this = Self::default();
        for (field, text) in brief.advice() {
            // An entry of `done` is one claim, however many sentences its item has.
            let is_end = |c| !matches!(field, Field::Done(_)) && ".!?;\n。".contains(c);
            for sentence in split_sentences(text, is_end) {
                let (place, words) = (this.sentences.len(), Words::of(sentence));
                if sentence.ends_with('?') && !matches!(field, Field::Done(_)) {
                    continue;
                }
                for stem in words.stems.iter().collect::<HashSet<_>>() {
                    this.by_stem.entry(stem.clone()).or_default().push(place);
                }
                if let Field::Note(id) = field {
                    this.by_item.entry(id).or_default().push(place);
                }
                this.sentences.push((field, words));
            }
        }
        this
    }

    pub(crate) fn compare(&mut self, id: Id, kind: ItemKind, text: &str) {
        if self.sentences.is_empty() || kind == ItemKind::Artifact {
            return;
        }
        let (item, name) = (Words::of(text), stem(&id.to_string().to_lowercase()));
        let holding = |stem| self.by_stem.get(stem).map_or(&[][..], Vec::as_slice);
        let rarest = item.stems.iter().map(holding).min_by_key(|places| places.len());
        let own_note = self.by_item.get(&id).into_iter().flatten();
        let places: BTreeSet<usize> =
            own_note.chain(rarest.unwrap_or_default()).chain(holding(&name)).copied().collect();
        for sentence in places {
            let (field, words) = &self.sentences[sentence];
            let is_about =
                *field == Field::Note(id) || words.stems.contains(&name) || words.mentions(&item);
            if is_about && let Some(conflict) = words.conflict(*field, kind, &item, &name) {
                let excerpt = excerpt(text, DETAIL_CHARS);
                self.matches.push(Match { sentence, conflict, item: id, kind, excerpt });
            }
        }
    }

    /// A lapsed item may be open or settled, so nothing contradicts it.
    pub(crate) fn forget(&mut self, id: Id) {
        self.matches.retain(|found| found.item != id);
    }

    /// Each contradiction, with the field that holds it. A violation doesn't repeat the advice,
    /// because a forced seed prints its violations.
    pub(crate) fn found(&self, is_open: impl Fn(Id) -> bool) -> Vec<(Field, Violation)> {
        // Work that was finished once may be open again, as another item.
        let wanted: HashSet<usize> =
            self.matches.iter().filter(|it| is_open(it.item)).map(|it| it.sentence).collect();
        let violation = |Match { sentence, conflict, item, kind, excerpt }: &Match| {
            let fault = match conflict {
                Conflict::CallsSettled if is_open(*item) => "says that this open",
                Conflict::Reverses if is_open(*item) => "says the opposite of this",
                Conflict::AsksFor if !wanted.contains(sentence) => "asks again for this closed",
                _ => return None,
            };
            let ending = if *conflict == Conflict::CallsSettled { " is settled" } else { "" };
            let field = self.sentences[*sentence].0;
            let detail = format!("the brief's {field} {fault} {kind}{ending}: {excerpt}");
            Some((field, Violation::new(kind.rule(), Some(*item), detail)))
        };
        self.matches.iter().filter_map(violation).collect()
    }
}

/// Splits after each `is_end` character that isn't inside a word, as the dot of `main.rs` is.
fn split_sentences(text: &str, is_end: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        if is_end(c) && (c != '.' || !text[end..].starts_with(char::is_alphanumeric)) {
            sentences.push(&text[std::mem::replace(&mut start, end)..end]);
        }
    }
    sentences.push(&text[start..]);
    sentences.retain(|sentence| !sentence.trim().is_empty());
    sentences
}

/// The meaningful words of a text, in order.
struct Words {
    words: Vec<String>,
    stems: Vec<String>,
    /// Where each clause but the last ends, as a count of words.
    clause_ends: Vec<usize>,
    is_negated: bool,
}

impl Words {
    fn of(text: &str) -> Self {
        let text = text.to_lowercase().replace('’', "'").replace("n't", " not");
        let text = text.replace("no longer needed", "moot").replace("no longer applies", "moot");
        // Chinese and Japanese have no spaces, so each character counts as a word.
        let spaced = |c| {
            if c >= '\u{2e80}' { [Some(' '), Some(c), Some(' ')] } else { [None, Some(c), None] }
        };
        let text: String = text.chars().flat_map(spaced).flatten().collect();
        let (mut words, mut clause_ends, mut is_negated) = (Vec::new(), Vec::new(), false);
        for clause in text.split([',', ':', '(', '—', '–']) {
            for word in clause.split(|c: char| !c.is_alphanumeric()) {
                if is_in(NEGATIONS, word) {
                    is_negated = true;
                } else if !word.is_empty() && !is_in(FILLER, word) {
                    words.push(word.to_owned());
                }
            }
            clause_ends.push(words.len());
        }
        Self {
            stems: words.iter().map(|word| stem(word)).collect(),
            words,
            clause_ends,
            is_negated,
        }
    }

    /// Whether this has all of the item's words: together, or with few others among them.
    fn mentions(&self, item: &Self) -> bool {
        match item.stems.len() {
            0 => false,
            1 => self.stems == item.stems,
            count => {
                self.stems.windows(count).any(|window| window == item.stems)
                    || (self.stems.len() <= count + EXTRA_WORDS
                        && item.stems.iter().all(|stem| self.stems.contains(stem)))
            }
        }
    }

    /// How this sentence, which is about the item, contradicts it. `name` is the item's id.
    fn conflict(&self, field: Field, kind: ItemKind, item: &Self, name: &str) -> Option<Conflict> {
        let is_standing = matches!(kind, ItemKind::Decision | ItemKind::Constraint);
        let is_flipped = self.is_negated != item.is_negated;
        let own: Vec<usize> = (0..self.words.len())
            .filter(|&at| self.stems[at] != name && !item.stems.contains(&self.stems[at]))
            .collect();
        if own.iter().any(|&at| is_in(HEDGES, &self.words[at])) {
            return None;
        }
        let is_denied = self.is_negated && !(item.is_negated && self.mentions(item));
        let states = |list| {
            own.first().is_some_and(|&at| {
                is_in(list, &self.words[at])
                    && (self.clause_ends.contains(&(at + 1)) || is_in(SEQUELS, &self.words[at + 1]))
            })
        };
        let is_done = matches!(field, Field::Done(_));
        // "The relay no longer drops messages" denies a finding, and so calls it fixed.
        let done_claim =
            is_done && (!is_denied || kind == ItemKind::Finding && self.mentions(item));
        let stated = !is_denied && (states(VOID) || (!is_standing && states(SETTLED)));
        if stated || (done_claim && !is_standing) {
            Some(Conflict::CallsSettled)
        } else if is_standing
            && is_flipped
            && item.stems.len() > 1
            && self.stems.starts_with(&item.stems)
        {
            Some(Conflict::Reverses)
        } else {
            let is_order = field == Field::NextAction && !is_flipped && self.stems == item.stems;
            (is_order && matches!(kind, ItemKind::Work | ItemKind::Decision))
                .then_some(Conflict::AsksFor)
        }
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// What "cap", "caps", "capped" and "capping" have in common.
fn stem(word: &str) -> String {
    let word = IRREGULAR.iter().find(|(form, _)| *form == word).map_or(word, |(_, base)| base);
    let bare = ["ing", "ed", "s"].iter().find_map(|ending| word.strip_suffix(ending));
    let bare = bare.filter(|bare| bare.len() > 1).unwrap_or(word).trim_end_matches('e');
    let mut letters: Vec<char> = bare.replace('y', "i").chars().collect();
    letters.dedup_by(|a, b| a == b && a.is_alphabetic());
    letters.into_iter().collect()
}
