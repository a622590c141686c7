//! `launch`, and the end of every command that yields a handoff: show it, then start its successor.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::ControlFlow::Continue;
use std::process::{Command, Stdio};

use clap::Args;
use noloss_engines::Surface;
use noloss_handoff::wording::count;
use noloss_handoff::{Handoff, refresh};
use noloss_ledger::gate::Gate;
use noloss_ledger::{Body, By, Delivery, Order, Status};
use serde::Serialize;

use super::summary;
use crate::context::Context;
use crate::engines::{ENGINES, Engine, engine_title};
use crate::error::{Exit, Failure, Result};

#[derive(Args)]
pub(super) struct Launching {
    /// Start the successor [default: only on a terminal]
    #[arg(long, conflicts_with = "no_launch")]
    launch: bool,
    /// Only write the bundle
    #[arg(long)]
    no_launch: bool,
    #[command(flatten)]
    start: Start,
}

#[derive(Args)]
struct Start {
    /// Start it without asking first
    #[arg(long, short)]
    yes: bool,
    /// Arguments for the engine
    #[arg(last = true, value_name = "ENGINE ARGS")]
    engine_args: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct Launch {
    /// The handoff's id, or the end of it
    id: String,
    #[command(flatten)]
    start: Start,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    handoff: &'a Handoff,
    /// How many secrets this run redacted.
    redacted: u64,
}

impl Launch {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let ledger = context.ledger_if_any()?;
        let handoff = Handoff::load(ledger, &self.id)?;
        let engine = ENGINES
            .named(&handoff.to)
            .map_err(|error| Failure::new("launch", error).at(seed_place(context, &handoff)))?;
        // A handoff with no seed is refused before anything is printed.
        handoff.seed_text(ledger)?;
        report(context, &handoff)?;
        warn_if_outdated(context, &handoff)?;
        self.start.run(context, &handoff, engine)
    }
}

impl Launching {
    pub(super) fn conclude(&self, context: &Context<'_>, handoff: &Handoff) -> Result<Exit> {
        report(context, handoff)?;
        if handoff.status != Status::Accepted {
            return Ok(if handoff.status == Status::Parked { Exit::Parked } else { Exit::Done });
        }
        let by_default =
            !self.no_launch && context.out.is_interactive() && context.caller().is_none();
        match ENGINES.named(&handoff.to) {
            Ok(engine)
                if self.launch || (by_default && engine.is_installed(&context.environment)) =>
            {
                self.start.run(context, handoff, engine)
            }
            engine => {
                if let (true, Err(unknown)) = (self.launch, engine) {
                    context.out.remark(format!("Nothing was started: {unknown}."));
                }
                summary::next_step(context, handoff);
                Ok(Exit::Done)
            }
        }
    }
}

fn report(context: &Context<'_>, handoff: &Handoff) -> Result<()> {
    // All reading comes first, so that an error never follows a printed result.
    let resuming = summary::resuming_warning(context, handoff)?;
    if context.out.is_json() {
        context.out.json(&Report { handoff, redacted: context.secrets_redacted() });
    } else {
        summary::handoff(context, handoff)?;
    }
    if handoff.seed.as_ref().is_some_and(|seed| !seed.exists()) {
        let (noloss, id) = (context.program(), handoff.id);
        context
            .out
            .remark(format!("That bundle is gone; `{noloss} show {id} --seed` prints its seed."));
    }
    if let Some(warning) = resuming {
        context.out.remark(warning);
    }
    Ok(())
}

impl Start {
    fn run(&self, context: &Context<'_>, handoff: &Handoff, engine: Engine) -> Result<Exit> {
        let launch = prepare(context, handoff, engine, context.surface(), &self.engine_args)?;
        if launch.surface() == Surface::Terminal
            && !self.yes
            && !confirm(context, engine, &handoff.seed_text(context.ledger()?)?)
        {
            summary::next_step(context, handoff);
            return Ok(Exit::Done);
        }
        let ended = context.attend(launch, |_| None::<Infallible>);
        let ended = ended.map_err(naming_seed(context, handoff))?;
        context.import_successors(handoff.at)?;
        warn_if_cut(context, &Handoff::load(context.ledger()?, handoff.id)?);
        ended.check(engine).map_err(naming_seed(context, handoff))?;
        Ok(Exit::Done)
    }
}

