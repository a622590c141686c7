//! An engine that has been started.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpid, kill_process, waitid};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};
use tempfile::TempDir;

use super::{Surface, family};
use crate::claude;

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
    process_records: Option<PathBuf>,
    _seed_folder: Option<TempDir>,
}

impl Running {
    pub(super) fn start(
        command: &mut Command,
        surface: Surface,
        seed_folder: Option<TempDir>,
        process_records: Option<PathBuf>,
    ) -> io::Result<Self> {
        let terminal = (surface == Surface::Terminal).then(Terminal::as_it_is).flatten();
        Ok(Self { child: command.spawn()?, terminal, process_records, _seed_folder: seed_folder })
    }

    /// The engine's process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The id of the conversation that the engine is in now, if it says.
    pub fn session(&self) -> Option<String> {
        let records = self.process_records.as_ref()?;
        let family = family::of(Pid::from_child(&self.child));
        family.into_iter().find_map(|process| claude::launch::session_of(records, process))
    }

    /// Waits for the engine to exit. If it fails, the terminal is put back as it was.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.wait()?;
        if !status.success() {
            self.restore_terminal();
        }
        Ok(status)
    }

    /// How the engine exited, if it has.
    ///
    /// If it has suspended itself alone, this process stops too, so that the shell gets its
    /// terminal back, and `fg` resumes both.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        if self.child.try_wait()?.is_some() {
            return self.wait().map(Some);
        }
        let engine = Pid::from_child(&self.child);
        let stopped = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
        if self.terminal.is_some() && matches!(waitid(WaitId::Pid(engine), stopped), Ok(Some(_))) {
            kill_process(getpid(), Signal::TSTP)?;
            kill_process(engine, Signal::CONT)?;
        }
        Ok(None)
    }

    /// Asks the engine to exit, kills what is left of it after `grace`, and puts the terminal back
    /// as it was.
    pub fn end(&mut self, grace: Duration) -> io::Result<ExitStatus> {
        if self.child.try_wait()?.is_none() {
            let family = family::of(Pid::from_child(&self.child));
            for signal in [Signal::TERM, Signal::KILL] {
                // A signal fails only for a process that has gone already.
                family.iter().for_each(|&id| _ = kill_process(id, signal));
                if self.is_gone_within(&family, grace)? {
                    break;
                }
            }
        }
        let status = self.child.wait()?;
        self.restore_terminal();
        Ok(status)
    }

    fn is_gone_within(&mut self, family: &[Pid], time: Duration) -> io::Result<bool> {
        let since = Instant::now();
        while self.child.try_wait()?.is_none() || family::lives(family) {
            if since.elapsed() >= time {
                return Ok(false);
            }
            thread::sleep(POLL);
        }
        Ok(true)
    }

    fn restore_terminal(&mut self) {
        if let Some(terminal) = self.terminal.take() {
            // A terminal that has been closed needs no restoring.
            let _ = terminal.restore();
        }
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
