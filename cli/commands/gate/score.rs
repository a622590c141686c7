//! `gate score`.

use std::path::PathBuf;

use clap::Args;
use noloss::Project;
use noloss::review::score::{Outcome, Scored};

use super::{headline, how_to_answer, indented, parse, report};
use crate::commands::models::{Judging, model};
use crate::error::{Exit, Result};
use crate::output::{Output, WARNING, safe};

#[derive(Args)]
pub(crate) struct Score {
    /// The job, its criteria and its files, as JSON
    contract: PathBuf,
    #[command(flatten)]
    judging: Judging,
    /// Says whether failed work is retried or parked [default: a person does]
    #[arg(long, value_name = "W")]
    failure_judge: Option<String>,
}

impl Score {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let (contract, mut judges) = (parse(&self.contract)?, self.judging.judges(project)?);
        judges.failure_judge = model(project, self.failure_judge.as_deref())?;
        let scored = project.gate_score(&contract, &judges)?;
        report(out, &scored, print);
        Ok(exit(&scored.result))
    }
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
