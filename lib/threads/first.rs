//! The thread that takes a project's notes before it has any conversation.
//!
//! That is `main`. Where several projects share one SQLite file, `main` belongs to the first that
//! writes to it, and each of the others gets a thread named after its folder. PostgreSQL keeps
//! projects apart by itself.

use std::path::Path;

use noloss_ledger::{Ledger, Owner};

use crate::call::Call;
use crate::error::Result;
use crate::folders::digest;
use crate::store::Store;

pub(super) const MAIN: &str = "main";
const NAME_CHARS: usize = 40;

impl Call<'_> {
    /// Its name. It need not exist yet.
    pub(super) fn first_thread(&self, ledger: &Ledger) -> Result<String> {
        // A plain folder in which no engine has worked is no project: a script may run anywhere.
        let is_project =
            || Ok(self.project.folders.is_project || !self.conversations(None)?.is_empty());
        self.first_thread_if(ledger, is_project)
    }

    /// The same for a conversation to join, which makes a project of any folder.
    pub(super) fn first_thread_for_conversation(&self, ledger: &Ledger) -> Result<String> {
        self.first_thread_if(ledger, || Ok(true))
    }

    fn first_thread_if(
        &self,
        ledger: &Ledger,
        is_project: impl FnOnce() -> Result<bool>,
    ) -> Result<String> {
        if !self.may_share_ledger() {
            return Ok(MAIN.to_owned());
        }
        let own = self.own_name(ledger)?;
        let needs_own = ledger.find_thread(&own)?.is_some()
            || (self.is_anothers(ledger, MAIN)? && is_project()?);
        Ok(if needs_own { own } else { MAIN.to_owned() })
    }

    /// The same for writing to: from now on it is this project's.
    pub(super) fn claim_first_thread(&self) -> Result<String> {
        let (ledger, folders) = (self.ledger()?, &self.project.folders);
        if !self.may_share_ledger() {
            return Ok(MAIN.to_owned());
        }
        let name = self.first_thread(ledger)?;
        if ledger.owners()?.contains_key(&name) {
            return Ok(name);
        }
        let project = match self.project_name()? {
            None if folders.is_project => Some(folders.make_id()?),
            name => name,
        };
        // Asked again under the lock: another project may have claimed `main` meanwhile.
        let transaction = ledger.transaction()?;
        let name = self.first_thread(ledger)?;
        ledger.claim_for(&name, &Owner { project, folder: folders.main_root.clone() })?;
        transaction.commit()?;
        Ok(name)
    }

    fn may_share_ledger(&self) -> bool {
        matches!(self.project.store(), Store::File(_))
    }

    fn is_anothers(&self, ledger: &Ledger, thread: &str) -> Result<bool> {
        let is_own = |folder: &Path| self.project.folders.is_own_root(folder);
        if let Some(owner) = ledger.owners()?.get(thread) {
            return Ok(!self.is_owner(owner)?);
        }
        // A folder that is gone may be this project's, before a move.
        let mut joined = ledger.conversations()?.into_iter().filter(|(name, _)| name == thread);
        Ok(joined.any(|(_, joined)| joined.folder.exists() && !is_own(&joined.folder)))
    }

    /// The thread that this project has claimed beside `main`, else a name such as `shop-1a2b3c`.
    fn own_name(&self, ledger: &Ledger) -> Result<String> {
        for (thread, owner) in ledger.owners()? {
            if thread != MAIN && self.is_owner(&owner)? {
                return Ok(thread);
            }
        }
        let root = &self.project.folders.main_root;
        let folder = root.file_name().unwrap_or_default().to_string_lossy();
        let letters = folder.chars().filter(|c| c.is_alphanumeric()).take(NAME_CHARS);
        let stem = Some(String::from_iter(letters)).filter(|stem| !stem.is_empty());
        Ok(format!("{}-{:.6}", stem.as_deref().unwrap_or("project"), digest(root)))
    }

    /// The id survives a move of the folder, and the folder serves a project that has no id.
    fn is_owner(&self, Owner { project, folder }: &Owner) -> Result<bool> {
        let is_same_name = project.is_some() && *project == self.project_name()?;
        Ok(is_same_name || self.project.folders.is_own_root(folder))
    }
}
