//! A handoff, assembled from its gate events.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::Continue;
use std::path::PathBuf;

use jiff::Timestamp;
use noloss_ledger::gate::{Gate, GateEvent, Route};
use noloss_ledger::{
    Ask, Blob, Carried, Delivery, Id, IdKind, Ledger, LeftOut, Mode, Order, Spend, Status,
    Violation, by_suffix,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::bundle::SEED;
use crate::error::{Error, Result};
use crate::floor::FLOOR;
use crate::options::{Options, Trigger};

/// A handoff, from its first attempt to its receipt.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Handoff {
    /// Its id.
    pub id: Id,
    /// The thread.
    pub thread: String,
    /// When it began.
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// The outgoing engine.
    pub from: Option<String>,
    /// The successor.
    pub to: String,
    /// The phase of the work.
    pub phase: Option<String>,
    /// Why the work changed hands.
    pub reason: Option<String>,
    /// The successor's role.
    pub role: Option<String>,
    /// The successor's conversation that its seed is a catch-up for.
    pub resumes: Option<String>,
    /// Whether it was accepted, is parked or was given up.
    pub status: Status,
    /// The terms on which it ended.
    pub mode: Mode,
    /// Who wrote its last brief.
    pub writer: String,
    /// Every brief that was put to the gate, in order.
    pub attempts: Vec<Attempt>,
    /// Writers that gave no reply.
    pub yielded: Vec<Yield>,
    /// The bundle's folder.
    pub bundle: Option<PathBuf>,
    /// The seed's file.
    pub seed: Option<PathBuf>,
    /// The seed's size.
    pub seed_bytes: u64,
    /// What the seed holds.
    pub carried: Carried,
    /// What it doesn't.
    pub left_out: Vec<LeftOut>,
    /// The ask, while it is parked.
    pub ask: Option<Id>,
    /// How long it waited for a person, once one has answered.
    pub waited_ms: Option<u64>,
    /// Whether the seed arrived.
    pub delivery: Delivery,
    /// What the last receipt found missing, until one finds the seed whole.
    pub missing: Vec<Violation>,
    #[serde(skip)]
    seed_blob: Option<Blob>,
    #[serde(skip)]
    parked: Option<Parked>,
}

/// What a parked handoff was asked to do.
#[derive(Clone, Debug, PartialEq)]
struct Parked {
    at: Timestamp,
    max_bytes: usize,
    window_bytes: usize,
    out: Option<PathBuf>,
    wait: bool,
}

/// One brief that was put to the gate.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Attempt {
    /// The terms.
    pub mode: Mode,
    /// Who wrote the brief.
    pub writer: String,
    /// The rules that it broke. It passed if there are none and it was not `unreadable`.
    pub violations: Vec<Violation>,
    /// Why the writer's reply could not be read as a brief, if it couldn't.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
    /// Whether it was gated only because the thread had grown since the attempt before.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub regated: bool,
    /// What the writer spent on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spend: Option<Spend>,
    #[serde(skip)]
    brief: Blob,
}

impl Attempt {
    /// Whether its brief was the floor, which no model wrote.
    pub fn is_floor(&self) -> bool {
        self.writer == FLOOR
    }
}

/// A writer that was missing, failed or timed out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Yield {
    /// The writer.
    pub writer: String,
    /// What went wrong.
    pub cause: String,
}

/// Every handoff of every thread, oldest first.
pub fn handoffs(ledger: &Ledger) -> Result<Vec<Handoff>> {
    ledger.consistently(|| {
        let mut fold = Fold::default();
        for thread in ledger.threads()? {
            ledger.gate_events(&thread, Order::After(0), |event| {
                fold.apply(&thread.name, event);
                Continue(())
            })?;
        }
        fold.handoffs.sort_by_key(|handoff| handoff.at);
        Ok(fold.handoffs)
    })
}

/// The handoff that an id, or a unique suffix of one, stands for.
pub fn find_handoff(ledger: &Ledger, reference: &str) -> Result<Option<Handoff>> {
    let id = match reference.parse() {
        Ok(id) => Some(id),
        Err(_) => by_suffix(handoffs(ledger)?.iter().map(|handoff| handoff.id), reference)?,
    };
    let mut fold = Fold::default();
    for (thread, event) in
        id.map(|id| ledger.gate_events_about(&id.to_string())).transpose()?.into_iter().flatten()
    {
        fold.apply(&thread, event);
    }
    Ok(fold.handoffs.pop())
}

impl Handoff {
    /// The handoff that an id, or a unique suffix of one, stands for; an error if there is none.
    pub fn load(ledger: &Ledger, reference: impl ToString) -> Result<Self> {
        let id = reference.to_string();
        let unknown = || noloss_ledger::Error::unknown_id(IdKind::Handoff, &id);
        Ok(find_handoff(ledger, &id)?.ok_or_else(unknown)?)
    }

    /// The seed, as the ledger keeps it.
    pub fn seed_text(&self, ledger: &Ledger) -> Result<String> {
        let seed =
            self.seed_blob.ok_or(Error::NotAccepted { handoff: self.id, status: self.status })?;
        Ok(ledger.blob(&ledger.thread(&self.thread)?, seed)?)
    }

