//! `launch`, and the end of every command that yields a handoff: show it, then start its successor.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use clap::Args;
use noloss::engines::Surface;
use noloss::ledger::Status;
use noloss::{Candidate, Handoff, Project, Start};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Exit, Result};
use crate::output::{Output, short};
use crate::summary::{self, title};

#[derive(Args)]
pub(super) struct Launching {
    /// Start the successor [default: only on a terminal]
    #[arg(long, conflicts_with = "no_launch")]
    launch: bool,
    /// Only write the bundle
    #[arg(long)]
    no_launch: bool,
    /// Put the seed on the clipboard, and start nothing
    #[arg(long, conflicts_with = "launch")]
    copy: bool,
    #[command(flatten)]
    start: StartFlags,
}

#[derive(Args)]
struct StartFlags {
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
    start: StartFlags,
}

/// A result, with how many secrets this command redacted.
#[derive(Serialize)]
pub(super) struct WithRedactions<'a, T> {
    #[serde(flatten)]
    result: &'a T,
    redacted: u64,
}

impl<'a, T> WithRedactions<'a, T> {
    pub(super) fn of(result: &'a T, project: &Project) -> Self {
        Self { result, redacted: project.secrets_redacted() }
    }
}

impl Launch {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let handoff = project.handoff_to_launch(&self.id)?;
        report(project, out, &handoff)?;
        self.start.run(project, out, &handoff)
    }
}

impl Launching {
    pub(super) fn conclude(
        &self,
        project: &Project,
        out: &Output,
        handoff: &Handoff,
    ) -> Result<Exit> {
        report(project, out, handoff)?;
        if handoff.status != Status::Accepted {
            return Ok(if handoff.status == Status::Parked { Exit::Parked } else { Exit::Done });
        }
        if self.copy {
            project.copy_seed(handoff)?;
            if !out.is_json() {
                let to = title(&handoff.to);
                summary::field(
                    out,
                    "Next",
                    [format!("paste into {to}; the seed is on the clipboard")],
                );
            }
            return Ok(Exit::Done);
        }
        let by_default = !self.no_launch && out.is_interactive() && project.caller().is_none();
        match project.engines().get(&handoff.to).filter(|engine| engine.launcher().is_some()) {
            Some(engine)
                if self.launch || (by_default && engine.is_installed(project.environment())) =>
            {
                return self.start.run(project, out, handoff);
            }
            None if self.launch => {
                out.remark(format!("Nothing was started: noloss can't start `{}`.", handoff.to));
            }
            _ => {}
        }
        next_step(project, out, handoff);
        Ok(Exit::Done)
    }
}

/// A handoff, as it now stands.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Handoff")]
pub(super) struct Report<'a> {
    #[serde(flatten)]
    handoff: &'a Handoff,
    /// The thread's last conversation. A list of handoffs leaves this out.
    conversation: Option<Candidate>,
    /// How many secrets the command redacted. A list of handoffs leaves this out.
    #[serde(default)]
    redacted: u64,
}

fn report(project: &Project, out: &Output, handoff: &Handoff) -> Result<()> {
    let conversation = project.last_conversation(handoff)?;
    if out.is_json() {
        out.json(&Report { handoff, conversation, redacted: project.secrets_redacted() });
    } else {
        summary::handoff(project, out, handoff, conversation.as_ref())?;
    }
    if handoff.seed.as_ref().is_some_and(|seed| !seed.exists()) {
        let (noloss, id) = (out.program(), handoff.id);
        out.remark(format!(
            "That bundle is not on this machine; `{noloss} show {id} --seed` prints its seed."
        ));
    }
    Ok(())
}

/// What to type next, when nothing has been started.
fn next_step(project: &Project, out: &Output, handoff: &Handoff) {
    let (id, noloss, to) = (short(handoff.id), out.program(), title(&handoff.to));
    let step = match project.engines().get(&handoff.to).filter(|it| it.launcher().is_some()) {
        _ if out.is_json() => return,
        Some(engine) if engine.is_installed(project.environment()) => {
            format!("{noloss} launch {id}")
        }
        Some(_) => format!("install {to}, then: {noloss} launch {id}"),
        None => format!("give {to} the seed; `{noloss} receipt {id} FILE` records what it got"),
    };
    summary::field(out, "Next", [step]);
}

/// On the terminal if a person is there, else headless.
pub(super) fn start(out: &Output, args: Vec<OsString>) -> Start {
    let mut start =
        Start::on(if out.is_interactive() { Surface::Terminal } else { Surface::Headless });
    (start.args, start.stdout_to_stderr) = (args, out.is_json());
    start
}

impl StartFlags {
    fn run(&self, project: &Project, out: &Output, handoff: &Handoff) -> Result<Exit> {
        let launch = project.prepare_launch(handoff, &start(out, self.engine_args.clone()))?;
        let needs_yes = launch.surface() == Surface::Terminal && !self.yes;
        if needs_yes && !confirm(project, out, &title(&handoff.to), &project.seed(handoff.id)?) {
            next_step(project, out, handoff);
        } else {
            project.launch(launch)?;
        }
        Ok(Exit::Done)
    }
}

/// Asks whether to start the engine, and shows the seed as often as the user wants.
fn confirm(project: &Project, out: &Output, engine: &str, seed: &str) -> bool {
    out.flush();
    loop {
        let _ =
            out.bytes(&[format!("\nStart {engine}? [Y]es, [r]ead the seed, [n]o: ").as_bytes()]);
        out.flush();
        let Some(Ok(answer)) = io::stdin().lines().next() else { return false };
        match answer.trim().to_lowercase().as_str() {
            "" | "y" | "yes" => return true,
            "n" | "no" | "q" => return false,
            "r" | "read" if page(project, seed).is_none() => _ = out.text(seed),
            _ => {}
        }
    }
}

/// `None` if there is no pager.
fn page(project: &Project, text: &str) -> Option<()> {
    let words =
        noloss::text::split_command_line(project.environment().text("PAGER").unwrap_or("less"))?;
    let (program, args) = words.split_first()?;
    let mut pager = Command::new(program).args(args).stdin(Stdio::piped()).spawn().ok()?;
    // The reader may leave before the end.
    let _ = pager.stdin.take()?.write_all(text.as_bytes());
    pager.wait().ok().map(drop)
}
