//! Runs one child to its end, within bounds, and leaves none of its process group behind.

use std::io;
use std::path::Path;
use std::pin::pin;
use std::process::ExitStatus;
use std::time::Duration;

use noloss_platform::{ProcessGroup, command, find_program};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::error::excerpt;
use super::{INSIDE_MODEL, MAX_REPLY_BYTES, ModelError};
use crate::Environment;

const STDERR_TAIL_BYTES: usize = 64 << 10;

/// How long pipes are read after the exit. Only a process that left the group holds them open.
const DRAIN: Duration = Duration::from_millis(500);

/// Finds, in the tail of stderr, an error that the child would not exit for.
pub(crate) type Alarm = fn(&str) -> Option<ModelError>;

/// A child process that has not been started.
pub(crate) struct Job {
    pub(crate) command: Command,
    pub(crate) alarm: Option<Alarm>,
}

/// What a child printed, and how it exited.
pub(crate) struct Output {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr_tail: String,
}

impl Output {
    /// The error for a child that reported none of its own.
    pub(crate) fn failure(&self) -> ModelError {
        let ending = match self.status.code() {
            Some(0) => "ended without an answer".to_owned(),
            Some(code) => format!("exited with status {code}"),
            None => format!("was ended by {}", self.status),
        };
        match excerpt(&self.stderr_tail).as_str() {
            "" => ModelError::failed(ending),
            said => ModelError::failed(format!("{ending}: {said}")),
        }
    }
}

impl Job {
    pub(super) fn new(name: &str, dir: &Path, env: &Environment) -> Result<Self, ModelError> {
        let missing = || ModelError::Missing { program: name.to_owned() };
        Ok(Self::of(&find_program(name, dir, env).ok_or_else(missing)?, dir, env))
    }

    pub(super) fn of(program: &Path, dir: &Path, env: &Environment) -> Self {
        let mut command = Command::from(command(program, dir, env));
        command.env(INSIDE_MODEL, "1");
        Self { command, alarm: None }
    }

    pub(crate) async fn run(self, input: &str) -> Result<Output, ModelError> {
        let unstarted = |error| ModelError::failed(format!("could not be started: {error}"));
        let (group, mut stdin, stdout, stderr) =
            ProcessGroup::spawn(self.command).map_err(unstarted)?;
        let feed = async move {
            // A child may answer without reading; its status says whether that went well.
            let _ = stdin.write_all(input.as_bytes()).await;
            drop(stdin);
            std::future::pending::<io::Result<ExitStatus>>().await
        };
        let exit = async {
            let status = tokio::select! { status = group.wait() => status, never = feed => never };
            status.map_err(ModelError::failed)
        };
        let (mut reply, mut tail) = (Vec::new(), Vec::new());
        let status = {
            let mut exit = pin!(exit);
            let mut reading = pin!(async {
                let watching = read_tail(stderr, &mut tail, self.alarm);
                tokio::try_join!(read_reply(stdout, &mut reply), watching)
            });
            tokio::select! {
                read = &mut reading => { read?; exit.await? }
                status = &mut exit => {
                    tokio::time::timeout(DRAIN, reading).await.ok().transpose()?;
                    status?
                }
            }
        };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(Output { status, stdout: text(&reply), stderr_tail: text(&tail) })
    }
}

async fn read_reply(mut pipe: impl AsyncRead + Unpin, all: &mut Vec<u8>) -> Result<(), ModelError> {
    while pipe.read_buf(all).await.map_err(ModelError::failed)? > 0 {
        if all.len() > MAX_REPLY_BYTES {
            return Err(ModelError::too_large());
        }
    }
    Ok(())
}

async fn read_tail(
    mut pipe: impl AsyncRead + Unpin,
    tail: &mut Vec<u8>,
    alarm: Option<Alarm>,
) -> Result<(), ModelError> {
    while pipe.read_buf(tail).await.map_err(ModelError::failed)? > 0 {
        if let Some(error) = alarm.and_then(|alarm| alarm(&String::from_utf8_lossy(tail))) {
            return Err(error);
        }
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    Ok(())
}
