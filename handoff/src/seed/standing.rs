//! "Where things stand": a successor that read only this would do the right next thing.

use std::collections::HashSet;

use noloss_ledger::{Id, Item, ItemKind};
use noloss_verifier::quote::excerpt;

use super::Subject;
use super::messages::{attached, heading, how, status};
use super::opening::opening;
use super::page::Piece;
use crate::capture::reply::only_urges_on;
use crate::excerpts::{ends, head};
use crate::survey::{Ended, History, Prose, Said, Stopped, Turn};

/// The most that the section takes.
pub(super) const MAX_BYTES: usize = 5800;
/// The most that each of its parts takes, while others wait for room.
const REQUEST_BYTES: usize = 1500;
const MESSAGE_BYTES: usize = 500;
const REPLY_BYTES: usize = 2600;
const NOTES_BYTES: usize = 1000;
const LIMIT_BYTES: usize = 300;
/// With less room than this for its text, a part says too little to be worth its heading.
const LEAST_BYTES: usize = 120;
/// How many of the user's additions to a request are shown, and how many finished steps.
const ADDITIONS: usize = 4;
const STEPS: usize = 6;
const STEP_CHARS: usize = 100;
/// How many earlier requests are shown: always, and at most.
const EARLIER_REQUESTS: (usize, usize) = (2, 8);
/// When the user has typed more than this, their latest messages are far down the seed.
const LONG_HISTORY_BYTES: usize = 5000;
const EARLIER_HEADING: &str = "### What led to it\n\n";

/// The texts that the seed has whole so far, and that the rest of it need not repeat.
#[derive(Default)]
pub(super) struct Shown(HashSet<Id>);

impl Shown {
    pub(super) fn has(&self, id: Id) -> bool {
        self.0.contains(&id)
    }

    pub(super) fn add(&mut self, id: Id) {
        self.0.insert(id);
    }
}

/// Where a part goes. Parts are chosen in order of need, and printed in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Position {
    Request(usize),
    /// A request before it that was left unfinished, by its number.
    Unfinished(usize),
    Stop,
    Steps,
    Notes,
    Calls,
    Reply,
    /// After the user's message of this number: 0 for it, 1 for the reply that followed.
    Earlier(usize, u8),
}

struct Section<'a> {
    history: &'a History,
    parts: Vec<(Position, String)>,
    room: usize,
    shown: Shown,
    /// The earlier messages that it has, whole or in part.
    quoted: HashSet<Id>,
}

/// The section's text, within `room` bytes but for its first paragraph.
pub(super) fn compose(subject: &Subject<'_>, room: usize) -> (String, Shown) {
    let history = &subject.survey.history;
    let left_behind = history.left_behind();
    let mut text = format!("{}\n\n", opening(subject, left_behind.last()));
    let room = room.saturating_sub(text.len() + EARLIER_HEADING.len());
    let mut section = Section {
        history,
        parts: Vec::new(),
        room,
        shown: Shown::default(),
        quoted: HashSet::new(),
    };
    let (turns, since) = history.split_at_current();
    if let Some((last, earlier)) = turns.split_last() {
        section.request(last, if since.is_empty() { ", the last request" } else { ", cut short" });
        section.said_since(since);
        section.left_behind(&left_behind);
        section.unfinished_before(earlier);
        if last.is_answered() {
            section.reply(last, Position::Reply, REPLY_BYTES);
        } else {
            section.progress(subject, last);
        }
        section.lead_up(last, earlier);
    }
    section.parts.sort_by_key(|(position, _)| *position);
    let is_earlier = |position: &Position| matches!(position, Position::Earlier(..));
    let first_earlier = section.parts.iter().position(|(position, _)| is_earlier(position));
    for (index, (_, part)) in section.parts.iter().enumerate() {
        text.extend((Some(index) == first_earlier).then_some(EARLIER_HEADING));
        text += part;
    }
    (text, section.shown)
}

