//! The floor brief, bundles, and checking a brief, a bundle or a handoff against the ten rules.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use noloss_handoff::{
    Bundle, Handoff, export_bundle, floor_brief, replay_export, verify_handoff, verify_thread,
};
use noloss_ledger::{Id, Location};
use noloss_verifier::{Brief, Verdict, Verifier};
use serde::Serialize;

use crate::error::Result;
use crate::project::Project;
use crate::store::Store;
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
    ///
    /// One that left its range in the ledger is checked against this project's, or else against the
    /// file that it was written from.
    pub fn verify_bundle(&self, folder: &Path) -> Result<Verdict> {
        let bundle = Bundle::open(&self.folders.here.join(folder))?;
        if !bundle.needs_ledger() {
            return Ok(bundle.verify(None)?);
        }
        self.call(|call| {
            let own = call.ledger_if_any()?;
            let other = match bundle.written_by() {
                Some(Location::File(path)) if !bundle.is_from(own)? => {
                    Some(Store::File(path.into())).filter(|store| !store.is_absent())
                }
                _ => None,
            };
            let other = other.map(|store| call.open(&store)).transpose()?;
            Ok(bundle.verify(other.as_ref().or(Some(own)))?)
        })
    }

    /// Checks an accepted handoff, seed included, from the ledger alone.
    pub fn verify_handoff(&self, handoff: impl ToString) -> Result<Verdict> {
        self.call(|call| {
            let ledger = call.existing_ledger()?;
            Ok(verify_handoff(ledger, Handoff::load(ledger, handoff)?.id)?)
        })
    }

    /// Writes an accepted handoff as a bundle that verifies with no ledger. `out` must be empty or
    /// absent.
    pub fn export_bundle(&self, handoff: impl ToString, out: &Path) -> Result<ExportedBundle> {
        self.call(|call| {
            let ledger = call.existing_ledger()?;
            let (id, out) = (Handoff::load(ledger, handoff)?.id, self.folders.here.join(out));
            let bundle = export_bundle(ledger, self.engines(), id, &out)?;
            Ok(ExportedBundle { id, seed: bundle.join(Bundle::SEED), bundle })
        })
    }
}

/// A bundle that has been written from the ledger.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExportedBundle {
    /// The handoff's id.
    pub id: Id,
    /// The bundle's folder.
    pub bundle: PathBuf,
    /// The seed's file.
    pub seed: PathBuf,
}

/// Checks a brief against a thread's export, with no database.
pub fn verify_export(brief: &Brief, export: impl Read) -> io::Result<Verdict> {
    replay_export(Verifier::new(brief, None), export)
}
