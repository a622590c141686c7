//! `handoff`, the main job, and `back`.

use std::path::PathBuf;

use clap::Args;
use noloss::ledger::Status;
use noloss::{HandoffRequest, Project};

use super::import::NamedSource;
use super::launch::Launching;
use super::models::Drafting;
use crate::error::{Exit, Result};
use crate::output::Output;
use crate::summary;

#[derive(Args)]
pub(crate) struct Handoff {
    /// The successor: an engine, or any other name
    #[arg(long, value_name = "ENGINE", value_parser = filled, required_unless_present = "to_role")]
    to: Option<String>,
    /// The successor's role, whose engine is looked up under [roles] in noloss.toml
    #[arg(long, value_name = "ROLE")]
    to_role: Option<String>,
    #[command(flatten)]
    flags: HandoffFlags,
}

#[derive(Args)]
pub(crate) struct Back {
    /// The engine to go back to [default: the one that the work came from]
    #[arg(value_name = "ENGINE")]
    engine: Option<String>,
    #[command(flatten)]
    flags: HandoffFlags,
}

/// The flags that say what to hand off, and how.
#[derive(Args)]
pub(super) struct HandoffFlags {
    /// An engine, or a transcript [default: --thread, else the project's newest conversation]
    #[arg(long, value_name = "ENGINE|FILE")]
    from: Option<String>,
    /// The engine's id for the conversation
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// One more message of yours, for the successor
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Tell the successor to read the seed and start nothing
    #[arg(long)]
    wait: bool,
    /// Print the seed; ask no model, and record no handoff
    #[arg(long, conflicts_with_all = ["launch", "copy", "out"])]
    dry_run: bool,
    #[command(flatten)]
    drafting: Drafting,
    /// The phase of the work, for the audit
    #[arg(long, value_name = "P")]
    phase: Option<String>,
    /// Why the work is changing hands
    #[arg(long, value_name = "R")]
    reason: Option<String>,
    /// The seed's budget; items and typed words are never cut to meet it [default: 49152]
    #[arg(long, value_name = "N")]
    max_bytes: Option<usize>,
    /// The most that the successor can take [default: 400000]
    #[arg(long, value_name = "N")]
    window_bytes: Option<usize>,
    /// The same key again prints the first result
    #[arg(long, value_name = "K", value_parser = filled)]
    key: Option<String>,
    /// The bundle's folder [default: .noloss/handoffs/ID]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    launching: Launching,
}

/// A script's unset variable arrives as a blank.
fn filled(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is blank; give a value") } else { Ok(text.to_owned()) }
}

impl Handoff {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        if let Some(to) = self.to.as_deref().filter(|to| project.engines().get(to).is_none())
            && let Some(engine) = project.nearest_engine(to)
        {
            out.remark_after_result(format!(
                "`{to}` is not an engine that noloss knows; did you mean `{engine}`?"
            ));
        }
        let mut request = HandoffRequest::default();
        (request.to, request.role) = (self.to, self.to_role);
        self.flags.run(project, out, request)
    }
}

impl Back {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let mut request = HandoffRequest::back();
        request.to = self.engine;
        self.flags.run(project, out, request)
    }
}

impl HandoffFlags {
    /// Completes a request that names the successor, and carries it out.
    fn run(self, project: &Project, out: &Output, mut request: HandoffRequest) -> Result<Exit> {
        let from = NamedSource::parse(project, self.from.as_deref())?;
        request.models = self.drafting.models(project)?;
        (request.from, request.session) = (from.source.clone(), self.session);
        (request.note, request.wait) = (self.note, self.wait);
        (request.phase, request.reason, request.key) = (self.phase, self.reason, self.key);
        (request.max_bytes, request.window_bytes) = (self.max_bytes, self.window_bytes);
        request.out = self.out;
        if self.dry_run {
            let preview = project.preview(request)?;
            out.report(&preview, |preview| {
                let _ = out.text(&preview.seed);
                summary::violations(out, &preview.verdict.violations);
            });
            if !preview.fits {
                out.remark("This seed is larger than the successor's window, so the handoff would be parked.");
            }
            return Ok(Exit::passed(preview.verdict.ok && preview.fits));
        }
        let handoff = project.handoff(request)?;
        let exit = self.launching.conclude(project, out, &handoff)?;
        // Its key gave one that a person abandoned, so a script must not go on.
        Ok(if handoff.status == Status::Abandoned { Exit::Refused } else { exit })
    }
}
