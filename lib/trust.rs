//! What a clone brings along, and the user has trusted: the settings, and a ledger.
//!
//! The records are outside the project, where a clone can't bring them too.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use noloss_engines::Environment;
use noloss_ledger::Hash;

use crate::error::{Error, Result};
use crate::folders::{Folders, PRIVATE, digest};
use crate::git::Checkout;
use crate::settings::Settings;

/// Something that can be trusted, as it now stands.
pub(crate) struct Trustable<'a> {
    folders: &'a Folders,
    /// Names its record.
    subject: Hash,
    content: Hash,
}

impl<'a> Trustable<'a> {
    pub(crate) fn settings(folders: &'a Folders, settings: &Settings) -> Option<Self> {
        let content = Hash::of(settings.text.as_ref()?.as_bytes());
        Some(Self { folders, subject: digest(&folders.root), content })
    }

    /// The default ledger, if git tracks it or its folder is a tracked link: someone else may have
    /// written what it calls the user's words.
    pub(crate) fn ledger(folders: &'a Folders, environment: &Environment) -> Option<Self> {
        let ledger = folders.default_ledger();
        let checkout = Checkout::around(&folders.main_root).filter(|_| ledger.exists())?;
        let is_plain = !folders.private().is_symlink() && !folders.private().join(".git").exists();
        let pattern = if is_plain { format!("{PRIVATE}/ledger.db*") } else { PRIVATE.to_owned() };
        let content = Hash::of(checkout.tracked(&[&pattern], environment)?.as_bytes());
        Some(Self { folders, subject: digest(&ledger), content })
    }

    pub(crate) fn is_trusted(&self) -> bool {
        let recorded = self.record().ok().and_then(|record| fs::read_to_string(record).ok());
        recorded == Some(self.content.to_string())
    }

    pub(crate) fn set_trusted(&self, trusted: bool) -> Result<()> {
        let record = self.record()?;
        let failed = Error::writing(&record);
        record.parent().map_or(Ok(()), noloss_platform::create_private_folder).map_err(&failed)?;
        let content = if trusted { self.content.to_string() } else { String::new() };
        noloss_platform::replace_private_file(&record, &failed, |file| {
            file.write_all(content.as_bytes()).map_err(&failed)
        })
    }

    fn record(&self) -> Result<PathBuf> {
        Ok(self.folders.user()?.join("trusted").join(self.subject.to_string()))
    }
}
