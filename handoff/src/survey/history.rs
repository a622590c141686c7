//! Sorts a thread's events into turns, in the order in which they happened, and counts the rest.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow::Continue;
use std::rc::Rc;

use jiff::Timestamp;
use noloss_ledger::{
    Blob, Body, By, Context, ContextRole, Event, EventKind, Hash, Id, Ledger, Line, Message, Noted,
    Notice, Order, Tags, Thread, Via,
};
use noloss_verifier::{Place, Seen};
use serde::Deserialize;

use super::Tally;
use super::traffic::Skimmer;
use super::trim::{Trim, load_blobs};
use super::turn::{Ended, Prose, Said, Turn, Voice};
use super::waiting::Waiting;
use crate::error::{Error, Result};

/// How many unreadable parts are named one by one.
const UNREADABLE_NAMED: usize = 10;
/// How many of a turn's last calls can be shown.
pub(super) const LAST_CALLS: usize = 6;

/// What was said, and the size of everything else.
#[derive(Default)]
pub(crate) struct History {
    pub(crate) turns: Vec<Turn>,
    /// The assistant's words that are too old to be held, or only say that it waits.
    pub(crate) older_prose: Tally,
    pub(crate) traffic: Tally,
    /// What editors, apps and plugins added, other than what a message needs.
    pub(crate) context: Tally,
    pub(crate) retired: Tally,
    pub(crate) rewinds: Tally,
    /// The user's messages that were taken back.
    pub(crate) rewound: Tally,
    /// Stored events that can't be read, which only a forced seed goes on without.
    pub(crate) damaged: Tally,
    pub(crate) notices: BTreeMap<Notice, Tally>,
    pub(crate) unreadable: Vec<(Id, Noted)>,
    /// What the engine's store lacked, or noloss could not see.
    pub(crate) missing: Vec<(Id, Noted)>,
    /// For a catch-up, what the resumed conversation holds.
    seen: Option<Seen>,
    /// For a catch-up, the places of the events that opened and ended items, by `seq`.
    item_places: HashMap<u64, Place>,
}

impl History {
    /// Reads the thread once. Damaged events are only counted: it is for the gate to name them.
    pub(crate) fn of(ledger: &Ledger, thread: &Thread, seen: Option<Seen>) -> Result<Self> {
        let mut reader = Reader::new(seen);
        ledger.lines(thread, Order::After(0), |bytes| {
            reader.line(bytes);
            Ok::<_, Error>(Continue(()))
        })?;
        Ok(reader.finish(ledger, thread))
    }

    pub(crate) fn said(&self) -> impl DoubleEndedIterator<Item = &Said> {
        self.turns.iter().flat_map(|turn| &turn.said)
    }

    /// Whether the successor has yet to hear of what is at this place. Only a resumed one may have.
    pub(crate) fn is_news(&self, place: Option<Place>) -> bool {
        !self.seen.as_ref().zip(place).is_some_and(|(seen, place)| seen.holds(place))
    }

    /// The same for the opening or the end of an item.
    pub(crate) fn is_news_at(&self, seq: u64) -> bool {
        self.is_news(self.item_places.get(&seq).copied())
    }
}

/// All that is parsed of a message that is not the user's.
#[derive(Deserialize)]
struct OthersMessage {
    id: Id,
    at: Timestamp,
    text: String,
    via: Option<Via>,
    blob: Option<Blob>,
}

pub(super) struct Reader {
    history: History,
    skimmer: Skimmer,
    trim: Trim,
    /// The conversation of the last event, as stored and as parsed.
    stored_tags: Vec<u8>,
    tags: Tags,
    engine: Option<Rc<str>>,
    session: Option<Rc<str>>,
    /// The turn that this conversation is working on.
    current: Option<usize>,
    /// When each conversation's latest request was made.
    latest_request: HashMap<Option<Rc<str>>, Timestamp>,
    distinct: HashMap<Hash, Rc<Message>>,
    retiring: HashSet<Id>,
    waiting: Waiting,
}

impl Reader {
    pub(super) fn new(seen: Option<Seen>) -> Self {
        Self {
            history: History { seen, ..History::default() },
            skimmer: Skimmer::new(),
            trim: Trim::default(),
            stored_tags: Vec::new(),
            tags: Tags::default(),
            engine: None,
            session: None,
            current: None,
            latest_request: HashMap::new(),
            distinct: HashMap::new(),
            retiring: HashSet::new(),
            waiting: Waiting::default(),
        }
    }

