//! The record types and wrappers that readers met and didn't know, for a bug report.

use std::collections::BTreeMap;
use std::ops::ControlFlow::Continue;

use noloss_engines::{Conversation, Cursor, EntryKind};
use noloss_ledger::Ledger;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Resume;
use crate::error::Error;

/// How many shapes are listed for one conversation.
const MAX_SHAPES: usize = 64;

/// A record type, origin or wrapper that a reader didn't know. It holds no text of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UnknownShape {
    /// The engine that wrote it.
    pub engine: String,
    /// That engine's version, if its transcripts say.
    pub version: Option<String>,
    /// Where it was met, and its opening tag if it has one.
    pub shape: String,
    /// How many times it was met.
    pub count: u64,
}

/// One conversation's unknown shapes, each with its count and the last version that wrote it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Shapes(Vec<(String, u64, Option<String>)>);

impl Shapes {
    pub(super) fn total(&self) -> u64 {
        self.0.iter().fold(0, |sum, (_, count, _)| sum.saturating_add(*count))
    }

    pub(super) fn note(&mut self, what: &EntryKind) {
        let EntryKind::Context { shape, unknown: true, version, .. } = what else { return };
        if let Some((_, count, last)) = self.0.iter_mut().find(|known| known.0 == *shape) {
            (*count, *last) = (count.saturating_add(1), version.clone());
        } else if self.0.len() < MAX_SHAPES {
            self.0.push((shape.clone(), 1, version.clone()));
        }
    }
}

/// The unknown shapes of all imported conversations, and of those in `unread`, which are read
/// without being imported. One that can't be read adds nothing.
pub fn unknown_shapes(
    ledger: Option<&Ledger>,
    unread: &[Conversation],
) -> Result<Vec<UnknownShape>, Error> {
    let mut met = BTreeMap::new();
    if let Some(ledger) = ledger {
        for thread in ledger.threads()? {
            for (joined, saved) in ledger.conversations_of(&thread)? {
                let shapes = Resume::deserialize(saved).unwrap_or_default().shapes;
                met.insert((joined.engine, joined.session), shapes);
            }
        }
    }
    for conversation in unread {
        let mut shapes = Shapes::default();
        let reading = conversation.read(&Cursor::default(), &mut |entry| {
            shapes.note(&entry.what);
            Continue(())
        });
        let key = (conversation.engine.name().to_owned(), conversation.session.clone());
        met.extend(reading.ok().map(|_| (key, shapes)));
    }
    let mut counts = BTreeMap::<_, u64>::new();
    for ((engine, _), shapes) in met {
        for (shape, count, version) in shapes.0 {
            let total = counts.entry((engine.clone(), version, shape)).or_default();
            *total = total.saturating_add(count);
        }
    }
    let listed = counts.into_iter();
    Ok(listed
        .map(|((engine, version, shape), count)| UnknownShape { engine, version, shape, count })
        .collect())
}
