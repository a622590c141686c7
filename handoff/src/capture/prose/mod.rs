//! Reads statements out of the assistant's prose: plain sentences, and lists under telling headings.
//!
//! It errs on the side of silence. The seed carries the prose itself as far as room allows, while a
//! false item costs every successor attention.

mod cues;
mod gist;
mod list;
pub(super) mod markdown;

use std::borrow::Cow;

use noloss_ledger::ItemKind;
use serde::{Deserialize, Serialize};

use super::likeness::Stems;
use super::topic::Source;
use cues::{Cue, Cues};
pub(crate) use gist::{Gist, is_narration};
use list::{List, Section};
use markdown::{Document, Line, Span};

/// A longer sentence is more likely a dump than a statement.
const MAX_STATEMENT_BYTES: usize = 700;
/// Shorter statements, such as "Deferred.", say nothing alone.
const MIN_STATEMENT_BYTES: usize = 12;
/// A longer sentence is taken to stand alone.
const BARE_BYTES: usize = 40;
/// The most that a word for "no" takes.
const NO_BYTES: usize = 12;
const MAX_STATEMENTS: usize = 40;
/// A question further than this from the end of a reply is mostly one that it goes on to answer.
const CLOSING_LINES: usize = 2;

/// Something that the assistant said, word for word, and what kind of item it would be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Statement {
    pub(crate) kind: ItemKind,
    pub(crate) source: Source,
    pub(crate) text: String,
}

/// What one message says.
#[derive(Debug, Default)]
pub(super) struct Reading {
    pub(super) statements: Vec<Statement>,
    /// Sentences that report something as finished.
    pub(super) done: Vec<String>,
    /// Sentences that put one thing in the place of another.
    pub(super) reversals: Vec<String>,
    /// What follows the colon in each `closes:` line.
    pub(super) closes: Vec<String>,
}

pub(super) fn read(text: &str) -> Reading {
    let document = Document::parse(text);
    let lines = document.lines();
    let closing = closing_start(&lines);
    let mut reading = Reading::default();
    let (mut list, mut section) = (List::default(), Section::default());
    for (number, &line) in lines.iter().enumerate() {
        reading.closes.extend(line.span().text.lines().filter_map(after_closes).map(str::to_owned));
        let asks = (number >= closing).then_some(Source::Said);
        match line {
            Line::Heading { level, text: heading } => {
                list = section.enter(level, heading, &list);
                if !heading.text.ends_with("**") {
                    reading.sentences(heading, asks);
                }
            }
            Line::Entry { depth, text } => {
                let children = lines.iter().skip(number + 1).map_while(|line| match *line {
                    Line::Entry { depth: deeper, text } if deeper > depth => Some(text),
                    _ => None,
                });
                let is_nested = depth > *list.depth.get_or_insert(depth);
                let unticked =
                    text.text.starts_with("[ ] ").then_some((ItemKind::Work, Source::Listed));
                match list.of.or(unticked) {
                    Some(_) if is_nested && list.of.is_some() => {}
                    Some(of) => reading.entry(of, text, children),
                    None if list.is_done && is_plain_report(text) => reading.report(text),
                    None if list.asks => reading.sentences(text, Some(Source::Said)),
                    // Questions in any other list are choices, which the next reply settles.
                    None => reading.sentences(text, asks.and(Some(Source::Offered))),
                }
            }
            Line::Row(cells) => {
                list.depth = Some(1);
                let is_left = |cues: Cues| !cues.has(Cue::Done) || cues.has(Cue::Negated);
                if let Some(of) = list.of.filter(|_| is_left(Cues::of(cells.masked))) {
                    reading.entry(of, cells, std::iter::empty());
                }
            }
            Line::Text(text) => {
                // A heading may have a line of introduction, but any text ends a list.
                if list.depth.is_some() {
                    list = List::default();
                }
                reading.sentences(text, asks);
            }
        }
    }
    reading
}

/// The sentences in which the user may be turning something down.
#[derive(Default)]
pub(super) struct Objections {
    /// These ask for something else instead.
    pub(super) reversals: Vec<String>,
    /// These only say no.
    pub(super) denials: Vec<String>,
}

