//! Starts an engine with a seed as its first message.

mod error;
mod family;
mod habits;
pub(crate) mod plan;
mod running;

use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Engine, Environment, caller, claude, codex, gemini, opencode, program};
pub use error::LaunchError;
pub use habits::Habits;
use plan::{Channel, Plan};
pub use running::Running;

/// How an engine meets the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Surface {
    /// Its interactive interface, on this process's terminal.
    Terminal,
    /// One turn with no interface, after which it exits.
    Headless,
}

/// An engine that is ready to start. Nothing has been run or written yet.
#[must_use = "the engine starts only on `spawn`"]
pub struct Launch {
    engine: Engine,
    surface: Surface,
    program: PathBuf,
    dir: PathBuf,
    environment: Environment,
    plan: Plan,
    stdout_to_stderr: bool,
}

impl Launch {
    /// Plans to start `engine` in `dir` with `seed`, to which it applies [`Engine::escaping`].
    /// If that changes the seed, the escaping's legend is sent as its second line.
    ///
    /// `args` are the user's own. If they select a headless mode, that overrides `surface`.
    pub fn prepare(
        engine: Engine,
        seed: &str,
        surface: Surface,
        args: &[OsString],
        dir: &Path,
        environment: &Environment,
    ) -> Result<Self, LaunchError> {
        let mut launch = Self::unseeded(engine, surface, args, dir, environment)?;
        if !seed.starts_with(|first: char| first == '[' || first.is_alphanumeric()) {
            return Err(LaunchError::NotASeed);
        }
        let (seed, args) = (engine.escaping().apply_with_legend(seed), launch.plan.args);
        launch.plan = match engine {
            Engine::Claude => claude::launch::plan(seed, args)?,
            Engine::Codex => codex::launch::plan(seed, launch.surface, args)?,
            Engine::Gemini => gemini::launch::plan(seed, launch.surface, args)?,
            Engine::Opencode => opencode::launch::plan(seed, launch.surface, args),
        };
        Ok(launch)
    }

    /// Plans to start `engine` in `dir` with `args` and this process's stdin, as a shell would.
    ///
    /// If `args` select a headless mode, that overrides `surface`.
    pub fn unseeded(
        engine: Engine,
        surface: Surface,
        args: &[OsString],
        dir: &Path,
        environment: &Environment,
    ) -> Result<Self, LaunchError> {
        let program = program::find(engine.name(), dir, environment);
        let (headless, selector) = match engine {
            Engine::Claude => (claude::launch::is_headless(args), Some("-p")),
            Engine::Codex => (codex::launch::is_headless(args), Some("exec")),
            // It is headless whenever its stdin is no terminal.
            Engine::Gemini => (gemini::launch::is_headless(args), None),
            Engine::Opencode => (opencode::launch::is_headless(args), Some("run")),
        };
        let selector = selector.filter(|_| surface == Surface::Headless && !headless);
        let args = selector.map(OsString::from).into_iter().chain(args.iter().cloned()).collect();
        // With the old conversation's id, the successor's commands would be taken for its own.
        let inherited = |&(name, _): &(_, _)| !caller::holds_session(name);
        Ok(Self {
            engine,
            surface: if headless { Surface::Headless } else { surface },
            program: program.ok_or(LaunchError::Missing { engine })?,
            dir: dir.to_owned(),
            environment: environment.vars().filter(inherited).collect(),
            plan: Plan { args, channel: Channel::Arguments },
            stdout_to_stderr: false,
        })
    }

    /// How the engine will run, the user's arguments considered.
    pub fn surface(&self) -> Surface {
        self.surface
    }

    /// Has the engine do all its work in processes that [`Running::end`] reaches.
    pub fn self_contained(mut self) -> Self {
        if (self.engine, self.surface) == (Engine::Codex, Surface::Terminal) {
            self.plan.args.splice(..0, codex::launch::without_server(&self.environment));
        }
        self
    }

    /// Sends the engine's output to stderr, for a caller whose stdout must hold nothing else.
    pub fn stdout_to_stderr(mut self) -> Self {
        self.stdout_to_stderr = true;
        self
    }

    /// Starts the engine, in this process's group, so that Ctrl-C and Ctrl-Z reach it.
    pub fn spawn(self) -> Result<Running, LaunchError> {
        self.start().map_err(|cause| LaunchError::Unstarted { engine: self.engine, cause })
    }

    fn start(&self) -> io::Result<Running> {
        let mut command = self.command();
        let mut plugin = None;
        match &self.plan.channel {
            Channel::Arguments => {}
            Channel::Stdin(seed) => _ = command.stdin(unnamed_file(seed)?),
            Channel::CodexThread(seed) => {
                let thread = codex::launch::open_thread(self.command(), seed)?;
                command.arg("resume").arg(thread);
            }
            Channel::OpencodePlugin { placeholder, seed } => {
                let environment = &self.environment;
                plugin = Some(opencode::launch::add_plugin(
                    &mut command,
                    placeholder,
                    seed,
                    environment,
                )?);
            }
        }
        if self.stdout_to_stderr {
            command.stdout(io::stderr());
        }
        let records = claude::launch::process_records(&self.environment);
        let records = records.filter(|_| self.engine == Engine::Claude);
        Running::start(command.args(&self.plan.args), self.surface, plugin, records)
    }

    fn command(&self) -> Command {
        program::command(&self.program, &self.dir, &self.environment)
    }
}

/// Unlike a pipe, a file needs nobody to keep writing while the engine starts.
fn unnamed_file(content: &str) -> io::Result<Stdio> {
    let mut file = tempfile::tempfile()?;
    file.write_all(content.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}

impl Engine {
    /// Whether the engine's program is on `PATH`.
    #[doc(hidden)]
    pub fn is_installed(self, environment: &Environment) -> bool {
        program::find(self.name(), Path::new("."), environment).is_some()
    }

    fn npm_package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
            Self::Gemini => "@google/gemini-cli",
            Self::Opencode => "opencode-ai",
        }
    }
}
