//! `asks` and `answer`: the one queue of what waits for a person.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use noloss::handoff::Settlement;
use noloss::ledger::{Answer as Recorded, Status};
use noloss::{AnswerRequest, Answered, Decision, Project, Which};
use serde_json::json;

use super::launch::Launching;
use super::verify::read_brief;
use crate::error::{Exit, Result};
use crate::output::Output;
use crate::summary;

#[derive(Args)]
pub(crate) struct Asks {
    /// Also those that are settled, with who answered, when and why
    #[arg(long)]
    all: bool,
}

impl Asks {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        out.report(&project.asks(if self.all { Which::All } else { Which::Open })?, |asks| {
            for ask in asks {
                summary::ask(out, ask);
                out.say("");
            }
            if asks.is_empty() {
                out.say("Nothing waits for a person.");
            }
        });
        Ok(Exit::Done)
    }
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
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let mut request = AnswerRequest::new(&self.ask, self.decision()?);
        (request.reason, request.window_bytes, request.out) =
            (self.reason, self.window_bytes, self.out);
        match project.answer(request)? {
            Answered::Handoff(handoff) => {
                if handoff.status == Status::Parked {
                    let id = handoff.id;
                    out.remark(format!(
                        "That did not pass either, so the handoff stays parked: `noloss show {id}`."
                    ));
                }
                self.launching.conclude(project, out, &handoff)
            }
            Answered::Review(settled) => {
                Ok(super::gate::report_answer(out, &settled, self.approve))
            }
            Answered::RunStopped { ask, handoff } => {
                out.report(&json!({"ask": ask, "answer": Recorded::Reject}), |_| {
                    let noloss = out.program();
                    out.say(format!(
                        "The run stays stopped. `{noloss} launch {handoff}` still has its seed."
                    ));
                });
                Ok(Exit::Done)
            }
        }
    }

    fn decision(&self) -> Result<Decision> {
        Ok(match &self.brief {
            Some(path) => Decision::Settle(Settlement::Brief(Box::new(read_brief(path)?))),
            None if self.floor => Decision::Settle(Settlement::Floor),
            None if self.force => Decision::Settle(Settlement::Force),
            None if self.abandon => Decision::Settle(Settlement::Abandon),
            None if self.approve => Decision::Approve,
            None => Decision::Reject,
        })
    }
}
