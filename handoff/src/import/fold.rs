//! Takes each entry once, and deals with seeds and rewinds before capture sees the rest.

use jiff::Timestamp;
use noloss_engines::reading::READER_VERSION;
use noloss_engines::{Conversation, Entry, EntryKind, Reading, Role, Via};
use noloss_ledger::{
    Body, By, Context, ContextRole, ConversationRecord, Mark, Noted, Notice, Prepared, Span, Tags,
    Writer,
};

use super::backfill::Backfill;
use super::marks::Marks;
use super::secrets::Trail;
use super::unknown::Shapes;
use super::{Origin, Resume, rewind, seeds, spend};
use crate::capture::{Capture, Tracker};
use crate::error::Result;
use crate::receipt::PendingReceipt;

pub(super) fn entry_mark(id: &str) -> Mark {
    Mark::of(&["entry", id])
}

/// Stands for the events with which an entry took others back.
fn retraction_mark(id: &str) -> Mark {
    Mark::of(&["retraction", id])
}

pub(super) struct Fold<'a> {
    capture: Capture<'a>,
    forked_at: u64,
    marks: Marks,
    has_request: bool,
    /// Whether it is a program's history. Such an agent may work on its system prompt alone.
    is_history: bool,
    shapes: Shapes,
    backfill: Backfill,
    arrivals: seeds::Arrivals,
}

impl<'a> Fold<'a> {
    pub(super) fn new(
        writer: Writer<'a>,
        joined: &ConversationRecord,
        resume: Resume,
        origin: &Origin,
        backfill: Backfill,
        conversation: &Conversation,
    ) -> Result<Self> {
        let mut tags = Tags::default();
        (tags.engine, tags.session) = (Some(joined.engine.clone()), Some(joined.session.clone()));
        let mut capture = Capture::resume(Tracker::new(writer, tags), resume.memory)?;
        capture.set_folder(conversation.cwd.as_deref());
        if matches!(origin, Origin::Fork(_)) {
            capture.inherit();
        }
        let is_new = matches!(origin, Origin::New | Origin::SecondReceiver(_));
        Ok(Self {
            capture,
            forked_at: joined.forked_at,
            marks: Marks::new(!is_new),
            has_request: false,
            is_history: !conversation.engine.has_ids(),
            shapes: resume.shapes,
            backfill,
            arrivals: seeds::Arrivals::after(
                resume.arrival,
                matches!(origin, Origin::SecondReceiver(_)),
            ),
        })
    }

    /// Whether anyone has asked anything of the assistant, or sent it a seed.
    pub(super) fn has_request(&self) -> bool {
        self.has_request || self.arrivals.any()
    }

    pub(super) fn unknown_records(&self) -> u64 {
        self.shapes.total()
    }

    pub(super) fn take(
        &mut self,
        Entry { id, at, what, .. }: Entry,
        prepared: Option<Prepared>,
    ) -> Result<()> {
        self.capture.tracker.prepared = prepared;
        self.has_request |= matches!(
            what,
            EntryKind::User { .. }
                | EntryKind::Answer { .. }
                | EntryKind::Missing { .. }
                | EntryKind::Context { role: Role::Prompt, .. }
        );
        self.has_request |= self.is_history && matches!(what, EntryKind::Call { .. });
        if self.backfill.advance() {
            return self.take_again(&id, at, what);
        }
        let mark = entry_mark(&id);
        if self.marks.has(&self.capture.tracker.writer, mark)? {
            return Ok(());
        }
        self.capture.tracker.at = at.or(self.capture.tracker.at);
        let mut before = self.seq();
        match what {
            EntryKind::User { text, via, branch_point, .. } => {
                before = self.hear(&id, text, via, branch_point)?
            }
            other => self.record(&id, other)?,
        }
        self.marks.add(&self.capture.tracker.writer, mark, before)
    }

    /// Takes an entry from the part that an earlier reader imported.
    fn take_again(&mut self, id: &str, at: Option<Timestamp>, what: EntryKind) -> Result<()> {
        let (mark, tracker) = (entry_mark(id), &mut self.capture.tracker);
        tracker.at = at.or(tracker.at);
        if let Some(span) = self.marks.span_of(&tracker.writer, mark)? {
            self.backfill.seq = span.after;
            // The earlier reader may have had another name for the point.
            if let EntryKind::User { branch_point: Some(point), .. } = &what {
                let branch = self.branch_mark(point);
                return self.marks.add(&self.capture.tracker.writer, branch, span.before);
            }
            let is_no_rewind = matches!(what, EntryKind::User { .. });
            let is_undone = is_no_rewind && self.backfill.is_unrestored(id);
            return if is_undone { self.restore(id) } else { Ok(()) };
        }
        let seq = self.backfill.seq;
        match self.backfill.missed(tracker.ledger(), what, at) {
            Some(EntryKind::User { text, via, .. }) => {
                let text = self.arrivals.sift(&tracker.writer, text)?.typed;
                self.capture.record_words(text, via)?;
            }
            Some(other) => self.record(id, other)?,
            None => {
                return Ok(tracker.writer.insert_mark(mark, Span { before: seq, after: seq })?);
            }
        }
        self.marks.add(&self.capture.tracker.writer, mark, seq)
    }

