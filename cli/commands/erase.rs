//! `erase` and `erasures`: the user's way out of an append-only ledger, and its record.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow::Break;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use jiff::{SignedDuration, Timestamp};
use noloss_handoff::OnDisk;
use noloss_handoff::wording::count;
use noloss_ledger::gate::{ERASURES, Erased, Gate};
use noloss_ledger::{By, Eraser, Erasure, Ledger, Order, Unwanted};
use serde::Serialize;

use crate::context::Context;
use crate::error::{Exit, Failure, Result};
use crate::input;
use crate::output::{WARNING, local_time, safe};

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

#[derive(Serialize)]
struct Report {
    /// False for a dry run.
    erased: bool,
    #[serde(flatten)]
    ledger: Erasure,
    bundles: Vec<Bundle>,
}

#[derive(Serialize)]
struct Bundle {
    path: PathBuf,
    /// If not, it is written anew.
    removed: bool,
}

impl Erase {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let who = context.person("erase")?;
        if !(self.yes || self.dry_run || context.out.is_interactive()) {
            let remedy = "see what would go with --dry-run, then add --yes";
            return Err(Failure::new("usage", format!("erasing can't be undone; {remedy}")));
        }
        let eraser = Eraser { by: By::User, who: &who, reason: self.reason.as_deref() };
        let report = match &self.what {
            What::Text { file } => self.text(context, &read_unwanted(file.as_deref())?, eraser)?,
            What::Thread { names, idle_days: None } => self.threads(context, names, eraser)?,
            What::Thread { idle_days: Some(days), .. } => {
                self.threads(context, &idle_threads(context.ledger_if_any()?, *days)?, eraser)?
            }
        };
        context.out.report(&report, |report| self.tell(context, report));
        Ok(Exit::passed(report.ledger.damaged.is_empty()))
    }

    fn text(&self, context: &Context<'_>, text: &Unwanted, by: Eraser<'_>) -> Result<Report> {
        let folder = &context.project.folder;
        if !self.yes || self.dry_run {
            let (ledger, mut bundles) = (context.ledger_if_any()?, Vec::new());
            for bundle in OnDisk::all(ledger, folder)? {
                bundles.extend(bundle.holds(text)?.then(|| Bundle::new(bundle, false)));
            }
            let plan = Report { erased: false, ledger: ledger.plan_erasing_text(text)?, bundles };
            if !self.goes_ahead(context, &plan)? {
                return Ok(plan);
            }
        }
        let (ledger, mut bundles) = (context.ledger()?, Vec::new());
        let erasure = ledger.erase_text(text, by)?;
        for bundle in OnDisk::all(ledger, folder)? {
            if bundle.is_outdated() || bundle.holds(text)? {
                let removed = !bundle.rewrite(ledger, text)?;
                if removed {
                    bundle.remove()?;
                }
                bundles.push(Bundle::new(bundle, removed));
            }
        }
        Ok(Report { erased: true, ledger: erasure, bundles })
    }

    fn threads(&self, context: &Context<'_>, names: &[String], by: Eraser<'_>) -> Result<Report> {
        let ledger = context.ledger_if_any()?;
        let threads =
            names.iter().map(|name| ledger.thread(name)).collect::<Result<Vec<_>, _>>()?;
        let mut doomed = Vec::new();
        for bundle in OnDisk::all(ledger, &context.project.folder)? {
            let owners = threads.iter().map(|thread| bundle.is_of(ledger, thread));
            doomed.extend(owners.collect::<Result<Vec<_>, _>>()?.contains(&true).then_some(bundle));
        }
        let bundles = doomed.iter().map(|it| Bundle { path: it.path.clone(), removed: true });
        let (erasure, bundles) = (ledger.plan_erasing_threads(names)?, bundles.collect());
        let plan = Report { erased: false, ledger: erasure, bundles };
        if names.is_empty() || !self.goes_ahead(context, &plan)? {
            return Ok(plan);
        }
        // The bundles go first, since only the thread knows where they are.
        doomed.iter().try_for_each(OnDisk::remove)?;
        Ok(Report { erased: true, ledger: ledger.erase_threads(names, by)?, ..plan })
    }

    fn goes_ahead(&self, context: &Context<'_>, plan: &Report) -> Result<bool> {
        if self.dry_run || self.yes {
            return Ok(!self.dry_run);
        }
        self.tell(context, plan);
        context.out.flush();
        match inquire::Confirm::new("Erase? It can't be undone.").with_default(false).prompt() {
            Ok(true) => Ok(true),
            _ => Err(declined()),
        }
    }

    fn tell(&self, context: &Context<'_>, Report { erased, ledger, bundles }: &Report) {
        let out = context.out;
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
        for bundle in bundles {
            let verb = if bundle.removed { removed } else { rewritten };
            out.say(format!("{verb} the bundle {}.", context.shown(&bundle.path)));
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

impl Bundle {
    fn new(bundle: OnDisk, removed: bool) -> Self {
        Self { path: bundle.path, removed }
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

fn idle_threads(ledger: &Ledger, days: u16) -> Result<Vec<String>> {
    let (now, idle_for) = (Timestamp::now(), SignedDuration::from_hours(24 * i64::from(days)));
    let mut idle = Vec::new();
    for thread in ledger.threads()? {
        let (mut worked, mut gated) = (None, None);
        ledger.events(&thread, Order::NewestFirst, |event| {
            worked = Some(event.at);
            Break(())
        })?;
        ledger.gate_events(&thread, Order::NewestFirst, |event| {
            gated = Some(event.at);
            Break(())
        })?;
        let last = worked.and(worked.max(gated));
        idle.extend(last.filter(|&last| now.duration_since(last) >= idle_for).map(|_| thread.name));
    }
    Ok(idle)
}

#[derive(Serialize)]
struct OnRecord {
    thread: String,
    at: Timestamp,
    #[serde(flatten)]
    erased: Erased,
}

pub(super) fn list(context: &Context<'_>) -> Result<Exit> {
    let mut records = Vec::new();
    for (thread, event) in context.ledger_if_any()?.gate_events_about(ERASURES)? {
        if let Gate::Erased(erased) = event.body {
            records.push(OnRecord { thread, at: event.at, erased });
        }
    }
    records.sort_by_key(|record| record.at);
    context.out.report(&records, |records| {
        let row = |OnRecord { thread, at, erased }: &OnRecord| {
            let what = if erased.whole_thread { "all" } else { "a text in" };
            let what = format!("{what} {}", count(erased.events, "event"));
            let reason = erased.reason.clone().unwrap_or_default();
            vec![local_time(*at), thread.clone(), what, erased.who.clone(), reason]
        };
        let header = ["when", "thread", "erased", "by", "reason"];
        context.out.table(&header, records.iter().map(row), "Nothing has been erased.");
    });
    Ok(Exit::Done)
}
