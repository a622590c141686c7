//! `handoffs` and `receipt`: what was handed off, and whether it arrived.

use std::path::PathBuf;

use clap::Args;
use noloss_handoff::{Handoff, handoffs, record_receipt};
use noloss_ledger::{Delivery, Status};
use noloss_verifier::quote::excerpt;

use super::summary::{self, WRITER_CHARS};
use crate::context::Context;
use crate::error::{Exit, Result};
use crate::input;
use crate::output::local_time;

pub(super) fn list(context: &Context<'_>) -> Result<Exit> {
    let ledger = context.ledger_if_any()?;
    let mut all = handoffs(ledger)?;
    let pending = all.iter().find(|handoff| {
        handoff.status == Status::Accepted && handoff.delivery == Delivery::Pending
    });
    if let Some(oldest) = pending
        && context.import_successors(oldest.at)?
    {
        all = handoffs(ledger)?;
    }
    context.out.report(&all, |all| {
        let row = |handoff: &Handoff| {
            let Handoff { id, at, thread, status, mode, .. } = handoff;
            let (outcome, delivery) = match status {
                Status::Accepted => (mode.name(), handoff.delivery.name()),
                _ => (status.name(), ""),
            };
            let writer = excerpt(&handoff.writer, WRITER_CHARS);
            vec![
                id.to_string(),
                local_time(*at),
                thread.clone(),
                summary::route(handoff),
                outcome.into(),
                writer,
                delivery.into(),
            ]
        };
        let header = ["id", "at", "thread", "route", "outcome", "writer", "delivery"];
        context.out.table(&header, all.iter().map(row), "No handoff yet.");
    });
    Ok(Exit::Done)
}

#[derive(Args)]
pub(crate) struct Receipt {
    /// The handoff's id, or the end of it
    id: String,
    /// The text that the engine received
    file: PathBuf,
}

impl Receipt {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let ledger = context.ledger_if_any()?;
        let receipt =
            record_receipt(ledger, Handoff::load(ledger, &self.id)?.id, &input::read(&self.file)?)?;
        context.out.report(&receipt, |receipt| {
            summary::violations(context.out, &receipt.violations);
            context.out.say(format!("Handoff {}: {}.", receipt.handoff, receipt.delivery));
        });
        Ok(Exit::passed(receipt.delivery == Delivery::Delivered))
    }
}
