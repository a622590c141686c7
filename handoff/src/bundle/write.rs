//! Writing a bundle so that it appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use noloss_engines::Registry;
use noloss_ledger::gate::{Gate, Outcome};
use noloss_ledger::{Ledger, Order, Status, Thread, Violation};
use noloss_platform::{
    create_private_file, create_private_folder, open_folder, private_temp_folder, rename_folder,
};
use noloss_verifier::Brief;
use tempfile::TempDir;

use super::envelope::pretty;
use super::{BRIEF, ENVELOPE, Envelope, HANDOFFS, LEDGER, SEED, STAGING_PREFIX};
use crate::error::{Error, Result};
use crate::record::find_handoff;

/// No live process leaves a staging folder alone for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
const WRITE_BYTES: usize = 256 << 10;
/// How many of a thread's compactions keep their bundles. The ledger has the seeds of all.
const COMPACTIONS_KEPT: usize = 25;

/// What a bundle is made from.
pub(crate) struct Contents<'a> {
    /// The thread, up to the head that was gated.
    pub(crate) range: &'a Thread,
    pub(crate) outcome: &'a Outcome,
    pub(crate) brief: &'a Brief,
    pub(crate) seed: &'a str,
    /// What had failed, if it was forced.
    pub(crate) violations: &'a [Violation],
    pub(crate) engines: &'a Registry,
}

/// Where a bundle goes.
#[derive(Clone, Copy)]
pub(crate) enum Destination<'a> {
    /// Under a project's private folder, without the range.
    BesideLedger(&'a Path),
    /// Into this folder, with the range.
    Standalone(&'a Path),
}

/// A whole bundle on disk, under a name that nothing looks for. Dropping it removes it.
#[must_use]
pub(crate) struct Staged {
    staging: TempDir,
    folder: PathBuf,
}

impl Staged {
    pub(crate) fn write(
        ledger: &Ledger,
        contents: &Contents<'_>,
        destination: Destination<'_>,
    ) -> Result<Self> {
        let named = match destination {
            Destination::BesideLedger(private) => {
                private.join(HANDOFFS).join(contents.outcome.handoff.to_string())
            }
            Destination::Standalone(folder) => folder.to_owned(),
        };
        let failed = Error::writing(&named);
        let folder = std::path::absolute(&named).map_err(&failed)?;
        let parent = folder.parent().unwrap_or(&folder);
        create_private_folder(parent).map_err(&failed)?;
        // Only a rename within one file system is atomic.
        let staging = stage_in(match destination {
            Destination::BesideLedger(private) => private,
            Destination::Standalone(_) => parent,
        });
        let staging = staging.map_err(&failed)?;
        let create = |name| create_private_file(&staging.path().join(name));

        let write_texts = || -> io::Result<Vec<File>> {
            let (brief, seed) = (pretty(contents.brief)?, contents.seed);
            let envelope =
                Envelope::new(ledger, contents, destination, &folder).sealed(&brief, seed)?;
            // The envelope goes first, so that an erasure knows whose files a crash left.
            let texts = [(ENVELOPE, envelope.as_str()), (BRIEF, &brief), (SEED, seed)];
            let write = |(name, text): (_, &str)| {
                create(name).and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file))
            };
            texts.into_iter().map(write).collect()
        };
        let mut files = write_texts().map_err(&failed)?;
        if matches!(destination, Destination::Standalone(_)) {
            let mut export = create(LEDGER).map_err(&failed)?;
            write_range(ledger, contents.range, &mut export, &failed)?;
            files.push(export);
        }
        files.extend(open_folder(staging.path()).map_err(&failed)?);
        sync_together(&files).map_err(&failed)?;
        Ok(Self { staging, folder })
    }

    /// Where it will be published.
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Moves the bundle into place, durably.
    pub(crate) fn publish(self) -> Result<()> {
        let Self { staging, folder } = self;
        match rename_folder(staging.path(), &folder) {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {
                return Err(Error::Occupied(folder));
            }
            renamed => renamed.map_err(Error::writing(&folder))?,
        }
        let parent = open_folder(folder.parent().unwrap_or(&folder));
        parent
            .and_then(|it| it.iter().try_for_each(File::sync_all))
            .map_err(Error::writing(&folder))
    }
}

