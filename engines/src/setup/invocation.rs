//! How an engine is to run noloss.

use std::path::Path;

use noloss_platform::{find_program, join_command_line, path_for_shell, real_path};

use super::SetupError;
use crate::Environment;
use crate::reading::files;

const NAME: &str = "noloss";

/// The program, and the ledger if that is not the project's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub(super) program: String,
    db: Option<String>,
}

impl Invocation {
    /// For the noloss at `executable`. If `PATH` leads there it goes by name, so that a project's
    /// settings can be shared. `db` is passed as `--db`, since not every engine passes variables on.
    pub fn new(
        executable: &Path,
        db: Option<String>,
        environment: &Environment,
    ) -> Result<Self, SetupError> {
        let on_path = find_program(NAME, Path::new("/"), environment);
        let real = |path: &Path| real_path(path).ok();
        let program = match on_path.is_some_and(|found| real(&found) == real(executable)) {
            true => Some(NAME),
            false => executable.to_str().filter(|program| is_noloss(program)),
        };
        let program = program.ok_or_else(|| SetupError::Unnameable(executable.to_owned()))?;
        let noloss =
            Self { program: path_for_shell(program), db: db.as_deref().map(path_for_shell) };
        let words = noloss.words("hook");
        join_command_line(&words).map(|_| noloss).ok_or(SetupError::Unquotable(words.join(" ")))
    }

    /// The invocation in these words, if they run this command of noloss.
    pub fn in_words(words: &[impl AsRef<str>], command: &str) -> Option<Self> {
        let mut words = words.iter().map(AsRef::as_ref);
        let program = words.next().filter(|program| is_noloss(program))?.to_owned();
        words.next().filter(|word| *word == command)?;
        Some(Self { program, db: words.skip_while(|word| *word != "--db").nth(1).map(Into::into) })
    }

    /// The invocation in a shell line that someone has built around this command of noloss, as in
    /// `timeout 30 noloss --thread x hook`.
    pub(super) fn within(words: &[String], command: &str) -> Option<Self> {
        (0..words.len()).find_map(|start| {
            let (program, rest) = words[start..].split_first()?;
            let (flags, after) = rest.split_at(rest.iter().position(|word| word == command)?);
            let are_flags = flags.first().is_none_or(|word| word.starts_with("--"));
            let plain = [std::slice::from_ref(program), after, flags].concat();
            Self::in_words(&plain, command).filter(|_| are_flags)
        })
    }

    /// Whether only a shell knows where the program is, as with `~/bin/noloss`.
    pub(super) fn needs_shell(&self) -> bool {
        self.program.starts_with(['~', '$'])
    }

    /// The program and its arguments, for a command such as `hook --uncapped`.
    pub fn words(&self, command: &str) -> Vec<String> {
        let db = self.db.iter().flat_map(|db| ["--db", db]);
        [&*self.program].into_iter().chain(command.split(' ')).chain(db).map(Into::into).collect()
    }

    /// The program and its arguments, as a line for a shell.
    pub fn line(&self, command: &str) -> String {
        let words = self.words(command);
        // `new` refuses what can't be quoted, so only a line that someone edited is shown bare.
        join_command_line(&words).unwrap_or_else(|| words.join(" "))
    }
}

fn is_noloss(program: &str) -> bool {
    files::name(Path::new(program)).starts_with(NAME)
}
