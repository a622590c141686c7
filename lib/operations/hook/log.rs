//! When a project's hooks last worked and last failed, for `doctor`.
//!
//! It is kept with the user's files, so that a project folder which can't be written is logged too.

use std::path::PathBuf;
use std::{fs, io};

use jiff::Timestamp;
use noloss_engines::EngineRef;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::folders::{Folders, digest};

/// One run of a hook.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HookRun {
    /// When it ended.
    pub at: Timestamp,
    /// The engine's name for the event.
    pub event: Option<String>,
    /// The conversation.
    pub session: Option<String>,
    /// Why it failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Whether the model has been told of that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_told: bool,
}

pub(crate) struct HookLog {
    /// There is none without a home.
    folder: Option<PathBuf>,
    engine: &'static str,
}

impl HookLog {
    /// With no engine, the log of calls that could not be understood.
    pub(crate) fn of(folders: &Folders, engine: Option<&EngineRef>) -> Self {
        let name = format!("{:.16}", digest(&folders.root));
        let folder = folders.user().ok().map(|user| user.join("hooks").join(name));
        Self { folder, engine: engine.map_or("unknown", EngineRef::name) }
    }

    pub(crate) fn last_success(&self) -> Option<HookRun> {
        self.read("worked")
    }

    pub(crate) fn last_failure(&self) -> Option<HookRun> {
        self.read("failed")
    }

    /// The last failure, if no hook has worked since.
    pub(crate) fn unresolved_failure(&self) -> Option<HookRun> {
        self.last_failure().filter(|failed| self.last_success().is_none_or(|ok| ok.at < failed.at))
    }

    /// Successes and failures each have a file that is replaced whole, so hooks need no lock.
    pub(super) fn record(&self, run: &HookRun) -> io::Result<()> {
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
