//! Following the transcript of an engine that we have started.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::Continue;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use noloss_engines::{
    Conversation, Cursor, EngineRef, Habits, Running, SEED_MARK, SearchScope, Surface,
};
use noloss_handoff::Handoff;
use noloss_ledger::Id;

use super::activity::{self, Activity};
use super::decide::Readings;
use crate::call::Call;
use crate::error::Result;
use crate::threads::Purpose;

const SEARCH_EVERY: Duration = Duration::from_secs(1);
/// With thousands of conversations a search is slow, so it takes at most this part of the time.
const SEARCH_PART: u32 = 50;
/// How long an engine has to exit by itself, if its status says whether it met a limit.
const TIME_TO_EXIT: Duration = Duration::from_secs(10);

pub(super) struct Watch<'a> {
    call: &'a Call<'a>,
    engine: EngineRef,
    /// The folder in which it is started. Other agents may be at work in the rest of the project.
    scope: SearchScope,
    surface: Surface,
    /// How the seed that the engine is started with begins.
    seed: Option<String>,
    /// When each of the folder's conversations had last moved, and its size, before the start.
    before: HashMap<String, (Timestamp, u64)>,
    /// Entries up to this time were there before the start, or are a fork's copies of such.
    horizon: Option<Timestamp>,
    /// The conversations that have moved since.
    followed: Vec<Followed>,
    /// The conversation that the engine last said it was in.
    reported: Option<String>,
    next_search: Instant,
}

struct Followed {
    conversation: Conversation,
    cursor: Cursor,
    horizon: Option<Timestamp>,
    /// A reader may repeat itself.
    seen: HashSet<String>,
    unfinished_bytes: u64,
    changed: Instant,
    activity: Activity,
    is_imported: bool,
    /// The share of its thread's budget that was spent at the last import.
    budget: f64,
}

/// What an engine left.
pub(super) struct Left {
    pub(super) thread: String,
    pub(super) limit: Option<Option<Timestamp>>,
    pub(super) user_spoke: bool,
}

impl<'a> Watch<'a> {
    /// Notes what is there before the engine starts.
    pub(super) fn new(
        call: &'a Call<'a>,
        engine: EngineRef,
        surface: Surface,
        handoff: Option<Id>,
    ) -> Result<Self> {
        let folder = match handoff {
            Some(id) => call.workplace(&Handoff::load(call.ledger()?, id)?.thread)?.folders.here,
            None => call.project.conversations_folder().to_owned(),
        };
        let scope = SearchScope::default().with_folder(&folder);
        let found = engine.find(&call.project.environment, &scope)?;
        let horizon = found.iter().map(|old| old.updated.min(call.project.now())).max();
        Ok(Self {
            call,
            engine,
            scope,
            surface,
            seed: handoff.map(|id| format!("{SEED_MARK}{id}")),
            before: found.into_iter().map(|old| (old.session, (old.updated, old.bytes))).collect(),
            horizon,
            followed: Vec::new(),
            reported: None,
            next_search: Instant::now(),
        })
    }

    /// Reads and imports what is new, and says where the engine stands.
    ///
    /// Nothing may disturb the engine's screen or its work, so an error here only means trying
    /// again. If it lasts, [`Self::finish`] meets it too.
    pub(super) fn look(&mut self, running: &Running) -> Option<Readings> {
        let began = Instant::now();
        if began >= self.next_search {
            self.reported = running.session().or(self.reported.take());
            let _ = self.search();
            self.next_search = began + SEARCH_EVERY.max(began.elapsed() * SEARCH_PART);
        }
        let (call, habits) = (self.call, self.engine.habits(self.surface));
        let seed = self.seed.clone();
        let own = self.own()?;
        let _ = own.read(habits, seed.as_deref());
        // An import would record a call that is running as one that got no result.
        if !own.is_imported && !own.activity.is_in_a_call() {
            let _ = own.import(call);
            // A long import must not leave us acting on where the engine was.
            let _ = own.read(habits, seed.as_deref());
        }
        let set = call.settings().ok()?.run.context_tokens.get(own.conversation.engine.name());
        let window = set.map(|tokens| tokens.get()).or(own.activity.window_tokens);
        let window = window.unwrap_or(habits.window_tokens).max(1);
        let is_exiting = habits.exit_tells_limit && own.changed.elapsed() < TIME_TO_EXIT;
        Some(Readings {
            limit: own.activity.limit.filter(|_| !is_exiting),
            waited: own.activity.awaits_model().then(|| own.changed.elapsed()),
            turn_began: own.activity.turn_began,
            hides_limits: habits.hides_limits,
            context: own.activity.context_tokens as f64 / window as f64,
            budget: own.budget,
        })
    }

