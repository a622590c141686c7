//! `launch`, and the end of every command that yields a handoff: show it, then start its successor.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use clap::Args;
use noloss_engines::{Engine, Surface};
use noloss_handoff::Handoff;
use noloss_ledger::Status;
use serde::Serialize;

use super::summary;
use crate::context::Context;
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
        let engine = handoff
            .to
            .parse()
            .map_err(|error| Failure::new("launch", error).at(seed_place(context, &handoff)))?;
        let seed = handoff.seed_text(ledger)?;
        report(context, &handoff)?;
        self.start.run(context, &handoff, engine, &seed)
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
        match handoff.to.parse::<Engine>() {
            Ok(engine)
                if self.launch || (by_default && engine.is_installed(&context.environment)) =>
            {
                self.start.run(context, handoff, engine, &handoff.seed_text(context.ledger()?)?)
            }
            _ => {
                summary::next_step(context, handoff);
                Ok(Exit::Done)
            }
        }
    }
}

fn report(context: &Context<'_>, handoff: &Handoff) -> Result<()> {
    if context.out.is_json() {
        context.out.json(&Report { handoff, redacted: context.secrets_redacted() });
    } else {
        summary::handoff(context, handoff)?;
    }
    summary::warn_of_resuming(context, handoff)
}

impl Start {
    fn run(
        &self,
        context: &Context<'_>,
        handoff: &Handoff,
        engine: Engine,
        seed: &str,
    ) -> Result<Exit> {
        let surface =
            if context.out.is_interactive() { Surface::Terminal } else { Surface::Headless };
        let with_seed = |failure: Failure| Failure {
            message: format!("{} ({})", failure.message, seed_place(context, handoff)),
            ..failure
        };
        let environment = context.successor_environment();
        let launch = noloss_engines::Launch::prepare(
            engine,
            seed,
            surface,
            &self.engine_args,
            &context.here,
            &environment,
        );
        let mut launch = launch.map_err(|error| with_seed(error.into()))?;
        let surface = launch.surface();
        if surface == Surface::Terminal && !self.yes && !confirm(context, engine, seed) {
            summary::next_step(context, handoff);
            return Ok(Exit::Done);
        }
        if context.out.is_json() {
            launch = launch.stdout_to_stderr();
        }
        context.out.flush();
        let status = launch.spawn().map_err(|error| with_seed(error.into()))?.wait();
        context.import_successors(handoff.at)?;
        match status {
            // On a terminal the user saw how it ended, and leaving with Ctrl-C is no failure.
            Ok(status) if status.success() || surface == Surface::Terminal => Ok(Exit::Done),
            ended => {
                let how = ended.map_or_else(|error| error.to_string(), |status| status.to_string());
                let message = format!(
                    "{} failed ({how}); see its output, then try `noloss launch {}`",
                    engine.title(),
                    handoff.id
                );
                Err(with_seed(Failure::new("launch", message)))
            }
        }
    }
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