    /// An attempt's brief, or the reply that was none.
    pub fn brief_text(&self, ledger: &Ledger, attempt: &Attempt) -> Result<String> {
        Ok(ledger.blob(&ledger.thread(&self.thread)?, attempt.brief)?)
    }

    /// The options with which a parked handoff goes on, its bundle going under `folder`.
    pub fn options(&self, folder: impl Into<PathBuf>) -> Options {
        let mut options = Options::new(&self.thread, &self.to, folder);
        (options.reason, options.role) = (self.reason.clone(), self.role.clone());
        if let Some(Parked { max_bytes, window_bytes, out, wait, .. }) = self.parked.clone() {
            (options.max_bytes, options.window_bytes, options.out) = (max_bytes, window_bytes, out);
            options.wait = wait;
        }
        if let Some(session) = self.resumes.clone() {
            options.trigger = Trigger::Resume { session, changed_files: Vec::new() };
        }
        options
    }

    /// The parked handoff that an ask is about.
    pub fn of_ask(ledger: &Ledger, ask: &Ask) -> Result<Self> {
        let handoff =
            find_handoff(ledger, &ask.subject)?.filter(|handoff| handoff.ask == Some(ask.id));
        handoff.ok_or(Error::NotAHandoffAsk(ask.id))
    }

    pub(crate) fn route(&self) -> Route {
        Route { from: self.from.clone(), to: self.to.clone(), phase: self.phase.clone() }
    }

    fn unfinished(id: Id, thread: &str, at: Timestamp) -> Self {
        Self {
            id,
            thread: thread.to_owned(),
            at,
            from: None,
            to: String::new(),
            phase: None,
            reason: None,
            role: None,
            resumes: None,
            status: Status::Unfinished,
            mode: Mode::Strict,
            writer: String::new(),
            attempts: Vec::new(),
            yielded: Vec::new(),
            bundle: None,
            seed: None,
            seed_bytes: 0,
            carried: Carried::default(),
            left_out: Vec::new(),
            ask: None,
            waited_ms: None,
            delivery: Delivery::Pending,
            missing: Vec::new(),
            seed_blob: None,
            parked: None,
        }
    }

    fn apply(&mut self, event: GateEvent) {
        match event.body {
            Gate::Attempt(attempt) => {
                let noloss_ledger::gate::Attempt {
                    route,
                    mode,
                    writer,
                    regated,
                    violations,
                    unreadable,
                    brief,
                    spend,
                    ..
                } = attempt;
                Route { from: self.from, to: self.to, phase: self.phase } = route;
                if self.status == Status::Unfinished {
                    (self.mode, self.writer) = (mode, writer.clone());
                }
                self.attempts.push(Attempt {
                    mode,
                    writer,
                    violations,
                    unreadable,
                    regated,
                    spend,
                    brief,
                });
            }
            Gate::Yielded(yielded) => {
                self.yielded.push(Yield { writer: yielded.writer, cause: yielded.cause })
            }
            Gate::Outcome(outcome) => self.end(*outcome, event.at),
            Gate::Receipt(receipt) if self.delivery != Delivery::Delivered => {
                (self.delivery, self.missing) = (receipt.delivery, receipt.violations);
            }
            _ => {}
        }
    }

    fn end(&mut self, outcome: noloss_ledger::gate::Outcome, at: Timestamp) {
        Route { from: self.from, to: self.to, phase: self.phase } = outcome.route;
        (self.at, self.reason, self.role) = (outcome.began, outcome.reason, outcome.role);
        (self.status, self.mode, self.writer, self.ask) =
            (outcome.status, outcome.mode, outcome.writer, outcome.ask);
        (self.seed_blob, self.carried, self.left_out) =
            (outcome.seed, outcome.carried, outcome.left_out);
        self.resumes = outcome.resumes;
        self.seed_bytes = outcome.seed.map_or(0, |seed| seed.bytes);
        let folder = outcome.bundle.map(PathBuf::from);
        if self.status == Status::Parked {
            self.parked = Some(Parked {
                at,
                max_bytes: outcome.max_bytes,
                window_bytes: outcome.window_bytes,
                out: folder,
                wait: outcome.wait,
            });
        } else {
            self.waited_ms = self
                .parked
                .as_ref()
                .map(|parked| at.duration_since(parked.at).as_millis().try_into().unwrap_or(0));
            (self.seed, self.bundle) = (folder.as_ref().map(|folder| folder.join(SEED)), folder);
        }
    }
}

#[derive(Default)]
struct Fold {
    handoffs: Vec<Handoff>,
    places: HashMap<Id, usize>,
    /// A thread that was unpacked under two names has each event twice.
    seen: HashSet<Id>,
}

impl Fold {
    fn apply(&mut self, thread: &str, event: GateEvent) {
        let id = match &event.body {
            Gate::Attempt(attempt) => attempt.handoff,
            Gate::Yielded(yielded) => yielded.handoff,
            Gate::Outcome(outcome) => outcome.handoff,
            Gate::Receipt(receipt) => receipt.handoff,
            _ => return,
        };
        if !self.seen.insert(event.id) {
            return;
        }
        let place = *self.places.entry(id).or_insert_with(|| {
            self.handoffs.push(Handoff::unfinished(id, thread, event.at));
            self.handoffs.len() - 1
        });
        self.handoffs[place].apply(event);
    }
}
