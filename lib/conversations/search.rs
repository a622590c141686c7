//! All of a project's conversations: in which folders and under which accounts they are looked for.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use noloss_engines::{Conversation, EngineRef, Environment, SearchScope};
use noloss_ledger::ConversationRecord;
use once_cell::unsync::OnceCell;

use super::is_record_of;
use crate::call::Call;
use crate::error::Result;
use crate::folders::Folders;
use crate::frontend::Remark;

/// What a call remembers from one search to the next.
#[derive(Default)]
pub(crate) struct Search {
    homes: OnceCell<Vec<(EngineRef, PathBuf)>>,
    /// Each engine's conversations, while a search is not to be repeated.
    found: RefCell<Option<HashMap<EngineRef, Vec<Conversation>>>>,
}

impl Call<'_> {
    /// The project's conversations with one engine or with all, newest first.
    pub(crate) fn conversations(&self, only: Option<&EngineRef>) -> Result<Vec<Conversation>> {
        // A mistake in the settings is no one engine's fault.
        self.listed_homes()?;
        let joined = self.joined()?;
        let (scope, mut found) = (self.scope(&joined), Vec::new());
        for engine in self.engines_or(only) {
            let known = self.search.found.borrow().as_ref().and_then(|it| it.get(engine).cloned());
            match known.map_or_else(|| self.in_all_accounts(engine, &scope, &joined), Ok) {
                Ok(more) => {
                    if let Some(known) = &mut *self.search.found.borrow_mut() {
                        known.insert(engine.clone(), more.clone());
                    }
                    found.extend(more);
                }
                // One engine's broken files must not keep the others' users from their work.
                Err(cause) if only.is_none() => {
                    self.remark(Remark::EngineSkipped { engine: engine.title(), cause: &cause });
                }
                Err(error) => return Err(error),
            }
        }
        found.sort_by_key(|conversation| Reverse(conversation.updated));
        Ok(found)
    }

    /// Runs `work`, which waits for nothing, with one search of each engine's files at most.
    pub(crate) fn searching_once<T>(&self, work: impl FnOnce() -> T) -> T {
        self.search.found.replace(Some(HashMap::new()));
        let result = work();
        self.search.found.take();
        result
    }

    /// The conversation that has this whole id, in whichever folder and account.
    pub(crate) fn find_session(
        &self,
        engine: &EngineRef,
        session: &str,
    ) -> Result<Option<Conversation>> {
        if let Some(found) = engine.find_session(&self.project.environment, session)? {
            return Ok(Some(found));
        }
        for account in self.other_accounts(engine, &self.joined()?, &[])? {
            if let Some(found) = engine.find_session(&account, session)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    pub(super) fn engines_or(&self, only: Option<&EngineRef>) -> impl Iterator<Item = &EngineRef> {
        self.project.engines.iter().filter(move |engine| only.is_none_or(|only| only == *engine))
    }

    fn in_all_accounts(
        &self,
        engine: &EngineRef,
        scope: &SearchScope,
        joined: &[ConversationRecord],
    ) -> Result<Vec<Conversation>> {
        let mut found = engine.find(&self.project.environment, scope)?;
        let accounts = self.other_accounts(engine, joined, &found)?;
        if accounts.is_empty() {
            return Ok(found);
        }
        for account in accounts {
            found.extend(engine.find(&account, scope)?);
        }
        Ok(Conversation::without_copies(found))
    }

    /// The accounts that the settings list, and those of imported conversations that are not `found`.
    fn other_accounts(
        &self,
        engine: &EngineRef,
        joined: &[ConversationRecord],
        found: &[Conversation],
    ) -> Result<Vec<Environment>> {
        let Some(transcripts) = engine.transcripts() else { return Ok(Vec::new()) };
        let listed = self.listed_homes()?.iter().filter(|(owner, _)| owner == engine);
        let mut homes = BTreeSet::from_iter(listed.map(|(_, home)| home.clone()));
        let missing = joined.iter().filter(|known| {
            known.engine == engine.name() && !found.iter().any(|it| is_record_of(known, it))
        });
        homes.extend(
            missing.filter_map(|known| transcripts.home_of(&known.path)).map(Path::to_owned),
        );
        for searched in found.iter().filter_map(|it| transcripts.home_of(&it.path)) {
            homes.remove(searched);
        }
        Ok(homes
            .iter()
            .filter_map(|home| engine.account(&self.project.environment, home))
            .collect())
    }

    /// The homes in the settings. Each path starts at the user's home or at the project's root.
    fn listed_homes(&self) -> Result<&Vec<(EngineRef, PathBuf)>> {
        self.search.homes.get_or_try_init(|| {
            let (root, environment) = (&self.project.folders.root, &self.project.environment);
            let setting = self.trusted_or_skipped("homes", &self.settings()?.homes);
            let mut listed = Vec::new();
            for (name, paths) in setting.into_iter().flatten() {
                for path in paths {
                    let folder = root.join(noloss_platform::expand_home(path, environment));
                    listed.push((self.project.engine(name)?.clone(), folder));
                }
            }
            Ok(listed)
        })
    }

    /// The conversations that this project has imported, under its present name or an earlier one.
    fn joined(&self) -> Result<Vec<ConversationRecord>> {
        let joined = self.ledger_if_any()?.conversations()?.into_iter().map(|(_, it)| it);
        Ok(joined.filter(|it| self.is_or_was_own_root(&it.folder)).collect())
    }

    /// A project's own ledger knows it by the names that it, or its removed worktrees, once had.
    pub(crate) fn is_or_was_own_root(&self, folder: &Path) -> bool {
        self.project.folders.is_own_root(folder) || self.project.db.is_none() && !folder.exists()
    }

    fn scope(&self, joined: &[ConversationRecord]) -> SearchScope {
        let Some(named) = &self.project.conversations_of else {
            let folders = &self.project.folders;
            let known = BTreeSet::from_iter(joined.iter().map(|it| &*it.folder));
            return known.into_iter().fold(folders.scope(), |scope, it| folders.widen(scope, it));
        };
        let folders = Folders::around(named.clone(), &self.project.environment);
        if folders.root == *named { folders.scope() } else { folders.scope_of(named) }
    }
}
