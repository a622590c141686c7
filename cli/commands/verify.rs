//! `brief` and `verify`.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use noloss_handoff::wording::count;
use noloss_handoff::{floor_brief, verify_bundle, verify_thread};
use noloss_verifier::{Brief, Verifier, Violation};
use schemars::JsonSchema;
use serde::Serialize;

use super::summary;
use crate::context::Context;
use crate::error::{Exit, Failure, Result};
use crate::input;
use crate::output::{BAD, GOOD};
use crate::threads::View;

pub(super) fn brief(context: &Context<'_>) -> Result<Exit> {
    let View { ledger, thread } = context.view()?;
    context.out.pretty_json(&floor_brief(ledger, &thread.name)?);
    Ok(Exit::Done)
}

#[derive(Args)]
#[command(group = ArgGroup::new("subject").required(true).args(["bundle", "brief"]))]
pub(crate) struct Verify {
    /// A bundle's folder, which is checked offline, seed included
    bundle: Option<PathBuf>,
    /// A brief, which is checked against the thread
    #[arg(long, value_name = "FILE")]
    brief: Option<PathBuf>,
    /// Check the brief against this export instead, with no database
    #[arg(long, value_name = "EXPORT", requires = "brief", conflicts_with = "bundle")]
    ledger: Option<PathBuf>,
}

/// What the gate said.
#[derive(Serialize, JsonSchema)]
pub(super) struct Verdict {
    /// Whether all ten rules hold.
    ok: bool,
    /// Ordered by rule, then by item.
    violations: Vec<Violation>,
}

impl Verify {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let violations = match (self.brief.as_deref().map(read_brief).transpose()?, &self.ledger) {
            (Some(brief), Some(export)) => {
                let mut verifier = Verifier::new(&brief, None);
                io::copy(
                    &mut BufReader::with_capacity(256 << 10, input::open(export)?),
                    &mut verifier,
                )
                .map_err(input::unreadable(export))?;
                verifier.finish()
            }
            (Some(brief), None) => {
                let View { ledger, thread } = context.view()?;
                verify_thread(ledger, &thread, &brief, None)?
            }
            (None, _) => verify_bundle(&self.bundle.unwrap_or_default())?,
        };
        let ok = violations.is_empty();
        context.out.report(&Verdict { ok, violations }, |Verdict { violations, .. }| {
            summary::violations(context.out, violations);
            context.out.say(match violations.len() {
                0 => format!("{GOOD}Passed:{GOOD:#} all ten rules hold."),
                broken => format!("{BAD}Failed:{BAD:#} {}.", count(broken as u64, "violation")),
            });
        });
        Ok(Exit::passed(ok))
    }
}

pub(super) fn read_brief(path: &Path) -> Result<Brief> {
    input::read(path)?.parse().map_err(|error| Failure::invalid(error).at(input::name(path)))
}
