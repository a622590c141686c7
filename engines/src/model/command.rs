//! Any command as a model: it reads a request on stdin, and prints its answer.

use super::child::Job;
use super::{Access, Model, ModelError, PendingReply, Reply, Request};

pub(super) struct CommandLine {
    program: String,
    args: Vec<String>,
}

impl CommandLine {
    /// Splits a line into words, to be run without a shell.
    pub(super) fn parse(line: &str) -> Result<Self, ModelError> {
        let invalid = |cause: &str| ModelError::Invalid { cause: cause.to_owned() };
        let mut words = noloss_platform::split_command_line(line)
            .ok_or_else(|| invalid("a quote is never closed"))?
            .into_iter();
        let program = words.next().ok_or_else(|| invalid("it is empty"))?;
        // An error about the program would quote the value, which is often a key.
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if program.split_once('=').is_some_and(|(name, _)| is_name(name)) {
            return Err(invalid("it starts by setting a variable, which needs `env` before it"));
        }
        Ok(Self { program, args: words.collect() })
    }
}

impl Model for CommandLine {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(async {
            let mut job = Job::new(&self.program, &access.dir, &access.environment)?;
            job.command.args(&self.args);
            let output = job.run(&request.to_line()?).await?;
            if output.status.success() {
                Ok(Reply::new(output.stdout))
            } else {
                Err(output.failure())
            }
        })
    }
}
