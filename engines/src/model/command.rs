//! Any command as a model: it reads a request on stdin, and prints its answer.

use super::child::Job;
use super::{Access, Model, ModelError, PendingReply, Reply, Request};

const MIN_KEY_BYTES: usize = 8;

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

    /// Its `line` less the value of any `--key`. Redaction spares so common a word, but what a
    /// model is given under it is a credential.
    pub(super) fn without_keys(&self, line: &str) -> String {
        let apart = self.args.windows(2).filter(|pair| pair[0] == "--key").map(|pair| &*pair[1]);
        let joined = self.args.iter().filter_map(|word| word.strip_prefix("--key="));
        let keys = apart.chain(joined).filter(|key| key.len() >= MIN_KEY_BYTES);
        keys.fold(line.to_owned(), |line, key| line.replace(key, "[redacted:key]"))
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
