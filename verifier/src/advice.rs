//! R10: a brief's free text is advice, and grants or alters nothing.

use noloss_ledger::{Body, By, Event, Id, Rule, Violation};

use crate::Brief;
use crate::containment::overreach;
use crate::quote::excerpt;

/// A text of the writer's that overreaches, unless it turns out to repeat the ledger.
struct Suspect {
    field: &'static str,
    item: Option<Id>,
    text: String,
}

#[derive(Default)]
pub(crate) struct Advice {
    suspects: Vec<Suspect>,
}

impl Advice {
    pub(crate) fn new(brief: &Brief) -> Self {
        let whole =
            [("objective", None, &brief.objective), ("next_action", None, &brief.next_action)];
        let done = brief.done.iter().map(|text| ("done", None, text));
        let notes = brief
            .items
            .iter()
            .filter_map(|item| Some(("note", Some(item.id), item.note.as_ref()?)));
        let suspect = whole
            .into_iter()
            .chain(done)
            .chain(notes)
            .filter(|(.., text)| overreach(text).is_some());
        Self {
            suspects: suspect
                .map(|(field, item, text)| Suspect { field, item, text: text.clone() })
                .collect(),
        }
    }

    pub(crate) fn has_suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// Strikes out what the writer copied from an item or from the user: those aren't its words.
    ///
    /// Only whole sentences count, since a part can say the opposite of the whole.
    pub(crate) fn apply(&mut self, event: &Event) {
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
        let overreaching = self.suspects.iter().filter_map(|Suspect { field, item, text }| {
            let found = overreach(text)?;
            let detail =
                format!("the brief's {field} {}: {}", found.kind, excerpt(&found.excerpt, 200));
            Some(Violation::new(Rule::R10, *item, detail))
        });
        unknown.chain(overreaching).collect()
    }
}
