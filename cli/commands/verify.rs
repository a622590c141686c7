//! `brief` and `verify`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use noloss::handoff::wording::count;
use noloss::text::MAX_FILE_BYTES;
use noloss::verifier::{Brief, Rule, RuleStatus, Verdict};
use noloss::{Project, verify_export};

use crate::error::{Exit, Result};
use crate::output::{BAD, GOOD, Output};
use crate::{input, summary};

pub(super) fn brief(project: &Project, out: &Output) -> Result<Exit> {
    out.pretty_json(&project.brief()?);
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
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let verdict = match (self.brief.as_deref().map(read_brief).transpose()?, &self.ledger) {
            (Some(brief), Some(export)) => {
                verify_export(&brief, input::open(export)?).map_err(input::unreadable(export))?
            }
            (Some(brief), None) => project.verify_brief(&brief)?,
            (None, _) => project.verify_bundle(&self.bundle.unwrap_or_default())?,
        };
        out.report(&verdict, |verdict| {
            summary::violations(out, &verdict.violations);
            out.say(conclusion(verdict));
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
    input::parse(path, MAX_FILE_BYTES)
}
