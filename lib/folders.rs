//! Where a project is, and where noloss keeps its files for it.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use noloss_engines::{Environment, Repository, SearchScope};
use noloss_ledger::Hash;
use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::{settings, text};

/// The private folder's name, at a project's root.
pub(crate) const PRIVATE: &str = ".noloss";
/// A folder that holds one of these is a project's root.
const MARKERS: &[&str] = &[settings::FILE, PRIVATE, ".git"];
const LEDGER: &str = "ledger.db";
const PROJECT_ID: &str = "project";

#[derive(Clone)]
pub(crate) struct Folders {
    /// The folder that the project was opened from. Relative paths start here.
    pub(crate) here: PathBuf,
    /// The nearest folder, from here up, that has settings, a ledger or a git checkout; else `here`.
    pub(crate) root: PathBuf,
    /// The root's twin in the main git worktree. It is the same for all of a project's worktrees.
    pub(crate) main_root: PathBuf,
    /// The git repository that the project is in.
    pub(crate) repository: Option<Repository>,
    /// Whether anything marks the root as a project's.
    pub(crate) is_project: bool,
    /// The user's home folder.
    pub(crate) home: Option<PathBuf>,
    /// Whether to leave no file in a folder that is not a project.
    is_guest: bool,
    /// What belongs to the user, not to a project. There is none without a home.
    user: Option<PathBuf>,
}

impl Folders {
    pub(crate) fn around(here: PathBuf, environment: &Environment) -> Self {
        let home = noloss_platform::home_folder(environment);
        let home = home.and_then(|home| noloss_platform::real_path(&home).ok());
        // A ledger or a checkout of dotfiles at home must not make one project of all below it.
        let is_root = |dir: &&Path| {
            let has = |name| dir.join(name).exists();
            if Some(*dir) == home.as_deref() {
                has(settings::FILE)
            } else {
                MARKERS.iter().copied().any(has)
            }
        };
        let marked = here.ancestors().find(is_root).map(Path::to_owned);
        let (is_project, root) = (marked.is_some(), marked.unwrap_or_else(|| here.clone()));
        let main_root = Checkout::around(&root).and_then(|checkout| checkout.in_main_worktree());
        let main_root = main_root.unwrap_or_else(|| root.clone());
        let user = noloss_platform::data_folder(environment).map(|data| data.join("noloss"));
        let repository = Checkout::around(&root).and_then(|it| it.repository(home.as_deref()));
        Self { here, root, main_root, repository, is_project, home, is_guest: false, user }
    }

    /// The folders whose conversations are the project's.
    pub(crate) fn scope(&self) -> SearchScope {
        let worktrees = Checkout::around(&self.root).map(|it| it.in_linked_worktrees());
        let roots = worktrees.iter().flatten().chain([&self.main_root, &self.here]);
        roots.fold(self.scope_of(&self.root), |scope, root| self.widen(scope, root))
    }

    /// A folder and its subfolders, without nested projects.
    pub(crate) fn scope_of(&self, folder: &Path) -> SearchScope {
        self.widen(SearchScope::default().without_nested(MARKERS), folder)
    }

    /// Adds a folder and its subfolders. The home folder is no project of all below it, nor is one above.
    pub(crate) fn widen(&self, scope: SearchScope, folder: &Path) -> SearchScope {
        let holds_home = self.home.as_ref().is_some_and(|home| home.starts_with(folder));
        if holds_home || folder.parent().is_none() {
            scope.with_folder(folder)
        } else {
            scope.with_tree(folder)
        }
    }

    /// The same, leaving no file in a folder that is not a project.
    pub(crate) fn as_guest(&self) -> Result<Self> {
        if !self.is_project && !self.main_root.join(PRIVATE).exists() {
            self.user()?;
        }
        Ok(Self { is_guest: true, ..self.clone() })
    }

    /// Where the ledger and bundles are: at the root, unless a guest began them with the user's data.
    pub(crate) fn private(&self) -> PathBuf {
        let (at_root, name) =
            (self.main_root.join(PRIVATE), format!("{:.16}", digest(&self.main_root)));
        let with_user = self.user.as_ref().map(|user| user.join("folders").join(name));
        let is_used = |it: &PathBuf| it.exists() || (self.is_guest && !self.is_project);
        with_user.filter(|it| !at_root.exists() && is_used(it)).unwrap_or(at_root)
    }

    pub(crate) fn user(&self) -> Result<&Path> {
        self.user.as_deref().ok_or(Error::NoHome)
    }

    pub(crate) fn default_ledger(&self) -> PathBuf {
        self.private().join(LEDGER)
    }

    /// The private folder, made if need be. It ignores itself, so the user's own files stay as they are.
    pub(crate) fn make_private(&self) -> Result<PathBuf> {
        let private = self.private();
        let ignore = private.join(".gitignore");
        if !ignore.exists() {
            let made = noloss_platform::create_private_folder(&private);
            made.and_then(|()| fs::write(ignore, "*\n")).map_err(Error::writing(&private))?;
        }
        Ok(private)
    }

    /// The id that keeps this project's threads apart in a shared ledger, if it has one yet.
    pub(crate) fn stored_id(&self) -> Result<Option<String>> {
        let path = self.private().join(PROJECT_ID);
        let id = path.exists().then(|| text::read_file(&path, text::MAX_FILE_BYTES)).transpose()?;
        Ok(id.map(|id| id.trim().to_owned()))
    }

    /// Stores a new id, unless another process gets there first, and gives the one that holds.
    pub(crate) fn make_id(&self) -> Result<String> {
        let path = self.make_private()?.join(PROJECT_ID);
        let failed = Error::writing(&path);
        let mut file = NamedTempFile::new_in(self.private()).map_err(&failed)?;
        let id = ulid::Ulid::generate().to_string();
        writeln!(file, "{id}").and_then(|()| file.as_file().sync_all()).map_err(&failed)?;
        match file.persist_noclobber(&path) {
            Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(failed(lost.error)),
            _ => Ok(self.stored_id()?.unwrap_or(id)),
        }
    }

    /// Whether a folder is this project's root, in any of its worktrees.
    pub(crate) fn is_own_root(&self, folder: &Path) -> bool {
        let in_main = || Checkout::around(folder)?.in_main_worktree();
        folder == self.root
            || folder == self.main_root
            || in_main().as_ref() == Some(&self.main_root)
    }
}

/// A file name that stands for a path.
pub(crate) fn digest(path: &Path) -> Hash {
    Hash::of(path.as_os_str().as_encoded_bytes())
}
