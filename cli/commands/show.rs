//! `show`: whatever an id names, in full.

use clap::Args;
use noloss::{Project, Shown, ShownEvent, ShownHandoff};

use super::log::heading;
use crate::error::{Exit, Result};
use crate::output::{BOLD, Output, safe};
use crate::summary;

#[derive(Args)]
pub(crate) struct Show {
    /// An id, or the end of one
    id: String,
    /// Print a handoff's seed, and nothing else
    #[arg(long)]
    seed: bool,
}

impl Show {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        if self.seed {
            out.report(&project.seed(&self.id)?, |seed| _ = out.text(seed));
            return Ok(Exit::Done);
        }
        match project.show(&self.id)? {
            shown if out.is_json() => out.json(&shown),
            Shown::Event(event) => print_event(out, &event),
            Shown::Handoff(handoff) => print_handoff(project, out, &handoff)?,
            Shown::Ask(ask) => summary::ask(out, &ask),
        }
        Ok(Exit::Done)
    }
}

fn print_event(out: &Output, ShownEvent { logged, thread, now, .. }: &ShownEvent) {
    out.say(format!("{}, thread {thread}", heading(logged)));
    if let Some(item) = now {
        out.say(summary::item_kind(item));
        if let Some(closure) = &item.closed {
            let successor = closure.superseded_by.map(|id| format!("superseded by {id}"));
            let note = closure.note.clone().or(successor).unwrap_or_default();
            out.say(format!("Closed by the {}: {}", closure.by, safe(&note)));
        } else if let Some(lapse) = item.lapsed.as_ref().filter(|_| item.is_lapsed()) {
            out.say(format!("Lapsed: {}", safe(&lapse.reason)));
        }
    }
    out.say("");
    let _ = out.text(logged.full_text.as_deref().unwrap_or_default());
}

fn print_handoff(project: &Project, out: &Output, shown: &ShownHandoff) -> Result<()> {
    summary::handoff(project, out, &shown.handoff, None)?;
    for (number, (attempt, brief)) in (1..).zip(shown.handoff.attempts.iter().zip(&shown.briefs)) {
        let (mode, writer) = (attempt.mode, safe(&attempt.writer));
        out.say(format!("\n{BOLD}Attempt {number}{BOLD:#} ({mode}) by {writer}"));
        summary::violations(out, &attempt.violations);
        let _ = out.text(brief);
    }
    Ok(())
}
