//! Which settings files the user has trusted to run commands and name endpoints.

use std::fs;
use std::path::PathBuf;

use noloss_ledger::Hash;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Failure, Result};
use crate::settings;

/// A setting that runs a command, names an endpoint or reads a key. Only [`Context::trusted`] opens it.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct Guarded<T>(Option<T>);

impl<T> Default for Guarded<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl Context<'_> {
    /// A guarded setting's value. If it is set in a file that is not trusted, that is an error which names `key`.
    pub(crate) fn trusted<'s, T>(
        &self,
        key: &str,
        setting: &'s Guarded<T>,
    ) -> Result<Option<&'s T>> {
        if setting.0.is_none() || self.is_trusted() {
            return Ok(setting.0.as_ref());
        }
        let cause = format!(
            "{} sets `{key}`, and you have not trusted the file as it now stands",
            settings::FILE
        );
        Err(Failure::new("untrusted", format!("{cause}; read it, then run `noloss trust`")))
    }

    /// The same for a setting that the command can do without: it is passed over, with a remark.
    pub(crate) fn trusted_or_skipped<'s, T>(
        &self,
        key: &str,
        setting: &'s Guarded<T>,
    ) -> Option<&'s T> {
        self.trusted(key, setting).unwrap_or_else(|failure| {
            self.out.remark(format!("Going on without a setting: {}.", failure.message));
            None
        })
    }

    pub(crate) fn is_trusted(&self) -> bool {
        self.trust_record().is_ok_and(|(record, content)| {
            fs::read_to_string(record).is_ok_and(|trusted| trusted == content)
        })
    }

    /// Trusts the settings as they now stand, or withdraws that.
    pub(crate) fn set_trust(&self, trusted: bool) -> Result<()> {
        let (record, content) = self.trust_record()?;
        let folder = record.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| fs::write(&record, if trusted { &content } else { "" }))
            .map_err(Failure::writing(&record))
    }

    /// The record is outside the project, where a clone can't bring it along, and is for this project alone.
    fn trust_record(&self) -> Result<(PathBuf, String)> {
        let project = Hash::of(self.project.root.as_os_str().as_encoded_bytes());
        let content = Hash::of(self.settings()?.text.as_deref().unwrap_or_default().as_bytes());
        Ok((self.user_folder()?.join("trusted").join(project.to_string()), content.to_string()))
    }
}
