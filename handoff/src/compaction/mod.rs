//! Compaction: a handoff from an engine to itself, given to the model through the engine's hook.

mod channel;
mod owing;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::ops::ControlFlow::Continue;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use memchr::memmem::Finder;
use noloss_engines::{Conversation, HookEvent, Retention};
use noloss_ledger::{Event, Hash, Id, Ledger, Mode, Notice, Order, Status};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::options::{Options, Trigger};
use crate::record::{Handoff, find_handoff};
use crate::wording::count;
pub(crate) use channel::CONTINUED;
pub use channel::{Channel, Part};
use owing::PendingSeed;

/// The hooks that carry one seed's parts start together. One that comes later is for another compaction.
const PARTS_WITHIN: SignedDuration = SignedDuration::from_secs(60);

/// One hook's watch over a conversation. Other hooks of that conversation wait until it is dropped.
#[must_use]
pub struct Watch<'a> {
    conversation: &'a Conversation,
    occasion: HookEvent,
    channel: Channel,
    state: State,
    path: PathBuf,
    file: File,
    /// Whether this hook made the last seed, or has a part of it to carry.
    role: Option<Role>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Maker,
    Carrier,
}

/// What one hook leaves for the next. Losing it costs one seed too many, and nothing else.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    owing: PendingSeed,
    /// The last seed's handoff.
    handoff: Option<Id>,
    round: Option<Round>,
}

/// The hooks that share the last seed.
#[derive(Serialize, Deserialize)]
struct Round {
    began: Timestamp,
    hooks: u16,
    served: BTreeSet<u16>,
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
    /// Takes up the watch, whose state is kept under `folder`. Import the conversation next.
    pub fn begin(
        folder: &Path,
        conversation: &'a Conversation,
        occasion: HookEvent,
        channel: Channel,
    ) -> Result<Self> {
        let (arrived, name) = (Timestamp::now(), Hash::of(conversation.session.as_bytes()));
        let folder = folder.join("hooks");
        let path = folder.join(format!("{}-{name:.16}.json", conversation.engine));
        let open = || {
            fs::create_dir_all(&folder)?;
            let mut file =
                File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            file.lock()?;
            let mut saved = Vec::new();
            file.read_to_end(&mut saved)?;
            Ok((file, serde_json::from_slice(&saved).unwrap_or_default()))
        };
        let (file, state) = open().map_err(unkept(&path))?;
        let mut watch = Self { conversation, occasion, channel, state, path, file, role: None };
        let made = watch.state.round.as_ref().map(|round| round.began);
        let was_made_meanwhile =
            made.is_some_and(|made| (arrived..Timestamp::now()).contains(&made));
        match occasion {
            HookEvent::Compacted if watch.join_round() => watch.role = Some(Role::Carrier),
            // The hook is installed twice, and its twin has this part.
            HookEvent::Compacted if was_made_meanwhile => return Ok(watch),
            HookEvent::Compacted => {
                watch.state.round = None;
                watch.state.owing.announce();
            }
            HookEvent::Compacting => watch.state.round = None,
            _ => return Ok(watch),
        }
        // Saved before the work, so that a seed which can't be made now is made by a later hook.
        watch.save().map(|()| watch)
    }

    /// Follows what the conversation's thread has gained, and says whether to make a seed now.
    pub fn wants_seed(&mut self, ledger: &Ledger) -> Result<bool> {
        if !self.occasion.reaches_model() {
            return Ok(false);
        }
        let Conversation { engine, session, .. } = self.conversation;
        let Some((thread, joined, _)) = ledger.conversation(engine.name(), session)? else {
            return Ok(false);
        };
        let (thread, State { owing, handoff, .. }) = (ledger.thread(&thread)?, &mut self.state);
        let is_gone = match handoff {
            Some(id) => ledger.gate_events_about(&id.to_string())?.is_empty(),
            None => false,
        };
        if is_gone || owing.seen > thread.head.seq {
            (*owing, *handoff) = (owing.in_another_ledger(), None);
        }
        let compaction = Finder::new(Notice::Compaction.name());
        ledger.lines(&thread, Order::After(owing.seen), |line| {
            // The first look is over the whole thread, and need not parse it.
            if handoff.is_none() && compaction.find(line).is_none() {
                return Ok(Continue(()));
            }
            // A damaged event is for the gate to name.
            let Ok(event) = serde_json::from_slice::<Event>(line) else { return Ok(Continue(())) };
            let is_own =
                event.tags.session.as_ref() == Some(session) || event.seq <= joined.forked_at;
            if is_own && event.tags.engine.as_deref() == Some(engine.name()) {
                owing.follow(&event, engine.retention());
            }
            Ok::<_, Error>(Continue(()))
        })?;
        owing.seen = thread.head.seq;
        self.save()?;
        Ok(self.state.owing.is_owed())
    }

    /// Hands the thread off to its own engine, with a seed that is sized for the channel.
    pub fn make_seed(&mut self, ledger: &Ledger, mut options: Options) -> Result<()> {
        options.from = Some(self.conversation.engine.to_string());
        options.reason = Some(Options::COMPACTION.to_owned());
        options.window_bytes = options.max_bytes.min(self.channel.capacity());
        options.trigger = Trigger::Compaction;
        let handoff = crate::hand_off(ledger, &options)?;
        let Part { number, of: hooks } = self.channel.part();
        self.state.owing.pay();
        self.state.handoff = Some(handoff.id);
        self.state.round = Some(Round { began: Timestamp::now(), hooks, served: [number].into() });
        self.role = Some(Role::Maker);
        self.save()
    }

    /// What the hook is to say. A seed that did not pass the gate is an error.
    pub fn finish(self, ledger: &Ledger) -> Result<HookReply> {
        let is_repeated = self.conversation.engine.retention() == Retention::Request;
        let is_due = self.role.is_some() || (is_repeated && self.occasion.reaches_model());
        let id = self.state.handoff.filter(|_| is_due);
        let Some(handoff) = id.map_or(Ok(None), |id| find_handoff(ledger, &id.to_string()))? else {
            return Ok(HookReply::default());
        };
        if handoff.status != Status::Accepted {
            return Err(Error::Invalid(format!(
                "the seed did not pass the gate; `noloss show {}` says why",
                handoff.id
            )));
        }
        let (seed, cut) = self.channel.fit(handoff.seed_text(ledger)?, &handoff.thread);
        Ok(HookReply {
            model: self.channel.share(&seed, handoff.id),
            user: shortfall(&handoff, cut).filter(|_| self.role == Some(Role::Maker)),
        })
    }

    fn join_round(&mut self) -> bool {
        let Part { number, of } = self.channel.part();
        self.state.round.as_mut().is_some_and(|round| {
            round.hooks == of
                && Timestamp::now().duration_since(round.began) < PARTS_WITHIN
                && round.served.insert(number)
        })
    }

    /// In place, since the lock is on the file.
    fn save(&self) -> Result<()> {
        let write = || {
            let json = serde_json::to_vec(&self.state)?;
            (&self.file).rewind()?;
            (&self.file).write_all(&json)?;
            self.file.set_len(json.len() as u64)
        };
        write().map_err(unkept(&self.path))
    }
}

fn unkept(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| {
        let remedy = "check that the disk has room and the folder is writable";
        Error::Invalid(format!("{} can't be written ({cause}); {remedy}", path.display()))
    }
}

/// What the user should know did not reach the model.
fn shortfall(handoff: &Handoff, cut_items: u64) -> Option<String> {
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
