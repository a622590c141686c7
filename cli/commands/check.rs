//! `check` and `rebuild`.

use noloss_handoff::wording::count;
use noloss_ledger::{Part, Problem};
use serde::Serialize;

use crate::context::Context;
use crate::error::{Exit, Result};
use crate::output::{BAD, GOOD, safe};

#[derive(Serialize)]
struct Checked {
    ok: bool,
    problems: Vec<Problem>,
}

pub(super) fn check(context: &Context<'_>) -> Result<Exit> {
    let (ledger, out) = (context.named_ledger()?, context.out);
    let problems = ledger.check()?;
    let ok = problems.is_empty();
    let threads = if ok { ledger.threads()? } else { Vec::new() };
    out.report(&Checked { ok, problems }, |Checked { problems, .. }| {
        for problem in problems {
            out.say(format!(
                "{BAD}{}:{BAD:#} {}",
                safe(problem.thread.as_deref().unwrap_or("store")),
                safe(&problem.detail)
            ));
        }
        let events = count(threads.iter().map(|thread| thread.head.seq).sum(), "event");
        out.say(match problems.iter().all(|problem| problem.part == Part::Projection) {
            _ if ok => format!(
                "{GOOD}Sound:{GOOD:#} {events} in {}.",
                count(threads.len() as u64, "thread")
            ),
            true => "The events are sound, so `noloss rebuild` mends this.".to_owned(),
            false => {
                "Restore the ledger from a backup, or import the conversations into a new one."
                    .to_owned()
            }
        });
    });
    Ok(Exit::passed(ok))
}

#[derive(Serialize)]
struct Rebuilt {
    threads: Vec<String>,
}

pub(super) fn rebuild(context: &Context<'_>) -> Result<Exit> {
    let ledger = context.named_ledger()?;
    let threads = match &context.global.thread {
        Some(named) => vec![ledger.thread(named)?.name],
        None => ledger.threads()?.into_iter().map(|thread| thread.name).collect(),
    };
    for thread in &threads {
        let mut writer = ledger.write(thread)?;
        writer.rebuild()?;
        writer.commit()?;
    }
    context.out.report(&Rebuilt { threads }, |rebuilt| {
        context.out.say(format!(
            "Rebuilt the projections of {}.",
            count(rebuilt.threads.len() as u64, "thread")
        ));
    });
    Ok(Exit::Done)
}
