//! Takes each entry once, and deals with seeds and rewinds before capture sees the rest.

use std::path::Path;

use noloss_engines::{Entry, EntryKind, Reading, Role, Via};
use noloss_ledger::{Body, By, Context, ContextRole, Joined, Mark, Noted, Notice, Tags, Writer};

use super::marks::Marks;
use super::{Origin, Resume, rewind, seeds};
use crate::capture::{Capture, Tracker};
use crate::error::Result;
use crate::receipt::Finding;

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
    heard_the_user: bool,
    arrivals: seeds::Arrivals,
}

impl<'a> Fold<'a> {
    pub(super) fn new(
        writer: Writer<'a>,
        joined: &Joined,
        resume: Resume,
        origin: &Origin,
        folder: Option<&Path>,
    ) -> Result<Self> {
        let mut tags = Tags::default();
        (tags.engine, tags.session) = (Some(joined.engine.clone()), Some(joined.session.clone()));
        let mut capture = Capture::resume(Tracker::new(writer, tags), resume.memory)?;
        capture.set_folder(folder);
        if matches!(origin, Origin::Fork(_)) {
            capture.inherit();
        }
        let is_new = matches!(origin, Origin::New | Origin::SecondReceiver(_));
        Ok(Self {
            capture,
            forked_at: joined.forked_at,
            marks: Marks::new(!is_new),
            heard_the_user: false,
            arrivals: seeds::Arrivals::after(
                resume.arrival,
                matches!(origin, Origin::SecondReceiver(_)),
            ),
        })
    }

    pub(super) fn has_heard_the_user(&self) -> bool {
        self.heard_the_user || self.arrivals.any()
    }

    pub(super) fn take(&mut self, Entry { id, at, what, .. }: Entry) -> Result<()> {
        self.heard_the_user |= matches!(what, EntryKind::User { .. } | EntryKind::Answer { .. });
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
            EntryKind::Injected { text, .. } => {
                drop(self.arrivals.sift(&self.capture.tracker.writer, text)?)
            }
            EntryKind::Context { text, shape, role, unknown, version, .. } => {
                let mut context = Context::new(text, shape, context_role(role));
                (context.unknown, context.version) = (unknown, version);
                self.capture.tracker.append(By::System, Body::Context(context))?;
            }
            EntryKind::Missing { what } => self.capture.note(Noted::new(Notice::Missing, what))?,
            EntryKind::Rewound { to, .. } => self.rewind(&id, entry_mark(&to))?,
            EntryKind::Restored { prompt, .. } => self.restore(&prompt)?,
            other => self.capture.take(other)?,
        }
        self.marks.add(&self.capture.tracker.writer, mark, before)
    }

    /// Records the user's words, and gives the `seq` that a rewind to them goes back to.
    fn hear(
        &mut self,
        id: &str,
        text: String,
        via: Via,
        branch_point: Option<String>,
    ) -> Result<u64> {
        let lineage = self.capture.lineage().as_str();
        let branch = branch_point.map(|point| Mark::of(&["branch", lineage, &point]));
        if let Some(branch) = branch {
            self.rewind(id, branch)?;
        }
        let text = self.arrivals.sift(&self.capture.tracker.writer, text)?;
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
            rewind::take_back(tracker, before, self.forked_at)?;
            self.capture.rewound()?;
            self.marks.add(&self.capture.tracker.writer, retraction_mark(id), now)?;
        }
        Ok(())
    }

    /// Says again what this prompt took back, if anything.
    fn restore(&mut self, prompt: &str) -> Result<()> {
        let tracker = &mut self.capture.tracker;
        if let Some(before) = self.marks.start_of(&tracker.writer, retraction_mark(prompt))? {
            rewind::bring_back(tracker, before)?;
        }
        Ok(())
    }

    fn seq(&self) -> u64 {
        self.capture.tracker.writer.thread().head.seq
    }

    /// Gives back the writer, what the next import needs, and the receipts to record.
    pub(super) fn finish(mut self, reading: Reading) -> Result<(Writer<'a>, Resume, Vec<Finding>)> {
        self.marks.store(&self.capture.tracker.writer)?;
        let (mut tracker, memory) = self.capture.finish()?;
        let (findings, arrival) =
            self.arrivals.judge(tracker.ledger(), tracker.tags.session.as_deref())?;
        for arrived in findings.iter().filter_map(|finding| finding.arrived) {
            tracker.append(By::System, Body::Received(arrived))?;
        }
        let Reading { cursor, unfinished_bytes, .. } = reading;
        let resume = Resume { cursor, memory, arrival, unfinished_bytes };
        Ok((tracker.writer, resume, findings))
    }
}

fn context_role(role: Role) -> ContextRole {
    match role {
        Role::Attached => ContextRole::Attached,
        Role::Prompt => ContextRole::Prompt,
        _ => ContextRole::Background,
    }
}
