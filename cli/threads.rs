//! Which thread a command is about, and keeping it in line with the settings.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use noloss_engines::Conversation;
use noloss_ledger::{Body, By, Draft, Id, ItemKind, Ledger, Opened, Thread};

use crate::context::Context;
use crate::error::{Failure, Result};
use crate::settings::{self, Settings};

const FIRST: &str = "main";
/// A conversation that moved this recently may be the one that a write is meant for.
pub(crate) const LIVE_FOR: SignedDuration = SignedDuration::from_mins(10);
/// The topic of the items that come from the settings.
pub(crate) const SETTINGS_TOPIC: &str = "settings";

/// A thread to look at, in the ledger that has it.
pub(crate) struct View<'a> {
    pub(crate) ledger: &'a Ledger,
    pub(crate) thread: Thread,
}

impl Context<'_> {
    /// The current thread, for reading. The first thread reads as empty until something is written to it.
    pub(crate) fn view(&self) -> Result<View<'_>> {
        self.view_of(&self.current_thread(self.ledger_if_any()?)?)
    }

    pub(crate) fn view_of(&self, name: &str) -> Result<View<'_>> {
        let mut ledger = self.ledger_if_any()?;
        let exists = ledger.find_thread(name)?.is_some();
        if exists || (name == FIRST && self.settings()?.has_terms()) {
            self.apply_settings(name)?;
            ledger = self.ledger()?;
        } else if name == FIRST {
            ledger = self.empty_ledger()?;
            ledger.write(FIRST)?.commit()?;
        }
        Ok(View { ledger, thread: ledger.thread(name)? })
    }

    /// The thread that is named, else the caller's, else that of this folder's newest conversation.
    pub(crate) fn current_thread(&self, ledger: &Ledger) -> Result<String> {
        if let Some(named) = &self.global.thread {
            return Ok(named.clone());
        }
        let mut joined = ledger.conversations()?;
        let own = self.caller().and_then(|caller| Some((caller.engine.name(), caller.session?)));
        if let Some((thread, _)) =
            joined.iter().find(|(_, joined)| own == Some((&joined.engine, joined.session.clone())))
        {
            return Ok(thread.clone());
        }
        // A ledger that moved with its folder knows the conversations by a path that is gone.
        let has_moved = self.global.db.is_none()
            && self.project.folder.starts_with(&self.project.root)
            && joined.iter().all(|(_, joined)| !joined.folder.exists());
        joined.retain(|(_, joined)| has_moved || joined.folder == self.project.root);
        if joined.windows(2).any(|pair| pair[0].0 != pair[1].0) {
            for found in self.conversations(crate::engines::all())? {
                let known = joined.iter_mut().find(|(_, joined)| {
                    joined.engine == found.engine.name() && joined.session == found.session
                });
                known
                    .into_iter()
                    .for_each(|(_, joined)| joined.touched = joined.touched.max(found.updated));
            }
        }
        Ok(joined
            .into_iter()
            .max_by_key(|(_, joined)| joined.touched)
            .map_or_else(|| FIRST.to_owned(), |(thread, _)| thread))
    }

    /// The thread that a write goes to. It first lets new conversations join, so that a note lands with its own.
    pub(crate) fn thread_to_write(&self) -> Result<String> {
        if let Some(named) = &self.global.thread {
            return Ok(named.clone());
        }
        if let Some(own) = self.calling_conversation()?
            && let Some(thread) = self.thread_of(&own)?
        {
            return Ok(thread);
        }
        let (now, mut live) = (Timestamp::now(), Vec::new());
        // Until a conversation has joined, the first thread waits for whichever is handed off.
        let is_taken = !self.ledger()?.conversations()?.is_empty();
        for (age, found) in self.conversations(crate::engines::all())?.iter().enumerate().rev() {
            let is_live = now.duration_since(found.updated) < LIVE_FOR;
            if is_live || (age == 0 && is_taken) {
                live.extend(
                    self.thread_of(found)?.filter(|thread| is_live && !live.contains(thread)),
                );
            }
        }
        match live.as_slice() {
            [] => self.current_thread(self.ledger()?),
            [only] => Ok(only.clone()),
            several => {
                let names = several.join(", ");
                Err(Failure::new(
                    "ambiguous_thread",
                    format!(
                        "conversations in several threads are live here ({names}); name one with --thread"
                    ),
                ))
            }
        }
    }

    /// The thread to write to about an event. If only one thread has that event, there is nothing to guess.
    pub(crate) fn thread_holding(&self, reference: &str) -> Result<String> {
        let ledger = self.ledger_if_any()?;
        let mut holding = threads_holding(ledger, reference)?;
        match holding.pop() {
            Some((thread, _)) if holding.is_empty() && self.global.thread.is_none() => {
                Ok(thread.name)
            }
            Some(_) => self.thread_to_write(),
            None => Err(unknown_id(reference)),
        }
    }

    /// A conversation's thread, which it joins now if it hasn't. One in which nothing has been said has none.
    pub(crate) fn thread_of(&self, conversation: &Conversation) -> Result<Option<String>> {
        if let Some((thread, ..)) =
            self.ledger()?.conversation(conversation.engine.name(), &conversation.session)?
        {
            return Ok(Some(thread));
        }
        match self.import(conversation) {
            Err(failure) if failure.code == "no_user_turn" => Ok(None),
            imported => Ok(Some(imported?.thread)),
        }
    }

    /// Enters the settings' constraints, criteria and caps as events, where the thread has others.
    pub(crate) fn apply_settings(&self, thread: &str) -> Result<()> {
        // Read anew, or a long `run` would close a constraint that was added meanwhile.
        let settings = &Settings::of(&self.project.root)?;
        if settings.text.is_none() {
            return Ok(());
        }
        let ledger = self.ledger()?;
        // Looking first spares most commands the write lock.
        let stale = match ledger.find_thread(thread)? {
            Some(thread) => !changes(ledger, &thread, settings)?.is_empty(),
            None => settings.has_terms(),
        };
        if stale && !self.is_another_checkouts(ledger, thread)? {
            let mut writer = ledger.write(thread)?;
            for draft in changes(ledger, writer.thread(), settings)? {
                writer.append(draft)?;
            }
            writer.commit()?;
        }
        Ok(())
    }

    /// Whether all of a thread's conversations were held in other checkouts, which have their own settings.
    fn is_another_checkouts(&self, ledger: &Ledger, thread: &str) -> Result<bool> {
        let mut joined = ledger.conversations()?;
        joined.retain(|(name, _)| name == thread);
        let is_elsewhere = |folder: &Path| folder != self.project.root && folder.exists();
        Ok(!joined.is_empty() && joined.iter().all(|(_, joined)| is_elsewhere(&joined.folder)))
    }
}

