//! What git says of a checkout.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use jiff::Timestamp;
use noloss_engines::{Environment, Repository};

/// How many lines of `git status` a seed shows.
const STATUS_LINES: usize = 30;

/// A folder inside a git checkout.
pub(crate) struct Checkout<'a> {
    folder: &'a Path,
    top: &'a Path,
}

impl<'a> Checkout<'a> {
    pub(crate) fn around(folder: &'a Path) -> Option<Self> {
        let top = folder.ancestors().find(|dir| dir.join(".git").exists())?;
        Some(Self { folder, top })
    }

    /// The same folder in the main worktree, if this is a linked one.
    pub(crate) fn in_main_worktree(&self) -> Option<PathBuf> {
        let common = self.shared_by_link()?;
        // A bare repository has no main worktree.
        self.twin_in(if common.ends_with(".git") { common.parent()? } else { &common })
    }

    /// The same folder in each linked worktree that git knows, be it gone from the disk.
    pub(crate) fn in_linked_worktrees(&self) -> Vec<PathBuf> {
        let common = self.shared_by_link().unwrap_or_else(|| self.top.join(".git"));
        let records = common.join("worktrees").read_dir().into_iter().flatten().flatten();
        let twin = |record: fs::DirEntry| {
            let link =
                record.path().join(fs::read_to_string(record.path().join("gitdir")).ok()?.trim());
            let top = link.parent()?;
            self.twin_in(&noloss_platform::real_path(top).unwrap_or_else(|_| top.to_owned()))
        };
        records.filter_map(twin).collect()
    }

    /// Its repository, unless that is the home folder. If it is bare, this worktree stands in for the main one.
    pub(crate) fn repository(&self, home: Option<&Path>) -> Option<Repository> {
        let shared = self.shared_by_link();
        let main = shared.as_deref().filter(|it| it.ends_with(".git")).and_then(Path::parent);
        let main_top = Some(main.unwrap_or(self.top)).filter(|&top| Some(top) != home)?.to_owned();
        let git_folder =
            shared.or_else(|| self.own_by_link()).unwrap_or_else(|| self.top.join(".git"));
        Some(Repository { main_project: self.twin_in(&main_top)?, main_top, git_folder })
    }

    /// The git folder that all worktrees share, if this is a linked one.
    fn shared_by_link(&self) -> Option<PathBuf> {
        let own = self.own_by_link()?;
        let common = fs::read_to_string(own.join("commondir")).ok()?;
        noloss_platform::real_path(&own.join(common.trim())).ok()
    }

    /// Its git folder, if `.git` is a file that names one, as in a linked worktree or a submodule.
    fn own_by_link(&self) -> Option<PathBuf> {
        let link = fs::read_to_string(self.top.join(".git")).ok()?;
        Some(self.top.join(link.strip_prefix("gitdir:")?.trim()))
    }

    fn twin_in(&self, top: &Path) -> Option<PathBuf> {
        Some(
            top.components().chain(self.folder.strip_prefix(self.top).ok()?.components()).collect(),
        )
    }

    /// The branch, the last commit and what is uncommitted.
    pub(crate) fn state(&self, environment: &Environment) -> Option<String> {
        let plain = ["-c", "color.status=false", "-c", "core.quotePath=false"];
        let status = [plain.as_slice(), &["status", "--short", "--branch"]].concat();
        let status = self.git(&status, environment)?;
        let mut lines = status.lines();
        let mut state = format!("Branch: {}\n", lines.next()?.trim_start_matches("## "));
        state.extend(self.git(&["log", "-1", "--format=Last commit: %h %s"], environment));
        state.extend(lines.by_ref().take(STATUS_LINES).flat_map(|line| [line, "\n"]));
        if let more @ 1.. = lines.count() {
            state.push_str(&format!("and {more} more: `git status`"));
        }
        Some(state)
    }

    /// The index entries of the files that match, a line each, which change when the files do.
    pub(crate) fn tracked(&self, patterns: &[&str], environment: &Environment) -> Option<String> {
        let entries =
            self.git(&[&["ls-files", "--stage", "--"], patterns].concat(), environment)?;
        (!entries.is_empty()).then_some(entries)
    }

    /// The folder's files, tracked or not, but for those that are ignored.
    pub(crate) fn files(&self, environment: &Environment) -> Option<Vec<String>> {
        let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        Some(self.git(&list, environment)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The folder's files that a commit has deleted after `since`, or whose deletion is uncommitted.
    pub(crate) fn deleted(&self, since: Timestamp, environment: &Environment) -> BTreeSet<String> {
        let since = format!("--since={since:.0}");
        let names = ["--diff-filter=D", "--no-renames", "--relative", "--name-only", "-z"];
        let lists = [["log", "--format=", &since].as_slice(), &["diff-index", "HEAD"]]
            .map(|command| self.git(&[command, &names].concat(), environment).unwrap_or_default());
        lists.iter().flat_map(|list| list.split_terminator('\0')).map(str::to_owned).collect()
    }

    fn git(&self, args: &[&str], environment: &Environment) -> Option<String> {
        let program = noloss_platform::find_program("git", self.folder, environment)?;
        let mut git = noloss_platform::command(&program, self.folder, environment);
        // A checkout's own configuration could name a program for either.
        let safely = ["-c", "core.fsmonitor=false", "-c", "log.showSignature=false"];
        git.arg("--no-optional-locks").args(safely).args(args).stdin(Stdio::null());
        let output = git.output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
