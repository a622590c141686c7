//! Gathers all that a seed can be made of.

mod course;
mod history;
mod standing;
mod traffic;
mod trim;
mod turn;
mod waiting;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};

use noloss_ledger::gate::Gate;
use noloss_ledger::{
    Ask, AskKind, Body, By, Delivery, Event, Item, ItemKind, Ledger, Order, Status, Thread,
};
use noloss_verifier::quote::excerpt;
use noloss_verifier::{Brief, Seen};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::excerpts::tail;
use crate::floor::floor;
use crate::import::unfinished_bytes;
use crate::options::Options;
use crate::wording::label;
pub(crate) use course::Stopped;
pub(crate) use history::History;
pub use standing::{Standing, Task, standing};
pub use turn::Ended;
pub(crate) use turn::{Prose, QUESTION_MARKS, Said, Turn, Voice};

/// How much of a call's input is shown.
const CALL_CHARS: usize = 120;

pub(crate) struct Survey {
    pub(crate) thread: Thread,
    pub(crate) open: Vec<Item>,
    /// The latest to lapse first.
    pub(crate) lapsed: Vec<Item>,
    /// Closed since a successor was last told, the latest first.
    pub(crate) closed: Vec<Item>,
    /// Closed by the user with a note. These are not among `closed`.
    pub(crate) noted: Vec<Item>,
    /// What the review gates have put to a person.
    pub(crate) waiting: Vec<Ask>,
    /// The engine of the last event that names one.
    pub(crate) engine: Option<String>,
    pub(crate) history: History,
    /// The last calls of the work that is unfinished: each one's tool, and how its input starts.
    pub(crate) last_calls: Vec<String>,
    /// The half-written ends of its transcripts, which are in no event yet.
    pub(crate) unfinished_bytes: u64,
    /// The conversations whose transcripts have vanished since they were imported.
    pub(crate) gone: Vec<noloss_ledger::ConversationRecord>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) count: u64,
    pub(crate) bytes: u64,
}

impl Tally {
    pub(crate) fn add(&mut self, count: u64, bytes: u64) {
        self.count = self.count.saturating_add(count);
        self.bytes = self.bytes.saturating_add(bytes);
    }
}

impl Survey {
    /// Damaged events and projections are passed over here: it is for the gate to name them.
    pub(crate) fn of(ledger: &Ledger, options: &Options) -> Result<Self> {
        ledger.consistently(|| {
            let thread = ledger.thread(&options.thread)?;
            let seen = options.resumes().map(|session| Seen::new(&options.to, session));
            let history = History::of(ledger, &thread, seen)?;
            let mut items = unless_damaged(ledger.all_items(&thread))?;
            let open: Vec<_> = items.extract_if(.., |item| item.is_open()).collect();
            let mut lapsed: Vec<_> = items.extract_if(.., |item| item.is_lapsed()).collect();
            lapsed.sort_by_key(|item| Reverse(item.lapsed.as_ref().map(|lapse| lapse.seq)));
            // A rule that was closed in one form still holds if it is open in another.
            let is_rule = |item: &&Item| item.kind == ItemKind::Constraint;
            let rules: HashSet<_> = open.iter().filter(is_rule).map(|it| &it.text).collect();
            items.retain(|item| !(is_rule(&item) && rules.contains(&item.text)));
            // A note, such as the answer to a question, lasts as the user's messages do.
            let (mut noted, items): (Vec<_>, _) = items.into_iter().partition(has_users_note);
            if options.resumes().is_some() {
                noted.retain(|it| it.closed.as_ref().is_some_and(|it| history.is_news_at(it.seq)));
            }
            let closed = match options.resumes() {
                Some(_) => closed_since(items, |seq| history.is_news_at(seq)),
                None => {
                    let delivered = last_delivered(ledger, &thread)?;
                    closed_since(items, |seq| seq > delivered)
                }
            };
            let mut waiting = unless_damaged(ledger.asks())?;
            waiting.retain(|ask| {
                ask.thread == thread.name
                    && !matches!(ask.kind, AskKind::Handoff | AskKind::WindDown)
            });
            Ok(Self {
                open,
                lapsed,
                closed,
                noted,
                waiting,
                engine: last_engine(ledger, &thread)?,
                last_calls: last_calls(ledger, &thread, &history),
                history,
                unfinished_bytes: unfinished_bytes(ledger, &thread).unwrap_or_default(),
                gone: crate::import::gone_transcripts(ledger, &thread).unwrap_or_default(),
                thread,
            })
        })
    }

