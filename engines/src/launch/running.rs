//! An engine that has been started.

use std::process::ExitStatus;
use std::time::Duration;
use std::{fmt, io};

use noloss_platform::Foreground;
use tempfile::TempDir;

use crate::{EngineRef, Environment};

/// An engine that has been started. Keep it until the engine has exited; dropping it leaves the
/// engine running, but removes any file that the seed is still to be read from.
#[must_use = "wait for the engine, or end it"]
pub struct Running {
    pub(super) process: Foreground,
    pub(super) engine: EngineRef,
    pub(super) environment: Environment,
    pub(super) _private_folder: Option<TempDir>,
}

impl Running {
    /// The id of the conversation that the engine is in now, if it records that.
    pub fn session(&self) -> Option<String> {
        let (launcher, processes) = (self.engine.launcher()?, self.process.process_ids());
        processes.into_iter().find_map(|process| launcher.session_of(process, &self.environment))
    }

    /// Waits for the engine to exit. If it fails, the terminal is restored.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.process.wait()
    }

    /// How the engine exited, if it has. If it has suspended itself, this process stops with it.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.process.try_wait()
    }

    /// Asks the engine to exit, kills what is left of it after `grace`, and restores the terminal.
    pub fn end(&mut self, grace: Duration) -> io::Result<ExitStatus> {
        self.process.end(grace)
    }
}

/// The environment is left out, since it may hold keys.
impl fmt::Debug for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("engine", &self.engine).finish_non_exhaustive()
    }
}