impl Section<'_> {
    /// Adds the largest form of a part that fits: `piece` makes one whose text takes so many bytes.
    fn add(&mut self, position: Position, most: usize, piece: impl Fn(usize) -> Piece) -> usize {
        let mut bytes = most;
        loop {
            let text = piece(bytes).text;
            if let Some(left) = self.room.checked_sub(text.len()) {
                self.room = left;
                self.parts.push((position, text));
                return bytes;
            }
            bytes = bytes.min(self.room) * 7 / 8;
            if bytes < LEAST_BYTES {
                return 0;
            }
        }
    }

    fn message(&mut self, said: &Said, position: Position, about: &str, most: usize) {
        let text = &said.message.text;
        let bytes = self.add(position, most, |bytes| {
            let cut = if text.len() > bytes { ", in part (see below)" } else { "" };
            heading(said, &format!("{about}{cut}")).quote(&ends(text, bytes))
        });
        self.shown.0.extend((text.len() <= bytes).then_some(said.id));
    }

    fn prose(
        &mut self,
        prose: &Prose,
        position: Position,
        most: usize,
        piece: impl Fn(usize) -> Piece,
    ) {
        let bytes = self.add(position, most, piece);
        self.shown.0.extend((prose.whole_bytes <= bytes as u64).then_some(prose.id));
    }

    fn request(&mut self, turn: &Turn, about: &str) {
        if let Some(prompt) = &turn.prompt {
            self.prose(prompt, Position::Request(0), REQUEST_BYTES, |bytes| {
                let about = "from a timer, a program or another agent, not the user";
                Piece::excerpt("Prompt", about, prompt, &ends(&prompt.text, bytes))
            });
        }
        let Some((request, additions)) = turn.said.split_first() else { return };
        let about = format!("{about}{}", how(request));
        self.message(request, Position::Request(request.number), &about, REQUEST_BYTES);
        for said in additions.iter().rev().take(ADDITIONS) {
            self.message(said, Position::Request(said.number), how(said), MESSAGE_BYTES);
        }
        for text in request.attached.iter().filter(|text| self.history.is_news(text.place)) {
            let position = Position::Request(request.number);
            self.prose(text, position, REQUEST_BYTES, |bytes| attached(request, text, bytes));
        }
    }

    /// What the user has said since the work stopped: the last message, and those before that say something.
    fn said_since(&mut self, turns: &[Turn]) {
        let Some((last, earlier)) = turns.split_last() else { return };
        self.request(last, ", said since");
        let mut texts: HashSet<_> = last.said.iter().map(|said| &said.message.text).collect();
        let earlier = earlier.iter().rev().filter(|turn| says_something(turn));
        let distinct =
            earlier.filter(|it| it.request().is_some_and(|it| texts.insert(&it.message.text)));
        for turn in distinct.take(ADDITIONS) {
            self.earlier_messages(turn, Position::Request, ", said since", true);
        }
    }

    /// The stopped requests that later exchanges have passed over.
    fn left_behind(&mut self, stopped: &[Stopped<'_>]) {
        let turns = stopped.iter().rev().flat_map(|it| [it.task, it.turn]);
        for turn in turns
            .filter(|turn| !turn.request().is_some_and(|it| only_urges_on(&it.message.text)))
            .take(ADDITIONS)
        {
            self.earlier_messages(turn, Position::Unfinished, ", an earlier request", true);
        }
    }

    fn reply(&mut self, turn: &Turn, position: Position, most: usize) {
        let Some(reply) = turn.reply().filter(|reply| self.history.is_news(reply.place)) else {
            return;
        };
        let about = turn.request().map(|said| format!("to {}", said.number)).unwrap_or_default();
        self.prose(reply, position, most, |bytes| {
            Piece::excerpt("Reply", &about, reply, &ends(&reply.text, bytes))
        });
    }

    /// What had been done when the work stopped.
    fn progress(&mut self, subject: &Subject<'_>, last: &Turn) {
        let stop = self.history.ending().and_then(|turn| turn.stop.as_ref());
        if let Some(stop) = stop.filter(|stop| !stop.text.trim().is_empty()) {
            self.add(Position::Stop, LIMIT_BYTES, |bytes| {
                Piece::entry("The engine stopped with", "").quote(head(&stop.text, bytes))
            });
        }
        let turns @ [first, ..] = self.history.unfinished_work() else { return };
        let mut notes = Vec::new();
        let mut left = NOTES_BYTES;
        for note in turns
            .iter()
            .flat_map(Turn::assistants)
            .rev()
            .filter(|note| self.history.is_news(note.place))
        {
            if note.text.len() > left && !notes.is_empty() {
                break;
            }
            left = left.saturating_sub(note.text.len() + 2);
            notes.insert(0, note);
        }
        let text = notes.iter().map(|note| note.text.trim()).collect::<Vec<_>>().join("\n\n");
        if !text.is_empty() {
            let about = match last.ends_in_announcement {
                true => "(no call followed the last line, so that step is not begun)",
                false => "",
            };
            let bytes = self.add(Position::Notes, REPLY_BYTES, |bytes| {
                Piece::entry("The assistant's last words as it worked", about)
                    .quote(&ends(&text, bytes))
            });
            let whole = notes.iter().filter(|note| note.whole_bytes <= bytes as u64);
            self.shown.0.extend(whole.map(|note| note.id));
        }
        self.list(
            Position::Calls,
            "Its last tool calls",
            subject.survey.last_calls.iter().cloned(),
        );
        let is_step = |item: &&Item| {
            item.kind == ItemKind::Work
                && item.closed.as_ref().is_some_and(|closure| closure.seq > first.seq)
        };
        let steps = subject.survey.closed.iter().filter(is_step).take(STEPS);
        let steps: Vec<_> = steps.map(|item| excerpt(&item.text, STEP_CHARS)).collect();
        self.list(Position::Steps, "Steps that it had closed", steps.into_iter().rev());
    }

    fn list(&mut self, position: Position, title: &str, lines: impl Iterator<Item = String>) {
        let text: String = lines.map(|line| format!("- {line}\n")).collect();
        if !text.is_empty() {
            self.add(position, text.len(), |_| Piece::entry(title, "").quote(&text));
        }
    }

    /// The requests that a limit or a crash cut short, and that "continue" would take up.
    fn unfinished_before(&mut self, earlier: &[Turn]) {
        let is_cut_short = |turn: &&Turn| matches!(turn.ended(), Ended::Limit | Ended::Unfinished);
        let turns =
            earlier.iter().rev().take_while(is_cut_short).filter(|turn| says_something(turn));
        for turn in turns.take(EARLIER_REQUESTS.0) {
            self.earlier_messages(turn, Position::Unfinished, ", the request before", true);
        }
    }

    /// The exchanges before the last, as far back as it takes to tell what "yes" or "fix those" meant.
    fn lead_up(&mut self, last: &Turn, earlier: &[Turn]) {
        let position = |number| Position::Earlier(number, 0);
        let (least, most) = EARLIER_REQUESTS;
        let turns = || earlier.iter().rev().filter(|turn| turn.request().is_some());
        // The turns that each lead straight into the next, the latest first.
        let (mut chain, mut next) = (Vec::new(), last);
        let befores = earlier.iter().rev().skip(1).map(Some).chain([None]);
        // "Yes" to a question counts, and "continue" after a stop does not.
        let counts = |(turn, before): &(&Turn, Option<&Turn>)| {
            turn.request().is_some()
                && (turn.is_answered()
                    || says_something(turn)
                    || before.is_some_and(Turn::is_answered))
        };
        for (turn, _) in earlier.iter().rev().zip(befores).filter(counts).take(most) {
            chain.push(turn);
            if turn.is_answered() && !next.only_continues(turn) {
                break;
            }
            next = turn;
        }
        // With no request since, a catch-up need not tell a conversation what it has itself answered.
        let task = self
            .history
            .task()
            .map(|said| said.id)
            .filter(|_| last.request().is_some() || !last.is_answered());
        let is_task = |turn: &Turn| turn.request().is_some_and(|said| Some(said.id) == task);
        let latest = turns().filter(|turn| says_something(turn));
        let first = earlier.first().filter(|turn| says_something(turn));
        for turn in turns().find(|turn| is_task(turn)).into_iter().chain(chain.iter().copied()) {
            // A resumed conversation is reminded of a request that was finished while it was away.
            let is_reminder = turn.request().zip(turn.reply()).is_some_and(|(request, reply)| {
                !self.history.is_news(request.place) && self.history.is_news(reply.place)
            });
            self.earlier_messages(turn, position, "", is_task(turn) || is_reminder);
        }
        first
            .into_iter()
            .for_each(|turn| self.earlier_messages(turn, position, ", the first request", false));
        latest
            .clone()
            .take(least)
            .for_each(|turn| self.earlier_messages(turn, position, "", false));
        for (nth, turn) in chain.into_iter().filter(|turn| turn.is_answered()).enumerate() {
            let is_needed = nth == 0 && (!last.is_answered() || last.leans_on(turn));
            let number = turn.said.last().map_or(0, |said| said.number);
            self.reply(
                turn,
                Position::Earlier(number, 1),
                if is_needed { REPLY_BYTES } else { MESSAGE_BYTES },
            );
        }
        let typed: usize = self.history.said().map(|said| said.message.text.len()).sum();
        if typed > LONG_HISTORY_BYTES {
            latest.take(most).for_each(|turn| self.earlier_messages(turn, position, "", false));
        }
    }

    /// A turn's request and the user's last additions to it. If the turn `is_current`, the request is
    /// given even where the successor has seen it.
    fn earlier_messages(
        &mut self,
        turn: &Turn,
        position: fn(usize) -> Position,
        about: &str,
        is_current: bool,
    ) {
        let additions = turn.said.iter().skip(1).rev().take(ADDITIONS / 2);
        for (nth, said) in turn.request().into_iter().chain(additions).enumerate() {
            let (about, is_current) = match nth {
                0 => (format!("{about}{}{}", how(said), status(turn)), is_current),
                _ => (how(said).to_owned(), false),
            };
            if (is_current || self.history.is_news(said.place)) && self.quoted.insert(said.id) {
                let most = if is_current { REQUEST_BYTES } else { MESSAGE_BYTES };
                self.message(said, position(said.number), &about, most);
            }
        }
    }
}

/// Whether its request is more than a word to go on.
fn says_something(turn: &Turn) -> bool {
    turn.request().is_some_and(|said| !said.is_one_word()) || turn.said.len() > 1
}
