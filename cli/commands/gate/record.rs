//! `gate record`, `refuse`, `show` and `calibrate`: the declared gates.

use std::path::PathBuf;

use clap::Args;
use noloss::Project;
use noloss::review::Share;
use noloss::review::record::{Calibration, Gates, Outcome, Standing, Write};

use super::{headline, how_to_answer, indented, parse, read, report};
use crate::commands::models::Judging;
use crate::error::{Exit, Result};
use crate::output::{Output, safe};

#[derive(Args)]
struct GatesFile {
    /// The gates file. Its rubrics and cases lie beside it
    #[arg(long, value_name = "YAML")]
    gates: PathBuf,
}

impl GatesFile {
    fn load(&self, project: &Project) -> Result<Gates> {
        Ok(project.gates(&read(&self.gates)?, &self.gates)?)
    }
}

#[derive(Args)]
pub(crate) struct Record {
    /// The record's name. The first patch creates it
    name: String,
    /// A JSON merge patch
    #[arg(long, value_name = "FILE")]
    patch: PathBuf,
    #[command(flatten)]
    gates: GatesFile,
    #[command(flatten)]
    judging: Judging,
}

impl Record {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let (gates, patch) = (self.gates.load(project)?, parse(&self.patch)?);
        let write =
            project.gate_record(&self.name, &patch, &gates, &self.judging.judges(project)?)?;
        report(out, &write, print);
        Ok(exit(&write.result))
    }
}

pub(super) fn exit(write: &Write) -> Exit {
    match write.outcome {
        Outcome::Escalated => Exit::Parked,
        outcome => Exit::passed(outcome == Outcome::Accepted),
    }
}

pub(super) fn print(out: &Output, write: &Write) {
    let rest = match (&write.returned_to, write.gates.join(", ")) {
        (Some(producer), _) => format!("goes back to {producer}"),
        (None, _) if write.ask.is_some() => "stays as it was".to_owned(),
        (None, gates) if gates.is_empty() => "crossed no gate".to_owned(),
        (None, gates) => format!("passed {gates}"),
    };
    headline(out, exit(write), write.outcome, &format!("record {} {rest}", write.name));
    indented(out, &write.diagnosis);
    write.advice.iter().for_each(|advice| out.say(advice));
    how_to_answer(out, write.ask);
}

#[derive(Args)]
pub(crate) struct Refuse {
    /// The record's name
    name: String,
    /// What is wrong. It may begin with a reason code, as in "scope-invented: nobody asked for it"
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// The gate that should not have passed it [default: the last that did]
    #[arg(long, value_name = "NAME")]
    gate: Option<String>,
}

impl Refuse {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        report(out, &project.gate_refuse(&self.name, self.gate.as_deref(), &self.reason)?, print);
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub(crate) struct Show {
    /// The record's name [default: list them all]
    name: Option<String>,
}

impl Show {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        match &self.name {
            Some(name) => out.report(&project.record(name)?, |standing| {
                out.say(safe(&format!("Record {name}: {}", status(standing))));
                out.say(safe(&format!("{:#}", serde_json::json!(standing.record))));
            }),
            None => out.report(&project.records()?, |all| {
                let rows = all.iter().map(|standing| vec![standing.name.clone(), status(standing)]);
                out.table(&["record", "status"], rows, "No record has been written.");
            }),
        }
        Ok(Exit::Done)
    }
}

fn status(standing: &Standing) -> String {
    match (standing.ask, standing.returned_to.as_ref().zip(standing.reason_code)) {
        (Some(ask), _) => format!("a change waits in ask {ask}"),
        (None, Some((producer, code))) => format!("returned to {producer} ({code})"),
        (None, None) => "accepted".to_owned(),
    }
}

#[derive(Args)]
pub(crate) struct Calibrate {
    /// One gate's name [default: every gate that has cases]
    gate: Option<String>,
    #[command(flatten)]
    gates: GatesFile,
    #[command(flatten)]
    judging: Judging,
    /// Fail under this agreement, such as 0.9 or 90% [default: 80%]
    #[arg(long, value_name = "SHARE")]
    bar: Option<Share>,
}

impl Calibrate {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let (gates, judges) = (self.gates.load(project)?, self.judging.judges(project)?);
        let calibration =
            project.gate_calibrate(&gates, self.gate.as_deref(), &judges, self.bar)?;
        out.report(&calibration, |calibration| print_calibration(out, calibration));
        Ok(Exit::passed(calibration.ok))
    }
}

fn print_calibration(out: &Output, calibration: &Calibration) {
    let Calibration { ok, agreement, bar, cases, gates, misses, misses_by_tag, .. } = calibration;
    let percent = |share: &Share| format!("{}%", (share.get() * 1000.0).round() / 10.0);
    let (agreed, agreement, bar) = (cases - misses.len(), percent(agreement), percent(bar));
    let rest =
        format!("the judge agrees on {agreed} of {cases} cases ({agreement}); the bar is {bar}");
    headline(out, Exit::passed(*ok), if *ok { "passed" } else { "failed" }, &rest);
    if gates.len() > 1 {
        out.say("");
        let rows = gates.iter().map(|(gate, agreement)| vec![gate.clone(), percent(agreement)]);
        out.table(&["gate", "agreement"], rows, "");
    }
    if misses.is_empty() {
        return;
    }
    out.say("");
    let rows = misses_by_tag
        .iter()
        .map(|(tag, tally)| vec![tag.clone(), tally.misses.to_string(), tally.cases.to_string()]);
    out.table(&["tag", "misses", "cases"], rows, "");
    out.say("");
    let rows = misses.iter().map(|miss| {
        let got = miss.got.map_or("nothing", |verdict| verdict.name());
        let why = miss.detail.trim();
        [&*miss.gate, &miss.case, miss.expected.name(), got, why].map(str::to_owned).into()
    });
    out.table(&["gate", "case", "expected", "got", "why"], rows, "");
}