/// Plans to start a handoff's successor on its seed.
pub(super) fn prepare(
    context: &Context<'_>,
    handoff: &Handoff,
    engine: Engine,
    surface: Surface,
    args: &[OsString],
) -> Result<noloss_engines::Launch> {
    let (seed, environment) =
        (handoff.seed_text(context.ledger()?)?, context.successor_environment());
    noloss_engines::Launch::new(&ENGINES, engine, surface, args, &context.here, &environment)
        .and_then(|launch| launch.seeded(&seed))
        .map_err(|error| naming_seed(context, handoff)(error.into()))
}

/// Adds to a launch's failure that nothing is lost.
pub(super) fn naming_seed(context: &Context<'_>, handoff: &Handoff) -> impl Fn(Failure) -> Failure {
    let (place, id, noloss) = (seed_place(context, handoff), handoff.id, context.program());
    move |failure| Failure {
        message: format!("{} ({place}; `{noloss} launch {id}` tries again)", failure.message),
        ..failure
    }
}

pub(super) fn warn_if_cut(context: &Context<'_>, handoff: &Handoff) {
    if handoff.delivery == Delivery::Partial {
        let (to, id) = (engine_title(&handoff.to), handoff.id);
        context.out.remark(format!(
            "{to} got only a part of its seed; `noloss show {id}` names the rest."
        ));
    }
}

/// A seed is a snapshot: it lacks what the user said, and the items opened, after its gate.
fn warn_if_outdated(context: &Context<'_>, handoff: &Handoff) -> Result<()> {
    let ledger = context.ledger()?;
    let gated = ledger.gate_events_about(&handoff.id.to_string())?.into_iter().rev().find_map(
        |(_, event)| {
            if let Gate::Outcome(outcome) = event.body { Some(outcome.head) } else { None }
        },
    );
    let Some(gated) = gated else { return Ok(()) };
    refresh(ledger, &ENGINES, &handoff.thread)?;
    let mut later = 0;
    ledger.events(&ledger.thread(&handoff.thread)?, Order::After(gated.seq), |event| {
        later += u64::from(match event.body {
            Body::Message(_) => event.by == By::User,
            body => matches!(body, Body::Opened(_) | Body::Closed(_) | Body::Reopened(_)),
        });
        Continue(())
    })?;
    if later > 0 {
        context.out.remark(format!(
            "This seed lacks {} to the thread's items and your messages; `noloss handoff` makes a new one.",
            count(later, "later change")
        ));
    }
    Ok(())
}

fn seed_place(context: &Context<'_>, handoff: &Handoff) -> String {
    handoff.seed.as_ref().map_or_else(
        || "there is no seed".to_owned(),
        |seed| format!("the seed is at {}", context.shown(seed)),
    )
}

/// Asks whether to start the engine, and shows the seed as often as the user wants.
fn confirm(context: &Context<'_>, engine: Engine, seed: &str) -> bool {
    loop {
        let _ = context.out.bytes(&[format!(
            "\nStart {}? [Y]es, [r]ead the seed, [n]o: ",
            engine.title()
        )
        .as_bytes()]);
        context.out.flush();
        let Some(Ok(answer)) = io::stdin().lines().next() else { return false };
        match answer.trim().to_lowercase().as_str() {
            "" | "y" | "yes" => return true,
            "n" | "no" | "q" => return false,
            "r" | "read" if page(context, seed).is_none() => _ = context.out.text(seed),
            _ => {}
        }
    }
}

/// `None` if there is no pager.
fn page(context: &Context<'_>, text: &str) -> Option<()> {
    let words = shlex::split(context.environment.text("PAGER").unwrap_or("less"))?;
    let (program, args) = words.split_first()?;
    let mut pager = Command::new(program).args(args).stdin(Stdio::piped()).spawn().ok()?;
    // The reader may leave before the end.
    let _ = pager.stdin.take()?.write_all(text.as_bytes());
    pager.wait().ok().map(drop)
}
