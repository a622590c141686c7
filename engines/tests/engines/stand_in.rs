//! A throw-away machine whose engines are shell scripts.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use noloss_engines::{Access, Environment, ModelError, Reply, Request};
use serde_json::json;
use tempfile::TempDir;

/// Records a program's arguments, stdin and environment in `HOME`.
pub(crate) const RECORD: &str =
    r#"printf '%s\0' "$@" > "$HOME/args"; cat > "$HOME/stdin"; env > "$HOME/env""#;

pub(crate) struct Machine {
    home: TempDir,
    vars: Vec<(String, String)>,
}

impl Machine {
    pub(crate) fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let machine = Self { home, vars: Vec::new() };
        let home = machine.home().display().to_string();
        machine.with("PATH", &format!("{home}:/usr/bin:/bin")).with("HOME", &home)
    }

    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.vars.push((name.to_owned(), value.to_owned()));
        self
    }

    /// A child writes the script: a file open in this process can't be run by a parallel test.
    pub(crate) fn install(self, program: &str, script: &str) -> Self {
        let write = r#"printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#;
        let mut shell = Command::new("sh");
        shell.args(["-c", write, "sh"]).arg(self.path(program)).arg(script);
        assert!(shell.status().unwrap().success());
        self
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn args(&self) -> Vec<String> {
        self.read("args").split_terminator('\0').map(str::to_owned).collect()
    }

    pub(crate) fn environment(&self) -> Environment {
        self.vars.iter().cloned().collect()
    }

    pub(crate) fn access(&self) -> Access {
        let mut access = Access::new(self.environment(), self.home().to_owned());
        access.timeout = Duration::from_secs(60);
        access
    }

    pub(crate) async fn ask(&self, model: &str, prompt: &str) -> Result<Reply, ModelError> {
        crate::parse_model(model).unwrap().ask(&request(prompt), &self.access()).await
    }

    /// Whether a script has written a process id to `HOME/pid`.
    pub(crate) fn has_pid(&self) -> bool {
        fs::read_to_string(self.path("pid")).is_ok_and(|pid| pid.ends_with('\n'))
    }

    /// Fails unless the process in `HOME/pid` ends. A zombie has ended.
    pub(crate) fn assert_process_ends(&self) {
        let pid = self.read("pid").trim().parse().unwrap();
        let stat = || fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        let pid = rustix::process::Pid::from_raw(pid).unwrap();
        eventually(|| rustix::process::test_kill_process(pid).is_err() || stat().contains(") Z"));
    }
}

pub(crate) fn request(prompt: &str) -> Request {
    let schema = json!({"type": "object", "properties": {"a": {"type": "integer"}}});
    Request::new(prompt.to_owned(), schema)
}

pub(crate) fn eventually(holds: impl Fn() -> bool) {
    let held = (0..3000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        holds()
    });
    assert!(held, "still not so after 30 seconds");
}
