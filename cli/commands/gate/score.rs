//! `gate score`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use noloss_engines::Access;
use noloss_review::score::{Outcome, Scored};
use noloss_review::{Folder, Judge};

use super::judges::Judges;
use super::{headline, how_to_answer, indented, parse};
use crate::context::Context;
use crate::error::{Exit, Result};
use crate::output::{Output, WARNING, safe};

#[derive(Args)]
pub(crate) struct Score {
    /// The job, its criteria and its files, as JSON
    contract: PathBuf,
    #[command(flatten)]
    judges: Judges,
    /// Says whether failed work is retried or parked [default: a person does]
    #[arg(long, value_name = "W")]
    failure_judge: Option<String>,
}

impl Score {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let (contract, workspace) = (parse(&self.contract)?, with_checks(context)?);
        let judge = self.judges.required(context)?;
        let setting = ("judges.failure_judge", &context.settings()?.judges.failure_judge);
        let failure_judge = self.judges.named(context, self.failure_judge.as_ref(), setting)?;
        let failure_judge = failure_judge.as_ref().map(|judge| judge as &dyn Judge);
        let scored =
            context.gated(|keeper| keeper.score(&contract, &workspace, &judge, failure_judge))?;
        scored.report(context.out, print);
        Ok(exit(&scored.result))
    }
}

/// Checks that are not trusted are an error: to pass over them would let unchecked work commit.
fn with_checks(context: &Context<'_>) -> Result<Folder> {
    let (settings, workspace) = (context.settings()?, context.workspace()?);
    let Some(checks) = context.trusted("checks", &settings.checks)? else { return Ok(workspace) };
    let mut access = Access::new(context.environment.clone(), context.project.root.clone());
    access.timeout = settings.judges.check_timeout.map_or(access.timeout, Duration::from_secs);
    access.interrupt = context.access(None)?.interrupt;
    Ok(workspace.checking(checks.clone(), access))
}

fn exit(scored: &Scored) -> Exit {
    match scored.outcome {
        Outcome::Review => Exit::Parked,
        outcome => Exit::passed(outcome == Outcome::Commit),
    }
}

pub(super) fn print(out: &Output, scored: &Scored) {
    let (score, spread) = (scored.measurement.score, scored.measurement.spread);
    headline(out, exit(scored), scored.outcome, &format!("score {score:.2}, spread {spread:.2}"));
    indented(out, &scored.diagnosis);
    for warning in &scored.measurement.warnings {
        out.say(format!("{WARNING}warning:{WARNING:#} {}", safe(warning)));
    }
    how_to_answer(out, scored.ask);
}
