//! One handoff in progress: gating a candidate against the thread as it stands, and recording that.

use jiff::Timestamp;
use noloss_ledger::gate::{Attempt, Gate, Outcome, Route, Yielded};
use noloss_ledger::{
    By, Carried, Id, Ledger, Mode, Rule, Spend, Status, Thread, Violation, Writer,
};
use noloss_verifier::Brief;

use crate::error::Result;
use crate::floor::{FLOOR, verify_draft};
use crate::options::Options;
use crate::seed::{Seed, Subject};
use crate::survey::Survey;

/// A brief that is up for the gate, and on what terms.
#[derive(Clone)]
pub(super) struct Candidate {
    /// Who drafted it, and the draft. Without one it is the floor.
    pub(super) draft: Option<(String, Brief)>,
    pub(super) terms: Terms,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Terms {
    Strict,
    FullTranscript,
    /// Strict, and chosen by a person.
    Human,
    /// Let through by a person, for this reason.
    Forced(String),
}

impl Candidate {
    pub(super) fn writer(&self) -> &str {
        self.draft.as_ref().map_or(FLOOR, |(writer, _)| writer)
    }

    /// The same, leaving its range and budget to the ledger.
    pub(super) fn without_range(mut self) -> Self {
        if let Some((_, brief)) = &mut self.draft {
            (brief.range, brief.budget) = (None, None);
        }
        self
    }
}

/// A candidate, its seed, and what the gate said of them.
pub(super) struct Gated {
    pub(super) candidate: Candidate,
    pub(super) brief: Brief,
    pub(super) seed: Seed,
    pub(super) violations: Vec<Violation>,
    pub(super) fits: bool,
}

impl Gated {
    pub(super) fn passes(&self) -> bool {
        (self.fits && self.violations.is_empty()) || self.seed.mode == Mode::Forced
    }
}

/// An attempt that has not been written to the ledger yet.
pub(super) struct PendingAttempt {
    pub(super) mode: Mode,
    pub(super) writer: String,
    pub(super) violations: Vec<Violation>,
    pub(super) unreadable: Option<String>,
    pub(super) text: String,
    pub(super) spend: Option<Spend>,
    pub(super) regated: bool,
}

impl From<&Gated> for PendingAttempt {
    fn from(gated: &Gated) -> Self {
        Self {
            mode: gated.seed.mode,
            writer: gated.candidate.writer().to_owned(),
            violations: gated.violations.clone(),
            unreadable: None,
            text: serde_json::to_string(&gated.brief).unwrap_or_default(),
            spend: None,
            regated: false,
        }
    }
}

pub(super) struct Run<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) options: &'a Options,
    pub(super) id: Id,
    pub(super) route: Route,
    pub(super) began: Timestamp,
    pub(super) survey: Survey,
    /// How many attempts the ledger has.
    pub(super) recorded: u32,
    /// Attempts wait here for the next commit, so that a floor handoff syncs once.
    pub(super) pending: Vec<PendingAttempt>,
}