pub(super) fn objections(words: &str) -> Objections {
    let (document, mut found) = (Document::parse(words), Objections::default());
    let sentences = document.lines().into_iter().flat_map(|line| line.span().sentences());
    for sentence in sentences.filter(|sentence| !is_question(sentence.masked)) {
        let cues = Cues::of(sentence.masked);
        if cues.has(Cue::Reversal) {
            found.reversals.push(sentence.unwrapped().into_owned());
        } else if cues.has(Cue::Objection) {
            found.denials.push(sentence.unwrapped().into_owned());
        }
    }
    found
}

/// Whether a reply turns down what came before without having to name it, as "No, use Memcached."
/// and "Memcached instead." do.
pub(super) fn is_rebuff(reply: &str) -> bool {
    let document = Document::parse(reply);
    let first = document.lines().first().and_then(|line| line.span().sentences().next());
    let Some(first) = first else { return false };
    let word =
        first.masked.split([',', '.', '!', '—', '，', '、', '。']).next().unwrap_or("").trim();
    let is_no = !word.contains(' ') && word.len() <= NO_BYTES && Cues::of(word).has(Cue::Objection);
    let asks_for_another = reply.len() <= BARE_BYTES && Cues::of(first.masked).has(Cue::Reversal);
    (is_no || asks_for_another) && !is_question(first.masked)
}

/// What a decision or assumption is about: its words less those that mark it as one.
pub(super) fn subject(statement: &str) -> Stems {
    Stems::of(&cues::without_phrases(statement))
}

fn after_closes(line: &str) -> Option<&str> {
    let (word, rest) = line.trim_start_matches([' ', '\t', '*', '`']).split_at_checked(6)?;
    rest.trim_start_matches('*').strip_prefix(':').filter(|_| word.eq_ignore_ascii_case("closes"))
}

/// Where the last few paragraphs begin. A list counts with the line that introduces it.
fn closing_start(lines: &[Line<'_>]) -> usize {
    let paragraphs = lines
        .iter()
        .enumerate()
        .filter(|(_, line)| !matches!(line, Line::Entry { .. } | Line::Row(_)));
    paragraphs.rev().nth(CLOSING_LINES - 1).map_or(0, |(number, _)| number)
}

impl Reading {
    fn report(&mut self, text: Span<'_>) {
        if text.text.len() <= MAX_STATEMENT_BYTES {
            self.done.push(text.unwrapped().into_owned());
        }
    }

    fn push(&mut self, kind: ItemKind, source: Source, text: &str) {
        // A sentence in Han or kana says as much in a third of the characters, but as many bytes.
        let fits = (MIN_STATEMENT_BYTES..=MAX_STATEMENT_BYTES).contains(&text.len());
        let is_new = self.statements.iter().all(|earlier| earlier.text != text);
        if fits && is_new && self.statements.len() < MAX_STATEMENTS {
            self.statements.push(Statement { kind, source, text: text.to_owned() });
        }
    }

    fn entry<'a>(
        &mut self,
        (kind, source): (ItemKind, Source),
        entry: Span<'a>,
        children: impl Iterator<Item = Span<'a>>,
    ) {
        let text = entry.unwrapped();
        if ["[x]", "[X]", "~~", "✅", "✓"].iter().any(|tick| text.starts_with(tick)) {
            return self.report(entry);
        }
        if kind != ItemKind::Question && entry.sentences().any(|it| is_question(it.masked)) {
            return self.sentences(entry, Some(Source::Offered));
        }
        if starts_with_any(&text, &["None", "Nothing ", "No "]) && kind == ItemKind::Work {
            return;
        }
        let mut whole = text.strip_prefix("[ ] ").unwrap_or(&text).to_owned();
        for child in children {
            if whole.len() + child.text.len() > MAX_STATEMENT_BYTES / 2 {
                break;
            }
            whole.extend(["\n- ", &child.unwrapped()]);
        }
        let cues = Cues::of(entry.masked);
        let source = match kind {
            ItemKind::Work if cues.has(Cue::Postponed) => Source::Deferred,
            ItemKind::Work if is_supposed(&text, cues) || starts_with_any(&text, &["Optional"]) => {
                Source::Offered
            }
            _ => source,
        };
        self.push(kind, source, &whole);
    }

    /// `asks` is what a question here would be, if it would be anything.
    fn sentences(&mut self, line: Span<'_>, asks: Option<Source>) {
        let mut previous = Cow::Borrowed("");
        for span in line.sentences() {
            let (sentence, cues) = (span.unwrapped(), Cues::of(span.masked));
            if is_question(span.masked) {
                if let Some(source) = asks {
                    let source = if is_offer(&sentence, cues) { Source::Offered } else { source };
                    self.push(ItemKind::Question, source, &sentence);
                }
            } else if let Some(kind) = stated_kind(&sentence, cues) {
                // "I'm leaving that for later" means nothing without the sentence before it.
                let is_bare = sentence.len() < BARE_BYTES && Stems::of(&sentence).count() < 3;
                if !is_bare || previous.is_empty() {
                    self.push(kind, Source::Said, &sentence);
                } else if self.statements.last().is_none_or(|last| last.text != previous) {
                    self.push(kind, Source::Said, &format!("{previous} {sentence}"));
                }
            } else if cues.has(Cue::Done) && !cues.has(Cue::Negated) && !cues.has(Cue::Conditional)
            {
                self.report(span);
            }
            let is_reversal =
                cues.has(Cue::Reversal) && !cues.has(Cue::Conditional) && !is_question(span.masked);
            if is_reversal && self.reversals.len() < MAX_STATEMENTS {
                self.reversals.push(sentence.to_string());
            }
            previous = sentence;
        }
    }
}

