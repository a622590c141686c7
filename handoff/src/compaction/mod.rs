//! Seeds that go to the model through its engine's hook: after a compaction, and as a catch-up when
//! the thread has moved on in another conversation.

mod absence;
mod channel;
mod pending;
mod state;

use std::ops::ControlFlow::Continue;
use std::path::Path;

use jiff::Timestamp;
use memchr::memmem::Finder;
use noloss_engines::{Conversation, HookCall, HookEvent, SEED_MARK};
use noloss_ledger::{Delivery, Event, Ledger, Mode, Notice, Order, Status, Thread};

use crate::error::{Error, Result};
use crate::options::{Options, Trigger};
use crate::record::{Handoff, find_handoff, handoffs};
use crate::seed::command_start;
use crate::wording::count;
pub use channel::{Channel, Part};
use state::{Round, State, StateFile};

/// One hook's look at a conversation. Other hooks of that conversation wait until it is dropped.
#[must_use]
pub struct Watch<'a> {
    conversation: &'a Conversation,
    call: &'a HookCall,
    channel: Channel,
    state: State,
    file: StateFile,
    role: Role,
}

/// What a hook has to do with the last seed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    None,
    /// It made the seed.
    Maker,
    /// It carries a part of a seed that another made.
    Carrier,
    /// It is installed twice, and the other copy has just carried its part.
    Duplicate,
}

/// Why a conversation's model needs a seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeedDue {
    /// It has lost its context.
    AfterCompaction,
    /// It has not heard what was said in another conversation of its thread.
    CatchUp,
}

/// What a hook has to say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookReply {
    /// For the model: the seed, or this hook's part of it.
    pub model: Option<String>,
    /// For the user: what did not fit.
    pub user: Option<String>,
}

impl<'a> Watch<'a> {
    /// Loads and locks the conversation's state, which is kept under `folder`. Import the conversation next.
    pub fn begin(
        folder: &Path,
        conversation: &'a Conversation,
        call: &'a HookCall,
        channel: Channel,
    ) -> Result<Self> {
        let arrived = Timestamp::now();
        let (mut file, mut state) = StateFile::open(folder, conversation)?;
        let is_shared = matches!(call.event, HookEvent::Compacted | HookEvent::Resumed);
        let role = match state.round.as_mut().filter(|_| is_shared) {
            Some(round) => match round.join(channel.part()) {
                true => Role::Carrier,
                false if (arrived..Timestamp::now()).contains(&round.began) => Role::Duplicate,
                false => Role::None,
            },
            None => Role::None,
        };
        if role == Role::None {
            if is_shared || call.event == HookEvent::Compacting {
                state.round = None;
            }
            if call.event == HookEvent::Compacted {
                state.pending.announce();
            }
            if call.resumed {
                state.absence.reopened();
            }
        }
        // Saved before the work, so that a seed which can't be made now is made by a later hook.
        file.save(&state)?;
        Ok(Self { conversation, call, channel, state, file, role })
    }

    /// Reads the thread's new events, and says whether to make a seed now.
    pub fn seed_due(&mut self, ledger: &Ledger) -> Result<Option<SeedDue>> {
        if !self.call.event.reaches_model() || self.role != Role::None {
            return Ok(None);
        }
        let Conversation { engine, session, .. } = self.conversation;
        let Some((thread, joined, _)) = ledger.conversation(engine.name(), session)? else {
            return Ok(None);
        };
        self.follow(ledger, &ledger.thread(&thread)?, joined.forked_at)?;
        if self.state.pending.is_due() {
            // An engine that compacts as it resumes reports that only after the resume.
            return Ok((self.call.event != HookEvent::Resumed).then_some(SeedDue::AfterCompaction));
        }
        let is_due = self.state.absence.is_behind() && self.can_take_catch_up(ledger)?;
        Ok(is_due.then_some(SeedDue::CatchUp))
    }

