//! Which thread a call reads, and which it writes to.

use std::ops::ControlFlow::Break;

use jiff::{SignedDuration, Timestamp};
use noloss_engines::{Caller, Conversation, EngineRef};
use noloss_ledger::{By, ConversationRecord, Id, Ledger, Order, Thread};

use super::first::MAIN;
use super::terms::Purpose;
use crate::call::Call;
use crate::conversations::{ABANDONED_AFTER, is_record_of};
use crate::error::{Error, Result};
use crate::frontend::Remark;

/// A conversation that moved this recently may be the one that a write is meant for.
const LIVE_FOR: SignedDuration = SignedDuration::from_mins(10);

/// A thread to look at, in the ledger that has it.
pub(crate) struct View<'a> {
    pub(crate) ledger: &'a Ledger,
    pub(crate) thread: Thread,
}

impl Call<'_> {
    /// The current thread, as the ledger has it.
    pub(crate) fn view(&self) -> Result<View<'_>> {
        self.view_of(&self.current_thread(self.ledger_if_any()?)?)
    }

    /// The current thread, after importing what is new. A failed import doesn't prevent looking.
    pub(crate) fn fresh_view(&self) -> Result<View<'_>> {
        self.ledger_if_any()?;
        self.searching_once(|| {
            if let Err(error) = self.import_current() {
                self.remark(Remark::NotImported(&error));
            }
            self.view()
        })
    }

    fn import_current(&self) -> Result<()> {
        if self.project.thread.is_none() {
            let engine = self.project.caller().map(|caller| caller.engine);
            let newest = match self.calling_conversation()? {
                None => self.callers_conversations(engine.as_ref())?.into_iter().next(),
                own => own,
            };
            if let Some(conversation) = &newest
                && !self.would_take_later_notes(conversation)?
            {
                // Looking must not make a project of a plain folder.
                if self.project.db.is_none() {
                    self.project.folders.as_guest()?.make_private()?;
                }
                self.import_if_begun(conversation, Purpose::Look)?;
            }
        }
        let ledger = self.ledger_if_any()?;
        match ledger.find_thread(&self.current_thread(ledger)?)? {
            Some(thread) => self.update_thread(&thread.name, Purpose::Look),
            None => Ok(()),
        }
    }

    /// Whether notes wait for a conversation, and this one was abandoned before they were taken.
    /// A look must not give them to it.
    fn would_take_later_notes(&self, conversation: &Conversation) -> Result<bool> {
        let ledger = self.ledger_if_any()?;
        let first = self.first_thread(ledger)?;
        Ok(ledger.conversation(conversation.engine.name(), &conversation.session)?.is_none()
            && ledger.joined_to(&first)?.is_empty()
            && notes_after(
                ledger,
                &first,
                conversation.updated.checked_add(ABANDONED_AFTER).unwrap_or(Timestamp::MAX),
            )? > 0)
    }

    /// The first thread reads as empty until something is written to it.
    pub(crate) fn view_of(&self, name: &str) -> Result<View<'_>> {
        let mut ledger = self.ledger_if_any()?;
        if ledger.find_thread(name)?.is_some() {
            self.apply_settings(name, Purpose::Look)?;
        } else if name == self.first_thread(ledger)? {
            if self.settings()?.has_terms() {
                let name = self.claim_first_thread()?;
                self.apply_settings(&name, Purpose::Look)?;
                let ledger = self.ledger()?;
                return Ok(View { ledger, thread: ledger.thread(&name)? });
            }
            ledger = self.empty_ledger()?;
            ledger.write(name)?.commit()?;
        }
        Ok(View { ledger, thread: ledger.thread(name)? })
    }

    /// The thread that is named, else the caller's, else that of the project's newest conversation.
    pub(crate) fn current_thread(&self, ledger: &Ledger) -> Result<String> {
        if let Some(named) = &self.project.thread {
            return Ok(named.clone());
        }
        self.newest_thread(ledger, self.project.caller())?
            .map_or_else(|| self.first_thread(ledger), Ok)
    }

    fn newest_thread(&self, ledger: &Ledger, caller: Option<Caller>) -> Result<Option<String>> {
        let mut joined = ledger.conversations()?;
        let has_callers_engine = |it: &ConversationRecord| {
            caller.as_ref().is_some_and(|caller| caller.engine.name() == it.engine)
        };
        let own_session = caller.as_ref().and_then(|caller| caller.session.as_ref());
        let is_own =
            |it: &ConversationRecord| has_callers_engine(it) && own_session == Some(&it.session);
        if let Some((thread, _)) = joined.iter().find(|(_, it)| is_own(it)) {
            return Ok(Some(thread.clone()));
        }
        joined.retain(|(_, it)| self.is_or_was_own_root(&it.folder));
        let mut found = Vec::new();
        if joined.windows(2).any(|pair| pair[0].0 != pair[1].0) {
            found = self.conversations(None)?;
        }
        let likely = self.likely(found.clone());
        let rank = |known: &ConversationRecord| {
            let listed = found.iter().find(|it| is_record_of(known, it));
            let is_likely =
                listed.map_or(known.folder == self.project.folders.root, |it| likely.contains(it));
            let active = listed.map_or(known.touched, |it| it.updated.max(known.touched));
            (has_callers_engine(known), is_likely, active)
        };
        let newest = joined.into_iter().max_by_key(|(_, it)| rank(it));
        Ok(newest.map(|(thread, _)| thread))
    }

    /// The conversations that an agent of this engine may be in, or that a person is likely to mean.
    fn callers_conversations(&self, agent: Option<&EngineRef>) -> Result<Vec<Conversation>> {
        match agent {
            Some(_) => self.nearest_conversations(agent),
            None => Ok(self.likely(self.conversations(None)?)),
        }
    }

    /// The thread that a write goes to. New conversations join first, so that a note lands with its own.
    pub(crate) fn thread_to_write(&self) -> Result<String> {
        if let Some(named) = &self.project.thread {
            if named == MAIN && self.first_thread(self.ledger()?)? == MAIN {
                self.claim_first_thread()?;
            }
            return Ok(named.clone());
        }
        if let Some(own) = self.calling_conversation()?
            && let Some(thread) = self.thread_of(&own)?
        {
            return Ok(thread);
        }
        self.thread_to_write_for(self.project.caller())
    }

    /// The same for a writer whose conversation is not known. An agent's can only be one of its engine's.
    pub(crate) fn thread_to_write_for(&self, agent: Option<Caller>) -> Result<String> {
        let candidates = self.callers_conversations(agent.as_ref().map(|agent| &agent.engine))?;
        if let Some(agent) = &agent {
            self.refuse_stranger(agent, &candidates)?;
        }
        // Until a conversation has joined, the first thread waits for whichever is handed off.
        let ledger = self.ledger()?;
        let (has_begun, mut live) = (!ledger.conversations()?.is_empty(), Vec::new());
        for (index, found) in candidates.iter().enumerate().rev() {
            let is_live = self.is_live(found);
            if is_live || (index == 0 && has_begun) {
                live.extend(self.thread_of(found)?.filter(|it| is_live && !live.contains(it)));
            }
        }
        match live.pop() {
            Some(only) if live.is_empty() => Ok(only),
            Some(last) => Err(Error::AmbiguousThread([live, vec![last]].concat())),
            None => {
                self.newest_thread(ledger, agent)?.map_or_else(|| self.claim_first_thread(), Ok)
            }
        }
    }

    /// An agent whose own conversation can't be found must not write to another's that is live.
    fn refuse_stranger(&self, caller: &Caller, of_its_engine: &[Conversation]) -> Result<()> {
        let may_be_its_own =
            |found: &Conversation| caller.session.as_ref().is_none_or(|own| *own == found.session);
        if !of_its_engine.iter().any(may_be_its_own)
            && self.conversations(None)?.iter().any(|found| self.is_live(found))
        {
            return Err(Error::UnknownCaller(caller.engine.title().to_owned()));
        }
        Ok(())
    }

    pub(crate) fn is_live(&self, conversation: &Conversation) -> bool {
        self.project.now().duration_since(conversation.updated) < LIVE_FOR
    }

    /// The thread to write to about an event. If only one thread has that event, there is nothing to guess.
    pub(crate) fn thread_holding(&self, reference: &str) -> Result<String> {
        let mut holding = threads_holding(self.ledger_if_any()?, reference)?;
        match holding.pop() {
            Some((thread, _)) if holding.is_empty() && self.project.thread.is_none() => {
                Ok(thread.name)
            }
            Some(_) => self.thread_to_write(),
            None => Err(Error::UnknownId(reference.to_owned())),
        }
    }

    /// A conversation's thread, which it joins now if it hasn't.
    fn thread_of(&self, conversation: &Conversation) -> Result<Option<String>> {
        match self.ledger()?.conversation(conversation.engine.name(), &conversation.session)? {
            Some((thread, ..)) => Ok(Some(thread)),
            None => self.import_if_begun(conversation, Purpose::Work),
        }
    }
}

