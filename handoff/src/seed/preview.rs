//! A seed that is made to be looked at, and leaves no trace.

use noloss_ledger::gate::Route;
use noloss_ledger::{Ledger, LeftOut};
use noloss_verifier::Verdict;
use schemars::JsonSchema;
use serde::Serialize;

use super::Subject;
use crate::error::{Error, Result};
use crate::floor::verify_draft;
use crate::options::Options;
use crate::survey::Survey;

/// The seed that a handoff with no writer would give now.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Preview {
    /// Its text.
    pub seed: String,
    /// What it does not hold.
    pub left_out: Vec<LeftOut>,
    /// What the gate says of it.
    pub verdict: Verdict,
    /// Whether it fits the successor's window.
    pub fits: bool,
}

/// Makes and gates the floor brief's seed, and records nothing.
pub fn preview(ledger: &Ledger, options: &Options) -> Result<Preview> {
    let thread = ledger.find_thread(&options.thread)?.filter(|thread| thread.head.seq > 0);
    thread.ok_or_else(|| Error::EmptyThread(options.thread.clone()))?;
    let options = &options.redacted(ledger);
    let survey = &Survey::of(ledger, options)?;
    let from = options.from.clone().or_else(|| survey.engine.clone());
    let route = &Route { from, to: options.to.clone(), phase: options.phase.clone() };
    let handoff = ledger.mint();
    let seed = Subject { handoff, options, route, survey, advice: None, forcing: None }.seed();
    let verdict = verify_draft(ledger, &survey.thread, &mut survey.floor(), seed.terms(options))?;
    let fits = seed.text.len() <= options.window_bytes;
    Ok(Preview { seed: seed.text, left_out: seed.left_out, verdict, fits })
}
