//! A background program that leaves no process behind.

use std::io;
use std::process::{ExitStatus, Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

/// A program in a process group (on Windows, a job) of its own. Dropping it kills the whole group.
pub struct ProcessGroup(Box<dyn ChildWrapper>);

impl ProcessGroup {
    /// Starts the command, and gives the pipes to its standard streams as well.
    pub fn spawn(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut group = Self(command.spawn()?);
        match (group.0.stdin().take(), group.0.stdout().take(), group.0.stderr().take()) {
            (Some(stdin), Some(stdout), Some(stderr)) => Ok((group, stdin, stdout, stderr)),
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    /// Waits for the program itself, then kills whatever it left running.
    pub async fn wait(mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // This fails only if the group is already empty.
        let _ = self.0.start_kill();
    }
}