/// How many of a thread's open items the user noted by hand after `since`.
pub(crate) fn notes_after(ledger: &Ledger, thread: &str, since: Timestamp) -> Result<u64> {
    let (Some(thread), mut notes) = (ledger.find_thread(thread)?, 0) else { return Ok(0) };
    for item in ledger.open_items(&thread)? {
        if item.by == By::User && item.topic.is_none() {
            ledger.events(&thread, Order::After(item.seq - 1), |opening| {
                notes += u64::from(opening.tags.session.is_none() && opening.at > since);
                Break(())
            })?;
        }
    }
    Ok(notes)
}

/// Every thread in which an id, or the end of one, names an event.
pub(crate) fn threads_holding(ledger: &Ledger, reference: &str) -> Result<Vec<(Thread, Id)>> {
    let mut holding = Vec::new();
    for thread in ledger.threads()? {
        match resolve(ledger, &thread, reference) {
            Err(noloss_ledger::Error::UnknownId { .. }) => {}
            id => holding.push((thread, id?)),
        }
    }
    Ok(holding)
}

/// The event that an id, or the end of one, names in a thread.
pub(crate) fn resolve(
    ledger: &Ledger,
    thread: &Thread,
    reference: &str,
) -> Result<Id, noloss_ledger::Error> {
    match ledger.resolve_event(thread, reference) {
        // Items are far fewer than events, so a short suffix may still name just one.
        Err(ambiguous @ noloss_ledger::Error::AmbiguousId { .. }) => {
            ledger.resolve_item(thread, reference).map_err(|_| ambiguous)
        }
        resolved => resolved,
    }
}