    /// Records any entry but the user's words.
    fn record(&mut self, id: &str, what: EntryKind) -> Result<()> {
        self.shapes.note(&what);
        let (now, writer) = (self.seq(), &self.capture.tracker.writer);
        match what {
            EntryKind::Injected { text } => {
                let rest = self.sift(text)?;
                self.keep(Context::new(rest.trim(), "around a seed", ContextRole::Background))
            }
            EntryKind::Context { text, shape, role, unknown, version, .. } => {
                let mut context = Context::new(text, shape, context_role(role));
                (context.unknown, context.version) = (unknown, version);
                self.keep(context)
            }
            EntryKind::Instructions { text, is_prompt } => {
                let text = self.sift(text)?;
                self.capture.take(EntryKind::Instructions { text, is_prompt })
            }
            EntryKind::Missing { what } => self.capture.note(Noted::new(Notice::Missing, what)),
            EntryKind::Rewound { to } => self.rewind(id, entry_mark(&to)),
            EntryKind::BranchPoint { point } => {
                self.marks.add(writer, self.branch_mark(&point), now)
            }
            EntryKind::Withdrawn { entry } => {
                if let Some(span) = self.marks.span_of(writer, entry_mark(&entry))? {
                    rewind::withdraw(&mut self.capture.tracker, span)?;
                }
                self.marks.add(&self.capture.tracker.writer, retraction_mark(id), now)
            }
            EntryKind::Voided { entry } => {
                let span = self.marks.span_of(writer, entry_mark(&entry))?;
                let Some(span) = span else { return Ok(()) };
                rewind::take_back(&mut self.capture.tracker, span, self.forked_at)?;
                self.capture.voided()
            }
            EntryKind::Usage(usage) => {
                let usage = spend::less_inherited(usage, &self.capture.tracker, self.forked_at)?;
                self.capture.take(EntryKind::Usage(usage))
            }
            EntryKind::Restored { prompt } => self.restore(&prompt),
            other => self.capture.take(other),
        }
    }

    /// What was typed around a text's seeds. It notes a seed that says to wait.
    fn sift(&mut self, text: String) -> Result<String> {
        let sifted = self.arrivals.sift(&self.capture.tracker.writer, text)?;
        if let Some(handoff) = sifted.says_to_wait {
            self.capture.note(Noted::new(Notice::Wait, handoff.to_string()))?;
        }
        Ok(sifted.typed)
    }

    fn keep(&mut self, context: Context) -> Result<()> {
        if !context.text.is_empty() {
            self.capture.tracker.append(By::System, Body::Context(context))?;
        }
        Ok(())
    }

    fn branch_mark(&self, point: &str) -> Mark {
        Mark::of(&["branch", self.capture.lineage().as_str(), point])
    }

    /// Records the user's words, and gives the `seq` that a rewind to them goes back to.
    fn hear(
        &mut self,
        id: &str,
        text: String,
        via: Via,
        branch_point: Option<String>,
    ) -> Result<u64> {
        let branch = branch_point.map(|point| self.branch_mark(&point));
        if let Some(branch) = branch {
            self.rewind(id, branch)?;
        }
        let text = self.sift(text)?;
        self.capture.end_turn_at(&text, via)?;
        let before = self.seq();
        self.capture.record_words(text, via)?;
        if let Some(branch) = branch {
            self.marks.add(&self.capture.tracker.writer, branch, before)?;
        }
        Ok(before)
    }

    /// Takes back what was imported from this mark on, if the thread has it.
    fn rewind(&mut self, id: &str, to: Mark) -> Result<()> {
        let (now, tracker) = (self.seq(), &mut self.capture.tracker);
        if let Some(before) = self.marks.start_of(&tracker.writer, to)? {
            rewind::take_back(tracker, Span { before, after: now }, self.forked_at)?;
            let closing_words = rewind::closing_words(tracker, self.forked_at)?;
            self.capture.rewound(&closing_words)?;
            self.marks.add(&self.capture.tracker.writer, retraction_mark(id), now)?;
        }
        Ok(())
    }

    /// Says again what this prompt took back, if anything.
    fn restore(&mut self, prompt: &str) -> Result<()> {
        let tracker = &mut self.capture.tracker;
        let span = self.marks.span_of(&tracker.writer, retraction_mark(prompt))?;
        if let Some(span) = span {
            rewind::bring_back(tracker, span)?;
        }
        Ok(())
    }

    fn seq(&self) -> u64 {
        self.capture.tracker.writer.thread().head.seq
    }

    /// Gives back the writer, what the next import needs, and the receipts to record.
    pub(super) fn finish(
        mut self,
        reading: Reading,
        secrets: Trail,
    ) -> Result<(Writer<'a>, Resume, Vec<PendingReceipt>)> {
        self.marks.store(&self.capture.tracker.writer)?;
        let (mut tracker, memory) = self.capture.finish()?;
        let (findings, arrival) =
            self.arrivals.judge(tracker.ledger(), tracker.tags.session.as_deref())?;
        for arrived in findings.iter().filter_map(|finding| finding.arrived) {
            tracker.append(By::System, Body::Received(arrived))?;
        }
        let Reading { cursor, unfinished_bytes, .. } = reading;
        let resume = Resume {
            reader: READER_VERSION,
            cursor,
            memory,
            secrets,
            arrival,
            unfinished_bytes,
            shapes: self.shapes,
            gone: false,
        };
        Ok((tracker.writer, resume, findings))
    }
}

fn context_role(role: Role) -> ContextRole {
    match role {
        Role::Attached => ContextRole::Attached,
        Role::Prompt => ContextRole::Prompt,
        Role::Error => ContextRole::Error,
        _ => ContextRole::Background,
    }
}