    pub(super) fn line(&mut self, bytes: &[u8]) {
        if Line::read(bytes).and_then(|line| self.take(&line)).is_none() {
            self.history.damaged.add(1, bytes.len() as u64);
        }
    }

    fn take(&mut self, line: &Line<'_>) -> Option<()> {
        let Some(kind) = line.kind() else { return Some(()) };
        match kind {
            EventKind::Result => self.history.traffic.add(1, self.skimmer.text_bytes(line)),
            EventKind::Call => {
                self.history.traffic.add(1, self.skimmer.text_bytes(line));
                if !self.skimmer.is_users_shell(line) {
                    self.enter(line)?;
                    self.call(line)?;
                }
            }
            EventKind::Message if !line.is_by(By::User) => {
                self.enter(line)?;
                self.others_message(line, serde_json::from_slice(line.bytes()).ok()?);
            }
            EventKind::Message | EventKind::Noted | EventKind::Context => {
                self.enter(line)?;
                self.apply(line.event().ok()?);
            }
            EventKind::Retired | EventKind::Retracted | EventKind::Received => {
                self.apply(line.event().ok()?)
            }
            EventKind::Opened | EventKind::Closed | EventKind::Lapsed
                if self.history.seen.is_some() =>
            {
                let event: Event = line.event().ok()?;
                let place = self.history.seen.as_ref()?.place(event.seq, event.at, &event.tags);
                self.history.item_places.insert(event.seq, place);
            }
            _ => {}
        }
        Some(())
    }

    /// Follows a change of conversation. The new one takes up the turn that was the latest then,
    /// unless another has answered that: a successor's first words must not pass for that reply.
    fn enter(&mut self, line: &Line<'_>) -> Option<()> {
        let stored = self.skimmer.tags(line);
        if stored != self.stored_tags {
            let Event::<Body> { at, tags, .. } = line.event().ok()?;
            stored.clone_into(&mut self.stored_tags);
            self.engine = tags.engine.as_deref().map(Rc::from);
            self.session = tags.session.as_deref().map(Rc::from);
            self.tags = tags;
            self.current = self.turns_before(at).checked_sub(1).filter(|&index| {
                let turn = &self.history.turns[index];
                !turn.is_answered() || turn.ended_in == self.session
            });
            if let Some(turn) = self.current.map(|index| &mut self.history.turns[index])
                && !turn.has_work()
            {
                turn.was_taken_over = self.session.is_some() && turn.began_in != self.session;
            }
            // A seed tells its reader to ask before it resumes what the user stopped.
            if let Some(turn) = self.current_turn()
                && turn.ended() == Ended::Interrupted
                && turn.ended_in != self.session
            {
                self.waiting.begin(&self.session);
            }
        }
        Some(())
    }

    fn current_turn(&self) -> Option<&Turn> {
        self.current.map(|index| &self.history.turns[index])
    }

    fn turns_before(&self, at: Timestamp) -> usize {
        self.history.turns.partition_point(|turn| turn.at <= at)
    }

    fn begin_turn(&mut self, at: Timestamp, seq: u64) -> &mut Turn {
        let index = self.turns_before(at);
        self.history.turns.insert(index, Turn::new(at, seq, self.session.clone()));
        self.current = Some(index);
        &mut self.history.turns[index]
    }

    fn turn(&mut self, at: Timestamp, seq: u64) -> &mut Turn {
        match self.current {
            Some(index) => &mut self.history.turns[index],
            None => self.begin_turn(at, seq),
        }
    }

    fn call(&mut self, line: &Line<'_>) -> Option<()> {
        self.waiting.count_call(&self.session);
        if self.waiting.calls(&self.session).is_some() {
            return Some(());
        }
        let turn = match self.current {
            Some(index) => &mut self.history.turns[index],
            None => self.begin_turn(line.event::<Body>().ok()?.at, line.seq()),
        };
        turn.go_on();
        (turn.calls, turn.stop) = (turn.calls + 1, None);
        if turn.last_calls.len() == LAST_CALLS {
            turn.last_calls.pop_front();
        }
        turn.last_calls.push_back(line.id()?);
        Some(())
    }

