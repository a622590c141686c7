//! Adding noloss's hooks and tools to an engine's settings, and taking them out.

use std::path::{Path, PathBuf};

use noloss_engines::{Addition, Edit, EngineRef, Invocation, Scope, Setup, SetupError};

use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::project::Project;
use crate::store::Store;

/// Whose settings to change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InstallTarget {
    /// The engine.
    pub engine: EngineRef,
    /// Which of its settings.
    pub scope: Scope,
    /// Only say what would change.
    pub dry_run: bool,
}

impl InstallTarget {
    /// These settings of this engine.
    pub fn new(engine: EngineRef, scope: Scope) -> Self {
        Self { engine, scope, dry_run: false }
    }
}

/// What was changed in an engine's settings.
#[non_exhaustive]
pub struct SettingsChange {
    /// Each file, and what it gained or lost.
    pub edits: Vec<Edit>,
    /// What the user has yet to do.
    pub remaining: Vec<Remaining>,
}

/// Something about an engine's hooks that only the user can mend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remaining {
    /// The engine runs them only after this step, in its own words.
    Approval(String),
    /// An engine that is started in this folder doesn't read the project's settings.
    NotReadHere,
    /// The hooks are in these other settings too.
    AlsoIn(Scope),
    /// A hook or a server that the user edited is still in this file.
    Edited(PathBuf),
}

impl Project {
    /// Adds hooks, the MCP server or both, which run the noloss program at `executable`, in each of
    /// the project's git worktrees.
    pub fn install(
        &self,
        target: &InstallTarget,
        additions: &[Addition],
        executable: &Path,
    ) -> Result<SettingsChange> {
        let noloss = Invocation::new(executable, self.db_for_settings()?, &self.environment)?;
        let edits = self.change_each_worktree(target, |setup| setup.install(additions, &noloss))?;
        let setup = self.setup(&target.engine, target.scope)?;
        let approvals = match target.dry_run {
            true => Vec::new(),
            false => setup.pending_approvals().unwrap_or_else(|error| vec![error.to_string()]),
        };
        let mut remaining = Vec::from_iter(approvals.into_iter().map(Remaining::Approval));
        remaining.extend(setup.misses(&self.folders.here).then_some(Remaining::NotReadHere));
        Ok(SettingsChange { edits, remaining })
    }

    /// Takes out what [`Project::install`] added. The ledger stays.
    pub fn uninstall(&self, target: &InstallTarget) -> Result<SettingsChange> {
        let setup = self.setup(&target.engine, target.scope)?;
        let (edits, mut remaining) =
            (self.change_each_worktree(target, |setup| setup.uninstall())?, Vec::new());
        for &scope in Scope::ALL {
            let other = self.setup(&target.engine, scope)?;
            let is_other = other.scope == scope && scope != setup.scope;
            let found = other.inspect(Addition::Hooks).ok().flatten().filter(|_| is_other);
            if found.is_some_and(|found| edits.iter().all(|edit| edit.path != found.path)) {
                remaining.push(Remaining::AlsoIn(scope));
            }
        }
        for &addition in Addition::ALL.iter().filter(|_| !target.dry_run) {
            let edited = setup.inspect(addition)?.map(|kept| Remaining::Edited(kept.path));
            remaining.extend(edited.filter(|edited| !remaining.contains(edited)));
        }
        Ok(SettingsChange { edits, remaining })
    }

    /// The engines that take hooks, and whose program is on the `PATH`.
    pub fn installed_engines(&self) -> impl Iterator<Item = &EngineRef> {
        self.engines.iter().filter(|it| it.hooks().is_some() && it.is_installed(&self.environment))
    }

    pub(super) fn setup<'a>(&'a self, engine: &'a EngineRef, scope: Scope) -> Result<Setup<'a>> {
        let setup = Setup::new(engine, scope, &self.folders.root, &self.environment)?;
        Ok(setup.in_repository(self.folders.repository.as_ref()))
    }

    /// Where an installation goes unless the user says: the engine's personal settings for this
    /// project if it has any, unless the hooks are in the shared ones already.
    pub fn default_scope(&self, engine: &EngineRef) -> Result<Scope> {
        let (local, shared) =
            (self.setup(engine, Scope::Local)?, self.setup(engine, Scope::Project)?);
        let has_hooks =
            |setup: Setup<'_>| setup.inspect(Addition::Hooks).is_ok_and(|it| it.is_some());
        Ok(if has_hooks(shared) && !has_hooks(local) { shared.scope } else { local.scope })
    }

    /// Makes a change in every worktree, or in none if a file in any can't be used.
    fn change_each_worktree(
        &self,
        target: &InstallTarget,
        change: impl Fn(&Setup<'_>) -> Result<Vec<Edit>, SetupError>,
    ) -> Result<Vec<Edit>> {
        let (own, mut edits) = (self.setup(&target.engine, target.scope)?, Vec::<Edit>::new());
        let linked = Checkout::around(&self.folders.root).map(|it| it.in_linked_worktrees());
        let main = self.folders.repository.as_ref().map(|repository| &repository.main_project);
        let roots = [&self.folders.root].into_iter().chain(main).chain(linked.iter().flatten());
        for root in roots.filter(|root| root.is_dir()) {
            let mut setup = own;
            setup.project = root;
            for edit in change(&setup)? {
                match edits.iter_mut().find(|known| known.path == edit.path) {
                    // Worktrees share some files, and one of them may need a file to stay as it is.
                    Some(known) if edit.entries.is_empty() => *known = edit,
                    Some(_) => {}
                    None => edits.push(edit),
                }
            }
        }
        edits.retain(|edit| !edit.entries.is_empty());
        if !target.dry_run {
            edits.iter().try_for_each(Edit::apply)?;
        }
        Ok(edits)
    }

    /// The ledger, as it must be written to hold in any folder.
    fn db_for_settings(&self) -> Result<Option<String>> {
        match self.store() {
            Store::Default(_) => Ok(None),
            Store::File(path) => Ok(Some(path.display().to_string())),
            Store::Postgres(url) => {
                let (_, place) = url.split_once("://").ok_or(Error::NotAUrl)?;
                let login = place.rsplit_once('@').map_or("", |(login, _)| login);
                match login.contains(':') || place.contains("password=") {
                    true => Err(Error::PasswordInSettings),
                    false => Ok(Some(url)),
                }
            }
        }
    }
}
