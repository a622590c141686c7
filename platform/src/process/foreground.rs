//! A program that runs in our place, as if the shell had started it.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use super::terminal::SavedTerminal;
use super::tree::{end_process_tree, process_tree};

/// A child in this process's group, so that Ctrl-C and Ctrl-Z reach it. Dropping it leaves it running.
#[derive(Debug)]
pub struct Foreground {
    child: Child,
    terminal: Option<SavedTerminal>,
}

impl Foreground {
    /// Starts the command. If it `takes_terminal`, the terminal's settings are saved first.
    pub fn spawn(command: &mut Command, takes_terminal: bool) -> io::Result<Self> {
        let terminal = takes_terminal.then(SavedTerminal::save).flatten();
        Ok(Self { child: command.spawn()?, terminal })
    }

    /// The ids of the child and of its descendants, the child's first.
    pub fn process_ids(&self) -> Vec<u32> {
        process_tree(&self.child).into_iter().flatten().map(|id| id.as_u32()).collect()
    }

    /// Waits for it to exit. If it fails, the terminal is restored.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.wait()?;
        if !status.success() {
            self.restore_terminal();
        }
        Ok(status)
    }

    /// How it exited, if it has.
    ///
    /// If it has suspended only itself, this process stops too, so that the shell gets its terminal
    /// back and `fg` resumes both.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        if self.child.try_wait()?.is_some() {
            return self.wait().map(Some);
        }
        #[cfg(unix)]
        if self.terminal.is_some() {
            suspend_with(&self.child)?;
        }
        Ok(None)
    }

    /// Asks it and its descendants to exit, kills what is left after `grace`, and restores the terminal.
    pub fn end(&mut self, grace: Duration) -> io::Result<ExitStatus> {
        let status = end_process_tree(&mut self.child, grace)?;
        self.restore_terminal();
        Ok(status)
    }

    fn restore_terminal(&mut self) {
        if let Some(terminal) = self.terminal.take() {
            // A terminal that has been closed needs no restoring.
            let _ = terminal.restore();
        }
    }
}

#[cfg(unix)]
fn suspend_with(child: &Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpid, kill_process, waitid};

    let (child, stopped) = (Pid::from_child(child), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG);
    if matches!(waitid(WaitId::Pid(child), stopped), Ok(Some(_))) {
        kill_process(getpid(), Signal::TSTP)?;
        kill_process(child, Signal::CONT)?;
    }
    Ok(())
}
