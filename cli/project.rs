//! The project that we are in: its root, its private folder, and its working copy.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use noloss_ledger::Hash;

use crate::error::{Failure, Result};
use crate::settings;

const FOLDER: &str = ".noloss";
/// How many lines of `git status` a seed shows.
const STATUS_LINES: usize = 30;

pub(crate) struct Project {
    /// The nearest folder, from here up, that has settings, a ledger or a git checkout.
    pub(crate) root: PathBuf,
    /// Where the ledger and bundles are. Linked worktrees share the main one's.
    pub(crate) folder: PathBuf,
}

impl Project {
    pub(crate) fn around(here: &Path, home: Option<&Path>) -> Self {
        // A ledger or a checkout of dotfiles at home must not make one project of all below it.
        let is_root = |dir: &&Path| {
            let has = |name| dir.join(name).exists();
            has(settings::FILE) || (Some(*dir) != home && (has(FOLDER) || has(".git")))
        };
        let root = here.ancestors().find(is_root).unwrap_or(here);
        Self {
            folder: in_main_worktree(root).unwrap_or_else(|| root.to_owned()).join(FOLDER),
            root: root.to_owned(),
        }
    }

    /// The private folder, made if need be. It ignores itself, so the user's own files stay as they are.
    pub(crate) fn made_folder(&self) -> Result<&Path> {
        let ignore = self.folder.join(".gitignore");
        if !ignore.exists() {
            let made = noloss_platform::create_private_folder(&self.folder);
            made.and_then(|()| fs::write(ignore, "*\n")).map_err(Failure::writing(&self.folder))?;
        }
        Ok(&self.folder)
    }

    /// The id that keeps this project's threads apart in a shared database, made on first use.
    pub(crate) fn stored_id(&self) -> Result<String> {
        let path = self.made_folder()?.join("project");
        if !path.exists() {
            let mut file =
                tempfile::NamedTempFile::new_in(&self.folder).map_err(Failure::writing(&path))?;
            let id =
                Hash::of(format!("{}{}", file.path().display(), jiff::Timestamp::now()).as_bytes());
            writeln!(file, "{id:.26}")
                .and_then(|()| file.as_file().sync_all())
                .map_err(Failure::writing(&path))?;
            // Whoever gets there first names the project.
            if let Err(lost) = file.persist_noclobber(&path)
                && lost.error.kind() != ErrorKind::AlreadyExists
            {
                return Err(Failure::writing(&path)(lost.error));
            }
        }
        Ok(crate::input::read(&path)?.trim().to_owned())
    }

    /// The branch, the last commit and what is uncommitted, if this is a git checkout.
    pub(crate) fn git_state(&self) -> Option<String> {
        self.root.ancestors().find(|dir| dir.join(".git").exists())?;
        let git = |args: &[&str]| {
            let mut git = Command::new("git");
            // A checkout's own configuration could name a program for either.
            git.args([
                "--no-optional-locks",
                "-c",
                "core.fsmonitor=false",
                "-c",
                "log.showSignature=false",
            ]);
            let output =
                git.args(args).current_dir(&self.root).stdin(Stdio::null()).output().ok()?;
            output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
        };
        let status = git(&["-c", "color.status=false", "status", "--short", "--branch"])?;
        let mut lines = status.lines();
        let mut state = format!("Branch: {}\n", lines.next()?.trim_start_matches("## "));
        state.extend(git(&["log", "-1", "--format=Last commit: %h %s"]));
        state.extend(lines.by_ref().take(STATUS_LINES).flat_map(|line| [line, "\n"]));
        state.extend(
            Some(lines.count())
                .filter(|&more| more > 0)
                .map(|more| format!("and {more} more: `git status`")),
        );
        Some(state)
    }
}

/// The same folder in the main worktree, if `root` is in a linked one.
fn in_main_worktree(root: &Path) -> Option<PathBuf> {
    let top = root.ancestors().find(|dir| dir.join(".git").exists())?;
    let link = fs::read_to_string(top.join(".git")).ok()?;
    let own = top.join(link.strip_prefix("gitdir:")?.trim());
    let common =
        own.join(fs::read_to_string(own.join("commondir")).ok()?.trim()).canonicalize().ok()?;
    // A bare repository has no main worktree.
    let main = if common.ends_with(".git") { common.parent()? } else { &common };
    Some(main.join(root.strip_prefix(top).ok()?))
}
