//! `show`: whatever an id names, in full.

use clap::Args;
use noloss_handoff::{Handoff, find_handoff};
use noloss_ledger::{Id, Item, Ledger, by_suffix};
use serde::Serialize;

use super::asks::find_ask;
use super::log::{Whole, heading};
use super::summary;
use crate::context::Context;
use crate::error::{Exit, Result};
use crate::output::{BOLD, safe};
use crate::threads::{View, threads_holding, unknown_id};

#[derive(Args)]
pub(crate) struct Show {
    /// An id, or the end of one
    id: String,
    /// Print a handoff's seed, and nothing else
    #[arg(long)]
    seed: bool,
}

#[derive(Serialize)]
struct ShownEvent<'a> {
    #[serde(flatten)]
    whole: Whole<'a>,
    thread: &'a str,
    /// Where the item stands now, if the event opened one.
    #[serde(skip_serializing_if = "Option::is_none")]
    now: Option<Item>,
}

#[derive(Serialize)]
struct ShownHandoff<'a> {
    #[serde(flatten)]
    handoff: &'a Handoff,
    /// Each attempt's brief, or the reply that was none.
    briefs: Vec<String>,
}

impl Show {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let ledger = context.ledger_if_any()?;
        if self.seed {
            let seed = Handoff::load(ledger, &self.id)?.seed_text(ledger)?;
            context.out.report(&seed, |seed| _ = context.out.text(seed));
        } else if let Some((view, id)) = context.find_event(&self.id)? {
            show_event(context, &view, id)?;
        } else if let Some(handoff) = find_handoff(ledger, &self.id)? {
            show_handoff(context, ledger, &handoff)?;
        } else {
            let ask = find_ask(ledger, &self.id)?.ok_or_else(|| unknown_id(&self.id))?;
            context.out.report(&ask, |ask| summary::ask(context, ask));
        }
        Ok(Exit::Done)
    }
}

impl Context<'_> {
    /// The event that an id, or the end of one, names: in the current thread if it is there, else in any.
    pub(crate) fn find_event(&self, reference: &str) -> Result<Option<(View<'_>, Id)>> {
        let ledger = self.ledger_if_any()?;
        let (mut holding, current) =
            (threads_holding(ledger, reference)?, self.current_thread(ledger)?);
        match holding.iter().position(|(thread, _)| thread.name == current) {
            Some(own) => holding.swap(0, own),
            None => _ = by_suffix(holding.iter().map(|(_, id)| *id), reference)?,
        }
        Ok(holding.into_iter().next().map(|(thread, id)| (View { ledger, thread }, id)))
    }
}

fn show_event(context: &Context<'_>, view: &View<'_>, id: Id) -> Result<()> {
    let (View { ledger, thread }, out) = (view, context.out);
    let (event, now) = (ledger.event(thread, id)?, ledger.find_item(thread, id)?);
    let rewound = view.rewound_after(event.seq)?;
    if out.is_json() {
        let whole_text = event.body.blob().map(|blob| ledger.blob(thread, blob)).transpose()?;
        out.json(&ShownEvent {
            whole: Whole { event: &event, whole_text, rewound: rewound.holds(&event) },
            thread: &thread.name,
            now,
        });
        return Ok(());
    }
    out.say(format!("{}, thread {}", heading(&event, &rewound), thread.name));
    if let Some(item) = now {
        out.say(super::items::standing(&item));
        if let Some(closure) = item.closed {
            let successor = closure.superseded_by.map(|id| format!("superseded by {id}"));
            out.say(format!(
                "Closed by the {}: {}",
                closure.by,
                safe(&closure.note.or(successor).unwrap_or_default())
            ));
        }
    }
    out.say("");
    let _ = out.text(&view.full_text(&event)?);
    Ok(())
}

fn show_handoff(context: &Context<'_>, ledger: &Ledger, handoff: &Handoff) -> Result<()> {
    let briefs = handoff
        .attempts
        .iter()
        .map(|attempt| handoff.brief_text(ledger, attempt))
        .collect::<Result<_, _>>()?;
    let shown = ShownHandoff { handoff, briefs };
    if context.out.is_json() {
        context.out.json(&shown);
        return Ok(());
    }
    summary::handoff(context, handoff)?;
    for (number, (attempt, brief)) in (1..).zip(handoff.attempts.iter().zip(&shown.briefs)) {
        context.out.say(format!(
            "\n{BOLD}Attempt {number}{BOLD:#} ({}) by {}",
            attempt.mode,
            safe(&attempt.writer)
        ));
        summary::violations(context.out, &attempt.violations);
        let _ = context.out.text(brief);
    }
    Ok(())
}
