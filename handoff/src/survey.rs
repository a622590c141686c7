//! One pass over a thread that gathers all that a seed can be made of.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::ControlFlow::{Break, Continue};
use std::rc::Rc;

use noloss_engines::USER_SHELL;
use noloss_ledger::{
    Ask, AskKind, Blob, Body, By, Event, Hash, Id, Item, ItemKind, Ledger, Line, Message, Noted,
    Notice, Order, Thread, Via,
};
use noloss_verifier::quote::excerpt;
use noloss_verifier::{Brief, Range, RangeDigest};
use serde::Deserialize;

use crate::capture::reply::opens_as_answer;
use crate::error::{Error, Result};
use crate::floor::{floor, last_handed_off};
use crate::import::unfinished_bytes;
use crate::wording::label;

/// Prose older than this much is only counted, so that memory doesn't follow the conversation.
const PROSE_KEPT_BYTES: usize = 1 << 20;
/// A message no longer than this may mean nothing without what came before it.
const BARE_CHARS: usize = 80;
/// How much of what came before is kept for it.
const PROMPTING_BYTES: usize = 1200;
/// How many unreadable parts are named one by one.
const UNREADABLE_NAMED: usize = 10;
/// How many calls of an unfinished turn are kept, and how much of each.
const LAST_CALLS: usize = 8;
const CALL_CHARS: usize = 140;

pub(crate) struct Survey {
    pub(crate) thread: Thread,
    pub(crate) range: Range,
    pub(crate) open: Vec<Item>,
    /// Closed since the last handoff, the latest first.
    pub(crate) closed: Vec<Item>,
    /// What the review gates have put to a person.
    pub(crate) waiting: Vec<Ask>,
    /// The engine of the last event that names one.
    pub(crate) engine: Option<String>,
    pub(crate) talk: Talk,
    /// The half-written ends of its transcripts, which are in no event yet.
    pub(crate) unfinished_bytes: u64,
}

/// What was said, and the size of everything else.
#[derive(Default)]
pub(crate) struct Talk {
    pub(crate) said: Vec<Said>,
    pub(crate) prose: VecDeque<Prose>,
    /// A limit that the assistant has not spoken since, or an interrupt that no one has.
    pub(crate) stop: Option<Noted>,
    /// The last calls since the assistant ended a turn: each one's tool and how its input starts.
    pub(crate) last_calls: VecDeque<String>,
    /// Whether the assistant has made a call since the user last spoke.
    pub(crate) is_at_work: bool,
    pub(crate) older_prose: Tally,
    pub(crate) traffic: Tally,
    pub(crate) retired: Tally,
    pub(crate) rewinds: Tally,
    /// Stored events that can't be read, which only a forced seed goes on without.
    pub(crate) damaged: Tally,
    pub(crate) notices: BTreeMap<Notice, Tally>,
    pub(crate) unreadable: Vec<(Id, Noted)>,
    prose_bytes: usize,
    distinct: HashMap<Hash, Rc<Message>>,
    retiring: HashSet<Id>,
}

/// A message of the user's. Repeats share their `message`.
pub(crate) struct Said {
    pub(crate) id: Id,
    pub(crate) seq: u64,
    pub(crate) message: Rc<Message>,
    /// For a bare answer, the end of what it answered.
    pub(crate) prompted_by: Option<Prompting>,
}

pub(crate) struct Prompting {
    pub(crate) id: Id,
    pub(crate) seq: u64,
    pub(crate) tail: String,
    pub(crate) whole_bytes: u64,
}

/// A message of the assistant's, a sub-agent's report, or an engine's summary.
pub(crate) struct Prose {
    pub(crate) id: Id,
    pub(crate) seq: u64,
    pub(crate) voice: Voice,
    /// The text, or the head and tail of `blob`.
    pub(crate) text: String,
    pub(crate) blob: Option<Blob>,
    /// Whether no call or other message of the assistant's followed it in its turn.
    pub(crate) ends_turn: bool,
    /// How many messages the user had sent before it.
    pub(crate) turn: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Voice {
    Assistant,
    SubAgent,
    Summary,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) count: u64,
    pub(crate) bytes: u64,
}

impl Tally {
    pub(crate) fn add(&mut self, count: u64, bytes: u64) {
        *self = Self {
            count: self.count.saturating_add(count),
            bytes: self.bytes.saturating_add(bytes),
        };
    }
}

impl Prose {
    pub(crate) fn whole_bytes(&self) -> u64 {
        self.blob.map_or(self.text.len() as u64, |blob| blob.bytes)
    }
}

