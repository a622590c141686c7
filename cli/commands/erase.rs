//! `erase` and `erasures`: the user's way out of an append-only ledger, and its record.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use jiff::SignedDuration;
use noloss::handoff::wording::count;
use noloss::ledger::Unwanted;
use noloss::{EraseReport, ErasureRecord, Project, ToErase};

use crate::error::{Exit, Failure, Result};
use crate::input;
use crate::output::{Output, WARNING, local_time, safe};

#[derive(Args)]
pub(crate) struct Erase {
    #[command(subcommand)]
    what: What,
    /// Why, for the record
    #[arg(long, global = true, value_name = "TEXT")]
    reason: Option<String>,
    /// Only show what would go
    #[arg(long, global = true)]
    dry_run: bool,
    /// Don't ask first
    #[arg(long, short, global = true)]
    yes: bool,
}

#[derive(Subcommand)]
enum What {
    /// Take a text out of every thread and bundle, and out of all that is written from now on
    Text {
        /// A file with one text a line [default: ask for it, or read stdin]
        file: Option<PathBuf>,
    },
    /// Empty threads, and remove their bundles
    Thread {
        /// The threads
        #[arg(required_unless_present = "idle_days", value_name = "NAME")]
        names: Vec<String>,
        /// Every thread whose last event is at least this old
        #[arg(long, value_name = "N", conflicts_with = "names")]
        idle_days: Option<u16>,
    },
}

impl Erase {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        if !(self.yes || self.dry_run || out.is_interactive()) {
            let remedy = "see what would go with --dry-run, then add --yes";
            return Err(Failure::new("usage", format!("erasing can't be undone; {remedy}")));
        }
        let what = match &self.what {
            What::Text { file } => ToErase::Text(read_unwanted(file.as_deref())?),
            What::Thread { names, idle_days: None } => ToErase::Threads(names.clone()),
            What::Thread { idle_days: Some(days), .. } => ToErase::Threads(
                project.idle_threads(SignedDuration::from_hours(24 * i64::from(*days)))?,
            ),
        };
        let is_nothing = matches!(&what, ToErase::Threads(names) if names.is_empty());
        let report = if self.dry_run || is_nothing {
            project.plan_erasure(&what)?
        } else {
            if !self.yes {
                self.confirm(out, &project.plan_erasure(&what)?)?;
            }
            project.erase(&what, self.reason.as_deref())?
        };
        out.report(&report, |report| self.print(out, report));
        Ok(Exit::passed(report.ledger.damaged.is_empty()))
    }

    fn confirm(&self, out: &Output, plan: &EraseReport) -> Result<()> {
        self.print(out, plan);
        out.flush();
        match inquire::Confirm::new("Erase? It can't be undone.").with_default(false).prompt() {
            Ok(true) => Ok(()),
            _ => Err(declined()),
        }
    }

    fn print(
        &self,
        out: &Output,
        EraseReport { erased, ledger, bundles, foreign_bundles, refusals, .. }: &EraseReport,
    ) {
        let is_text = matches!(self.what, What::Text { .. });
        let (changed, removed, rewritten) = match erased {
            true => ("Changed", "Removed", "Rewrote"),
            false => ("Would change", "Would remove", "Would rewrite"),
        };
        for affected in &ledger.threads {
            let (verb, events) =
                (if is_text { changed } else { removed }, count(affected.events, "event"));
            out.say(format!("{verb} {events} of thread {}.", safe(&affected.thread)));
        }
        for subject in refusals {
            out.say(format!("{removed} the decision that turned down {}.", safe(subject)));
        }
        for bundle in bundles {
            let verb = if bundle.removed { removed } else { rewritten };
            out.say(format!("{verb} the bundle {}.", out.shown(&bundle.path)));
        }
        for path in foreign_bundles.iter().map(|path| out.shown(path)) {
            out.say(format!("The bundle {path} is another ledger's; erase there too to reach it."));
        }
        if !erased && bundles.iter().any(|bundle| !bundle.removed) {
            out.say("A bundle that can't be both rid of the text and valid is removed instead.");
        }
        if ledger.threads.is_empty() && ledger.damaged.is_empty() && bundles.is_empty() {
            out.say(if is_text { "Nothing holds that text." } else { "No thread is that old." });
        }
        for name in ledger.damaged.iter().map(|name| safe(name)) {
            out.say(format!(
                "{WARNING}Thread {name} is damaged and may still hold it.{WARNING:#} \
                 `noloss erase thread {name}` removes it whole."
            ));
        }
        for fork in &ledger.forks {
            out.say(format!("Thread {} keeps its own copy of the first events.", safe(fork)));
        }
        if *erased && !ledger.purged {
            out.say("The database's log and freed space may keep traces until it reuses them.");
        }
        if *erased {
            out.say("The engines' transcripts, and any packs, copies or backups, are unchanged.");
        }
    }
}

fn declined() -> Failure {
    Failure::new("interrupted", "nothing was erased")
}

/// The text is never an argument, which shell history and `ps` would keep.
fn read_unwanted(file: Option<&Path>) -> Result<Unwanted> {
    let text = match file {
        None if io::stdin().is_terminal() => {
            let prompt = inquire::Password::new("The text to erase (not shown):");
            prompt.without_confirmation().prompt().map_err(|_| declined())?
        }
        // Someone who gave the text itself must not have it printed back.
        Some(file) if !input::is_stdin(file) && !file.exists() => {
            let remedy = "give the text on stdin or in a file, not as an argument";
            return Err(Failure::new(
                "unreadable_file",
                format!("there is no such file; {remedy}"),
            ));
        }
        file => input::read(file.unwrap_or(Path::new("-")))?,
    };
    Ok(Unwanted::new(&text)?)
}

pub(super) fn list(project: &Project, out: &Output) -> Result<Exit> {
    let row = |ErasureRecord { thread, at, erased, .. }: &ErasureRecord| {
        let what = if erased.whole_thread { "all" } else { "a text in" };
        let what = format!("{what} {}", count(erased.events, "event"));
        let reason = erased.reason.clone().unwrap_or_default();
        vec![local_time(*at), thread.clone(), what, erased.who.clone(), reason]
    };
    out.report(&project.erasures()?, |records| {
        let header = ["when", "thread", "erased", "by", "reason"];
        out.table(&header, records.iter().map(row), "Nothing has been erased.");
    });
    Ok(Exit::Done)
}