fn stated_kind(sentence: &str, cues: Cues) -> Option<ItemKind> {
    let kinds = [
        (Cue::Chosen, ItemKind::Decision),
        (Cue::Assumed, ItemKind::Assumption),
        (Cue::Broken, ItemKind::Finding),
        (Cue::Postponed, ItemKind::Work),
    ];
    let (_, kind) = kinds.into_iter().find(|&(cue, _)| cues.has(cue))?;
    let is_over = matches!(kind, ItemKind::Finding | ItemKind::Work)
        && (cues.has(Cue::Past) || only_reports_mending(sentence));
    (!is_over && !is_supposed(sentence, cues) && !sentence.ends_with([':', '：'])).then_some(kind)
}

/// As "I fixed the pre-existing errors" does. A second clause may well say what is left.
fn only_reports_mending(sentence: &str) -> bool {
    let clause = sentence.trim_start_matches("I ").trim_start_matches("also ").to_lowercase();
    starts_with_any(&clause, &["fixed ", "removed ", "resolved "])
        && ![",", ";", "(", "—", " - ", " but ", " and ", " still "]
            .iter()
            .any(|join| clause.contains(join))
}

/// Whether an entry in a list of what is done has no reservation in it.
fn is_plain_report(Span { text, masked }: Span<'_>) -> bool {
    let cues = Cues::of(masked);
    !cues.has(Cue::Negated) && stated_kind(text, cues).is_none() && !is_question(text)
}

/// Whether the sentence is about what might be, rather than what is.
fn is_supposed(sentence: &str, cues: Cues) -> bool {
    cues.has(Cue::Offer) || starts_with_any(sentence, &["If ", "Otherwise", "In case "])
}

fn is_question(text: &str) -> bool {
    text.trim_end_matches(['*', '_', ' ']).ends_with(['?', '？', '؟']) || text.ends_with("か。")
}

/// Whether a question plainly asks for a fact or a choice. Most others ask for leave to go on.
pub(super) fn inquires(question: &str) -> bool {
    Cues::of(Document::parse(question).whole().masked).has(Cue::Inquiry)
}

/// An offer asks for leave to go on. "Which…?" and "Should I do this or that?" ask for more.
fn is_offer(question: &str, cues: Cues) -> bool {
    let asks_more = starts_with_any(question, &["Which ", "What ", "Where ", "How "])
        || (question.starts_with("Should ") && question.contains(" or "));
    (cues.has(Cue::Offer) && !asks_more) || question.starts_with("Or ")
}

fn starts_with_any(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.trim_start_matches('*').starts_with(opening))
}
