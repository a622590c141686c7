//! When a project's hooks last worked and last failed, for `doctor`.
//!
//! It is kept with the user's files, so that a project folder which can't be written is logged too.

use std::fs;
use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use noloss_engines::EngineRef;
use noloss_ledger::Hash;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::context::Context;

/// One run of a hook.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HookRun {
    pub(crate) at: Timestamp,
    pub(crate) event: Option<String>,
    pub(crate) session: Option<String>,
    /// Why it failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) failure: Option<String>,
    /// Whether the model has been told of that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) was_told: bool,
}

pub(crate) struct HookLog {
    /// There is none without a home.
    folder: Option<PathBuf>,
    engine: &'static str,
}

impl HookLog {
    /// With no engine, the log of calls that could not be understood.
    pub(crate) fn of(context: &Context<'_>, engine: Option<&EngineRef>) -> Self {
        let project = Hash::of(context.project.root.as_os_str().as_encoded_bytes());
        let folder =
            context.user_folder().ok().map(|user| user.join(format!("hooks/{project:.16}")));
        Self { folder, engine: engine.map_or("unknown", EngineRef::name) }
    }

    pub(crate) fn last_success(&self) -> Option<HookRun> {
        self.read("worked")
    }

    pub(crate) fn last_failure(&self) -> Option<HookRun> {
        self.read("failed")
    }

    /// The last failure, if no hook has worked since.
    pub(crate) fn standing_failure(&self) -> Option<HookRun> {
        self.last_failure().filter(|failed| self.last_success().is_none_or(|ok| ok.at < failed.at))
    }

    /// Successes and failures each have a file that is replaced whole, so hooks need no lock.
    pub(crate) fn record(&self, run: &HookRun) -> io::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        noloss_platform::create_private_folder(folder)?;
        let file = NamedTempFile::new_in(folder)?;
        fs::write(&file, serde_json::to_vec(run)?)?;
        let outcome = if run.failure.is_some() { "failed" } else { "worked" };
        file.persist(folder.join(self.file_name(outcome)))?;
        Ok(())
    }

    fn read(&self, outcome: &str) -> Option<HookRun> {
        let json = fs::read(self.folder.as_ref()?.join(self.file_name(outcome))).ok()?;
        serde_json::from_slice(&json).ok()
    }

    fn file_name(&self, outcome: &str) -> String {
        format!("{}.{outcome}.json", self.engine)
    }
}
