//! `handoffs` and `receipt`: what was handed off, and whether it arrived.

use std::path::PathBuf;

use clap::Args;
use noloss::ledger::{Delivery, Status};
use noloss::verifier::quote::excerpt;
use noloss::{Handoff, Project};

use crate::error::{Exit, Result};
use crate::input;
use crate::output::{Output, local_time, short};
use crate::summary::{self, WRITER_CHARS};

pub(super) fn list(project: &Project, out: &Output) -> Result<Exit> {
    out.report(&project.handoffs()?, |all| {
        let header = ["id", "at", "thread", "route", "outcome", "writer", "delivery"];
        out.table(&header, all.iter().map(row), "No handoff yet.");
    });
    Ok(Exit::Done)
}

fn row(handoff: &Handoff) -> Vec<String> {
    let Handoff { id, at, thread, status, mode, .. } = handoff;
    let (outcome, delivery) = match status {
        Status::Accepted => (mode.name(), handoff.delivery.name()),
        _ => (status.name(), ""),
    };
    let (route, writer) = (summary::route(handoff), excerpt(&handoff.writer, WRITER_CHARS));
    vec![
        short(*id),
        local_time(*at),
        thread.clone(),
        route,
        outcome.into(),
        writer,
        delivery.into(),
    ]
}

#[derive(Args)]
pub(crate) struct Receipt {
    /// The handoff's id, or the end of it
    id: String,
    /// The text that the engine received
    file: PathBuf,
}

impl Receipt {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let receipt = project.receipt(&self.id, &input::read(&self.file)?)?;
        out.report(&receipt, |receipt| {
            summary::violations(out, &receipt.violations);
            out.say(format!("Handoff {}: {}.", receipt.handoff, receipt.delivery));
        });
        Ok(Exit::passed(receipt.delivery == Delivery::Delivered))
    }
}
