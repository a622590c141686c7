//! Which of a project's conversations is meant, when none is named.

use std::path::Path;

use jiff::SignedDuration;
use noloss_engines::{Conversation, Driver, EngineRef};
use noloss_handoff::find_handoff;

use super::describe::{began_from, candidates};
use crate::call::Call;
use crate::error::{Error, Result};
use crate::folders::Folders;
use crate::frontend::{Choice, Remark};

/// Conversations that were active within this long of the newest could be the one that is meant.
const RIVALS_WITHIN: SignedDuration = SignedDuration::from_mins(30);
/// A conversation that had been idle for this long is not what later work is about.
pub(crate) const ABANDONED_AFTER: SignedDuration = SignedDuration::from_hours(24);

impl Call<'_> {
    /// The conversations that work nearest to the caller, newest first.
    pub(crate) fn nearest_conversations(
        &self,
        only: Option<&EngineRef>,
    ) -> Result<Vec<Conversation>> {
        Ok(self.nearest(self.conversations(only)?))
    }

    /// Those in the caller's subfolder, else in its linked worktree, else anywhere in the project.
    /// One that has left for another project comes last.
    fn nearest(&self, mut found: Vec<Conversation>) -> Vec<Conversation> {
        let folders = &self.project.folders;
        if self.project.conversations_of.is_some() || found.len() < 2 {
            return found;
        }
        let scope = folders.scope();
        prefer(&mut found, |it| {
            let elsewhere = it.working_folder().filter(|it| !scope.contains(it) && it.exists());
            elsewhere.is_none_or(|it| {
                !Folders::around(it.to_owned(), &self.project.environment).is_project
            })
        });
        let works_in = |folder: &Path| {
            let near = folders.scope_of(folder);
            move |it: &Conversation| it.working_folder().is_some_and(|it| near.contains(it))
        };
        if folders.root != folders.main_root {
            prefer(&mut found, works_in(&folders.root));
        }
        if folders.here != folders.root {
            let (is_near, newest) = (works_in(&folders.here), found[0].updated);
            prefer(&mut found, |it| {
                is_near(it) && newest.duration_since(it.updated) < ABANDONED_AFTER
            });
        }
        found
    }

    /// A program's conversation yields to a person's, unless it is a successor of ours.
    pub(crate) fn likely(&self, found: Vec<Conversation>) -> Vec<Conversation> {
        let mut found = self.nearest(found);
        if found.len() > 1 {
            prefer(&mut found, |it| {
                it.driver == Driver::Person || self.seeded_thread(it).is_some()
            });
        }
        found
    }

    /// The likeliest of `found`, which is newest first. If it has rivals, a person is asked.
    pub(super) fn pick(&self, found: Vec<Conversation>) -> Result<Option<Conversation>> {
        let mut likely = self.likely(found.clone());
        let Some(first) = likely.first() else { return Ok(None) };
        let ledger = self.ledger_if_any()?;
        let recent =
            likely.partition_point(|it| first.updated.duration_since(it.updated) < RIVALS_WITHIN);
        let rivals = self.newest_of_each_thread(&likely[..recent])?;
        if rivals.len() > 1 {
            let others = found.iter().filter(|it| !rivals.contains(it));
            let mut offered = Vec::from_iter(rivals.iter().chain(others).cloned());
            let live = rivals.partition_point(|it| self.is_live(it));
            let mut shown = candidates(&offered, rivals.len(), ledger);
            match self.project.frontend.choose(&shown) {
                Choice::Chosen(index) if index < offered.len() => {
                    return Ok(Some(offered.swap_remove(index)));
                }
                Choice::NobodyToAsk if live > 1 => {
                    shown.truncate(live);
                    return Err(Error::SeveralLive(shown));
                }
                Choice::NobodyToAsk => self.remark(Remark::TookNewest(rivals.len())),
                _ => return Err(Error::NoneChosen),
            }
        }
        let newer = found.partition_point(|it| it.updated > first.updated);
        if let [newest] = &candidates(&found[..newer.min(1)], 0, ledger)[..] {
            self.remark(Remark::PassedOver(newest));
        }
        Ok(Some(likely.swap_remove(0)))
    }

    /// A conversation and its successor are one line of work, so there is nothing to choose.
    fn newest_of_each_thread(&self, found: &[Conversation]) -> Result<Vec<Conversation>> {
        let (ledger, mut threads, mut newest) = (self.ledger_if_any()?, Vec::new(), Vec::new());
        for each in found {
            let joined = ledger.conversation(each.engine.name(), &each.session)?;
            let thread = joined.map(|(thread, ..)| thread).or_else(|| self.seeded_thread(each));
            if thread.is_none() || !threads.contains(&thread) {
                threads.push(thread);
                newest.push(each.clone());
            }
        }
        Ok(newest)
    }

    /// The thread of the handoff that a conversation began from, if this ledger has that handoff.
    fn seeded_thread(&self, conversation: &Conversation) -> Option<String> {
        let handoff = began_from(conversation)?.to_string();
        Some(find_handoff(self.ledger_if_any().ok()?, &handoff).ok()??.thread)
    }
}

/// Keeps the preferred ones, if there are any.
fn prefer(found: &mut Vec<Conversation>, is_preferred: impl Fn(&Conversation) -> bool) {
    let (preferred, rest): (Vec<_>, _) = found.drain(..).partition(is_preferred);
    *found = if preferred.is_empty() { rest } else { preferred };
}