impl Survey {
    /// Damaged events and projections are passed over here: it is for the gate to name them.
    pub(crate) fn of(ledger: &Ledger, thread: &str) -> Result<Self> {
        ledger.consistently(|| {
            let thread = ledger.thread(thread)?;
            let (mut digest, mut talk) = (RangeDigest::default(), Talk::default());
            ledger.lines(&thread, Order::After(0), |bytes| {
                digest.line(bytes);
                if Line::read(bytes).and_then(|line| talk.take(line)).is_none() {
                    talk.damaged.add(1, bytes.len() as u64);
                }
                Ok::<_, Error>(Continue(()))
            })?;
            talk.finish(ledger, &thread);
            let items = unless_damaged(ledger.all_items(&thread))?;
            let mut waiting = unless_damaged(ledger.asks())?;
            waiting.retain(|ask| {
                ask.thread == thread.name
                    && !matches!(ask.kind, AskKind::Handoff | AskKind::WindDown)
            });
            let (open, mut closed): (Vec<_>, Vec<_>) = items.into_iter().partition(Item::is_open);
            let since = last_handed_off(ledger, &thread)?.seq;
            let closed_at = |item: &Item| item.closed.as_ref().map_or(0, |closure| closure.seq);
            closed.retain(|item| {
                closed_at(item) > since && (item.seq <= since || !was_fleeting(item))
            });
            closed.sort_by_key(|item| std::cmp::Reverse(closed_at(item)));
            Ok(Self {
                range: digest.finish(),
                open,
                closed,
                waiting,
                engine: last_engine(ledger, &thread)?,
                talk,
                unfinished_bytes: unfinished_bytes(ledger, &thread).unwrap_or_default(),
                thread,
            })
        })
    }

    pub(crate) fn floor(&self) -> Brief {
        floor(&self.thread, &self.open, self.range.clone())
    }
}

fn unless_damaged<T>(read: Result<Vec<T>, noloss_ledger::Error>) -> Result<Vec<T>> {
    match read {
        Err(noloss_ledger::Error::Damaged(_)) => Ok(Vec::new()),
        read => Ok(read?),
    }
}

/// Whether capture guessed at the item, found it in a call, or has its answer among the user's words.
/// If no seed held it, its end is no news.
fn was_fleeting(item: &Item) -> bool {
    item.topic.is_some()
        && (item.inferred || matches!(item.kind, ItemKind::Finding | ItemKind::Question))
}

