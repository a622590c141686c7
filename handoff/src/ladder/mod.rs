//! The ladder: strict attempts, the full transcript, a person. It never proceeds on a failed gate.

mod accept;
mod human;
mod machine;
mod run;
mod writer;

use jiff::Timestamp;
use noloss_engines::ModelError;
use noloss_ledger::gate::Route;
use noloss_ledger::{Id, Ledger, Mode, Rule, Violation};

use crate::error::{Error, Result};
use crate::options::Options;
use crate::record::Handoff;
use crate::survey::Survey;
use accept::Accepted;
pub use human::{Settlement, settle};
use machine::{AttemptResult, Ladder, Rung};
use run::{Candidate, Gated, Run, Terms, Tried, first_with_key};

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
    let survey = Survey::of(ledger, &options.thread)?;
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
        unrecorded: Vec::new(),
    };
    let floor = run.gate_floor(false)?;
    // No writer can mend a damaged range, or make the floor smaller.
    let writers = if floor.passes() { options.writers.len() } else { 0 };
    Handoff::load(
        ledger,
        Climb { run, floor: Some(floor), last: None, violations: Vec::new() }
            .climb(Ladder::new(writers))?,
    )
}

struct Climb<'a> {
    run: Run<'a>,
    /// Gated before any writer is asked, and kept until its rung.
    floor: Option<Gated>,
    /// The last readable brief to meet the gate.
    last: Option<Gated>,
    /// Those of the last attempt, readable or not.
    violations: Vec<Violation>,
}

impl Climb<'_> {
    fn climb(mut self, mut ladder: Ladder) -> Result<Id> {
        loop {
            let went = match (ladder.rung(), self.last.take()) {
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
                    let draft = last.as_ref().and_then(|last| last.candidate.draft.clone());
                    self.last = last;
                    let gated = self
                        .run
                        .gate(Candidate { draft, terms: Terms::FullTranscript }.reranged())?;
                    gated.map_or(AttemptResult::TooLarge, |gated| {
                        self.tried(Tried::from(&gated), gated)
                    })
                }
                (Rung::Floor | Rung::Accept | Rung::Human, _) => {
                    let floor = self.floor.take().map_or_else(|| self.run.gate_floor(false), Ok)?;
                    self.tried(Tried::from(&floor), floor)
                }
            };
            ladder = ladder.after(went);
        }
    }

    fn write(&mut self, writer: usize, attempt: u32) -> Result<AttemptResult> {
        // Whatever happens to this process while the writer works, earlier attempts are kept.
        if !self.run.unrecorded.is_empty() {
            self.run.lock()?.commit()?;
        }
        let model = &self.run.options.writers[writer];
        let name = self.run.ledger.redact(&model.name()).into_owned();
        let draft = match writer::ask(
            self.run.ledger,
            &self.run.subject(),
            model,
            attempt,
            &self.violations,
        ) {
            Ok(draft) => draft,
            Err(ModelError::Interrupted) => return Err(Error::Interrupted),
            Err(error) => {
                return self
                    .run
                    .record_yield(name, error.to_string())
                    .map(|()| AttemptResult::Silent);
            }
        };
        let (text, spend) = (draft.text, draft.spend);
        match draft.brief {
            Ok(brief) => {
                let gated = self.run.gate_strictly(Candidate {
                    draft: Some((name, brief)),
                    terms: Terms::Strict,
                })?;
                Ok(self.tried(Tried { text, spend, ..Tried::from(&gated) }, gated))
            }
            Err(cause) => {
                self.violations = vec![Violation::new(Rule::R6, None, cause)];
                let violations = self.violations.clone();
                self.run.unrecorded.push(Tried {
                    mode: Mode::Strict,
                    writer: name,
                    violations,
                    text,
                    spend,
                    regated: false,
                });
                Ok(AttemptResult::Unreadable)
            }
        }
    }

    fn tried(&mut self, tried: Tried, gated: Gated) -> AttemptResult {
        let went = match &gated.violations[..] {
            [] if gated.fits => AttemptResult::Passed,
            [] => AttemptResult::TooLarge,
            violations => AttemptResult::Failed {
                overreached: violations.iter().any(|violation| violation.rule == Rule::R10),
            },
        };
        // An attempt with no violation would read as a pass.
        self.run.unrecorded.extend((went != AttemptResult::TooLarge).then_some(tried));
        self.violations.clone_from(&gated.violations);
        self.last = Some(gated);
        went
    }
}
