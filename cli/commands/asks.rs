//! `asks` and `answer`: the one queue of what waits for a person.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use noloss_handoff::{Handoff, Settlement, settle};
use noloss_ledger::{Ask, AskKind, Ledger, Status, by_suffix};

use super::launch::Launching;
use super::summary;
use super::verify::read_brief;
use crate::context::Context;
use crate::error::{Exit, Failure, Result};

#[derive(Args)]
pub(crate) struct Asks {
    /// Also those that are settled, with who answered, when and why
    #[arg(long)]
    all: bool,
}

impl Asks {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let (ledger, out) = (context.ledger_if_any()?, context.out);
        let asks = if self.all { ledger.all_asks()? } else { ledger.asks()? };
        out.report(&asks, |asks| {
            for ask in asks {
                summary::ask(context, ask);
                out.say("");
            }
            if asks.is_empty() {
                out.say("Nothing waits for a person.");
            }
        });
        Ok(Exit::Done)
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
        let answer = summary::settled(&answered.ok_or(unknown)?);
        let message = format!("that ask is settled: {answer}; `noloss asks` lists what waits");
        Err(Failure::new("settled", message))
    })
}

#[derive(Args)]
#[command(group = ArgGroup::new("verdict").required(true).args(["floor", "brief", "force", "abandon", "approve", "reject"]))]
pub(crate) struct Answer {
    /// The ask's id, or the end of it
    ask: String,
    /// A parked handoff: gate the floor brief
    #[arg(long)]
    floor: bool,
    /// A parked handoff: gate this brief
    #[arg(long, value_name = "FILE")]
    brief: Option<PathBuf>,
    /// A parked handoff: skip the gate; its seed lists what failed
    #[arg(long, requires = "reason")]
    force: bool,
    /// A parked handoff: give it up
    #[arg(long)]
    abandon: bool,
    /// Any other ask: let the work go on
    #[arg(long)]
    approve: bool,
    /// Any other ask: send the work back
    #[arg(long, requires = "reason")]
    reject: bool,
    /// Why
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// A parked handoff: the successor's window, if it is larger than was said
    #[arg(long, value_name = "N")]
    window_bytes: Option<usize>,
    /// A parked handoff: another folder for its bundle
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    launching: Launching,
}

impl Answer {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let who = context.person("answer an ask")?;
        let ask = waiting(context.ledger_if_any()?, &self.ask)?;
        match (ask.kind, self.settlement()?) {
            (AskKind::Handoff, Some(settlement)) => {
                self.settle_handoff(context, &ask, settlement, &who)
            }
            (AskKind::Record | AskKind::Score | AskKind::Review, None) => {
                let answer = match self.reason.as_deref().filter(|_| self.reject) {
                    Some(reason) => noloss_review::Answer::Reject(reason),
                    None => noloss_review::Answer::Approve(self.reason.as_deref()),
                };
                super::gate::answer(context, &ask, answer, &who)
            }
            (AskKind::WindDown, None) => {
                let signed = (who.as_str(), self.reason.as_deref());
                super::run::answer(context, &ask, self.approve, signed, &self.launching)
            }
            _ => Err(Failure::invalid(format!(
                "that is no answer to a {} ask; use one of: {}",
                ask.kind,
                ask.commands.join(", ")
            ))),
        }
    }

    fn settlement(&self) -> Result<Option<Settlement>> {
        Ok(match &self.brief {
            Some(path) => Some(Settlement::Brief(Box::new(read_brief(path)?))),
            None if self.floor => Some(Settlement::Floor),
            None if self.force => Some(Settlement::Force),
            None => self.abandon.then_some(Settlement::Abandon),
        })
    }

    fn settle_handoff(
        &self,
        context: &Context<'_>,
        ask: &Ask,
        settlement: Settlement,
        who: &str,
    ) -> Result<Exit> {
        let ledger = context.ledger()?;
        let mut options = context
            .located(Handoff::of_ask(ledger, ask)?.options(context.project.made_folder()?))?;
        options.window_bytes = self.window_bytes.unwrap_or(options.window_bytes);
        options.out = self.out.as_ref().map(|out| context.here.join(out)).or(options.out);
        context.apply_settings(&ask.thread)?;
        let handoff = settle(ledger, ask, settlement, who, self.reason.as_deref(), &options)?;
        if handoff.status == Status::Parked {
            context.out.remark(format!(
                "That did not pass either, so the handoff stays parked: `noloss show {}`.",
                handoff.id
            ));
        }
        self.launching.conclude(context, &handoff)
    }
}
