//! One shell for a page, so that its folder, its variables and `$?` last from command to command.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::sandbox::Sandbox;

const END: &str = "-- the command has ended --";

pub(super) struct Shell {
    child: Child,
    printed: BufReader<ChildStdout>,
    _sandbox: Sandbox,
}

impl Shell {
    pub(super) fn new(example: Option<&Path>) -> Self {
        let sandbox = Sandbox::new();
        copy(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("samples"),
            &sandbox.project.join("samples"),
        );
        if let Some(folder) = example {
            copy(folder, &sandbox.project);
        }
        let noloss = sandbox.command(&[]);
        let mut child = Command::new("/bin/sh")
            .env_clear()
            .envs(noloss.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("BUILT", Path::new(noloss.get_program()).parent().unwrap())
            .current_dir(&sandbox.project)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let printed = BufReader::new(child.stdout.take().unwrap());
        let mut shell = Self { child, printed, _sandbox: sandbox };
        shell.run("PATH=$BUILT:$PATH");
        shell
    }

    /// What the command prints, on stdout and stderr together.
    pub(super) fn run(&mut self, command: &str) -> String {
        let (command, stdin) = (shlex::try_quote(command).unwrap(), self.child.stdin.as_mut());
        let script = format!("eval {command} < /dev/null 2>&1; s_=$?; echo '\n{END}'; (exit $s_)");
        writeln!(stdin.unwrap(), "{script}").unwrap();
        let lines = (&mut self.printed).lines().map(Result::unwrap);
        lines.take_while(|line| line != END).collect::<Vec<_>>().join("\n")
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.child.wait();
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match (entry.path(), to.join(entry.file_name())) {
            (from, to) if from.is_dir() => copy(&from, &to),
            (from, to) => _ = fs::copy(from, to).unwrap(),
        }
    }
}
