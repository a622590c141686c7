//! What a heading says of the list under it.

use noloss_ledger::ItemKind;

use super::cues::{Cue, Cues};
use super::markdown::{Span, UNMARKED};
use super::starts_with_any;
use crate::capture::likeness::plain;
use crate::capture::topic::Source;

/// After "todo" or "pending", these make it the name of something that was built.
const THINGS: &[&str] = &["app", "application", "page", "component", "screen", "tab", "view"];

#[derive(Default)]
pub(super) struct List {
    /// What each entry is.
    pub(super) of: Option<(ItemKind, Source)>,
    /// Whether the questions among the entries are put to the user.
    pub(super) asks: bool,
    /// Whether its entries are reported as finished.
    pub(super) is_done: bool,
    /// That of its first entry, once it has one.
    pub(super) depth: Option<usize>,
    is_about_else: bool,
}

impl List {
    pub(super) fn under(Span { text: heading, masked }: Span<'_>) -> Self {
        let cues = Cues::of(masked.trim_end_matches([':', '：', '*']));
        let optional = cues.has(Cue::OptionalHeading) || cues.has(Cue::Offer);
        let work = |source| (ItemKind::Work, if optional { Source::Offered } else { source });
        let meanings = [
            (Cue::QuestionHeading, (ItemKind::Question, Source::Said)),
            (Cue::FindingHeading, (ItemKind::Finding, Source::Said)),
            (Cue::LeftHeading, work(Source::Listed)),
            (Cue::NextHeading, work(Source::Proposed)),
            (Cue::LaterHeading, work(Source::Deferred)),
            (Cue::AssumptionHeading, (ItemKind::Assumption, Source::Said)),
            (Cue::DecisionHeading, (ItemKind::Decision, Source::Said)),
        ];
        let is_about_else = cues.has(Cue::MixedHeading)
            || (cues.has(Cue::Done) && !cues.has(Cue::Negated))
            || names_a_thing(heading);
        let is_next = starts_with_any(heading, &["Next"]) && heading.split(' ').count() <= 3;
        let has = |cue| cues.has(cue) || (is_next && cue == Cue::NextHeading);
        let of = meanings.into_iter().find(|&(cue, _)| has(cue) && !is_about_else);
        let is_done = cues.has(Cue::DoneHeading)
            && !(cues.has(Cue::Negated) || cues.has(Cue::Conditional))
            && !meanings.iter().any(|&(cue, _)| has(cue));
        let (of, asks) = (of.map(|(_, of)| of), cues.has(Cue::AskingHeading));
        Self { of, asks, is_done, depth: None, is_about_else }
    }
}

/// A telling heading that is divided by lesser ones, as "Remaining" is by "Backend" and "Frontend".
#[derive(Default)]
pub(super) struct Section {
    level: usize,
    of: Option<(ItemKind, Source)>,
    is_divided: bool,
}

impl Section {
    /// The list under the next heading, which follows the list `before`.
    pub(super) fn enter(&mut self, level: usize, heading: Span<'_>, before: &List) -> List {
        let mut list = List::under(heading);
        let is_part = level > self.level && (level != UNMARKED || heading.text.starts_with("**"));
        if self.of.is_some() && is_part && (self.is_divided || before.depth.is_none()) {
            self.is_divided = true;
            list.of = list.of.or(self.of.filter(|_| !list.is_about_else));
        } else {
            *self = Self { level, of: list.of, is_divided: false };
        }
        list
    }
}

fn names_a_thing(heading: &str) -> bool {
    let words = plain(heading);
    let from = words.split(' ').skip_while(|word| !["todo", "pending"].contains(word));
    from.skip(1)
        .take_while(|word| word.len() > 2 && *word != "for")
        .take(2)
        .any(|word| THINGS.contains(&word))
}
