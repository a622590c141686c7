//! `check` and `rebuild`.

use noloss::handoff::wording::count;
use noloss::ledger::Part;
use noloss::{Checked, Project};
use serde_json::json;

use crate::error::{Exit, Result};
use crate::output::{BAD, GOOD, Output, safe};

pub(super) fn check(project: &Project, out: &Output) -> Result<Exit> {
    let checked = project.check()?;
    out.report(&checked, |Checked { ok, problems, threads, events, .. }| {
        for problem in problems {
            let place = safe(problem.thread.as_deref().unwrap_or("store"));
            out.say(format!("{BAD}{place}:{BAD:#} {}", safe(&problem.detail)));
        }
        if *ok {
            let (events, threads) = (count(*events, "event"), count(*threads, "thread"));
            out.say(format!("{GOOD}Sound:{GOOD:#} {events} in {threads}."));
        } else if problems.iter().all(|problem| problem.part == Part::Projection) {
            out.say(out.runnable("The events are sound, so `noloss rebuild` mends this."));
        } else {
            out.say(
                "Restore the ledger from a backup, or import the conversations into a new one.",
            );
        }
    });
    Ok(Exit::passed(checked.ok))
}

pub(super) fn rebuild(project: &Project, out: &Output) -> Result<Exit> {
    let threads = project.rebuild()?;
    out.report(&json!({ "threads": threads }), |_| {
        out.say(format!("Rebuilt the projections of {}.", count(threads.len() as u64, "thread")));
    });
    Ok(Exit::Done)
}
