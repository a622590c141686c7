//! A brief's free text is advice: it grants nothing (R10), and doesn't contradict the ledger.

use noloss_ledger::{Body, By, Event, Id, Rule, Violation};

use crate::Brief;
use crate::brief::Field;
use crate::containment::overreach;
use crate::contradiction::Contradictions;
use crate::quote::excerpt;

/// A text of the writer's that breaks R10, unless it turns out to repeat the ledger.
struct Suspect {
    field: Field,
    text: String,
}

#[derive(Default)]
pub(crate) struct Advice {
    suspects: Vec<Suspect>,
    contradictions: Contradictions,
}

impl Advice {
    pub(crate) fn new(brief: &Brief) -> Self {
        let suspects = brief.advice().filter(|(_, text)| overreach(text).is_some());
        Self {
            suspects: suspects
                .map(|(field, text)| Suspect { field, text: text.to_owned() })
                .collect(),
            contradictions: Contradictions::new(brief),
        }
    }

    pub(crate) fn has_suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        match &event.body {
            Body::Opened(opened) => {
                self.contradictions.compare(event.id, opened.item, &opened.text)
            }
            Body::Reopened(back) => {
                self.contradictions.compare(back.reopens, back.opened.item, &back.opened.text)
            }
            Body::Lapsed(lapsed) => self.contradictions.forget(lapsed.lapses),
            _ => {}
        }
        self.strike_out_copies(event);
    }

    /// Advice that contradicts an item. No mode waives these.
    pub(crate) fn contradictions(&self, is_open: impl Fn(Id) -> bool) -> Vec<Violation> {
        self.contradictions.found(is_open).into_iter().map(|(_, violation)| violation).collect()
    }

    /// Strikes out what the writer copied from an item or from the user: those aren't its words.
    ///
    /// Only whole sentences count, since a part can say the opposite of the whole.
    fn strike_out_copies(&mut self, event: &Event) {
        let texts = match &event.body {
            _ if self.suspects.is_empty() => return,
            Body::Opened(opened) if event.by != By::Tool => {
                [Some(&opened.text), opened.why.as_ref()]
            }
            Body::Message(message) if event.by == By::User => [Some(&message.text), None],
            _ => return,
        };
        for copy in texts
            .into_iter()
            .flatten()
            .flat_map(|text| text.split_inclusive(". ").flat_map(str::lines))
        {
            let copy = copy.trim().trim_end_matches('.');
            for suspect in &mut self.suspects {
                // A harmless copy stays: striking it out could hide the sentence around it.
                if suspect.text.contains(copy) && overreach(copy).is_some() {
                    suspect.text = suspect.text.replace(copy, "…");
                }
            }
        }
    }

    pub(crate) fn violations(&self, brief: &Brief) -> Vec<Violation> {
        let unknown = brief.unknown_fields.iter().map(|name| {
            let detail = format!("a brief has no field `{}`; remove it", excerpt(name, 80));
            Violation::new(Rule::R10, None, detail)
        });
        let overreaching = self.suspects.iter().filter_map(|Suspect { field, text }| {
            let found = overreach(text)?;
            let detail =
                format!("the brief's {field} {}: {}", found.kind, excerpt(&found.excerpt, 200));
            let item = if let Field::Note(id) = field { Some(*id) } else { None };
            Some(Violation::new(Rule::R10, item, detail))
        });
        unknown.chain(overreaching).collect()
    }
}
