//! Taking a thread in: all of it verified, and kept whole or not at all.

use super::{Manifest, Part, Received};
use crate::error::{Error, Result};
use crate::gate::{ERASURES, Gate};
use crate::ledger::Stream;
use crate::{Hash, Head, Ledger, Thread, Writer};

pub(super) struct Receiver<'a> {
    writer: Writer<'a>,
    manifest: Manifest,
    /// The thread as it stood here.
    had: Thread,
    /// How far each incoming stream has been followed.
    work: Head,
    gate: Head,
    joined_elsewhere: Vec<String>,
}

impl<'a> Receiver<'a> {
    pub(super) fn new(ledger: &'a Ledger, manifest: Manifest, name: &str) -> Result<Self> {
        let writer = ledger.write(name)?;
        let (had, start) = (writer.thread.clone(), Head::default());
        Ok(Self { writer, manifest, had, work: start, gate: start, joined_elsewhere: Vec::new() })
    }

    pub(super) fn take(&mut self, part: Part<'_>) -> Result<()> {
        let ledger = self.writer.ledger;
        match part {
            Part::Line(line) => self.take_line(line),
            Part::Blob(blob, text) if Hash::of(text.as_bytes()) != blob.digest => {
                Err(Error::Pack(format!("the long text {} is changed", blob.digest)))
            }
            Part::Blob(_, text) if ledger.was_erased(text) => Err(Error::HoldsErased),
            Part::Blob(_, text) => self.writer.keep(text).map(drop),
            Part::Mark(_, span) if span.before > span.after || span.after > self.work.seq => {
                Err(Error::Pack("it marks an import beyond its events".into()))
            }
            Part::Mark(mark, span) => self.writer.insert_mark(mark, span),
            Part::Conversation(joined, resume) => {
                match ledger.conversation(&joined.engine, &joined.session)? {
                    Some((thread, ..)) if thread != self.had.name => {
                        self.joined_elsewhere.push(format!("{}/{}", joined.engine, joined.session));
                        Ok(())
                    }
                    // Whichever side is ahead knows how far the transcript has been read.
                    Some(_) if self.work.seq <= self.had.head.seq => Ok(()),
                    _ => self.writer.save_conversation(&joined, &resume),
                }
            }
        }
    }

    fn take_line(&mut self, bytes: &[u8]) -> Result<()> {
        let (stream, head, end) = if self.work.seq < self.manifest.head.seq {
            (Stream::Work, &mut self.work, self.manifest.head)
        } else {
            (Stream::Gate, &mut self.gate, self.manifest.gate_head)
        };
        head.follow(bytes).map_err(|damage| Error::Pack(damage.to_string()))?;
        let (head, had, ledger) = (*head, self.had.head_of(stream), self.writer.ledger);
        if head.seq > had.seq {
            if ledger.was_erased_from_line(bytes).map_err(blame_pack)? {
                return Err(Error::HoldsErased);
            }
            let line = str::from_utf8(bytes).map_err(|error| Error::Pack(error.to_string()))?;
            return self.writer.insert_sealed(stream, line).map_err(blame_pack);
        }
        // A hash covers all before it, so the last event that both have settles it.
        if head.seq == had.seq.min(end.seq)
            && head != ledger.head_at(&self.had, stream, head.seq)?
        {
            return Err(self.diverged()?);
        }
        Ok(())
    }

    fn diverged(&self) -> Result<Error> {
        let thread = self.had.name.clone();
        let erasures = self.writer.ledger.gate_events_about(ERASURES)?;
        let erased = |(name, event): &(String, crate::gate::GateEvent)| {
            *name == thread && matches!(event.body, Gate::Erased(_))
        };
        let cause = match erasures.iter().any(erased) {
            true => "has had an erasure, and is no longer the start of the incoming one",
            false => "and the incoming one each have events that the other lacks",
        };
        Ok(Error::Diverged { thread, cause })
    }

    pub(super) fn finish(self) -> Result<Received> {
        let Self { mut writer, manifest, had, work, gate, joined_elsewhere } = self;
        let ends = work.ends_at(manifest.head).and(gate.ends_at(manifest.gate_head));
        ends.map_err(|damage| Error::Pack(damage.to_string()))?;
        let further = |ours: Head, theirs: Head| if theirs.seq > ours.seq { theirs } else { ours };
        writer.thread.head = further(had.head, work);
        writer.thread.gate_head = further(had.gate_head, gate);
        let sound = writer.rebuild().and_then(|()| writer.ledger.require_sound(&writer.thread));
        let is_new = had.head.seq == 0 && had.gate_head.seq == 0;
        sound.map_err(|error| if is_new { blame_pack(error) } else { error })?;
        let thread = writer.commit()?;
        Ok(Received {
            events: thread.head.seq - had.head.seq,
            gate_events: thread.gate_head.seq - had.gate_head.seq,
            head: thread.head,
            thread: thread.name,
            joined_elsewhere,
        })
    }
}

fn blame_pack(error: Error) -> Error {
    match error {
        Error::Damaged(cause) => Error::Pack(cause),
        other => other,
    }
}