    /// Imports the tail, once the engine has ended. `None` if nothing was said in it.
    pub(super) fn finish(mut self) -> Result<Option<Left>> {
        self.search()?;
        let call = self.call;
        let Some(Followed { conversation, activity, .. }) = self.own() else { return Ok(None) };
        let thread = call.import(conversation, Purpose::Work)?.thread;
        Ok(Some(Left { thread, limit: activity.limit, user_spoke: activity.user_spoke }))
    }

    fn own(&mut self) -> Option<&mut Followed> {
        if let Some(reported) = &self.reported {
            let mut prompted =
                self.followed.iter_mut().filter(|any| any.activity.prompted.is_some());
            return prompted.find(|any| any.conversation.session == *reported);
        }
        let all: Vec<_> = self.followed.iter().map(|any| &any.activity).collect();
        let own = activity::own(&all, self.surface == Surface::Terminal)?;
        self.followed.get_mut(own)
    }

    /// Reads on in every conversation that could be the engine's.
    fn search(&mut self) -> Result<()> {
        let (engine, environment) = (&self.engine, &self.call.project.environment);
        let found = match &self.reported {
            Some(session) => Vec::from_iter(engine.find_session(environment, session)?),
            None => engine.find(environment, &self.scope)?,
        };
        for conversation in found.into_iter().rev() {
            let before = self.before.get(&conversation.session);
            let is_it = |any: &&mut Followed| any.conversation.session == conversation.session;
            if let Some(known) = self.followed.iter_mut().find(is_it) {
                known.conversation = conversation;
            } else if before != Some(&(conversation.updated, conversation.bytes)) {
                // An engine that is given a seed forks nothing.
                let horizon = self.horizon.filter(|_| before.is_some() || self.seed.is_none());
                self.followed.push(Followed::new(conversation, horizon));
            }
        }
        let (habits, seed) = (engine.habits(self.surface), self.seed.as_deref());
        // One that can't be read must not hide the others; if it is ours, its import says why.
        self.followed.iter_mut().for_each(|any| _ = any.read(habits, seed));
        Ok(())
    }
}

impl Followed {
    fn new(conversation: Conversation, horizon: Option<Timestamp>) -> Self {
        Self {
            conversation,
            cursor: Cursor::default(),
            horizon,
            seen: HashSet::new(),
            unfinished_bytes: 0,
            changed: Instant::now(),
            activity: Activity::default(),
            is_imported: false,
            budget: 0.0,
        }
    }

    fn read(&mut self, habits: Habits, seed: Option<&str>) -> Result<()> {
        let seen = self.seen.len();
        let reading = self.conversation.read(&self.cursor, &mut |entry| {
            if entry.at.is_some() && entry.at <= self.horizon {
                self.activity.recall(&entry.what);
            } else if self.seen.insert(entry.id) {
                self.activity.see(
                    &entry.what,
                    entry.at.unwrap_or_else(Timestamp::now),
                    habits,
                    seed,
                );
            }
            Continue(())
        })?;
        self.is_imported &= self.seen.len() == seen;
        if (self.seen.len(), reading.unfinished_bytes) != (seen, self.unfinished_bytes) {
            self.changed = Instant::now();
        }
        (self.cursor, self.unfinished_bytes) = (reading.cursor, reading.unfinished_bytes);
        Ok(())
    }

    /// Imports with no progress bar or remark. After a failure, the next change brings another try.
    fn import(&mut self, call: &Call<'_>) -> Result<()> {
        self.is_imported = true;
        let thread = call.import_reporting(&self.conversation, Purpose::Work, &mut |_| {})?.thread;
        self.budget = budget_spent(call, &thread)?;
        Ok(())
    }
}

/// The largest share of any of a thread's caps that is spent.
pub(super) fn budget_spent(call: &Call<'_>, thread: &str) -> Result<f64> {
    Ok(call.ledger()?.thread(thread)?.budget.share_spent().unwrap_or_default())
}
