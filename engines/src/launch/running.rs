//! An engine that has been started.

use std::fs::File;
use std::io::{self, Write};
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};
use tempfile::TempDir;

use super::{Surface, family};

const POLL: Duration = Duration::from_millis(50);

/// Switches off what an interface switches on: the alternate screen (without moving the cursor),
/// keyboard protocols, mouse and focus reports, bracketed paste, colours and the hidden cursor.
const PLAIN_MODES: &str =
    "\x1b[<u\x1b[?1047l\x1b[<u\x1b[>4m\x1b[?1000;1002;1003;1004;1006;2004l\x1b[0m\x1b[?25h";

/// An engine that has been started. Keep it until the engine has exited; dropping it leaves the
/// engine running, but removes any file that the seed is still to be read from.
#[derive(Debug)]
#[must_use = "wait for the engine, or end it"]
pub struct Running {
    child: Child,
    terminal: Option<Terminal>,
    _seed_folder: Option<TempDir>,
}

impl Running {
    pub(super) fn start(
        command: &mut Command,
        surface: Surface,
        seed_folder: Option<TempDir>,
    ) -> io::Result<Self> {
        let terminal = (surface == Surface::Terminal).then(Terminal::as_it_is).flatten();
        Ok(Self { child: command.spawn()?, terminal, _seed_folder: seed_folder })
    }

    /// The engine's process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for the engine to exit.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait()
    }

    /// How the engine exited, if it has.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    /// Asks the engine to exit, kills what is left of it after `grace`, and puts the terminal back
    /// as it was.
    pub fn end(&mut self, grace: Duration) -> io::Result<ExitStatus> {
        if let Some(status) = self.child.try_wait()? {
            return Ok(status);
        }
        let family = family::of(Pid::from_child(&self.child));
        // A signal fails only for a process that has gone already.
        let signal = |signal| family.iter().for_each(|&id| _ = kill_process(id, signal));
        signal(Signal::TERM);
        let asked = Instant::now();
        while self.child.try_wait()?.is_none() || family::lives(&family) {
            if asked.elapsed() >= grace {
                signal(Signal::KILL);
                break;
            }
            thread::sleep(POLL);
        }
        let status = self.child.wait()?;
        if let Some(terminal) = self.terminal.take() {
            // A terminal that has been closed needs no restoring.
            let _ = terminal.restore();
        }
        Ok(status)
    }
}

/// The controlling terminal, and its settings before the engine changed them.
#[derive(Debug)]
struct Terminal {
    device: File,
    settings: Termios,
}

impl Terminal {
    fn as_it_is() -> Option<Self> {
        let device = File::options().read(true).write(true).open("/dev/tty").ok()?;
        Some(Self { settings: tcgetattr(&device).ok()?, device })
    }

    fn restore(mut self) -> io::Result<()> {
        self.device.write_all(PLAIN_MODES.as_bytes())?;
        Ok(tcsetattr(&self.device, OptionalActions::Flush, &self.settings)?)
    }
}
