//! What an engine supplies in order to be started.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};

use noloss_platform::{private_temp_folder, temp_folder};
use tempfile::TempDir;

use crate::{EngineRef, Environment, Escaping, SEED_MARK};

/// How an engine is started, or resumed, with a seed.
pub trait Launcher: Send + Sync {
    /// The command that starts the engine, built on [`Start::command`]. It is run at once, so this
    /// may first write files or run the engine's program.
    ///
    /// Any user of the machine can read a process's arguments, so they must not hold the seed. Send
    /// it by [`Start::seed_on_stdin`], or put it in [`Start::private_folder`].
    fn command(&self, start: &Start<'_>) -> io::Result<Command>;

    /// Whether the user's arguments select a headless run.
    fn is_headless(&self, _args: &[OsString]) -> bool {
        false
    }

    /// What keeps text from attaching a file or loading a skill when it is this engine's prompt.
    fn escaping(&self) -> Escaping {
        Escaping::None
    }

    /// The largest escaped seed that arrives whole.
    fn max_seed_bytes(&self) -> usize {
        usize::MAX
    }

    /// Whether [`command`](Self::command) obeys [`Start::resume`].
    fn can_resume(&self) -> bool {
        false
    }

    /// Whether the installed program would continue [`Start::resume`] with all that was said in it.
    fn has_history(&self, _: &Start<'_>) -> bool {
        true
    }

    /// How its work shows in its transcript.
    fn habits(&self, _: Surface) -> Habits {
        Habits::default()
    }

    /// Whether it may fail with this status at a usage limit. If not, a trace of a limit in its
    /// transcript was left by another error.
    fn may_be_limit(&self, _: ExitStatus) -> bool {
        true
    }

    /// The id of the conversation that one of its running processes is in, if it records that.
    fn session_of(&self, _process: u32, _: &Environment) -> Option<String> {
        None
    }
}

/// How an engine meets the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    /// Its interactive interface, on this process's terminal.
    Terminal,
    /// One turn with no interface, after which it exits.
    Headless,
}

/// How a running engine's work shows in its transcript. Write one with `..Habits::default()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Habits {
    /// How many tokens its usual models hold, for a transcript that doesn't say.
    pub window_tokens: u64,
    /// Whether it may wait at a usage limit and record nothing.
    pub hides_limits: bool,
    /// Whether it exits at a limit, and only its exit status tells that from another failure.
    pub exit_tells_limit: bool,
    /// Whether it records a response's spend only after the results of that response's calls.
    pub spends_last: bool,
}

impl Default for Habits {
    fn default() -> Self {
        Self {
            window_tokens: 200_000,
            hides_limits: false,
            exit_tells_limit: false,
            spends_last: false,
        }
    }
}

/// The prompt that starts a turn when the seed itself reaches the engine another way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placeholder {
    /// The seed is the message before this one.
    CarryOn,
    /// A plugin replaces this with the seed, so the model reads it only if that failed.
    NotLoaded,
    /// The seed is sent in a headless turn, before the interface opens.
    Wait,
}

impl Placeholder {
    /// Every placeholder.
    pub const ALL: [Self; 3] = [Self::CarryOn, Self::NotLoaded, Self::Wait];

    /// Its words. Transcripts hold them, so they can't change.
    pub fn text(self) -> &'static str {
        match self {
            Self::CarryOn => "The message above is the whole seed. Carry on from it.",
            Self::Wait => {
                "Use no tool yet. Say in one line where the work stands, and wait for the user."
            }
            Self::NotLoaded => {
                "The seed was not loaded, since plugins are off. Say so, and do nothing."
            }
        }
    }
}

/// One start of an engine, as its [`Launcher`] sees it.
#[non_exhaustive]
pub struct Start<'a> {
    /// How it is to run.
    pub surface: Surface,
    /// The user's own arguments.
    pub args: &'a [OsString],
    /// The message to send, already escaped. Without one, the engine starts as a shell would start it.
    pub seed: Option<&'a str>,
    /// The id of the conversation to continue.
    pub resume: Option<&'a str>,
    /// Whether all its work must stop when its processes are ended, so that it can use no shared server.
    pub self_contained: bool,
    /// The folder that it works in.
    pub dir: &'a Path,
    /// What it runs with.
    pub environment: &'a Environment,
    pub(super) program: &'a Path,
    pub(super) folder: OnceCell<TempDir>,
}

impl Start<'_> {
    /// The engine's program, in its folder and environment, with no arguments yet.
    pub fn command(&self) -> Command {
        noloss_platform::command(self.program, self.dir, self.environment)
    }

    /// Gives the command the seed, if there is one, as its stdin.
    pub fn seed_on_stdin(&self, command: &mut Command) -> io::Result<()> {
        let Some(seed) = self.seed else { return Ok(()) };
        // Unlike a pipe, a file needs nobody to keep writing while the engine starts.
        let mut file = tempfile::tempfile_in(temp_folder(self.environment))?;
        file.write_all(seed.as_bytes())?;
        file.rewind()?;
        command.stdin(file);
        Ok(())
    }

    /// A folder that only the user can read, and that lasts while the engine runs.
    pub fn private_folder(&self) -> io::Result<&Path> {
        if let Some(folder) = self.folder.get() {
            return Ok(folder.path());
        }
        let folder = private_temp_folder(&temp_folder(self.environment), "noloss-")?;
        Ok(self.folder.get_or_init(|| folder).path())
    }

    /// A prompt that may go in the arguments, if there is a seed. It stands between the seed's own
    /// markers, so that it is not taken for the user's words.
    pub fn placeholder(&self, placeholder: Placeholder) -> Option<String> {
        let (seed, is_marker) = (self.seed?, |line: &&str| line.starts_with(SEED_MARK));
        let (first, last) = (seed.lines().next(), seed.lines().next_back());
        let lines = [first.filter(is_marker), Some(placeholder.text()), last.filter(is_marker)];
        Some(lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
    }
}

impl EngineRef {
    /// Its [`Launcher::escaping`].
    pub fn escaping(&self) -> Escaping {
        self.launcher().map_or(Escaping::None, Launcher::escaping)
    }

    /// Its [`Launcher::can_resume`].
    pub fn can_resume(&self) -> bool {
        self.launcher().is_some_and(Launcher::can_resume)
    }

    /// Its [`Launcher::habits`].
    pub fn habits(&self, surface: Surface) -> Habits {
        self.launcher().map(|launcher| launcher.habits(surface)).unwrap_or_default()
    }
}
