//! Checking a bundle offline.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use noloss_ledger::{Mode, Rule, Violation};
use noloss_verifier::{Brief, Seed, Verdict, Verifier};
use serde::Deserialize;

use super::envelope::{Envelope, FORMAT, sha256};
use super::{BRIEF, ENVELOPE, LEDGER, SEED};
use crate::error::{Error, Result};

const READ_BYTES: usize = 256 << 10;
/// No seed is longer, since the ledger could not have kept it.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Puts a bundle's brief and seed to the gate, against its own ledger. A forced bundle never passes.
pub fn verify_bundle(folder: &Path) -> Result<Verdict> {
    let envelope = read_file(folder, ENVELOPE);
    if let Err(error) = &envelope
        && [SEED, BRIEF, LEDGER].iter().all(|name| !folder.join(name).exists())
    {
        return Err(Error::NotABundle { path: folder.to_owned(), cause: error.to_string() });
    }
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }
    if let Ok(text) = &envelope
        && let Ok(Versioned { format: found }) = serde_json::from_str(text)
        && found > FORMAT
    {
        return Err(Error::NewerBundle { path: folder.to_owned(), found, supported: FORMAT });
    }
    Ok(gate(folder).unwrap_or_else(Verdict::unreadable))
}

fn gate(folder: &Path) -> Result<Verdict, Violation> {
    let read = |name| read_file(folder, name).map_err(|error| unreadable(name, error));
    let (sealed, brief_text, seed) = (read(ENVELOPE)?, read(BRIEF)?, read(SEED)?);
    let envelope: Envelope =
        serde_json::from_str(&sealed).map_err(|error| unreadable(ENVELOPE, error))?;
    let brief: Brief = brief_text.parse().map_err(|error| unreadable(BRIEF, error))?;
    let terms = Seed::new(&seed, envelope.mode, &envelope.left_out)
        .resuming(&envelope.to, envelope.resumes.as_deref());
    let mut verifier = Verifier::new(&brief, Some(terms)).anchored([envelope.head]);
    let ledger =
        File::open(folder.join(LEDGER)).map(|file| BufReader::with_capacity(READ_BYTES, file));
    ledger
        .and_then(|mut ledger| io::copy(&mut ledger, &mut verifier))
        .map_err(|error| unreadable(LEDGER, error))?;

    let mut verdict = verifier.finish();
    let intact = [
        (ENVELOPE, envelope.is_intact(&sealed)),
        (BRIEF, sha256(&brief_text) == envelope.brief_sha256),
        (SEED, sha256(&seed) == envelope.seed_sha256),
    ];
    let changed = intact.into_iter().filter(|(_, intact)| !intact);
    verdict
        .add(changed.map(|(name, _)| r6(format!("{name} has changed since the bundle was made"))));
    if envelope.mode == Mode::Forced {
        verdict.add([r6("a person forced this handoff past the gate".to_owned())]);
        verdict.add(envelope.violations);
    }
    Ok(verdict)
}

/// Any of a bundle's files but its ledger.
pub(super) fn read_file(folder: &Path, name: &str) -> io::Result<String> {
    let file = File::open(folder.join(name))?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is past the limit of {MAX_FILE_BYTES} bytes")));
    }
    io::read_to_string(file.take(MAX_FILE_BYTES))
}

fn r6(detail: String) -> Violation {
    Violation::new(Rule::R6, None, detail)
}

fn unreadable(name: &str, error: impl std::fmt::Display) -> Violation {
    r6(format!("{name} can't be read: {error}"))
}
