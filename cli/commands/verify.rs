//! `brief` and `verify`.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use noloss_handoff::wording::count;
use noloss_handoff::{floor_brief, verify_bundle, verify_thread};
use noloss_verifier::{Brief, Rule, RuleStatus, Verdict, Verifier};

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

impl Verify {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let verdict = match (self.brief.as_deref().map(read_brief).transpose()?, &self.ledger) {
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
        context.out.report(&verdict, |verdict| {
            summary::violations(context.out, &verdict.violations);
            context.out.say(conclusion(verdict));
        });
        Ok(Exit::passed(verdict.ok))
    }
}

fn conclusion(verdict: &Verdict) -> String {
    let rules = |status| verdict.rules_with(status).map(Rule::name).collect::<Vec<_>>();
    let (passed, broken) = (rules(RuleStatus::Passed).len(), verdict.violations.len() as u64);
    let outcome = match rules(RuleStatus::NotApplicable).len() {
        _ if !verdict.ok => format!("{BAD}Failed:{BAD:#} {}.", count(broken, "violation")),
        0 => format!("{GOOD}Passed:{GOOD:#} {passed} rules hold."),
        idle => {
            format!("{GOOD}Passed:{GOOD:#} {passed} rules hold, and {idle} had nothing to check.")
        }
    };
    match rules(RuleStatus::NotChecked).join(", ") {
        unchecked if unchecked.is_empty() => outcome,
        unchecked => format!("{outcome} Not checked: {unchecked}."),
    }
}

pub(super) fn read_brief(path: &Path) -> Result<Brief> {
    input::read(path)?.parse().map_err(|error| Failure::invalid(error).at(input::name(path)))
}
