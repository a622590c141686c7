//! Where a thread's work is: the folder in which its successor starts, and whose state its seed shows.

use std::cmp::Reverse;
use std::path::PathBuf;

use noloss_engines::{Conversation, EngineRef};
use noloss_handoff::Handoff;

use super::describe::candidates;
use crate::call::Call;
use crate::error::Result;
use crate::folders::Folders;
use crate::frontend::Candidate;
use crate::git::Checkout;
use crate::project::Project;

/// Where a thread's work is.
pub(crate) struct Workplace {
    /// That folder, and the project around it.
    pub(crate) folders: Folders,
    /// Where the conversation last worked, if that can't be used and the caller's folder stands in.
    lost: Option<PathBuf>,
}

impl Project {
    /// The conversation in which a handoff's thread was last active, if its transcript can be found.
    pub fn last_conversation(&self, handoff: &Handoff) -> Result<Option<Candidate>> {
        self.call(|call| {
            let Some(last) = call.last_conversation(&handoff.thread)? else { return Ok(None) };
            let folder = call.folder_on_disk(&last);
            let found = candidates(&[last], 0, call.ledger_if_any()?).pop();
            Ok(found.map(|found| Candidate { folder, ..found }))
        })
    }
}

impl Call<'_> {
    pub(crate) fn workplace(&self, thread: &str) -> Result<Workplace> {
        let Project { folders, environment, .. } = self.project;
        let last = self.last_conversation(thread)?;
        let Some((folder, last)) = last.and_then(|it| Some((self.folder_on_disk(&it)?, it))) else {
            return Ok(Workplace { folders: folders.clone(), lost: None });
        };
        // A transcript that came from elsewhere must not choose where an engine gets to work.
        let is_usable = folder.is_dir()
            && (folders.scope().contains(&folder)
                || matches!(self.find_session(&last.engine, &last.session), Ok(Some(own)) if own.path == last.path));
        Ok(match is_usable {
            true => Workplace { folders: Folders::around(folder, environment), lost: None },
            false => Workplace { folders: folders.clone(), lost: Some(folder) },
        })
    }

    /// What a seed says of the working copy.
    pub(crate) fn git_state(&self, Workplace { folders, lost }: &Workplace) -> Option<String> {
        let state =
            Checkout::around(&folders.root).and_then(|it| it.state(&self.project.environment));
        let Some(lost) = lost else { return state };
        let fate = if lost.is_dir() { "is outside this project" } else { "doesn't exist here" };
        let (lost, here) = (lost.display(), folders.here.display());
        let warning = format!(
            "The conversation worked in {lost}, which {fate}. You are in {here}, which may lack that work."
        );
        Some(state.map_or_else(|| warning.clone(), |state| format!("{warning}\n{state}")))
    }

    /// The root of the worktree in which a conversation works, or else the caller's.
    pub(crate) fn root_of(&self, conversation: &Conversation) -> PathBuf {
        let Project { folders, environment, .. } = self.project;
        let around = self.folder_on_disk(conversation).filter(|it| it.is_dir());
        let root = around.map(|folder| Folders::around(folder, environment).root);
        root.filter(|root| folders.is_own_root(root)).unwrap_or_else(|| folders.root.clone())
    }

    /// Whether the thread's work has gone on in another worktree than this conversation's.
    pub(crate) fn has_moved_from(&self, thread: &str, conversation: &Conversation) -> Result<bool> {
        let last = self.last_conversation(thread)?;
        Ok(last.is_some_and(|last| self.root_of(&last) != self.root_of(conversation)))
    }

    /// Where a handoff's successor starts. Some engines resume a conversation only where it began.
    pub(crate) fn starting_place(&self, handoff: &Handoff, engine: &EngineRef) -> Result<Folders> {
        let work = self.workplace(&handoff.thread)?.folders;
        let Some(session) = &handoff.resumes else { return Ok(work) };
        let began = self.find_session(engine, session)?.and_then(|it| it.cwd);
        let began = began.filter(|it| it.is_dir());
        let began = began.map(|folder| Folders::around(folder, &self.project.environment));
        Ok(began.filter(|began| began.root == work.root).unwrap_or(work))
    }

    /// An engine may have recorded the folder in another Unicode form than the disk has.
    fn folder_on_disk(&self, conversation: &Conversation) -> Option<PathBuf> {
        let recorded = conversation.working_folder()?;
        let on_disk = (!recorded.exists()).then(|| self.project.folders.scope().locate(recorded));
        Some(on_disk.flatten().unwrap_or_else(|| recorded.to_owned()))
    }

    /// One that can't be read is passed over: importing it is what reports that.
    fn last_conversation(&self, thread: &str) -> Result<Option<Conversation>> {
        let mut joined = self.ledger_if_any()?.joined_to(thread)?;
        joined.sort_by_key(|it| Reverse(it.active));
        Ok(joined.iter().find_map(|it| {
            let engine = self.project.engines.get(&it.engine).filter(|engine| engine.has_ids())?;
            engine.reopen(&it.session, &it.path).ok()?
        }))
    }
}