/// Syncs that wait at the same time share one flush of the disk.
fn sync_together(files: &[File]) -> io::Result<()> {
    thread::scope(|scope| {
        let spawn = |file| thread::Builder::new().spawn_scoped(scope, move || File::sync_all(file));
        let syncing: Vec<_> = files.iter().map(spawn).collect();
        syncing.into_iter().zip(files).try_for_each(|(thread, file)| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => file.sync_all(),
        })
    })
}

/// Writes the range as `ledger.jsonl` has it.
pub(super) fn write_range(
    ledger: &Ledger,
    range: &Thread,
    file: impl Write,
    failed: impl Fn(io::Error) -> Error,
) -> Result<()> {
    let mut file = BufWriter::with_capacity(WRITE_BYTES, file);
    ledger.lines(range, Order::After(0), |line| {
        file.write_all(line).and_then(|()| file.write_all(b"\n")).map(Continue).map_err(&failed)
    })?;
    file.flush().map_err(failed)
}

/// Removes the bundles of a thread's older compactions from a project's private folder.
pub(crate) fn remove_old_compactions(
    ledger: &Ledger,
    thread: &Thread,
    private: &Path,
) -> Result<()> {
    let mut newer = 0;
    Ok(ledger.gate_events(thread, Order::NewestFirst, |event| match event.body {
        Gate::Outcome(outcome) if outcome.compaction && outcome.status == Status::Accepted => {
            newer += 1;
            let bundle = private.join(HANDOFFS).join(outcome.handoff.to_string());
            // The first that is already gone was removed with all that are older.
            match newer <= COMPACTIONS_KEPT || discard(&bundle, private).is_ok() {
                true => Continue(()),
                false => Break(()),
            }
        }
        _ => Continue(()),
    })?)
}

/// Refuses a place that is neither free nor a bundle. It needs no ledger, so it can come first.
pub fn check_usable(out: &Path) -> Result<()> {
    match is_free(out) || out.join(ENVELOPE).exists() {
        true => Ok(()),
        false => Err(Error::Occupied(out.to_owned())),
    }
}

fn is_free(out: &Path) -> bool {
    match fs::read_dir(out) {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) => error.kind() == ErrorKind::NotFound,
    }
}

/// Makes sure that a bundle can go to `out`. One that a crash left there unrecorded is removed.
pub(crate) fn check_free(ledger: &Ledger, out: &Path) -> Result<()> {
    if is_free(out) {
        return Ok(());
    }
    let envelope = fs::read(out.join(ENVELOPE))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Envelope>(&bytes).ok());
    let Some(envelope) = envelope else { return Err(Error::Occupied(out.to_owned())) };
    // Under the lock, no live handoff is between its rename and its commit.
    let _lock = ledger.write(&envelope.thread)?;
    let handoff = find_handoff(ledger, &envelope.id.to_string())?;
    if handoff.is_none_or(|handoff| handoff.status == Status::Accepted) {
        return Err(Error::Occupied(out.to_owned()));
    }
    discard(out, out.parent().unwrap_or(out)).map_err(Error::writing(out))
}

/// Removes a bundle in one step, through a staging folder in `beside`.
fn discard(bundle: &Path, beside: &Path) -> io::Result<()> {
    let staging = stage_in(beside)?;
    rename_folder(bundle, staging.path())
}

/// A new staging folder. Those that killed processes left beside it are removed.
fn stage_in(folder: &Path) -> io::Result<TempDir> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    for entry in fs::read_dir(folder)?.flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX)
            && age().is_some_and(|age| age > ABANDONED_AFTER)
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    private_temp_folder(folder, STAGING_PREFIX)
}