/// Every thread in which an id, or the end of one, names an event.
pub(crate) fn threads_holding(ledger: &Ledger, reference: &str) -> Result<Vec<(Thread, Id)>> {
    let mut holding = Vec::new();
    for thread in ledger.threads()? {
        match ledger.resolve_event(&thread, reference) {
            Err(noloss_ledger::Error::UnknownId { .. }) => {}
            // Items are far fewer than events, so a short suffix may still name just one.
            Err(ambiguous) => holding.push((
                thread.clone(),
                ledger.resolve_item(&thread, reference).map_err(|_| ambiguous)?,
            )),
            Ok(id) => holding.push((thread, id)),
        }
    }
    Ok(holding)
}

pub(crate) fn unknown_id(reference: &str) -> Failure {
    let remedy = "`noloss items --all` and `noloss log` list the ids";
    Failure::new(
        "unknown_id",
        format!("nothing has the id `{}`; {remedy}", reference.escape_debug()),
    )
}

fn changes(ledger: &Ledger, thread: &Thread, settings: &Settings) -> Result<Vec<Draft>> {
    let mut entered = ledger.open_items(thread)?;
    entered.retain(|item| item.topic.as_deref() == Some(SETTINGS_TOPIC));
    let mut drafts = Vec::new();
    for (texts, what) in
        [(&settings.constraints, "A constraint"), (&settings.acceptance, "An acceptance criterion")]
    {
        let why = format!("{what} in {}.", settings::FILE);
        for text in texts.iter().filter(|text| !text.trim().is_empty()) {
            let text = ledger.redact(text);
            match entered
                .iter()
                .position(|item| item.text == text && item.why.as_ref() == Some(&why))
            {
                Some(kept) => _ = entered.remove(kept),
                None => drafts.push(Draft::open(
                    By::User,
                    Opened::new(ItemKind::Constraint, text).because(&why).about(SETTINGS_TOPIC),
                )),
            }
        }
    }
    drafts.extend(entered.iter().map(|item| {
        Draft::close(By::User, item.id, Some(format!("No longer in {}", settings::FILE)))
    }));
    let caps = settings.budget.caps();
    drafts.extend((caps != thread.budget.caps).then(|| Draft::new(By::User, Body::Capped(caps))));
    Ok(drafts)
}
