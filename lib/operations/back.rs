//! Going back to one of a thread's earlier conversations, which then gets a catch-up.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::ControlFlow::Continue;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use noloss_engines::EngineRef;
use noloss_handoff::{Trigger, handoffs};
use noloss_ledger::{
    Body, By, ConversationRecord, Event, EventKind, ItemKind, Line, Order, Status,
};

use crate::call::Call;
use crate::error::{Error, Result};
use crate::frontend::{NotResumed, Remark};
use crate::git::Checkout;
use crate::threads::Purpose;

/// How many changed files a catch-up names.
const FILES_NAMED: usize = 40;
/// A file that a conversation wrote may be dated a little after the record of that.
const FILE_TIME_SLACK: SignedDuration = SignedDuration::from_secs(2);

/// Between which engines a handoff goes, and whether it resumes a conversation.
pub(crate) struct Destination {
    pub(crate) from: Option<String>,
    pub(crate) to: String,
    pub(crate) trigger: Trigger,
}

/// An engine's last work in one conversation, or outside any that noloss can read.
struct Activity {
    engine: String,
    session: Option<String>,
    at: Timestamp,
}

impl Call<'_> {
    /// Chooses the conversation to resume: the latest in the engine that is `named`, else the
    /// latest in another engine than the work is leaving.
    pub(crate) fn way_back(
        &self,
        thread: &str,
        named: Option<&str>,
        leaving: Option<String>,
    ) -> Result<Destination> {
        let named = named.map(|name| self.project.engine(name)).transpose()?;
        self.update_thread(thread, Purpose::Work)?;
        let activity = self.activity(thread)?;
        let from = leaving.or_else(|| Some(activity.first()?.engine.clone()));
        let conversations = || activity.iter().filter(|it| it.session.is_some());
        let earlier = match named {
            Some(engine) => conversations().find(|it| it.engine == engine.name()),
            None => match conversations().find(|it| Some(&it.engine) != from.as_ref()) {
                // The successor may have left no trace, or never have been started.
                None if conversations().count() > 1
                    || self.threads_handed_off()?.iter().any(|it| it == thread) =>
                {
                    conversations().take(2).last()
                }
                other => other,
            },
        };
        let engine = match (named, earlier) {
            (Some(engine), _) => engine,
            (None, Some(earlier)) => self.project.engine(&earlier.engine)?,
            (None, None) => return Err(Error::NoEarlierConversation(thread.to_owned())),
        };
        let trigger =
            self.returning(thread, engine, earlier.and_then(|it| it.session.as_deref()))?;
        Ok(Destination { from, to: engine.name().to_owned(), trigger })
    }

    /// The current thread, unless it has nothing to go back to, as when the user has opened a new
    /// conversation only to try the limit. Then it is the one that last changed engine here.
    pub(crate) fn thread_to_go_back_in(&self, current: String, to: Option<&str>) -> Result<String> {
        let (ledger, to) = (self.ledger()?, to.map(|name| self.project.engine(name)).transpose()?);
        let moved = self.threads_handed_off()?;
        let [only] = &ledger.joined_to(&current)?[..] else { return Ok(current) };
        if moved.contains(&current) || to.is_some_and(|to| to.name() != only.engine) {
            return Ok(current);
        }
        for thread in moved.into_iter().rev() {
            let is_here = |it: &ConversationRecord| self.project.folders.is_own_root(&it.folder);
            if ledger.joined_to(&thread)?.iter().any(is_here) {
                return Ok(thread);
            }
        }
        Ok(current)
    }

    /// The thread of each handoff to another engine, oldest first.
    fn threads_handed_off(&self) -> Result<Vec<String>> {
        let mut all = handoffs(self.ledger()?)?;
        all.retain(|it| it.status == Status::Accepted && it.from.as_ref() != Some(&it.to));
        Ok(all.into_iter().map(|it| it.thread).collect())
    }

    /// The trigger of a catch-up if the conversation can be resumed, and else of a whole seed.
    pub(super) fn returning(
        &self,
        thread: &str,
        engine: &EngineRef,
        session: Option<&str>,
    ) -> Result<Trigger> {
        let cause = match session {
            None => NotResumed::NoConversation,
            Some(_) if !engine.can_resume() => NotResumed::Unsupported,
            Some(session) => match self.find_session(engine, session)? {
                None => NotResumed::Gone,
                // Every path that it remembers would lead to files that lack the work.
                Some(found) if self.has_moved_from(thread, &found)? => NotResumed::OtherWorktree,
                Some(_) => return self.resuming(thread, engine, session),
            },
        };
        self.remark(Remark::NotResumed { engine: engine.title(), cause });
        Ok(Trigger::Request)
    }

    /// The trigger of a catch-up for this conversation, with the files that changed while it was away.
    pub(crate) fn resuming(
        &self,
        thread: &str,
        engine: &EngineRef,
        session: &str,
    ) -> Result<Trigger> {
        let is_it =
            |it: &Activity| it.engine == engine.name() && it.session.as_deref() == Some(session);
        let since = self.activity(thread)?.into_iter().find(is_it).map(|it| it.at);
        let changed_files = since.map(|since| self.files_changed(thread, since)).transpose()?;
        let (session, changed_files) = (session.to_owned(), changed_files.unwrap_or_default());
        Ok(Trigger::Resume { session, changed_files })
    }

    /// The thread's conversations, the last at work first. A transcript's own time won't do, since
    /// merely opening or closing it moves that.
    fn activity(&self, thread: &str) -> Result<Vec<Activity>> {
        let ledger = self.ledger()?;
        let (thread, mut found) = (ledger.thread(thread)?, Vec::<Activity>::new());
        // Events come in runs of one conversation, and only the last of a run need be parsed.
        let mut run = None::<String>;
        ledger.lines(&thread, Order::NewestFirst, |bytes| {
            let is_work = |line: &Line<'_>| {
                line.is_by(By::Agent)
                    || line.is_by(By::Tool)
                    || line.kind() == Some(EventKind::Received)
            };
            let in_run = |tag: &String| memchr::memmem::rfind(bytes, tag.as_bytes()).is_some();
            let line = Line::read(bytes).filter(|line| is_work(line) && !run.iter().any(in_run));
            if let Some(Event { at, tags, .. }) = line.and_then(|line| line.event::<Body>().ok())
                && let Some(engine) = tags.engine
            {
                run = tags.session.as_ref().map(|session| format!(r#","session":"{session}""#));
                if !found.iter().any(|it| it.engine == engine && it.session == tags.session) {
                    found.push(Activity { engine, session: tags.session, at });
                }
            }
            Ok::<_, Error>(Continue(()))
        })?;
        // A fork's thread starts with copies of its parent's events, and a conversation may have had no reply.
        let joined = ledger.joined_to(&thread.name)?;
        found.retain(|it| {
            it.session.is_none()
                || joined.iter().any(|own| it.session.as_ref() == Some(&own.session))
        });
        for joined in joined {
            if found.iter().all(|it| it.session.as_ref() != Some(&joined.session)) {
                found.push(Activity {
                    engine: joined.engine,
                    session: Some(joined.session),
                    at: joined.active,
                });
            }
        }
        found.sort_by_key(|it| Reverse(it.at));
        Ok(found)
    }

    /// The files that were modified or deleted after `since`, by whomever, the latest first.
    fn files_changed(&self, thread: &str, since: Timestamp) -> Result<Vec<String>> {
        let (ledger, root) = (self.ledger()?, &self.workplace(thread)?.folders.root);
        let written = ledger.open_items(&ledger.thread(thread)?)?.into_iter();
        let written = written.filter(|item| item.kind == ItemKind::Artifact).map(|item| item.text);
        let (checkout, environment) = (Checkout::around(root), &self.project.environment);
        let in_git = checkout.as_ref().and_then(|it| it.files(environment));
        let deleted = checkout.map(|it| it.deleted(since, environment)).unwrap_or_default();
        let paths = BTreeSet::from_iter(written.chain(in_git.into_iter().flatten()));
        let present = paths.into_iter().filter_map(|it| Some((modified(&root.join(&it))?, it)));
        // A deletion leaves its time on the folder.
        let gone =
            deleted.into_iter().filter(|path| !root.join(path).exists()).filter_map(|path| {
                Some((root.join(&path).ancestors().find_map(modified)?, path + " (deleted)"))
            });
        let later =
            present.chain(gone).filter(|(at, _)| at.duration_since(since) > FILE_TIME_SLACK);
        let mut changed = Vec::from_iter(later.map(|(at, path)| (Reverse(at), path)));
        changed.sort();
        let more = changed.len().checked_sub(FILES_NAMED).filter(|&more| more > 0);
        let named = changed.into_iter().take(FILES_NAMED).map(|(_, path)| path);
        Ok(named.chain(more.map(|more| format!("and {more} more"))).collect())
    }
}

fn modified(path: &Path) -> Option<Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}