    fn follow(&mut self, ledger: &Ledger, thread: &Thread, forked_at: u64) -> Result<()> {
        let (Conversation { engine, session, .. }, state) = (self.conversation, &mut self.state);
        let is_erased = match state.handoff {
            Some(id) => ledger.gate_events_about(&id.to_string())?.is_empty(),
            None => false,
        };
        if is_erased || state.followed > thread.head.seq {
            *state = State { pending: state.pending.in_another_ledger(), ..State::default() };
        }
        // The first look is over the whole thread. Until there is a seed, few kinds of event matter.
        let signs = [Notice::Compaction.name(), r#""message""#, r#""received""#, r#""retracted""#]
            .map(Finder::new);
        ledger.lines(thread, Order::After(state.followed), |line| {
            if state.handoff.is_none() && signs.iter().all(|sign| sign.find(line).is_none()) {
                return Ok(Continue(()));
            }
            // A damaged event is for the gate to name.
            let Ok(event) = serde_json::from_slice::<Event>(line) else { return Ok(Continue(())) };
            let is_own = event.tags.engine.as_deref() == Some(engine.name())
                && (event.tags.session.as_ref() == Some(session) || event.seq <= forked_at);
            if is_own {
                state.pending.follow(&event, engine.retention());
            }
            state.absence.follow(&event, is_own);
            Ok::<_, Error>(Continue(()))
        })?;
        state.followed = thread.head.seq;
        self.file.save(state)
    }

    /// A catch-up comes at the start of a turn, and not when noloss is itself sending one as the prompt.
    fn can_take_catch_up(&self, ledger: &Ledger) -> Result<bool> {
        if let Some(prompt) = &self.call.prompt {
            return Ok(!prompt.contains(SEED_MARK));
        }
        if self.call.event != HookEvent::Resumed {
            return Ok(self.state.absence.is_turn_starting);
        }
        // If that one is never sent, the next prompt shows it.
        let is_for_this = |it: &Handoff| it.resumes.as_ref() == Some(&self.conversation.session);
        let last = handoffs(ledger)?.into_iter().rfind(is_for_this);
        Ok(last
            .is_none_or(|it| it.delivery != Delivery::Pending || Some(it.id) == self.state.handoff))
    }

    /// Hands the thread off to this conversation. For a catch-up, the caller may have set the
    /// options' trigger, in order to name the files that changed.
    pub fn make_seed(&mut self, ledger: &Ledger, due: SeedDue, mut options: Options) -> Result<()> {
        let Conversation { engine, session, .. } = self.conversation;
        options.max_bytes = options.max_bytes.min(self.channel.capacity());
        if due == SeedDue::AfterCompaction {
            options.from = Some(engine.to_string());
            options.reason = Some(Options::COMPACTION.to_owned());
            options.window_bytes = options.max_bytes;
            options.trigger = Trigger::Compaction;
        } else if options.resumes().is_none() {
            options.trigger =
                Trigger::Resume { session: session.clone(), changed_files: Vec::new() };
        }
        let handoff = crate::hand_off(ledger, &options)?;
        if due == SeedDue::AfterCompaction {
            self.state.pending.seed_given();
        }
        self.state.absence.seed_given(self.state.followed);
        (self.state.handoff, self.state.db) = (Some(handoff.id), options.db);
        self.state.round = Some(Round::begun_by(self.channel.part()));
        self.role = Role::Maker;
        self.file.save(&self.state)
    }

    /// What the hook is to say. A seed that did not pass the gate is an error.
    pub fn finish(mut self, ledger: &Ledger) -> Result<HookReply> {
        let is_due = match self.role {
            Role::Maker | Role::Carrier => true,
            Role::None => self.state.must_repeat && self.call.event.reaches_model(),
            Role::Duplicate => false,
        };
        let id = self.state.handoff.filter(|_| is_due);
        let Some(handoff) = id.map_or(Ok(None), |id| find_handoff(ledger, &id.to_string()))? else {
            return Ok(HookReply::default());
        };
        self.state.must_repeat = self.call.for_one_request;
        self.file.save(&self.state)?;
        let reply =
            reply(&handoff, ledger, self.channel, &command_start(self.state.db.as_deref()))?;
        Ok(HookReply { user: reply.user.filter(|_| self.role == Role::Maker), ..reply })
    }
}

fn reply(handoff: &Handoff, ledger: &Ledger, channel: Channel, noloss: &str) -> Result<HookReply> {
    let id = handoff.id;
    if handoff.status != Status::Accepted {
        return Err(Error::Invalid(format!(
            "the seed did not pass the gate; `{noloss} show {id}` says why"
        )));
    }
    let seed = handoff.seed_text(ledger)?;
    if handoff.resumes.is_some() && seed.len() > channel.capacity() {
        let what =
            "This work went on in another conversation, and the catch-up is too large for a hook.";
        let model =
            format!("{what} Before you go on, read all of it: `{noloss} show {id} --seed`.");
        let user = format!("noloss: {what} The model was told where to read it.");
        return Ok(HookReply { model: channel.is_first().then_some(model), user: Some(user) });
    }
    let (seed, cut_items) =
        channel.fit(seed, &format!("{noloss} items --thread {} --json", handoff.thread));
    Ok(HookReply { model: channel.share(&seed, id), user: left_out_warning(handoff, cut_items) })
}

/// Tells the user what did not reach the model.
fn left_out_warning(handoff: &Handoff, cut_items: u64) -> Option<String> {
    let lacking = [
        (cut_items > 0).then(|| count(cut_items, "open item")),
        (handoff.mode == Mode::ByReference).then(|| "some of your messages".to_owned()),
    ];
    let lacking: Vec<_> = lacking.into_iter().flatten().collect();
    (!lacking.is_empty()).then(|| {
        format!(
            "noloss: after the compaction, {} did not fit, and the model was told where to read them. \
             `noloss close` and `noloss retire` make room.",
            lacking.join(" and ")
        )
    })
}
