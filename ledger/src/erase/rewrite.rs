//! Writing a thread anew: the one place where events are deleted.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::Unwanted;
use super::fields::Fields;
use crate::error::{Error, Result};
use crate::gate::{ERASURES, Gate, GateEvent};
use crate::ledger::Stream;
use crate::store::params;
use crate::{Blob, Budget, ConversationRecord, Hash, Head, Order, Writer};

/// A stream is rewritten in pages of at most this many lines, or about this many bytes.
const PAGE_LINES: usize = 256;
const PAGE_BYTES: usize = 4 << 20;

impl Writer<'_> {
    /// Takes the text out of the blobs and of both streams, and chains them anew.
    pub(super) fn remove_text(&mut self, unwanted: &Unwanted, blobs: &[Hash]) -> Result<()> {
        let ledger = self.ledger;
        let mut replaced: HashMap<Hash, Blob> = HashMap::new();
        for &digest in blobs {
            let text = ledger.blob_up_to(&self.thread, digest, u64::MAX)?;
            let sql = "DELETE FROM blobs WHERE thread = ?1 AND digest = ?2";
            ledger.store.execute(sql, params![self.thread.row, &digest.to_string()])?;
            replaced.insert(digest, self.keep(&unwanted.remove_from(&text))?);
        }
        let edit = |fields: &mut Fields| {
            fields.scrub(&|text| unwanted.find(text))?;
            fields.follow(&replaced).map(drop)
        };
        self.thread.head = self.unguarded(|writer| writer.rechain(Stream::Work, edit))?;
        self.thread.gate_head = self.unguarded(|writer| {
            writer.rechain(Stream::Gate, |fields| {
                let recorded = fields.get("head");
                recorded.map_or(Ok(()), |Head { seq, .. }| {
                    fields.set("head", ledger.head_at(&writer.thread, Stream::Work, seq)?)
                })?;
                edit(fields)
            })
        })?;
        self.rebuild()
    }

    /// Empties the thread but for its earlier erasures. Its marks stay, so that an import passes
    /// over what it has already seen.
    pub(super) fn remove_everything(&mut self) -> Result<()> {
        let (ledger, row) = (self.ledger, self.thread.row);
        let sql = "SELECT line FROM events WHERE subject = ?2 AND thread = ?1 ORDER BY seq";
        let earlier = ledger.store.all(sql, params![row, ERASURES], |row| {
            Ok(row.json::<GateEvent>(0).ok().filter(|it| matches!(it.body, Gate::Erased(_))))
        })?;
        for sql in [
            "DELETE FROM events WHERE thread = ?1",
            "DELETE FROM blobs WHERE thread = ?1",
            "DELETE FROM items WHERE thread = ?1",
            "DELETE FROM marks WHERE thread = ?1 AND EXISTS (SELECT 1 FROM marks later
             WHERE later.mark = marks.mark AND later.thread = ?1 AND later.seq_before > marks.seq_before)",
            "UPDATE marks SET seq_before = 0, seq_after = 0 WHERE thread = ?1",
        ] {
            self.unguarded(|_| ledger.store.execute(sql, params![row]))?;
        }
        for (joined, _) in ledger.conversations_of(&self.thread)? {
            self.save_conversation(
                &ConversationRecord { forked_at: 0, ..joined },
                &serde_json::Value::Null,
            )?;
        }
        (self.thread.head, self.thread.gate_head) = Default::default();
        self.thread.budget = Budget::default();
        for (seq, event) in (1..).zip(earlier.into_iter().flatten()) {
            let mut line = serde_json::to_string(&GateEvent { seq, ..event })?;
            self.thread.gate_head.seal(&mut line);
            self.insert_sealed(Stream::Gate, &line)?;
        }
        Ok(())
    }

    /// Runs `work` with the database's guard against deleting this thread's events lifted.
    fn unguarded<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let (store, row) = (&self.ledger.store, params![self.thread.row]);
        store.execute("INSERT INTO erasing (thread) VALUES (?1) ON CONFLICT DO NOTHING", row)?;
        let value = work(self)?;
        store.execute("DELETE FROM erasing WHERE thread = ?1", row).map(|()| value)
    }

    /// Edits every line of a sound stream, and gives its new head.
    fn rechain(&self, stream: Stream, edit: impl Fn(&mut Fields) -> Result<()>) -> Result<Head> {
        let mut head = Head::default();
        loop {
            let (after, old) = (head.seq, self.page(stream, head.seq)?);
            if old.is_empty() {
                return Ok(head);
            }
            let mut new = Vec::new();
            for line in &old {
                let mut fields = Fields::read(line)?;
                edit(&mut fields)?;
                let mut line = fields.json();
                head.seal(&mut line);
                new.push(line);
            }
            if new.iter().map(String::as_bytes).ne(old.iter().map(Vec::as_slice)) {
                self.ledger.store.execute(
                    "DELETE FROM events WHERE thread = ?1 AND stream = ?2 AND seq > ?3 AND seq <= ?4",
                    params![self.thread.row, stream.name(), after, head.seq],
                )?;
                new.iter().try_for_each(|line| self.insert_sealed(stream, line))?;
            }
        }
    }

    fn page(&self, stream: Stream, after: u64) -> Result<Vec<Vec<u8>>> {
        let (mut lines, mut bytes) = (Vec::new(), 0);
        self.ledger.stream_lines(&self.thread, stream, Order::After(after), |line| {
            lines.push(line.to_vec());
            bytes += line.len();
            let full = lines.len() == PAGE_LINES || bytes >= PAGE_BYTES;
            Ok::<_, Error>(if full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(lines)
    }
}
