//! `pack`, `unpack` and `copy`: moving a thread, with its ids, hashes and long outputs intact.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;
use noloss::handoff::wording::{count, size};
use noloss::ledger::{self, Received};
use noloss::{Error, Existing, Packed, Project, ToCopy};

use crate::error::{Exit, Failure, Result};
use crate::input;
use crate::output::{Output, safe};

#[derive(Args)]
pub(crate) struct Pack {
    /// The file to write, or - for stdout [default: THREAD.noloss]
    file: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Pack {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        if self.file.as_deref().is_some_and(input::is_stdin) {
            return pack_to_stdout(project, out);
        }
        let existing = if self.force { Existing::Replace } else { Existing::Keep };
        let packed = project.pack(self.file.as_deref(), existing)?;
        out.report(&packed, |Packed { thread, head, file, bytes, .. }| {
            let (events, thread, file) = (count(head.seq, "event"), safe(thread), out.shown(file));
            out.say(format!("Packed {events} of thread {thread} into {file} ({}).", size(*bytes)));
        });
        Ok(Exit::Done)
    }
}

fn pack_to_stdout(project: &Project, out: &Output) -> Result<Exit> {
    if out.is_json() || io::stdout().is_terminal() {
        return Err(Failure::invalid("a pack is binary; name a file, or pipe it without --json"));
    }
    match project.pack_into(io::stdout().lock()) {
        Err(Error::Ledger(ledger::Error::PackNotWritten(cause)))
            if cause.kind() == io::ErrorKind::BrokenPipe => {}
        packed => _ = packed?,
    }
    Ok(Exit::Done)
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
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let spooled = input::is_stdin(&self.file).then(input::spool_stdin).transpose()?;
        let pack = input::open(spooled.as_ref().map_or(&self.file, |file| file.path()))?;
        let received = match self.name {
            Some(name) => project.in_thread(name).unpack(pack)?,
            None => project.unpack(pack)?,
        };
        let is_current = project.current_thread()? == received.thread;
        out.report(&received, |received| {
            print(out, received);
            if !is_current {
                out.say(format!(
                    "`{} handoff --thread {} --to ENGINE` carries on.",
                    out.program(),
                    received.thread
                ));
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
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let what = if self.all { ToCopy::All } else { ToCopy::Current(self.name.as_deref()) };
        let copied = project.copy(what, &self.to)?;
        out.report(&copied.threads, |threads| {
            threads.iter().for_each(|received| print(out, received));
            let threads = count(threads.len() as u64, "thread");
            out.say(format!("Copied {threads} to {}.", safe(&copied.place)));
        });
        Ok(Exit::Done)
    }
}

fn print(out: &Output, received: &Received) {
    let (events, new) = (count(received.head.seq, "event"), received.events);
    out.say(format!("Thread {} has {events}, verified; {new} new.", received.thread));
    for conversation in &received.joined_elsewhere {
        out.say(format!("The conversation {} stays with another thread.", safe(conversation)));
    }
}
