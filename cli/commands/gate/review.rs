//! `gate review` and `gate route`: the gates that ask no model.

use std::path::PathBuf;

use clap::Args;
use noloss::Project;
use noloss::review::route::{Next, Routed, Status};
use noloss::review::step::{Answered, Checked, Decision};

use super::{headline, how_to_answer, indented, read, report};
use crate::error::{Exit, Result};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Review {
    /// The review, as JSON
    file: PathBuf,
}

impl Review {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let checked = project.gate_review(&read(&self.file)?)?;
        report(out, &checked, print);
        Ok(exit(&checked.result))
    }
}

fn exit(checked: &Checked) -> Exit {
    match checked.decision {
        Decision::StepComplete | Decision::ApproveNextStep => Exit::Done,
        Decision::EscalateHuman => Exit::Parked,
        _ => Exit::Refused,
    }
}

fn print(out: &Output, checked: &Checked) {
    let step =
        checked.step_id.as_ref().map_or("an unnamed step".to_owned(), |id| format!("step {id}"));
    let rest = match &checked.next_step_id {
        Some(next) => format!("{step} is done, and {next} is open"),
        None if checked.problems.is_empty() => step,
        None => format!("the review of {step} can't stand"),
    };
    headline(out, exit(checked), checked.decision, &rest);
    indented(out, checked.problems.iter().chain(&checked.changes));
    how_to_answer(out, checked.ask);
}

pub(super) fn print_answer(out: &Output, answered: &Answered) {
    let (word, item) =
        if answered.approved { ("approved", "decision") } else { ("rejected", "finding") };
    let rest = format!("the answer on step {} is carried as a {item}", answered.step_id);
    headline(out, Exit::passed(answered.approved), word, &rest);
}

#[derive(Args)]
pub(crate) struct Route {
    /// A role's result, as JSON
    file: PathBuf,
}

impl Route {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let routed = project.gate_route(&read(&self.file)?)?;
        let exit = Exit::passed(routed.status != Status::Blocked);
        out.report(&routed, |Routed { next_role, status, reason, .. }| {
            let next = match next_role {
                Next::Role(role) => role.name(),
                Next::Stop => "stop",
            };
            headline(out, exit, status, next);
            indented(out, [reason]);
        });
        Ok(exit)
    }
}
