//! The one queue of things that wait for a person.

use std::path::PathBuf;

use noloss_handoff::{Handoff, Settlement, settle};
use noloss_ledger::{Ask, AskKind, Id, Ledger, by_suffix};
use noloss_review::Settled;

use super::items::Which;
use crate::call::Call;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::threads::Purpose;

/// What a person says to an ask.
#[derive(Clone, Debug)]
pub enum Decision {
    /// How a parked handoff goes on.
    Settle(Settlement),
    /// To any other ask: let the work go on.
    Approve,
    /// To any other ask: send the work back. It needs a reason.
    Reject,
}

/// An answer to an ask.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AnswerRequest {
    /// The ask's id, or the end of it.
    pub ask: String,
    /// What the person decided.
    pub decision: Decision,
    /// Why.
    pub reason: Option<String>,
    /// For a parked handoff: the successor's window, if it is larger than was said.
    pub window_bytes: Option<usize>,
    /// For a parked handoff: another folder for its bundle.
    pub out: Option<PathBuf>,
}

impl AnswerRequest {
    /// An answer with no reason.
    pub fn new(ask: impl ToString, decision: Decision) -> Self {
        Self { ask: ask.to_string(), decision, reason: None, window_bytes: None, out: None }
    }
}

/// What an answer led to.
#[derive(Clone, Debug)]
pub enum Answered {
    /// A parked handoff as it now stands, or the one on which a stopped run may go on.
    Handoff(Box<Handoff>),
    /// A review gate's new outcome.
    Review(Box<Settled>),
    /// A run stays stopped.
    RunStopped {
        /// The ask.
        ask: Id,
        /// The handoff that still has its seed.
        handoff: Id,
    },
}

impl Project {
    /// The asks of the named thread, else of all, oldest first. [`Which::All`] includes settled ones.
    pub fn asks(&self, which: Which) -> Result<Vec<Ask>> {
        let mut asks = self.read_ledger(|ledger| match which {
            Which::Open => Ok(ledger.asks()?),
            Which::All => Ok(ledger.all_asks()?),
        })?;
        asks.retain(|ask| self.lists(&ask.thread));
        Ok(asks)
    }

    /// Settles an ask. Only a person can, so a call from an engine's shell is refused.
    pub fn answer(&self, request: AnswerRequest) -> Result<Answered> {
        let who = self.person("answer an ask")?;
        self.call(|call| {
            let ask = waiting(call.ledger_if_any()?, &request.ask)?;
            let (reason, approves) =
                (request.reason.as_deref(), matches!(request.decision, Decision::Approve));
            match (ask.kind, &request.decision) {
                (AskKind::Handoff, Decision::Settle(settlement)) => {
                    call.settle_handoff(&ask, settlement.clone(), &who, &request)
                }
                (_, Decision::Settle(_)) => Err(Error::WrongAnswer(Box::new(ask))),
                (AskKind::Record | AskKind::Score | AskKind::Review, _) => {
                    let answer = match approves {
                        true => noloss_review::Answer::Approve(reason),
                        false => noloss_review::Answer::Reject(reason.unwrap_or_default()),
                    };
                    let settled =
                        call.gatekeeper(&ask.thread)?.answer(&ask, answer, &who, self.now())?;
                    Ok(Answered::Review(Box::new(settled)))
                }
                (AskKind::WindDown, _) => {
                    let handoff = call.answer_wind_down(&ask, approves, &who, reason)?;
                    Ok(match approves {
                        true => Answered::Handoff(Box::new(handoff)),
                        false => Answered::RunStopped { ask: ask.id, handoff: handoff.id },
                    })
                }
                _ => Err(Error::WrongAnswer(Box::new(ask))),
            }
        })
    }
}

impl Call<'_> {
    fn settle_handoff(
        &self,
        ask: &Ask,
        settlement: Settlement,
        who: &str,
        request: &AnswerRequest,
    ) -> Result<Answered> {
        let (ledger, folders) = (self.ledger()?, &self.project.folders);
        let parked = Handoff::of_ask(ledger, ask)?;
        let mut options = self.located(parked.options(folders.make_private()?))?;
        if let Some(session) = &parked.resumes
            && let Some(engine) = self.project.engines.get(&parked.to)
            && !matches!(settlement, Settlement::Abandon)
        {
            options.trigger = self.returning(&parked.thread, engine, Some(session))?;
        }
        options.window_bytes = request.window_bytes.unwrap_or(options.window_bytes);
        options.out = request.out.as_ref().map(|out| folders.here.join(out)).or(options.out);
        self.apply_settings(&ask.thread, Purpose::Work)?;
        let handoff = settle(ledger, ask, settlement, who, request.reason.as_deref(), &options)?;
        self.remark_if_it_may_resume(&ask.thread)?;
        Ok(Answered::Handoff(Box::new(handoff)))
    }
}

/// The ask, waiting or settled, that an id or the end of one names.
pub(super) fn find_ask(ledger: &Ledger, reference: &str) -> Result<Option<Ask>> {
    let asks = ledger.all_asks()?;
    let id = by_suffix(asks.iter().map(|ask| ask.id), reference)?;
    Ok(asks.into_iter().find(|ask| Some(ask.id) == id))
}

/// The ask to answer. Whoever comes second is told of the first answer.
fn waiting(ledger: &Ledger, reference: &str) -> Result<Ask> {
    ledger.ask(reference).or_else(|unknown| {
        let answered = find_ask(ledger, reference)?.and_then(|ask| ask.answered);
        Err(Error::AskSettled(Box::new(answered.ok_or(unknown)?)))
    })
}
