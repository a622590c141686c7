//! The floor brief, and checking a brief or a bundle against the ten rules.

use std::io::{self, BufReader, Read};
use std::path::Path;

use noloss_handoff::{floor_brief, verify_bundle, verify_thread};
use noloss_verifier::{Brief, Verdict, Verifier};

use crate::error::Result;
use crate::project::Project;
use crate::threads::View;

impl Project {
    /// The current thread's floor brief, which needs no model.
    pub fn brief(&self) -> Result<Brief> {
        self.call(|call| {
            let View { ledger, thread } = call.view()?;
            Ok(floor_brief(ledger, &thread.name)?)
        })
    }

    /// Checks a brief against the current thread.
    pub fn verify_brief(&self, brief: &Brief) -> Result<Verdict> {
        self.call(|call| {
            let View { ledger, thread } = call.view()?;
            Ok(verify_thread(ledger, &thread, brief, None)?)
        })
    }

    /// Checks the bundle in a folder, seed included.
    pub fn verify_bundle(&self, folder: &Path) -> Result<Verdict> {
        Ok(verify_bundle(&self.folders.here.join(folder))?)
    }
}

/// Checks a brief against a thread's export, with no database.
pub fn verify_export(brief: &Brief, export: impl Read) -> io::Result<Verdict> {
    let mut verifier = Verifier::new(brief, None);
    io::copy(&mut BufReader::with_capacity(256 << 10, export), &mut verifier)?;
    Ok(verifier.finish())
}
