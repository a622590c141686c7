//! `pack`, `unpack` and `copy`: moving a thread, with its ids, hashes and long outputs intact.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;
use noloss_handoff::refresh;
use noloss_handoff::wording::{count, size};
use noloss_ledger::{Head, Received};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::context::Context;
use crate::engines::ENGINES;
use crate::error::{Exit, Failure, Result};
use crate::input;
use crate::output::safe;

#[derive(Args)]
pub(crate) struct Pack {
    /// The file to write, or - for stdout [default: THREAD.noloss]
    file: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
struct Packed {
    thread: String,
    head: Head,
    file: PathBuf,
    bytes: u64,
}

impl Pack {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let (thread, out) = (thread_to_send(context)?, context.out);
        let file =
            self.file.unwrap_or_else(|| (thread.replace(['/', ':'], "-") + ".noloss").into());
        if input::is_stdin(&file) {
            if out.is_json() || io::stdout().is_terminal() {
                return Err(Failure::invalid(
                    "a pack is binary; name a file, or pipe it without --json",
                ));
            }
            return match context.ledger()?.pack(&thread, io::stdout().lock()) {
                Err(noloss_ledger::Error::PackNotWritten(cause))
                    if cause.kind() == io::ErrorKind::BrokenPipe =>
                {
                    Ok(Exit::Done)
                }
                packed => Ok(packed.map(|_| Exit::Done)?),
            };
        }
        let file = context.here.join(file);
        context.spare_ledger(&file)?;
        if file.exists() && !self.force {
            let shown = context.shown(&file);
            return Err(Failure::invalid(format!(
                "{shown} exists; name another file, or add --force"
            )));
        }
        let failed = Failure::writing(&file);
        let staged =
            NamedTempFile::new_in(file.parent().unwrap_or(Path::new("/"))).map_err(&failed)?;
        let head = context.ledger()?.pack(&thread, staged.as_file())?.head;
        staged.as_file().sync_all().map_err(&failed)?;
        let written = staged.persist(&file).map_err(io::Error::from).and_then(|it| it.metadata());
        let bytes = written.map_err(&failed)?.len();
        out.report(&Packed { thread, head, file: file.clone(), bytes }, |packed| {
            let (events, file) = (count(head.seq, "event"), context.shown(&packed.file));
            let thread = safe(&packed.thread);
            out.say(format!("Packed {events} of thread {thread} into {file} ({}).", size(bytes)));
        });
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub(crate) struct Unpack {
    /// A file that `noloss pack` wrote, or - for stdin
    file: PathBuf,
    /// The thread's name here [default: --thread, else its own]
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
}

impl Unpack {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        // A slow pipe must not hold the write lock.
        let path = if input::is_stdin(&self.file) { context.spooled_stdin()? } else { self.file };
        let (file, ledger) = (input::open(&path)?, context.ledger()?);
        let received =
            ledger.unpack(file, self.name.or(context.global.thread.clone()).as_deref())?;
        let is_current = context.current_thread(ledger)? == received.thread;
        context.out.report(&received, |received| {
            tell(context, received);
            if !is_current {
                let name = &received.thread;
                context
                    .out
                    .say(format!("`noloss handoff --thread {name} --to ENGINE` carries on."));
            }
        });
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub(crate) struct Copy {
    /// The other ledger
    #[arg(long, value_name = "PATH|URL")]
    to: String,
    /// The thread's name there [default: its own]
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Every thread, each whole or not at all
    #[arg(long, conflicts_with = "name")]
    all: bool,
}

impl Copy {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let threads = match self.all {
            true => context.ledger_if_any()?.threads()?.into_iter().map(|it| it.name).collect(),
            false => vec![thread_to_send(context)?],
        };
        let (ledger, other) = (context.ledger_if_any()?, context.open(Some(&self.to))?);
        let (mut copied, mut refused) = (Vec::new(), Vec::new());
        for thread in &threads {
            match ledger.copy_to(thread, &other, self.name.as_ref().unwrap_or(thread)) {
                Ok(received) => copied.push(received),
                Err(error @ noloss_ledger::Error::Store { .. }) => return Err(error.into()),
                Err(error) => refused.push((thread.as_str(), Failure::from(error))),
            }
        }
        let names = Vec::from_iter(refused.iter().map(|(name, _)| *name)).join(", ");
        if let Some((_, first)) = refused.into_iter().next() {
            let tally = format!("copied {} of {}, but not {names}", copied.len(), threads.len());
            return Err(if self.all { first.at(tally) } else { first });
        }
        context.out.report(&copied, |copied| {
            copied.iter().for_each(|received| tell(context, received));
            let threads = count(copied.len() as u64, "thread");
            context.out.say(format!("Copied {threads} to {}.", safe(other.place())));
        });
        Ok(Exit::Done)
    }
}

/// The current thread, with what is new in its conversations.
fn thread_to_send(context: &Context<'_>) -> Result<String> {
    let view = context.view()?;
    if view.thread.head.seq == 0 {
        let (name, remedy) = (view.thread.name, "`noloss import` reads a conversation into it");
        return Err(Failure::new(
            "empty_thread",
            format!("thread `{name}` has no events; {remedy}"),
        ));
    }
    refresh(view.ledger, &ENGINES, &view.thread.name)?;
    Ok(view.thread.name)
}

fn tell(context: &Context<'_>, received: &Received) {
    let (events, new) = (count(received.head.seq, "event"), received.events);
    context.out.say(format!("Thread {} has {events}, verified; {new} new.", received.thread));
    for conversation in &received.joined_elsewhere {
        context
            .out
            .say(format!("The conversation {} stays with another thread.", safe(conversation)));
    }
}
