//! Starts an engine, or resumes one of its conversations, with a seed as the next message.

pub(crate) mod args;
mod error;
mod launcher;
pub(crate) mod preload;
mod running;

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use noloss_platform::Foreground;

use crate::{EngineRef, Environment, Registry};
pub use error::LaunchError;
pub use launcher::{Habits, Launcher, Placeholder, Start, Surface};
pub use running::Running;

/// An engine that is ready to start. Nothing has been run or written yet.
#[must_use = "the engine starts only on `spawn`"]
pub struct Launch {
    engine: EngineRef,
    surface: Surface,
    program: PathBuf,
    args: Vec<OsString>,
    dir: PathBuf,
    environment: Environment,
    seed: Option<String>,
    resume: Option<String>,
    self_contained: bool,
    stdout_to_stderr: bool,
}

impl Launch {
    /// Plans to start `engine` in `dir` with `args` and this process's stdin, as a shell would.
    ///
    /// If `args` select a headless run, that overrides `surface`. The engine doesn't inherit the
    /// conversation id of any of `engines`, or its commands would be taken for that conversation's.
    pub fn new(
        engines: &Registry,
        engine: &EngineRef,
        surface: Surface,
        args: &[OsString],
        dir: &Path,
        environment: &Environment,
    ) -> Result<Self, LaunchError> {
        let is_headless = launcher(engine)?.is_headless(args);
        let program = engine.spec().program(dir, environment);
        let holds_session = |name: &OsStr| {
            engines.iter().filter_map(|it| it.spec().session_variable).any(|it| name == it)
        };
        Ok(Self {
            engine: engine.clone(),
            surface: if is_headless { Surface::Headless } else { surface },
            program: program.ok_or_else(|| LaunchError::Missing(engine.clone()))?,
            args: args.to_vec(),
            dir: dir.to_owned(),
            environment: environment.vars().filter(|(name, _)| !holds_session(name)).collect(),
            seed: None,
            resume: None,
            self_contained: false,
            stdout_to_stderr: false,
        })
    }

    /// Sends `seed` as the first message, escaped for the engine. If escaping changes it, a line
    /// that explains the escaping becomes its second line.
    pub fn seeded(self, seed: &str) -> Result<Self, LaunchError> {
        if !seed.starts_with(|first: char| first == '[' || first.is_alphanumeric()) {
            return Err(LaunchError::NotASeed);
        }
        let seed = self.engine.escaping().apply_with_legend(seed);
        let (bytes, limit) = (seed.len(), launcher(&self.engine)?.max_seed_bytes());
        if bytes > limit {
            return Err(LaunchError::TooLarge { engine: self.engine, bytes, limit });
        }
        Ok(Self { seed: Some(seed), ..self })
    }

    /// Continues the conversation that has this id, in place of starting a new one.
    pub fn resuming(self, session: &str) -> Result<Self, LaunchError> {
        let launch = Self { resume: Some(session.to_owned()), ..self };
        // The id comes from a transcript, and must not be able to pass for an option.
        let is_id = session.starts_with(char::is_alphanumeric);
        let launcher = launcher(&launch.engine)?;
        if !(is_id && launcher.can_resume() && launcher.has_history(&launch.start())) {
            return Err(LaunchError::CannotResume(launch.engine));
        }
        Ok(launch)
    }

    /// Has the engine do all its work in processes that [`Running::end`] reaches.
    pub fn self_contained(self) -> Self {
        Self { self_contained: true, ..self }
    }

    /// Sends the engine's output to stderr, for a caller whose stdout must hold nothing else.
    pub fn stdout_to_stderr(self) -> Self {
        Self { stdout_to_stderr: true, ..self }
    }

    /// How the engine will run, the user's arguments considered.
    pub fn surface(&self) -> Surface {
        self.surface
    }

    /// Starts the engine, in this process's group, so that Ctrl-C and Ctrl-Z reach it.
    pub fn spawn(self) -> Result<Running, LaunchError> {
        let failed = |cause| LaunchError::Failed { engine: self.engine.clone(), cause };
        let start = self.start();
        let mut command = launcher(&self.engine)?.command(&start).map_err(failed)?;
        if self.stdout_to_stderr {
            command.stdout(io::stderr());
        }
        let process =
            Foreground::spawn(&mut command, self.surface == Surface::Terminal).map_err(failed)?;
        let _private_folder = start.folder.into_inner();
        Ok(Running { process, engine: self.engine, environment: self.environment, _private_folder })
    }

    fn start(&self) -> Start<'_> {
        Start {
            surface: self.surface,
            args: &self.args,
            seed: self.seed.as_deref(),
            resume: self.resume.as_deref(),
            self_contained: self.self_contained,
            dir: &self.dir,
            environment: &self.environment,
            program: &self.program,
            folder: OnceCell::new(),
        }
    }
}

fn launcher(engine: &EngineRef) -> Result<&dyn Launcher, LaunchError> {
    engine.launcher().ok_or_else(|| LaunchError::Unsupported(engine.clone()))
}
