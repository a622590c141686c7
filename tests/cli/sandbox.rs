//! A project folder and a home of their own, with an empty environment.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

#[path = "../../ledger/tests/ledger/database.rs"]
#[allow(dead_code, reason = "the ledger's tests use the rest")]
mod database;

pub(crate) use database::Database;

pub(crate) struct Sandbox {
    root: TempDir,
    pub(crate) database: Database,
    pub(crate) project: PathBuf,
    pub(crate) home: PathBuf,
    /// Variables that every run gets, besides HOME and PATH.
    pub(crate) env: Vec<(String, String)>,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    /// With its ledger on PostgreSQL if `NOLOSS_TEST_POSTGRES` holds a URL, else in the default file.
    pub(crate) fn new() -> Self {
        Self::on(Database::new())
    }

    /// For what is particular to a ledger in a file.
    pub(crate) fn sqlite() -> Self {
        Self::on(Database::sqlite())
    }

    pub(crate) fn on(database: Database) -> Self {
        let root = tempfile::tempdir().unwrap();
        let base = root.path().canonicalize().unwrap();
        let (project, home) = (base.join("project"), base.join("home"));
        // The folder stops the search for a project's root, wherever temporary files are kept.
        for folder in [&project.join(".noloss"), &home, &base.join("bin")] {
            fs::create_dir_all(folder).unwrap();
        }
        let env = database.url().map(|url| [("NOLOSS_DB", url), ("NOLOSS_PROJECT", "project")]);
        let env = env.into_iter().flatten().map(|(name, it)| (name.into(), it.into())).collect();
        Self { root, database: database.at(project.join(".noloss/ledger.db")), project, home, env }
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let binary = std::env::var_os("NOLOSS_TEST_BINARY");
        let mut command = Command::new(binary.unwrap_or(env!("CARGO_BIN_EXE_noloss").into()));
        let path = format!("{}:/usr/bin:/bin", self.root.path().join("bin").display());
        command.env_clear().env("HOME", &self.home).env("PATH", path).env("TZ", "UTC");
        command.envs(self.env.iter().cloned()).current_dir(&self.project).args(args);
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        self.run_with(args, "")
    }

    pub(crate) fn run_with(&self, args: &[&str], stdin: &str) -> Ran {
        Ran::of(self.command(args), stdin)
    }

    /// What a command that could run prints with `--json`.
    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        self.run(&[&["--json"], args].concat()).json()
    }

    /// Appends the events, and gives their ids.
    #[track_caller]
    pub(crate) fn append(&self, events: &[Value]) -> Vec<String> {
        let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
        let printed = self.run_with(&["append"], &lines).ok();
        printed
            .lines()
            .map(|line| text(&serde_json::from_str::<Value>(line).unwrap()["id"]))
            .collect()
    }

    /// The current thread's events.
    pub(crate) fn events(&self) -> Vec<Value> {
        self.run(&["export"]).ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Hands off to Codex without launching, and gives the result and the seed, if there is one.
    #[track_caller]
    pub(crate) fn handoff(&self, args: &[&str]) -> (Value, String) {
        let result = self.json(&[&["handoff", "--to", "codex", "--no-launch"], args].concat());
        let seed = result["seed"].as_str().map(|seed| self.read(seed)).unwrap_or_default();
        (result, seed)
    }

    /// Writes a file, relative to the project, with any folders that it needs.
    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    /// Puts a shell script on PATH, to stand in for an engine or a model.
    pub(crate) fn program(&self, name: &str, script: &str) {
        let path =
            self.write(self.root.path().join("bin").join(name), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

impl Ran {
    pub(crate) fn of(mut command: Command, stdin: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command that refuses its arguments never reads its input.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The output of a run that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.status, 0, "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        assert_ne!(self.status, 2, "{self:?}");
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Requires that it could not run, printed no result, and named each of these.
    #[track_caller]
    pub(crate) fn refused(&self, naming: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (2, ""), "{self:?}");
        assert!(naming.iter().all(|words| self.stderr.contains(words)), "{naming:?} in {self:?}");
    }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// One field of each object in a list.
#[track_caller]
pub(crate) fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|row| text(&row[field])).collect()
}
