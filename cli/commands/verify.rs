//! `brief`, `verify` and `bundle`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use noloss::handoff::wording::count;
use noloss::ledger::{Error as LedgerError, Id};
use noloss::text::MAX_FILE_BYTES;
use noloss::verifier::{Brief, Rule, RuleStatus, Verdict};
use noloss::{Error, Project, verify_export};

use crate::error::{Exit, Result};
use crate::output::{BAD, GOOD, Output};
use crate::{input, summary};

/// The name of a missing folder that is shorter could end some id by chance, and pass in its place.
const SHORTEST_ID: usize = 4;

pub(super) fn brief(project: &Project, out: &Output) -> Result<Exit> {
    out.pretty_json(&project.brief()?);
    Ok(Exit::Done)
}

#[derive(Args)]
#[command(group = ArgGroup::new("subject").required(true).args(["bundle", "brief"]))]
pub(crate) struct Verify {
    /// A bundle's folder or a handoff's id, which is checked with its seed
    #[arg(value_name = "BUNDLE|ID")]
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
            (None, _) => verify_named(project, &self.bundle.unwrap_or_default())?,
        };
        out.report(&verdict, |verdict| {
            summary::violations(out, &verdict.violations);
            out.say(conclusion(verdict));
        });
        Ok(Exit::passed(verdict.ok))
    }
}

/// A folder that exists comes before an id.
fn verify_named(project: &Project, name: &Path) -> Result<Verdict> {
    let is_like_id = |it: &&str| it.len() >= SHORTEST_ID && it.chars().all(char::is_alphanumeric);
    if let Some(id) = name.to_str().filter(is_like_id).filter(|_| !name.exists()) {
        match project.verify_handoff(id) {
            Err(Error::Ledger(LedgerError::UnknownId { .. })) if id.len() < Id::LEN => {}
            verdict => return Ok(verdict?),
        }
    }
    Ok(project.verify_bundle(name)?)
}

#[derive(Args)]
pub(crate) struct Bundle {
    /// The handoff's id, or the end of it
    id: String,
    /// The folder to write, which must be empty or absent
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Bundle {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        out.report(&project.export_bundle(&self.id, &self.out)?, |exported| {
            out.say(format!(
                "Wrote {}, which verifies with no ledger.",
                out.shown(&exported.bundle)
            ));
        });
        Ok(Exit::Done)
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