    fn others_message(&mut self, line: &Line<'_>, message: OthersMessage) {
        let OthersMessage { id, at, text, via, blob } = message;
        let voice = match via {
            Some(Via::Report) => Voice::SubAgent,
            _ if line.is_by(By::Agent) => match self.waiting.calls(&self.session) {
                None => Voice::Reply,
                // It may have changed something, and these words would say so.
                Some(1..) if self.current.is_some() => Voice::Note,
                Some(_) => return self.history.older_prose.add(1, whole_bytes(&text, blob)),
            },
            _ => return self.history.traffic.add(1, whole_bytes(&text, blob)),
        };
        self.keep(at, line.seq(), self.prose((id, line.seq(), at), voice, text, blob));
    }

    fn prose(
        &self,
        (id, seq, at): (Id, u64, Timestamp),
        voice: Voice,
        text: String,
        blob: Option<Blob>,
    ) -> Prose {
        let (whole_bytes, place) = (whole_bytes(&text, blob), self.place(seq, at));
        Prose { id, voice, text, whole_bytes, place, blob }
    }

    fn place(&self, seq: u64, at: Timestamp) -> Option<Place> {
        self.history.seen.as_ref().map(|seen| seen.place(seq, at, &self.tags))
    }

    fn keep(&mut self, at: Timestamp, seq: u64, prose: Prose) {
        let (bytes, session) = (prose.text.len(), self.session.clone());
        let turn = self.turn(at, seq);
        if prose.voice == Voice::Reply {
            (turn.is_concluded, turn.ended_in, turn.stop) = (true, session, None);
            turn.owes_a_reply = false;
        }
        turn.prose.push(prose);
        self.trim.after_adding(bytes, &mut self.history);
    }

    fn apply(&mut self, event: Event) {
        if let Some(seen) = &mut self.history.seen {
            seen.follow(&event);
        }
        let Event { id, seq, at, body, .. } = event;
        match body {
            Body::Message(message) => self.hear(id, seq, at, message),
            Body::Context(context) => self.context(id, seq, at, context),
            Body::Noted(noted) => match noted.what {
                Notice::Compaction if noted.text.is_empty() => {}
                Notice::Compaction => {
                    let summary = self.prose((id, seq, at), Voice::Summary, noted.text, noted.blob);
                    self.keep(at, seq, summary);
                }
                Notice::Limit | Notice::Interrupt => {
                    let session = self.session.clone();
                    let turn = self.turn(at, seq);
                    (turn.stop, turn.ended_in) = (Some(noted), session);
                }
                Notice::Wait => self.wait(noted.text),
                Notice::Missing => self.history.missing.push((id, noted)),
                Notice::Unreadable if self.history.unreadable.len() < UNREADABLE_NAMED => {
                    self.history.unreadable.push((id, noted));
                }
                what => self.history.notices.entry(what).or_default().add(noted.count, noted.bytes),
            },
            Body::Retired { retires } => drop(self.retiring.insert(retires)),
            Body::Retracted { retracts } => self.rewind(&retracts.into_iter().collect(), at),
            _ => {}
        }
    }

    fn wait(&mut self, handoff: String) {
        // A seed may come with a request of the user's, which is then to be answered.
        let is_asked = self.current_turn().is_some_and(|turn| {
            let is_own = self.latest_request.get(&self.session) == Some(&turn.at);
            is_own && turn.is_at_work() && !turn.has_work()
        });
        if self.waiting.is_new_seed(&self.session, handoff) && !is_asked {
            self.waiting.end(&self.session);
            self.waiting.begin(&self.session);
        }
    }

    fn hear(&mut self, id: Id, seq: u64, at: Timestamp, message: Message) {
        self.waiting.end(&self.session);
        let is_at_work = self.current_turn().is_some_and(Turn::is_at_work);
        // Some apps pass every message through the engine's queue.
        let via = message.via.filter(|&via| via != Via::MidTurn || is_at_work);
        let is_request = matches!(via, None | Some(Via::Command | Via::Goal));
        let key = Hash::of(format!("{:?}{}", message.answers, message.text).as_bytes());
        let first = self.distinct.entry(key).or_insert_with(|| Rc::new(message.clone()));
        let (engine, first) = (self.engine.clone(), Rc::clone(first));
        let place = self.place(seq, at);
        let (is_imported, attached) = (self.tags.session.is_some(), Vec::new());
        let said =
            Said { id, number: 0, message: first, via, engine, is_imported, attached, place };
        let latest = self.latest_request.entry(self.session.clone()).or_insert(at);
        if at < *latest
            && is_imported
            && let Some(index) = self.history.turns.iter().rposition(|turn| turn.at <= at)
        {
            // An earlier import missed these words. They go where they were said, and change no status.
            self.history.turns[index].said.push(said);
        } else if is_request {
            *latest = at.max(*latest);
            self.begin_turn(at, seq).said.push(said);
        } else {
            self.turn(at, seq).add(said);
        }
    }

