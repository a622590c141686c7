//! The sentences of a message that a successor would miss most, for when it can't be carried whole.

use super::markdown::{self, Line, sentences};
use super::{Cue, Cues, List, MAX_STATEMENT_BYTES, is_question, is_supposed};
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

/// Sentences and list entries, word for word and a line each.
#[derive(Debug, Default)]
pub(crate) struct Gist {
    pub(crate) text: String,
    pub(crate) weight: u32,
}

impl Gist {
    /// Next steps and offers date quickly, so they count only in a recent message.
    pub(crate) fn of(message: &str, is_recent: bool) -> Self {
        let mut gist = Self::default();
        // The heading of the telling list that is being read; blank once it is in the gist.
        let mut heading = None;
        for line in markdown::lines(message) {
            match (line, &mut heading) {
                (Line::Heading(text), _) => {
                    let dates = |source| matches!(source, Source::Proposed | Source::Offered);
                    let tells =
                        List::under(text).of.is_some_and(|(_, source)| is_recent || !dates(source));
                    heading = tells.then_some(text);
                    if !tells {
                        gist.weigh("", text);
                    }
                }
                (Line::Entry { text, .. }, Some(heading)) => {
                    gist.add("", std::mem::take(heading), 0);
                    gist.add("- ", text, TELLING);
                }
                (Line::Entry { text, .. }, None) => gist.weigh("- ", text),
                (Line::Text(text), _) => {
                    heading.take_if(|heading| heading.is_empty());
                    gist.weigh("", text);
                }
            }
        }
        gist
    }

    fn weigh(&mut self, bullet: &str, line: &str) {
        for sentence in sentences(line) {
            let cues = Cues::of(sentence);
            let weight =
                WEIGHTS.iter().filter(|&&(cue, _)| cues.has(cue)).map(|(_, weight)| weight).sum();
            if weight >= TELLING && !is_supposed(sentence, cues) && !is_question(sentence) {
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