    pub(crate) fn floor(&self) -> Brief {
        floor(&self.thread, &self.open)
    }
}

fn unless_damaged<T>(read: Result<Vec<T>, noloss_ledger::Error>) -> Result<Vec<T>> {
    match read {
        Err(noloss_ledger::Error::Damaged(_)) => Ok(Vec::new()),
        read => Ok(read?),
    }
}

/// Format 1 entered the settings' rules in the user's name, so noloss closes those in it too.
/// Nothing else of the user's has a topic.
fn has_users_note(item: &Item) -> bool {
    let is_from_settings = item.by == By::User && item.topic.is_some();
    !is_from_settings
        && item.closed.as_ref().is_some_and(|it| it.by == By::User && it.note.is_some())
}

/// The items whose closing is news, the latest first.
fn closed_since(mut items: Vec<Item>, is_news: impl Fn(u64) -> bool) -> Vec<Item> {
    items.retain(|item| {
        let Some(closure) = &item.closed else { return false };
        let is_captured = item.topic.is_some();
        // Capture replaces an item whenever its wording or its outcome changes.
        let was_reworded = is_captured && closure.superseded_by.is_some();
        // A guess, a failed call or a question matters only to one who knew it as open.
        let was_fleeting = is_captured
            && (item.inferred || matches!(item.kind, ItemKind::Finding | ItemKind::Question));
        is_news(closure.seq)
            && item.kind != ItemKind::Artifact
            && !was_reworded
            && !(was_fleeting && is_news(item.seq))
    });
    items.sort_by_key(|item| Reverse(item.closed.as_ref().map(|closure| closure.seq)));
    items
}

/// The end of the last range whose seed is known to have arrived.
fn last_delivered(ledger: &Ledger, thread: &Thread) -> Result<u64> {
    let (mut delivered, mut seq) = (HashSet::new(), 0);
    ledger.gate_events(thread, Order::NewestFirst, |event| {
        match event.body {
            Gate::Receipt(receipt) if receipt.delivery == Delivery::Delivered => {
                delivered.insert(receipt.handoff);
            }
            Gate::Outcome(outcome)
                if outcome.status == Status::Accepted && delivered.contains(&outcome.handoff) =>
            {
                seq = outcome.head.seq;
                return Break(());
            }
            _ => {}
        }
        Continue(())
    })?;
    Ok(seq)
}

fn last_calls(ledger: &Ledger, thread: &Thread, history: &History) -> Vec<String> {
    let describe = |id| {
        let event = ledger.event(thread, id).ok()?;
        let (Body::Call(call), Ok(Some(input))) = (&event.body, ledger.whole_text(thread, &event))
        else {
            return None;
        };
        Some(format!("{} {}", label(&call.tool), excerpt(&arguments(input), CALL_CHARS)))
    };
    let ids = history.unfinished_work().iter().flat_map(|turn| &turn.last_calls).rev();
    let mut calls: Vec<_> = ids.take(history::LAST_CALLS).copied().filter_map(describe).collect();
    calls.reverse();
    calls.dedup();
    calls
}

/// Of an input in JSON, the one-line texts, which name what it is about. A path keeps its end.
fn arguments(input: String) -> String {
    let Ok(Value::Object(fields)) = serde_json::from_str(&input) else { return input };
    let lines = fields.values().filter_map(Value::as_str).filter(|text| !text.contains('\n'));
    let short = |text: &str| match tail(text, CALL_CHARS / 2) {
        end if end.len() < text.len() && !text.contains(' ') => format!("…{end}"),
        _ => text.to_owned(),
    };
    Some(lines.map(short).collect::<Vec<_>>().join(" "))
        .filter(|text| !text.is_empty())
        .unwrap_or(input)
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
