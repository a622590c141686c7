//! Which entries a thread has imported, and where each began.

use std::collections::HashMap;

use noloss_ledger::{Mark, Span, Writer};

use crate::error::Result;

/// Bounds the memory of an import.
const MAX_HELD: usize = 100_000;

/// Marks are random, so they are held back and stored in order, which is far quicker.
pub(super) struct Marks {
    held: Vec<(Mark, Span)>,
    /// For each mark that is held, the index of its last place in the thread.
    last: HashMap<Mark, usize>,
    /// Whether the ledger may have marks of this conversation.
    some_are_stored: bool,
}

impl Marks {
    pub(super) fn new(some_are_stored: bool) -> Self {
        Self { held: Vec::new(), last: HashMap::new(), some_are_stored }
    }

    /// Notes that an entry has been imported, and that the thread stood at `before` until then.
    pub(super) fn add(&mut self, writer: &Writer<'_>, mark: Mark, before: u64) -> Result<()> {
        let index = self.held.len();
        self.held.push((mark, Span { before, after: writer.thread().head.seq }));
        let last = self.last.entry(mark).or_insert(index);
        if self.held[*last].1.before < before {
            *last = index;
        }
        if self.held.len() < MAX_HELD { Ok(()) } else { self.store(writer) }
    }

    pub(super) fn has(&self, writer: &Writer<'_>, mark: Mark) -> Result<bool> {
        match self.some_are_stored {
            true => Ok(self.start_of(writer, mark)?.is_some()),
            false => Ok(self.held_span(mark).is_some()),
        }
    }

    /// Where the thread stood before it last imported this entry.
    pub(super) fn start_of(&self, writer: &Writer<'_>, mark: Mark) -> Result<Option<u64>> {
        Ok(self.span_of(writer, mark)?.map(|span| span.before))
    }

    pub(super) fn span_of(&self, writer: &Writer<'_>, mark: Mark) -> Result<Option<Span>> {
        match self.held_span(mark) {
            None => Ok(writer.ledger().marked(writer.thread(), mark)?),
            held => Ok(held),
        }
    }

    pub(super) fn store(&mut self, writer: &Writer<'_>) -> Result<()> {
        self.some_are_stored = true;
        self.last.clear();
        // The sort is stable, and of two rows for one place the store keeps the first.
        self.held.sort_by_key(|&(mark, _)| mark);
        Ok(self.held.drain(..).try_for_each(|(mark, span)| writer.insert_mark(mark, span))?)
    }

    fn held_span(&self, mark: Mark) -> Option<Span> {
        self.last.get(&mark).map(|&index| self.held[index].1)
    }
}

#[cfg(test)]
mod tests {
    use noloss_ledger::Ledger;

    use super::*;

    #[test]
    fn a_mark_is_found_at_its_last_place_whether_held_or_stored() {
        let ledger = Ledger::in_memory().expect("a ledger");
        let writer = ledger.write("main").expect("a writer");
        let (mut marks, [mark, other]) = (Marks::new(false), [["a"], ["b"]].map(|n| Mark::of(&n)));
        for (before, is_stored) in [(1, false), (2, true), (3, false), (4, true)] {
            marks.add(&writer, mark, before).expect("added");
            if is_stored {
                marks.store(&writer).expect("stored");
            }
            assert_eq!(marks.start_of(&writer, mark).ok(), Some(Some(before)));
            assert_eq!(
                [mark, other].map(|it| marks.has(&writer, it).ok()),
                [Some(true), Some(false)]
            );
        }
    }
}
