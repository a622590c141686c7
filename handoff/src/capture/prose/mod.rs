//! Reads statements out of the assistant's prose: plain sentences, and lists under telling headings.
//!
//! It errs on the side of silence. The seed carries the prose itself as far as room allows, while a
//! false item costs every successor attention.

mod cues;
mod markdown;

use noloss_ledger::ItemKind;
use serde::{Deserialize, Serialize};

use super::topic::Source;
pub(crate) use cues::{Cue, Cues};
use markdown::{Line, sentences};

/// A longer sentence is more likely a dump than a statement.
const MAX_STATEMENT_BYTES: usize = 700;
/// Shorter statements, such as "Deferred.", say nothing alone.
const MIN_STATEMENT_BYTES: usize = 12;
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
pub(crate) struct Reading<'a> {
    pub(crate) statements: Vec<Statement>,
    /// Sentences that report something as finished.
    pub(crate) done: Vec<&'a str>,
}

pub(crate) fn read(text: &str) -> Reading<'_> {
    let lines = markdown::lines(text);
    let closing = closing_start(&lines);
    let mut reading = Reading::default();
    let mut list: Option<List> = None;
    for (number, &line) in lines.iter().enumerate() {
        match line {
            Line::Heading(heading) => {
                list = List::under(heading);
                if is_question(heading) {
                    reading.sentences(heading, number >= closing);
                }
            }
            Line::Entry { indent, text } => {
                let children = lines.iter().skip(number + 1).map_while(|line| match *line {
                    Line::Entry { indent: deeper, text } if deeper > indent => Some(text),
                    _ => None,
                });
                if let Some(list) = &mut list {
                    if indent <= *list.indent.get_or_insert(indent) {
                        reading.entry(list, text, children);
                    }
                } else if let Some(task) = text.strip_prefix("[ ] ") {
                    reading.push(ItemKind::Work, Source::Listed, task);
                } else {
                    reading.sentences(text, number >= closing);
                }
            }
            Line::Text(text) => {
                list = list.filter(|list| list.indent.is_none());
                reading.sentences(text, number >= closing);
            }
        }
    }
    reading
}

/// Where the last few paragraphs begin. A list counts with the line that introduces it.
fn closing_start(lines: &[Line<'_>]) -> usize {
    let paragraphs =
        lines.iter().enumerate().filter(|(_, line)| !matches!(line, Line::Entry { .. }));
    paragraphs.rev().nth(CLOSING_LINES - 1).map_or(0, |(number, _)| number)
}

/// A list whose heading says what its entries are.
struct List {
    kind: ItemKind,
    source: Source,
    indent: Option<usize>,
}

impl List {
    fn under(heading: &str) -> Option<Self> {
        let cues = Cues::of(heading.trim_end_matches([':', '*']));
        let optional = cues.has(Cue::OptionalHeading) || cues.has(Cue::Offer);
        let (kind, source) = if cues.has(Cue::Done) && !cues.has(Cue::Negated) {
            return None;
        } else if cues.has(Cue::QuestionHeading) {
            (ItemKind::Question, Source::Said)
        } else if cues.has(Cue::FindingHeading) {
            (ItemKind::Finding, Source::Said)
        } else if cues.has(Cue::WorkHeading) {
            (ItemKind::Work, if optional { Source::Offered } else { Source::Listed })
        } else if cues.has(Cue::AssumptionHeading) {
            (ItemKind::Assumption, Source::Said)
        } else if cues.has(Cue::DecisionHeading) && !optional {
            (ItemKind::Decision, Source::Said)
        } else {
            return None;
        };
        Some(Self { kind, source, indent: None })
    }
}

impl<'a> Reading<'a> {
    fn push(&mut self, kind: ItemKind, source: Source, text: &str) {
        // A sentence in Han or kana says as much in a third of the characters, but as many bytes.
        let fits = (MIN_STATEMENT_BYTES..=MAX_STATEMENT_BYTES).contains(&text.len());
        let is_new = self.statements.iter().all(|earlier| earlier.text != text);
        if fits && is_new && self.statements.len() < MAX_STATEMENTS {
            self.statements.push(Statement { kind, source, text: text.to_owned() });
        }
    }

    fn entry(&mut self, list: &List, text: &'a str, children: impl Iterator<Item = &'a str>) {
        if ["[x]", "[X]", "~~", "✅", "✓"].iter().any(|tick| text.starts_with(tick)) {
            return self.done.push(text);
        }
        if is_question(text) && list.kind != ItemKind::Question {
            return self.sentences(text, true);
        }
        let mut whole = text.strip_prefix("[ ] ").unwrap_or(text).to_owned();
        if whole.to_lowercase().starts_with("none") {
            return;
        }
        for child in children {
            if whole.len() + child.len() > MAX_STATEMENT_BYTES / 2 {
                break;
            }
            whole.extend(["\n- ", child]);
        }
        let source = if Cues::of(text).has(Cue::Offer) { Source::Offered } else { list.source };
        self.push(list.kind, source, &whole);
    }

    fn sentences(&mut self, line: &'a str, is_closing: bool) {
        let mut previous = "";
        for sentence in sentences(line) {
            let cues = Cues::of(sentence);
            if is_question(sentence) {
                let source = if is_offer(sentence, cues) { Source::Offered } else { Source::Said };
                if is_closing {
                    self.push(ItemKind::Question, source, sentence);
                }
            } else if let Some(kind) = stated_kind(cues).filter(|_| !sentence.ends_with(':')) {
                // "I'm leaving that for later" means nothing without the sentence before it.
                let is_bare = super::likeness::Stems::of(sentence).count() < 3;
                if !is_bare || previous.is_empty() {
                    self.push(kind, Source::Said, sentence);
                } else if self.statements.last().is_none_or(|last| last.text != previous) {
                    self.push(kind, Source::Said, &format!("{previous} {sentence}"));
                }
            } else if cues.has(Cue::Done) && !cues.has(Cue::Negated) && !cues.has(Cue::Conditional)
            {
                self.done.push(sentence);
            }
            previous = sentence;
        }
    }
}

fn stated_kind(cues: Cues) -> Option<ItemKind> {
    let kinds = [
        (Cue::Chosen, ItemKind::Decision),
        (Cue::Assumed, ItemKind::Assumption),
        (Cue::Broken, ItemKind::Finding),
        (Cue::Postponed, ItemKind::Work),
    ];
    let stated = kinds.into_iter().find(|&(cue, _)| cues.has(cue));
    stated.filter(|_| !cues.has(Cue::Offer)).map(|(_, kind)| kind)
}

fn is_question(text: &str) -> bool {
    text.trim_end_matches(['*', '_', ')', ' ']).ends_with(['?', '？', '؟'])
}

/// An offer asks for leave to go on. A question that starts with "which" or "how" asks for more.
fn is_offer(question: &str, cues: Cues) -> bool {
    let asks_more = ["Which ", "What ", "Where ", "How "];
    cues.has(Cue::Offer) && !asks_more.iter().any(|word| question.starts_with(word))
}
