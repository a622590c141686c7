//! Checking and mending a ledger, and trusting what a clone brought.

use std::path::PathBuf;

use noloss_ledger::Problem;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::project::Project;
use crate::settings;
use crate::trust::Trustable;

/// What a replay of the whole ledger found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// Whether there is no problem.
    pub ok: bool,
    /// What is wrong.
    pub problems: Vec<Problem>,
    /// How many threads a sound ledger has.
    #[serde(skip)]
    pub threads: u64,
    /// How many events they have.
    #[serde(skip)]
    pub events: u64,
}

/// What was trusted, or is no longer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trusted {
    /// The settings file, whether or not it exists.
    pub file: PathBuf,
    /// False if the trust was withdrawn.
    pub trusted: bool,
    /// The ledger, if it came with the repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ledger: Option<PathBuf>,
    /// The settings file's text, if there is one.
    #[serde(skip)]
    pub text: Option<String>,
}

impl Project {
    /// Checks chains, long outputs and projections against a replay.
    pub fn check(&self) -> Result<Checked> {
        self.call(|call| {
            let ledger = call.existing_ledger()?;
            let problems = ledger.check()?;
            let ok = problems.is_empty();
            let threads = if ok { ledger.threads()? } else { Vec::new() };
            let events = threads.iter().map(|thread| thread.head.seq).sum();
            Ok(Checked { ok, problems, threads: threads.len() as u64, events })
        })
    }

    /// Replays the projections of the named thread, else of all, and gives their names.
    pub fn rebuild(&self) -> Result<Vec<String>> {
        self.call(|call| {
            let ledger = call.existing_ledger()?;
            let names = match &self.thread {
                Some(named) => vec![ledger.thread(named)?.name],
                None => ledger.threads()?.into_iter().map(|thread| thread.name).collect(),
            };
            for name in &names {
                let mut writer = ledger.write(name)?;
                writer.rebuild()?;
                writer.commit()?;
            }
            Ok(names)
        })
    }

    /// Trusts the settings as they now stand, and a ledger that came with the repository. Only a
    /// person can.
    pub fn trust(&self) -> Result<Trusted> {
        self.set_trusted(true)
    }

    /// Withdraws that trust.
    pub fn distrust(&self) -> Result<Trusted> {
        self.set_trusted(false)
    }

    fn set_trusted(&self, trusted: bool) -> Result<Trusted> {
        self.call(|call| {
            let (folders, settings) = (&self.folders, call.settings()?);
            let file = folders.root.join(settings::FILE);
            let cloned = Trustable::ledger(folders, &self.environment);
            let ledger = cloned.as_ref().map(|_| folders.default_ledger());
            let all =
                Vec::from_iter(Trustable::settings(folders, settings).into_iter().chain(cloned));
            if all.is_empty() {
                return Err(Error::NothingToTrust(file));
            }
            if trusted {
                self.person("trust settings")?;
            }
            all.iter().try_for_each(|each| each.set_trusted(trusted))?;
            Ok(Trusted { file, trusted, ledger, text: settings.text.clone() })
        })
    }
}
