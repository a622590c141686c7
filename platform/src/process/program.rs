//! Finding a program, and starting it with exactly the caller's environment.

use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::Environment;

/// Where a shell looks when `PATH` is unset.
const DEFAULT_PATH: &str = if cfg!(windows) { r"C:\Windows\System32" } else { "/usr/bin:/bin" };

/// The executable that a shell in `dir` would run for `name`.
pub fn find_program(name: &str, dir: &Path, environment: &Environment) -> Option<PathBuf> {
    let folders = environment.get("PATH").unwrap_or(DEFAULT_PATH.as_ref());
    which::which_in(name, Some(folders), path::absolute(dir).ok()?).ok()
}

/// A command that runs `program` in `dir`, with no other variables than `environment`.
///
/// On Windows, npm installs a program as a `.cmd` file. What that file would start is run directly,
/// so that no shell reads the arguments.
pub fn command(program: &Path, dir: &Path, environment: &Environment) -> Command {
    let is_script =
        cfg!(windows) && program.extension().is_some_and(|it| it.eq_ignore_ascii_case("cmd"));
    let direct = is_script.then(|| behind_npm_shim(program, environment)).flatten();
    let mut command = direct.unwrap_or_else(|| Command::new(program));
    command.current_dir(dir).env_clear().envs(environment.vars());
    // Some programs believe `PWD` over their real working directory.
    if let Ok(dir) = path::absolute(dir) {
        command.env("PWD", dir);
    }
    command
}

fn behind_npm_shim(shim: &Path, environment: &Environment) -> Option<Command> {
    let (folder, script) = (shim.parent()?, std::fs::read_to_string(shim).ok()?);
    let NpmShim { node_options, target } = NpmShim::parse(&script)?;
    let Some(options) = node_options else { return Some(Command::new(folder.join(target))) };
    let beside = Some(folder.join("node.exe")).filter(|node| node.is_file());
    let mut node = Command::new(beside.or_else(|| find_program("node", folder, environment))?);
    node.args(options.split_whitespace()).arg(folder.join(target));
    Some(node)
}

/// What a `.cmd` file of npm's runs.
#[derive(Debug, PartialEq)]
struct NpmShim<'a> {
    /// `None` if the target is an executable, not a script for Node.
    node_options: Option<&'a str>,
    /// Relative to the file's folder.
    target: &'a str,
}

impl<'a> NpmShim<'a> {
    fn parse(script: &'a str) -> Option<Self> {
        let call = script.lines().find_map(|line| line.trim_end().strip_suffix("%*"))?;
        let (before, target) = call.trim_end().strip_suffix('"')?.rsplit_once(r#""%dp0%\"#)?;
        let node_options = before.rsplit_once(r#""%_prog%""#).map(|(_, options)| options.trim());
        let is_known = match node_options {
            Some(_) => script.contains(r#""_prog=node""#),
            None => before.trim().is_empty(),
        };
        is_known.then_some(Self { node_options, target })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_npm_shim_is_read_and_any_other_script_is_not() {
        let node =
            "SET \"_prog=node\"\r\nendLocal & \"%_prog%\" --flag \"%dp0%\\lib\\a b.js\" %*\r\n";
        let expected = NpmShim { node_options: Some("--flag"), target: r"lib\a b.js" };
        assert_eq!(NpmShim::parse(node), Some(expected));
        let native = NpmShim { node_options: None, target: r"bin\a.exe" };
        assert_eq!(NpmShim::parse(r#""%dp0%\bin\a.exe"   %*"#), Some(native));
        for other in [&node.replace("=node", "=sh"), r#"python "%dp0%\a.py" %*"#, "a.exe %*"] {
            assert_eq!(NpmShim::parse(other), None, "{other}");
        }
    }
}
