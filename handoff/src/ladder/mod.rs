//! The ladder: strict attempts, the full transcript, a person. It never proceeds on a failed gate.

mod accept;
mod human;
mod machine;
mod run;
mod writer;

use jiff::Timestamp;
use noloss_engines::ModelError;
use noloss_ledger::gate::Route;
use noloss_ledger::{Id, Ledger, Mode, Rule};

use crate::error::{Error, Result};
use crate::options::Options;
use crate::record::Handoff;
use crate::survey::Survey;
use accept::Accepted;
pub use human::{Settlement, settle};
use machine::{AttemptResult, Ladder, Rung};
use run::{Candidate, Gated, PendingAttempt, Run, Terms, first_with_key};
use writer::Feedback;

/// Takes a thread up the ladder. The handoff comes back accepted, with a bundle, or parked, with an ask.
///
/// It blocks while a writer works, on a runtime of its own, so call it outside async code.
pub fn hand_off(ledger: &Ledger, options: &Options) -> Result<Handoff> {
    let thread = ledger.find_thread(&options.thread)?.filter(|thread| thread.head.seq > 0);
    let thread = thread.ok_or_else(|| Error::EmptyThread(options.thread.clone()))?;
    if let Some(first) = first_with_key(ledger, &thread, options)? {
        return Handoff::load(ledger, first);
    }
    options.check(ledger)?;
    let options = &options.redacted(ledger);
    let survey = Survey::of(ledger, options)?;
    let from = options.from.clone().or_else(|| survey.engine.clone());
    let route = Route { from, to: options.to.clone(), phase: options.phase.clone() };
    let run = Run {
        ledger,
        options,
        id: ledger.mint(),
        route,
        began: Timestamp::now(),
        survey,
        recorded: 0,
        pending: Vec::new(),
    };
    let floor = run.gate_floor(false)?;
    // No writer can mend a damaged range, or make the floor smaller.
    let writers = if floor.passes() { options.writers.len() } else { 0 };
    Handoff::load(
        ledger,
        Climb { run, floor: Some(floor), last: None, feedback: Feedback::default() }
            .climb(Ladder::new(writers))?,
    )
}

struct Climb<'a> {
    run: Run<'a>,
    /// Gated before any writer is asked, and kept until its rung.
    floor: Option<Gated>,
    /// The last readable brief to meet the gate.
    last: Option<Gated>,
    feedback: Feedback,
}

impl Climb<'_> {
    fn climb(mut self, mut ladder: Ladder) -> Result<Id> {
        loop {
            let result = match (ladder.rung(), self.last.take()) {
                (Rung::Accept, Some(gated)) => match self.run.accept(gated, &|_| Ok(()))? {
                    Accepted::As(id) => return Ok(id),
                    Accepted::Refused(gated) => return self.run.park(&gated),
                },
                (Rung::Human, Some(gated)) => return self.run.park(&gated),
                (Rung::Write { writer, attempt }, last) => {
                    self.last = last;
                    self.write(writer, attempt)?
                }
                (Rung::FullTranscript, last) => {
                    self.last = last;
                    self.full_transcript()?
                }
                (Rung::Floor | Rung::Accept | Rung::Human, _) => {
                    let floor = self.floor.take().map_or_else(|| self.run.gate_floor(false), Ok)?;
                    self.record(PendingAttempt::from(&floor), floor)
                }
            };
            ladder = ladder.after(result);
        }
    }

    /// Gates what is of use in the last readable draft, with every event inlined.
    fn full_transcript(&mut self) -> Result<AttemptResult> {
        let draft = self.last.as_ref().and_then(|last| last.candidate.draft.clone());
        let candidate = Candidate { draft, terms: Terms::FullTranscript };
        if let Some(gated) = self.run.gate(candidate.clone())? {
            return Ok(self.record(PendingAttempt::from(&gated), gated));
        }
        // A draft that still breaks R10 goes to a person whether or not the transcript fits.
        let violations = self.run.gate_strictly(candidate)?.violations;
        let breaks_r10 = violations.iter().any(|violation| violation.rule == Rule::R10);
        Ok(if breaks_r10 { AttemptResult::Failed } else { AttemptResult::TooLarge })
    }

    fn write(&mut self, writer: usize, attempt: u32) -> Result<AttemptResult> {
        // Whatever happens to this process while the writer works, earlier attempts are kept.
        if !self.run.pending.is_empty() {
            self.run.lock()?.commit()?;
        }
        let model = &self.run.options.writers[writer];
        let name = self.run.ledger.redact(&model.name()).into_owned();
        let draft =
            match writer::ask(self.run.ledger, &self.run.subject(), model, attempt, &self.feedback)
            {
                Ok(draft) => draft,
                Err(ModelError::Interrupted) => return Err(Error::Interrupted),
                Err(error) => {
                    return self
                        .run
                        .record_yield(name, error.to_string())
                        .map(|()| AttemptResult::NoReply);
                }
            };
        let (text, spend) = (draft.text, draft.spend);
        match draft.brief {
            Ok(brief) => {
                let gated = self.run.gate_strictly(Candidate {
                    draft: Some((name, brief)),
                    terms: Terms::Strict,
                })?;
                Ok(self
                    .record(PendingAttempt { text, spend, ..PendingAttempt::from(&gated) }, gated))
            }
            Err(cause) => {
                self.feedback =
                    Feedback { violations: Vec::new(), unreadable: Some(cause.clone()) };
                self.run.pending.push(PendingAttempt {
                    mode: Mode::Strict,
                    writer: name,
                    violations: Vec::new(),
                    unreadable: Some(cause),
                    text,
                    spend,
                    regated: false,
                });
                Ok(AttemptResult::Unreadable)
            }
        }
    }

    fn record(&mut self, attempt: PendingAttempt, gated: Gated) -> AttemptResult {
        let result = match &gated.violations[..] {
            [] if gated.fits => AttemptResult::Passed,
            [] => AttemptResult::TooLarge,
            _ => AttemptResult::Failed,
        };
        // An attempt with no violation would read as a pass.
        self.run.pending.extend((result != AttemptResult::TooLarge).then_some(attempt));
        self.feedback = Feedback { violations: gated.violations.clone(), unreadable: None };
        self.last = Some(gated);
        result
    }
}
