//! Finding a program and starting it with exactly the caller's environment.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use rustix::fs::{Access, access};
use tempfile::TempDir;

use crate::Environment;

/// Where a shell looks when `PATH` is unset.
const DEFAULT_PATH: &str = "/usr/bin:/bin";

/// The executable that a shell in `dir` would run for `name`.
pub(crate) fn find(name: &str, dir: &Path, environment: &Environment) -> Option<PathBuf> {
    let executable = |path: PathBuf| {
        let path = path::absolute(dir.join(path)).ok()?;
        (path.is_file() && access(&path, Access::EXEC_OK).is_ok()).then_some(path)
    };
    if name.contains('/') {
        return executable(name.into());
    }
    let folders = environment.get("PATH").unwrap_or(DEFAULT_PATH.as_ref());
    std::env::split_paths(folders).find_map(|folder| executable(folder.join(name)))
}

/// A temporary folder, which only the user can enter, for files that a program is given.
pub(crate) fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("noloss-").permissions(Permissions::from_mode(0o700)).tempdir()
}

/// A command that runs `program` in `dir`.
pub(crate) fn command(program: &Path, dir: &Path, environment: &Environment) -> Command {
    let mut command = Command::new(program);
    command.current_dir(dir).env_clear().envs(environment.vars());
    // opencode believes `PWD` over its real working directory.
    if let Ok(dir) = path::absolute(dir) {
        command.env("PWD", dir);
    }
    command
}
