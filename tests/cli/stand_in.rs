//! Engines played by a shell script, and a terminal to run them on.

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use crate::sandbox::{Ran, Sandbox};

/// A sandbox in which each engine, or one start such as `claude.2`, does what its script says.
pub(crate) fn playing(scripts: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("NOLOSS".into(), env!("CARGO_BIN_EXE_noloss").into()));
    for (start, script) in scripts {
        sandbox.program(start.split('.').next().unwrap(), include_str!("stand_in.sh"));
        sandbox.write(sandbox.home.join(start), script);
    }
    sandbox
}

impl Sandbox {
    /// The lines of a file that the engines left, such as `starts` or `codex.1.args`.
    pub(crate) fn left(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.home.join(name)).unwrap_or_default();
        text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }

    /// Runs a shell line on a terminal of its own, which is typed on. All output is in `stdout`.
    pub(crate) fn on_terminal(&self, line: &str, typed: &str) -> Ran {
        let mut script = self.like_noloss("script");
        match cfg!(target_os = "linux") {
            true => script.args(["-qec", line, "/dev/null"]),
            false => script.args(["-q", "/dev/null", "sh", "-c", line]),
        };
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut keyboard = child.stdin.take().unwrap();
        keyboard.write_all(typed.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let stdout = anstream::adapter::strip_bytes(&output.stdout).into_vec();
        let stdout = String::from_utf8(stdout).unwrap();
        Ran { status: output.status.code().unwrap(), stdout, stderr: String::new() }
    }

    /// Another program, in the folder and the environment that noloss gets.
    pub(crate) fn like_noloss(&self, program: &str) -> Command {
        let (noloss, mut command) = (self.command(&[]), Command::new(program));
        let variables = noloss.get_envs().filter_map(|(name, value)| Some((name, value?)));
        command.env_clear().envs(variables).current_dir(&self.project);
        command
    }

    /// Starts a command, and waits until the engine that it starts is idle.
    pub(crate) fn until_idle(&self, mut command: Command) -> Child {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        let is_idle = (0..6000).any(|_| {
            thread::sleep(Duration::from_millis(10));
            self.home.join("idle").exists()
        });
        assert!(is_idle, "no engine became idle");
        child
    }

    /// Whether the engine that was started last is still running.
    pub(crate) fn engine_lives(&self) -> bool {
        let engine = rustix::process::Pid::from_raw(self.left("pid")[0].parse().unwrap());
        rustix::process::test_kill_process(engine.unwrap()).is_ok()
    }
}
