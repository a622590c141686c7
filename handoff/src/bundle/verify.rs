//! Checking a bundle.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use noloss_ledger::{Ledger, Location, Mode, Rule, Thread, Violation};
use noloss_verifier::{Brief, Seed, Verdict, Verifier};
use serde::Deserialize;

use super::envelope::{Envelope, FORMAT};
use super::stored::{forced, recorded_range};
use super::{BRIEF, ENVELOPE, LEDGER, SEED};
use crate::error::{Error, Result};
use crate::replay::{replay_export, replay_thread};

/// No seed is longer, since the ledger could not have kept it.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// A bundle that has been read, and not yet checked.
pub struct Bundle {
    folder: PathBuf,
    /// Its files, or why one can't be read.
    files: Result<Files, Violation>,
}

/// All of a bundle but its range.
pub(super) struct Files {
    pub(super) envelope: Envelope,
    pub(super) brief: Brief,
    pub(super) seed: String,
    /// The names of those that don't match the envelope's digests.
    pub(super) changed: Vec<&'static str>,
}

impl Bundle {
    /// The name of the file that holds the seed.
    pub const SEED: &str = SEED;

    /// Reads the bundle in `folder`. A file that is missing or damaged is for the verdict to name.
    pub fn open(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let path = folder.to_owned();
        match read_file(folder, ENVELOPE).map(|text| serde_json::from_str(&text)) {
            Err(error) if [SEED, BRIEF, LEDGER].iter().all(|name| !folder.join(name).exists()) => {
                Err(Error::NotABundle { path, cause: error.to_string() })
            }
            Ok(Ok(Versioned { format: found })) if found > FORMAT => {
                Err(Error::NewerBundle { path, found, supported: FORMAT })
            }
            _ => Ok(Self { files: Files::read(folder), folder: path }),
        }
    }

    /// Whether it left its range in the ledger, so that [`Bundle::verify`] needs that.
    pub fn needs_ledger(&self) -> bool {
        self.files.as_ref().is_ok_and(|files| files.envelope.range_in_ledger)
    }

    /// Whether this ledger has its range.
    pub fn is_from(&self, ledger: &Ledger) -> Result<bool> {
        self.files.as_ref().map_or(Ok(false), |files| Ok(files.range_in(ledger)?.is_some()))
    }

    /// The ledger that wrote it, if the bundle is still where it was written.
    pub fn written_by(&self) -> Option<&Location> {
        self.files.as_ref().ok()?.envelope.ledger_of(&self.folder)
    }

    /// Puts its brief and seed to the gate, against its range. A forced bundle never passes.
    pub fn verify(&self, ledger: Option<&Ledger>) -> Result<Verdict> {
        let files = match &self.files {
            Ok(files) => files,
            Err(unreadable) => return Ok(Verdict::unreadable(unreadable.clone())),
        };
        let Files { envelope, brief, seed, changed } = files;
        let terms = Seed::new(seed, envelope.mode, &envelope.left_out)
            .resuming(&envelope.to, envelope.resumes.as_deref());
        let verifier = Verifier::new(brief, Some(terms)).anchored([envelope.head]);
        let mut verdict = if !envelope.range_in_ledger {
            let export = File::open(self.folder.join(LEDGER));
            let verdict = export.and_then(|export| replay_export(verifier, export));
            verdict.unwrap_or_else(|error| Verdict::unreadable(unreadable(LEDGER, error)))
        } else if let Some(ledger) = ledger
            && let Some(range) = files.range_in(ledger)?
        {
            replay_thread(verifier, ledger, &range)?
        } else if changed.is_empty() {
            return Err(Error::RangeInLedger { path: self.folder.clone(), handoff: envelope.id });
        } else {
            Verdict::unreadable(r6("the bundle's range is not in this ledger"))
        };
        let has_changed = |name| r6(format!("{name} has changed since the bundle was made"));
        verdict.add(changed.iter().map(has_changed));
        if envelope.mode == Mode::Forced {
            verdict.add(forced(&envelope.violations));
        }
        Ok(verdict)
    }
}

impl Files {
    pub(super) fn read(folder: &Path) -> Result<Self, Violation> {
        let read = |name| read_file(folder, name).map_err(|error| unreadable(name, error));
        let (sealed, brief, seed) = (read(ENVELOPE)?, read(BRIEF)?, read(SEED)?);
        let envelope: Envelope =
            serde_json::from_str(&sealed).map_err(|error| unreadable(ENVELOPE, error))?;
        Ok(Self {
            changed: envelope.changed_files(&sealed, &brief, &seed),
            brief: brief.parse().map_err(|error| unreadable(BRIEF, error))?,
            envelope,
            seed,
        })
    }

    fn range_in(&self, ledger: &Ledger) -> Result<Option<Thread>> {
        let Envelope { id, thread, head, .. } = &self.envelope;
        let thread = match (recorded_range(ledger, *id, Some(thread))?, ledger.find_thread(thread)?)
        {
            (Some(recorded), _) => Some(recorded),
            // A crash can come between a bundle and the record of its handoff.
            (None, Some(named)) if ledger.passes_through(&named, *head)? => Some(named),
            (None, _) => None,
        };
        Ok(thread.map(|thread| thread.up_to(*head)))
    }
}

/// Any of a bundle's files but its range.
pub(super) fn read_file(folder: &Path, name: &str) -> io::Result<String> {
    let file = File::open(folder.join(name))?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is past the limit of {MAX_FILE_BYTES} bytes")));
    }
    io::read_to_string(file.take(MAX_FILE_BYTES))
}

pub(super) fn r6(detail: impl Into<String>) -> Violation {
    Violation::new(Rule::R6, None, detail)
}

fn unreadable(name: &str, error: impl Display) -> Violation {
    r6(format!("{name} can't be read: {error}"))
}