fn last_engine(ledger: &Ledger, thread: &Thread) -> Result<Option<String>> {
    let (mut engine, field) = (None, memchr::memmem::Finder::new(br#","engine":""#));
    ledger.lines(thread, Order::NewestFirst, |line| {
        engine =
            field.find(line).and_then(|_| serde_json::from_slice::<Event>(line).ok()?.tags.engine);
        Ok::<_, Error>(if engine.is_some() { Break(()) } else { Continue(()) })
    })?;
    Ok(engine)
}

/// All that is read of a tool's input or output.
#[derive(Deserialize)]
struct Traffic<'a> {
    #[serde(borrow)]
    tool: Cow<'a, str>,
    #[serde(borrow)]
    text: Cow<'a, str>,
    blob: Option<Blob>,
}

impl Talk {
    fn take(&mut self, line: Line<'_>) -> Option<()> {
        match line.kind() {
            kind @ ("call" | "result") => {
                let Traffic { tool, text, blob } = serde_json::from_slice(line.bytes()).ok()?;
                self.traffic.add(1, blob.map_or(text.len() as u64, |blob| blob.bytes));
                if kind == "call" && tool != USER_SHELL {
                    self.call(&tool, &text);
                }
            }
            "message" | "noted" | "retired" | "retracted" => self.apply(line.event().ok()?),
            _ => {}
        }
        Some(())
    }

    fn apply(&mut self, event: Event) {
        let Event { id, seq, by, body, .. } = event;
        let turn = self.said.len();
        let prose = |voice, text, blob| Prose {
            id,
            seq,
            voice,
            text,
            blob,
            ends_turn: voice == Voice::Assistant,
            turn,
        };
        match body {
            Body::Message(message) if by == By::User => self.hear(id, seq, message),
            Body::Message(Message { text, blob, via: Some(Via::Report), .. }) => {
                self.keep(prose(Voice::SubAgent, text, blob))
            }
            Body::Message(Message { text, blob, .. }) if by == By::Agent => {
                self.turn_goes_on();
                self.keep(prose(Voice::Assistant, text, blob));
            }
            Body::Message(Message { text, blob, .. }) => {
                self.traffic.add(1, blob.map_or(text.len() as u64, |blob| blob.bytes))
            }
            Body::Noted(noted) => match noted.what {
                Notice::Compaction if noted.text.is_empty() => {}
                Notice::Compaction => self.keep(prose(Voice::Summary, noted.text, noted.blob)),
                Notice::Limit | Notice::Interrupt => self.stop = Some(noted),
                Notice::Unreadable if self.unreadable.len() < UNREADABLE_NAMED => {
                    self.unreadable.push((id, noted))
                }
                what => self.notices.entry(what).or_default().add(noted.count, noted.bytes),
            },
            Body::Retired { retires } => drop(self.retiring.insert(retires)),
            Body::Retracted { retracts } => self.rewind(&retracts.into_iter().collect()),
            _ => {}
        }
    }

    fn call(&mut self, tool: &str, input: &str) {
        self.turn_goes_on();
        self.is_at_work = true;
        if self.last_calls.len() == LAST_CALLS {
            self.last_calls.pop_front();
        }
        self.last_calls.push_back(format!("{} {}", label(tool), excerpt(input, CALL_CHARS)));
    }

    fn turn_goes_on(&mut self) {
        self.stop = None;
        let turn = self.said.len();
        if let Some(last) = self
            .prose
            .iter_mut()
            .rev()
            .take_while(|prose| prose.turn == turn)
            .find(|prose| prose.voice == Voice::Assistant)
        {
            last.ends_turn = false;
        }
    }

    fn hear(&mut self, id: Id, seq: u64, message: Message) {
        let is_short = message.text.chars().nth(BARE_CHARS).is_none();
        let is_bare = message.answers.is_none() && (is_short || opens_as_answer(&message.text));
        let turn = self.said.len();
        let before = self
            .prose
            .back()
            .filter(|prose| is_bare && prose.turn == turn && prose.voice == Voice::Assistant);
        if self.prose.back().is_some_and(|prose| prose.turn == turn && prose.ends_turn) {
            self.last_calls.clear();
        }
        self.is_at_work = false;
        self.stop.take_if(|stop| stop.what == Notice::Interrupt);
        let prompted_by = before.map(|prose| Prompting {
            id: prose.id,
            seq: prose.seq,
            tail: tail(&prose.text, PROMPTING_BYTES).to_owned(),
            whole_bytes: prose.whole_bytes(),
        });
        let key = Hash::of(format!("{:?}{}", message.answers, message.text).as_bytes());
        let message = Rc::clone(self.distinct.entry(key).or_insert_with(|| Rc::new(message)));
        self.said.push(Said { id, seq, message, prompted_by });
    }

    fn keep(&mut self, prose: Prose) {
        self.prose_bytes += prose.text.len();
        self.prose.push_back(prose);
        while let Some(oldest) = self.prose.pop_front_if(|_| self.prose_bytes > PROSE_KEPT_BYTES) {
            self.prose_bytes -= oldest.text.len();
            self.older_prose.add(1, oldest.whole_bytes());
        }
    }

    fn rewind(&mut self, gone: &HashSet<Id>) {
        let bytes = self.remove(gone).bytes;
        self.rewinds.add(1, bytes);
        self.last_calls.clear();
        self.stop = None;
    }

    fn remove(&mut self, gone: &HashSet<Id>) -> Tally {
        let mut removed = Tally::default();
        for said in self.said.extract_if(.., |said| gone.contains(&said.id)) {
            removed.add(1, said.message.text.len() as u64);
        }
        self.prose.retain(|prose| {
            if gone.contains(&prose.id) {
                removed.add(1, prose.whole_bytes());
                self.prose_bytes -= prose.text.len();
            }
            !gone.contains(&prose.id)
        });
        removed
    }

    fn finish(&mut self, ledger: &Ledger, thread: &Thread) {
        let retiring = std::mem::take(&mut self.retiring);
        self.retired = self.remove(&retiring);
        for said in &mut self.said {
            said.prompted_by.take_if(|prompting| retiring.contains(&prompting.id));
        }
        // Reports and summaries are stored as tool text is, so even modest ones are in blobs.
        let mut room = PROSE_KEPT_BYTES as u64;
        for prose in self.prose.iter_mut().rev() {
            if let Some(blob) = prose.blob.filter(|blob| blob.bytes <= room)
                && let Ok(text) = ledger.blob(thread, blob)
            {
                room -= blob.bytes;
                (prose.text, prose.blob) = (text, None);
            }
        }
    }
}

/// The end of `text`, at most `bytes` long, from the start of a line if one is near.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    let (before, end) = text.split_at(text.ceil_char_boundary(text.len().saturating_sub(bytes)));
    match end.split_once('\n') {
        Some((part, rest)) if !before.is_empty() && part.len() < bytes / 2 => {
            rest.trim_start_matches('\n')
        }
        _ => end,
    }
}
