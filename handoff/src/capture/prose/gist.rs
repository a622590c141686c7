//! The sentences of a message that a successor would miss most, for when it can't be carried whole.

use std::collections::HashSet;

use super::list::List;
use super::markdown::{Document, Line, Span};
use super::{Cue, Cues, MAX_STATEMENT_BYTES, is_question, is_supposed};
use crate::capture::likeness::plain;
use crate::capture::topic::Source;

/// What each cue adds to a sentence's weight.
const WEIGHTS: &[(Cue, u32)] = &[
    (Cue::Chosen, 3),
    (Cue::Assumed, 3),
    (Cue::Broken, 3),
    (Cue::Postponed, 3),
    (Cue::Reason, 2),
    (Cue::Caveat, 2),
    (Cue::Negated, 1),
];
/// A sentence that weighs less is left out.
const TELLING: u32 = 2;
/// A sentence no longer than this, such as "Good question.", only fills a pause.
const FILLER_BYTES: usize = 24;

/// Sentences and list entries, word for word and a line each.
#[derive(Debug)]
pub(crate) struct Gist<'a> {
    pub(crate) text: String,
    pub(crate) weight: u32,
    told: &'a mut HashSet<String>,
}

impl<'a> Gist<'a> {
    /// Next steps and offers date quickly, so they count only in a recent message. `told` has the
    /// sentences of later gists, which this one doesn't repeat.
    pub(crate) fn of(message: &str, is_recent: bool, told: &'a mut HashSet<String>) -> Self {
        let mut gist = Self { text: String::new(), weight: 0, told };
        let document = Document::parse(message);
        let lines = document.lines();
        // The heading of the telling list that is being read; blank once it is in the gist.
        let mut heading = None;
        for &line in &lines {
            match (line, &mut heading) {
                (Line::Heading { text, .. }, _) => {
                    let dates = |source| matches!(source, Source::Proposed | Source::Offered);
                    let tells =
                        List::under(text).of.is_some_and(|(_, source)| is_recent || !dates(source))
                            || (text.text.len() <= FILLER_BYTES
                                && Cues::of(text.masked).has(Cue::NoteHeading));
                    heading = tells.then_some(text.text);
                    if !tells {
                        gist.weigh("", text);
                    }
                }
                (Line::Entry { text, .. }, Some(heading)) => {
                    if (is_recent || !is_an_offer(text)) && gist.is_news(text.text) {
                        gist.add("", std::mem::take(heading), 0);
                        gist.add("- ", &text.unwrapped(), TELLING);
                    }
                }
                (Line::Entry { text, .. }, None) => gist.weigh("- ", text),
                (Line::Row(_), _) => {}
                (Line::Text(text), _) => {
                    heading.take_if(|heading| heading.is_empty());
                    gist.weigh("", text);
                }
            }
        }
        // In a language without cues, the place of a caveat is all there is to go by.
        if let [_, .., Line::Text(last)] = lines[..]
            && gist.text.is_empty()
            && !is_an_offer(last)
            && gist.is_news(last.text)
        {
            gist.add("", &last.unwrapped(), 1);
        }
        gist
    }

    fn is_news(&mut self, text: &str) -> bool {
        self.told.insert(plain(text))
    }

    fn weigh(&mut self, bullet: &str, line: Span<'_>) {
        for span in line.sentences() {
            let (sentence, cues) = (&*span.unwrapped(), Cues::of(span.masked));
            let weight = weight(cues);
            if weight >= TELLING
                && !is_supposed(sentence, cues)
                && !is_question(sentence)
                && self.is_news(sentence)
            {
                self.add(bullet, sentence, weight);
            }
        }
    }

    fn add(&mut self, bullet: &str, text: &str, weight: u32) {
        if (1..=MAX_STATEMENT_BYTES).contains(&text.len()) {
            self.text.extend([bullet, text, "\n"]);
            self.weight = self.weight.saturating_add(weight);
        }
    }
}

fn weight(cues: Cues) -> u32 {
    WEIGHTS.iter().filter(|&&(cue, _)| cues.has(cue)).map(|(_, weight)| weight).sum()
}

/// Whether the text offers further work, as in "If you want, I can…".
fn is_an_offer(text: Span<'_>) -> bool {
    Cues::of(text.masked).has(Cue::Offer)
}

/// Whether a message says no more than what the assistant is about to do.
pub(crate) fn is_narration(message: &str) -> bool {
    let narrates = |Span { text: sentence, masked }| {
        let cues = Cues::of(masked);
        let announces =
            cues.has(Cue::Narration) || sentence.starts_with("Now ") && sentence.ends_with(':');
        weight(cues) < TELLING && (announces || sentence.len() <= FILLER_BYTES)
    };
    let document = Document::parse(message);
    let lines = document.lines();
    // Code, a table or a quotation says more than that.
    let prose: usize = lines.iter().map(|line| line.span().text.len()).sum();
    2 * prose >= message.trim().len()
        && lines.into_iter().flat_map(|line| line.span().sentences()).all(narrates)
}