impl<'a> Run<'a> {
    pub(super) fn subject(&self) -> Subject<'_> {
        Subject {
            handoff: self.id,
            options: self.options,
            route: &self.route,
            survey: &self.survey,
            advice: None,
            forcing: None,
        }
    }

    /// `None` if it asks for a full transcript that doesn't fit.
    pub(super) fn gate(&self, candidate: Candidate) -> Result<Option<Gated>> {
        if candidate.terms != Terms::FullTranscript {
            return self.gate_strictly(candidate).map(Some);
        }
        let brief = self.complete(&candidate)?;
        let seed = self.advised(&candidate, &brief).full_transcript(self.ledger)?;
        seed.map(|seed| self.verify(candidate, brief, seed)).transpose()
    }

    pub(super) fn gate_floor(&self, by_person: bool) -> Result<Gated> {
        self.gate_strictly(Candidate {
            draft: None,
            terms: if by_person { Terms::Human } else { Terms::Strict },
        })
    }

    pub(super) fn gate_strictly(&self, candidate: Candidate) -> Result<Gated> {
        let brief = self.complete(&candidate)?;
        let seed = self.advised(&candidate, &brief).seed();
        let mut gated = self.verify(candidate, brief, seed)?;
        match &gated.candidate.terms {
            Terms::Human if gated.seed.mode == Mode::Strict => gated.seed.mode = Mode::Human,
            Terms::Forced(reason) => {
                gated.violations.extend(
                    (!gated.fits)
                        .then(|| Violation::new(Rule::R6, None, self.too_large(&gated.seed))),
                );
                let forcing = Some((reason.as_str(), gated.violations.as_slice()));
                gated.seed =
                    Subject { forcing, ..self.advised(&gated.candidate, &gated.brief) }.seed();
            }
            _ => {}
        }
        Ok(gated)
    }

    fn advised<'s>(&'s self, candidate: &'s Candidate, brief: &'s Brief) -> Subject<'s> {
        Subject {
            advice: candidate.draft.as_ref().map(|(writer, _)| (writer.as_str(), brief)),
            ..self.subject()
        }
    }

    fn verify(&self, candidate: Candidate, mut brief: Brief, seed: Seed) -> Result<Gated> {
        let terms = seed.terms(self.options);
        let violations =
            verify_draft(self.ledger, &self.survey.thread, &mut brief, terms)?.violations;
        let fits =
            seed.text.len() <= self.options.window_bytes || self.options.follows_compaction();
        Ok(Gated { candidate, brief, seed, violations, fits })
    }

    pub(super) fn too_large(&self, seed: &Seed) -> String {
        format!(
            "the seed takes {} bytes, and the successor's window is {}",
            seed.text.len(),
            self.options.window_bytes
        )
    }

    /// The candidate's brief, with the ledger's budget if it has none. A draft that goes on
    /// without having passed loses what would mislead the successor.
    fn complete(&self, candidate: &Candidate) -> Result<Brief> {
        let Some((_, draft)) = &candidate.draft else { return Ok(self.survey.floor()) };
        let items = || self.ledger.all_items(&self.survey.thread);
        let mut brief = match candidate.terms {
            Terms::Strict | Terms::Human => draft.clone(),
            Terms::FullTranscript => draft.clone().salvaged(&items()?),
            Terms::Forced(_) => draft.clone().consistent_with(&items()?),
        };
        brief.budget.get_or_insert(self.survey.thread.budget);
        Ok(brief)
    }

    /// Takes the thread's write lock, with every attempt so far recorded under it.
    pub(super) fn lock(&mut self) -> Result<Writer<'a>> {
        let mut writer = self.ledger.write(&self.options.thread)?;
        self.record_attempts(&mut writer)?;
        Ok(writer)
    }

    pub(super) fn record_attempts(&mut self, writer: &mut Writer<'_>) -> Result<()> {
        for PendingAttempt { mode, writer: name, violations, unreadable, text, spend, regated } in
            self.pending.drain(..)
        {
            self.recorded += 1;
            let (handoff, route, number, brief) =
                (self.id, self.route.clone(), self.recorded, writer.keep(&text)?);
            let attempt = Attempt {
                handoff,
                route,
                number,
                mode,
                writer: name,
                regated,
                violations,
                unreadable,
                brief,
                spend,
            };
            writer.record(By::System, Gate::Attempt(attempt), None)?;
        }
        Ok(())
    }

    pub(super) fn record_yield(&mut self, name: String, cause: String) -> Result<()> {
        let mut writer = self.lock()?;
        writer.record(
            By::System,
            Gate::Yielded(Yielded { handoff: self.id, writer: name, cause }),
            None,
        )?;
        Ok(writer.commit().map(drop)?)
    }

    /// An outcome with no seed.
    pub(super) fn outcome(&self, status: Status, writer: &str) -> Outcome {
        Outcome {
            handoff: self.id,
            route: self.route.clone(),
            reason: self.options.reason.clone(),
            role: self.options.role.clone(),
            resumes: self.options.resumes().map(str::to_owned),
            compaction: self.options.follows_compaction(),
            wait: self.options.wait,
            began: self.began,
            status,
            mode: Mode::Human,
            writer: writer.to_owned(),
            head: self.survey.thread.head,
            max_bytes: self.options.max_bytes,
            window_bytes: self.options.window_bytes,
            bundle: self.options.out.as_ref().map(|out| out.display().to_string()),
            seed: None,
            carried: Carried::default(),
            left_out: Vec::new(),
            ask: None,
        }
    }
}

/// The handoff that first had the options' key, if they have one.
pub(super) fn first_with_key(
    ledger: &Ledger,
    thread: &Thread,
    options: &Options,
) -> Result<Option<Id>> {
    let first = options
        .key
        .as_deref()
        .map(|key| ledger.keyed_gate_event(thread, key))
        .transpose()?
        .flatten();
    Ok(first.and_then(|event| {
        if let Gate::Outcome(outcome) = event.body { Some(outcome.handoff) } else { None }
    }))
}
