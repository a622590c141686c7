//! `append`: events from other programs.

use std::path::PathBuf;

use clap::Args;
use noloss::Project;

use crate::error::{Exit, Result};
use crate::input;
use crate::output::Output;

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

impl Append {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let batch = input::read_up_to(&self.file, MAX_BATCH_BYTES)?;
        project.append(&batch, self.expect_seq)?.iter().for_each(|written| out.json(written));
        Ok(Exit::Done)
    }
}
