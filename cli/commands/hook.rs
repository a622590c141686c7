//! `hook`: what an engine runs as its conversation goes.

use std::io::{self, IsTerminal};

use clap::Args;
use noloss::handoff::{Channel, Part};
use noloss::{HookRequest, Project};

use crate::error::{Exit, Failure, Result};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Hook {
    /// The engine that runs it [default: the one that recognises the input]
    #[arg(long)]
    engine: Option<String>,
    /// The engine's name for the event, if its input doesn't say
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Give this part of the seed, as one of N hooks that share it [default: 1/1]
    #[arg(long, value_name = "I/N")]
    part: Option<Part>,
    /// The engine takes more than 10,000 characters from this hook
    #[arg(long, conflicts_with = "part")]
    uncapped: bool,
}

impl Hook {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        if io::stdin().is_terminal() {
            return Err(Failure::invalid(
                "engines run this command, not people; `noloss install ENGINE` sets that up",
            ));
        }
        let mut request = HookRequest::default();
        (request.engine, request.event) = (self.engine, self.event);
        request.channel = match self.uncapped {
            true => Channel::Uncapped,
            false => Channel::Capped(self.part.unwrap_or(Part::ONLY)),
        };
        if let Some(reply) = project.hook(&request, io::stdin().lock())? {
            let _ = out.bytes(&[reply.as_bytes(), b"\n"]);
        }
        Ok(Exit::Done)
    }
}
