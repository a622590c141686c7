//! `append`: events from other programs.

use std::path::PathBuf;

use clap::Args;
use noloss_ledger::{Appended, Input};
use serde::Serialize;

use crate::context::Context;
use crate::error::{Exit, Failure, Result};
use crate::input;

/// A batch is read whole before the write lock is taken, so that a slow pipe holds nobody up.
const MAX_BATCH_BYTES: u64 = 1 << 30;

#[derive(Args)]
pub(crate) struct Append {
    /// The events, as `noloss schema append` describes them
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Refuse the batch unless the thread's last event has this seq
    #[arg(long, value_name = "N")]
    expect_seq: Option<u64>,
}

/// What a write prints with `--json`.
#[derive(Serialize)]
pub(crate) struct Written<'a> {
    #[serde(flatten)]
    pub(crate) appended: Appended,
    pub(crate) thread: &'a str,
}

impl Append {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let batch = input::read_up_to(&self.file, MAX_BATCH_BYTES)?;
        let thread = context.thread_to_write()?;
        let ledger = context.ledger()?;
        let transaction = ledger.transaction()?;
        if let Some(seq) = self.expect_seq {
            let writer = ledger.write(&thread)?;
            writer.expect_seq(seq)?;
            writer.commit()?;
        }
        context.apply_settings(&thread)?;
        let mut writer = ledger.write(&thread)?;
        let mut append = |line: &str| Ok(writer.append_input(parse(line)?)?);
        let lines = (1..).zip(batch.lines()).filter(|(_, line)| !line.trim().is_empty());
        let appended = lines.map(|(number, line): (u64, _)| {
            append(line).map_err(|failure: Failure| {
                failure.at(format!("nothing was appended: line {number}"))
            })
        });
        let appended = appended.collect::<Result<Vec<_>>>()?;
        writer.commit()?;
        transaction.commit()?;
        for appended in appended {
            context.out.json(&Written { appended, thread: &thread });
        }
        Ok(Exit::Done)
    }
}

fn parse(line: &str) -> Result<Input> {
    serde_json::from_str(line).map_err(|error| {
        let message = error.to_string().replace(" at line 1 column ", " at column ");
        match message.starts_with("unknown field `id`") {
            true => Failure::invalid(
                "the ledger mints every id; remove `id`, and use `key` to know the event again",
            ),
            false => Failure::invalid(format!(
                "{message}; write one JSON object a line, as `noloss schema append` describes"
            )),
        }
    })
}
