//! The ask with which a run stops, and its answers.

use noloss_handoff::Handoff;
use noloss_handoff::wording::{self, count};
use noloss_ledger::gate::{Answer, Asked, Gate};
use noloss_ledger::{Ask, AskKind, By};
use serde_json::json;

use super::decide::Stop;
use crate::commands::launch::Launching;
use crate::context::Context;
use crate::engines::engine_title;
use crate::error::{Exit, Result};
use crate::output::local_time;

/// Asks whether the successor of an accepted handoff should start.
pub(super) fn put(context: &Context<'_>, stop: Stop, handoff: &Handoff) -> Result<Ask> {
    let (ledger, to) = (context.ledger()?, engine_title(&handoff.to));
    let why = match stop {
        Stop::InARow(n) => format!(
            "There {} {} in a row with no word from you; `noloss handoffs` lists them.",
            if n == 1 { "was" } else { "were" },
            count(n.into(), "wind-down")
        ),
        Stop::AllLimited(Some(lifts)) => {
            format!("No engine of the run has quota. {to}'s limit lifts at {}.", local_time(lifts))
        }
        Stop::AllLimited(None) => "No engine of the run has quota.".to_owned(),
        Stop::BudgetSpent => {
            format!(
                "The budget is spent: {}.",
                wording::budget(&ledger.thread(&handoff.thread)?.budget)
            )
        }
    };
    let asked = Asked {
        about: AskKind::WindDown,
        subject: handoff.id.to_string(),
        question: format!("The run of `{}` has stopped. Should {to} carry on?", handoff.thread),
        diagnosis: format!(
            "{why}\nThe seed has passed the gate. Approve to start {to} on it, or go on under watch with `noloss run --carry`."
        ),
    };
    let mut writer = ledger.write(&handoff.thread)?;
    let id = writer.record(By::System, Gate::Asked(asked), None)?;
    writer.commit()?;
    Ok(ledger.ask(&id.to_string())?)
}

/// A new run of the thread settles the asks that earlier ones left.
pub(super) fn supersede(context: &Context<'_>, thread: &str) -> Result<()> {
    let asks = context.ledger()?.asks()?.into_iter();
    asks.filter(|ask| ask.kind == AskKind::WindDown && ask.thread == thread).try_for_each(|ask| {
        record(context, &ask, Answer::Superseded, "noloss", Some("A new run began"))
    })
}

/// Settles the ask. Approval goes on to the launch, as an accepted handoff does.
pub(in crate::commands) fn answer(
    context: &Context<'_>,
    ask: &Ask,
    approved: bool,
    (who, reason): (&str, Option<&str>),
    launching: &Launching,
) -> Result<Exit> {
    let handoff = Handoff::load(context.ledger()?, &ask.subject)?;
    record(context, ask, if approved { Answer::Approve } else { Answer::Reject }, who, reason)?;
    if approved {
        return launching.conclude(context, &handoff);
    }
    context.out.report(&json!({"ask": ask.id, "answer": Answer::Reject}), |_| {
        context.out.say(format!(
            "The run stays stopped. `noloss launch {}` still has its seed.",
            handoff.id
        ));
    });
    Ok(Exit::Done)
}

fn record(
    context: &Context<'_>,
    ask: &Ask,
    answer: Answer,
    who: &str,
    reason: Option<&str>,
) -> Result<()> {
    let mut writer = context.ledger()?.write(&ask.thread)?;
    writer.answer(ask.id, answer, who, reason)?;
    Ok(writer.commit().map(drop)?)
}