    fn context(&mut self, id: Id, seq: u64, at: Timestamp, context: Context) {
        let Context { text, role, blob, .. } = context;
        let prose = self.prose((id, seq, at), Voice::Context, text, blob);
        let (bytes, before) = (prose.text.len(), self.turns_before(at));
        let mut earlier = self.history.turns.iter_mut().take(before).rev();
        match role {
            ContextRole::Prompt => self.begin_turn(at, seq).prompt = Some(prose),
            ContextRole::Attached => match earlier.find_map(|turn| turn.said.last_mut()) {
                Some(said) => said.attached.push(prose),
                None => return self.history.context.add(1, prose.whole_bytes),
            },
            _ => {
                if let Some(index) = self.current.filter(|_| role == ContextRole::Error) {
                    self.history.turns[index].go_on();
                }
                return self.history.context.add(1, prose.whole_bytes);
            }
        }
        self.trim.after_adding(bytes, &mut self.history);
    }

    fn rewind(&mut self, gone: &HashSet<Id>, at: Timestamp) {
        self.history.missing.retain(|(id, _)| !gone.contains(id));
        let said = self.history.turns.iter().flat_map(|turn| &turn.said);
        for said in said.filter(|said| gone.contains(&said.id)) {
            self.history.rewound.add(1, said.message.text.len() as u64);
        }
        // A refused plan is retracted too, and is no branch.
        let removed = self.remove(gone);
        self.history.rewinds.add(removed.count.min(1), removed.bytes);
        self.current = self.turns_before(at).checked_sub(1);
    }

    /// Takes these events out of their turns. A turn goes too once nothing that was said is left of it.
    fn remove(&mut self, gone: &HashSet<Id>) -> Tally {
        let mut removed = Tally::default();
        for turn in &mut self.history.turns {
            let is_gone = |prose: &mut Prose| gone.contains(&prose.id);
            for said in turn.said.extract_if(.., |said| gone.contains(&said.id)) {
                removed.add(1, said.message.text.len() as u64);
            }
            turn.said.iter_mut().for_each(|said| said.attached.retain_mut(|text| !is_gone(text)));
            for prose in turn.prose.extract_if(.., is_gone).chain(turn.prompt.take_if(is_gone)) {
                removed.add(1, prose.whole_bytes);
            }
            turn.last_calls.retain(|id| !gone.contains(id));
            turn.owes_a_reply &= turn.said.len() > 1;
        }
        self.history.turns.retain(|turn| {
            !turn.said.is_empty() || !turn.prose.is_empty() || turn.prompt.is_some()
        });
        removed
    }

    pub(super) fn finish(mut self, ledger: &Ledger, thread: &Thread) -> History {
        let retiring = std::mem::take(&mut self.retiring);
        if !retiring.is_empty() {
            self.history.retired = self.remove(&retiring);
        }
        let mut history = self.history;
        // A command that the engine handled by itself, such as `/model`, is no turn. Nor is a summary.
        history.turns.dedup_by(|turn, before| {
            let is_command = |said: &Said| said.via == Some(Via::Command);
            let asks_nothing = turn.request().map_or(turn.prompt.is_none(), is_command);
            let is_idle = asks_nothing && !turn.has_work() && turn.stop.is_none();
            if is_idle {
                before.said.append(&mut turn.said);
                before.prose.append(&mut turn.prose);
            }
            is_idle
        });
        if let Some((last, earlier)) = history.turns.split_last_mut() {
            last.notice_announcement(earlier);
        }
        let said = history.turns.iter_mut().flat_map(|turn| &mut turn.said);
        said.zip(1..).for_each(|(said, number)| said.number = number);
        load_blobs(&mut history, ledger, thread);
        history
    }
}

fn whole_bytes(text: &str, blob: Option<Blob>) -> u64 {
    blob.map_or(text.len() as u64, |blob| blob.bytes)
}
