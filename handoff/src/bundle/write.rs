//! Writing a bundle so that it appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::ControlFlow::Continue;
use std::path::{Path, PathBuf};
use std::time::Duration;

use noloss_ledger::{Ledger, Order, Status, Thread};
use noloss_platform::{create_private_file, create_private_folder, private_temp_folder};
use noloss_verifier::Brief;
use tempfile::TempDir;

use super::{BRIEF, ENVELOPE, Envelope, HANDOFFS, LEDGER, SEED, STAGING_PREFIX};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::record::find_handoff;

/// No live process leaves a staging folder alone for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
const WRITE_BYTES: usize = 256 << 10;

/// A whole bundle on disk, under a name that nothing looks for. Dropping it removes it.
pub(crate) struct Staged {
    staging: TempDir,
    destination: PathBuf,
}

impl Staged {
    pub(crate) fn write(
        ledger: &Ledger,
        thread: &Thread,
        options: &Options,
        envelope: Envelope,
        brief: &Brief,
        seed: &str,
    ) -> Result<Self> {
        let destination = options
            .out
            .clone()
            .unwrap_or_else(|| options.folder.join(HANDOFFS).join(envelope.id.to_string()));
        let failed = Error::writing(&destination);
        let absolute = std::path::absolute(&destination).map_err(&failed)?;
        let parent = absolute.parent().unwrap_or(&absolute);
        create_private_folder(parent).map_err(&failed)?;
        // Only a rename within one file system is atomic.
        let staging = stage_in(if options.out.is_some() { parent } else { &options.folder })
            .map_err(&failed)?;

        let mut export =
            BufWriter::with_capacity(WRITE_BYTES, create(&staging, LEDGER).map_err(&failed)?);
        ledger.lines(thread, Order::After(0), |line| {
            export
                .write_all(line)
                .and_then(|()| export.write_all(b"\n"))
                .map(Continue)
                .map_err(&failed)
        })?;
        let finish = || {
            let brief = serde_json::to_string_pretty(brief)? + "\n";
            let envelope = envelope.sealed(&brief, seed)?;
            let mut files = vec![export.into_inner()?];
            for (name, text) in [(BRIEF, brief.as_str()), (SEED, seed), (ENVELOPE, &envelope)] {
                files.push(
                    create(&staging, name)
                        .and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file))?,
                );
            }
            files.push(File::open(&staging)?);
            files.iter().try_for_each(File::sync_all)
        };
        finish().map_err(&failed)?;
        Ok(Self { staging, destination: absolute })
    }

    pub(crate) fn destination(&self) -> &Path {
        &self.destination
    }

    /// Moves the bundle into place, durably.
    pub(crate) fn publish(self) -> Result<()> {
        let Self { staging, destination } = self;
        match fs::rename(&staging, &destination) {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {
                return Err(Error::Occupied(destination));
            }
            renamed => renamed.map_err(Error::writing(&destination))?,
        }
        let synced = destination.parent().map_or(Ok(()), |parent| File::open(parent)?.sync_all());
        synced.map_err(Error::writing(&destination))
    }
}

/// Refuses a place that is neither free nor a bundle, which takes no ledger to tell.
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
    let aside = stage_in(out.parent().unwrap_or(out)).map_err(Error::writing(out))?;
    fs::rename(out, &aside).map_err(Error::writing(out))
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

fn create(staging: &TempDir, name: &str) -> io::Result<File> {
    create_private_file(&staging.path().join(name))
}
