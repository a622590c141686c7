//! "What the user said": every message in order, each with its engine and what became of it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use noloss_ledger::{Id, Message, Via};
use noloss_verifier::quote::USERS_ENTRY;

use super::Subject;
use super::page::{Lacking, Offer, Page, Piece};
use super::standing::Shown;
use crate::excerpts::{ends, tail};
use crate::survey::{Ended, Prose, QUESTION_MARKS, Said, Turn};

/// A message no longer than this is printed again, since pointing at the first would save little.
const SHORT_BYTES: usize = 160;
/// One no longer than this is printed here even if "Where things stand" has it, to keep the order whole.
const TWICE_BYTES: usize = 600;
/// How many repeats get a line of their own. The first time always says how many there were.
const REPEATS_SHOWN: usize = 100;
/// How much of a reply's end goes before a bare answer to it.
const QUESTION_BYTES: usize = 240;
/// How much is shown of something that was attached to a message.
pub(super) const ATTACHED_BYTES: usize = 2000;

/// The fuller forms of the section's pieces, the latest first.
#[derive(Default)]
pub(super) struct Offers {
    /// The messages less their pastes; then their repeats, and short replies that they answer.
    pub(super) words: Vec<Offer>,
    /// What bare answers answered, and what was attached.
    pub(super) context: Vec<Offer>,
    pub(super) pastes: Vec<Offer>,
    /// The numbers of the repeats that have no line.
    pub(super) unlisted: HashSet<usize>,
    /// The size of the messages, less their pastes and repeats, and of the calls that they refuse.
    pub(super) typed_bytes: usize,
}

/// Puts the messages on the page in their leanest form, which `by_reference` is no text at all.
pub(super) fn put(
    page: &mut Page,
    subject: &Subject<'_>,
    shown: &mut Shown,
    by_reference: bool,
) -> Offers {
    let history = &subject.survey.history;
    let is_news = |said: &&Said| history.is_news(said.place);
    let mut times: HashMap<*const Message, Vec<&Said>> = HashMap::new();
    let mut repeats = Vec::new();
    for said in history.said().filter(is_news) {
        match times.entry(Rc::as_ptr(&said.message)) {
            Entry::Vacant(first) => drop(first.insert(vec![said])),
            Entry::Occupied(earlier) => {
                earlier.into_mut().push(said);
                repeats.push(said.number);
            }
        }
    }
    repeats.truncate(repeats.len().saturating_sub(REPEATS_SHOWN));
    let mut offers = Offers { unlisted: repeats.into_iter().collect(), ..Offers::default() };
    let (mut again, mut engine, mut before) = (Vec::new(), None, None::<&Turn>);
    for turn in &history.turns {
        for said in turn.said.iter().filter(is_news) {
            let same = &times[&Rc::as_ptr(&said.message)];
            let is_listed = !offers.unlisted.contains(&said.number);
            let is_request = turn.request().is_some_and(|request| request.id == said.id);
            if is_listed && is_request {
                let question = before.filter(|before| turn.answers(before)).and_then(Turn::reply);
                match question.filter(|it| history.is_news(it.place) && !shown.has(it.id)) {
                    Some(reply) if reply.whole_bytes <= QUESTION_BYTES as u64 => {
                        shown.add(reply.id);
                        let slot = page.put(Piece::absent(Lacking::Prose, reply.whole_bytes));
                        again.push(Offer(slot, Piece::entry("Assistant", "").quote(&reply.text)));
                    }
                    reply => offers.context.extend(reply.map(|reply| page.offer(asked(reply)))),
                }
            }
            let mut about = String::new();
            if is_listed && said.engine.is_some() && engine != said.engine.as_ref() {
                engine = said.engine.as_ref();
                about.extend(engine.map(|engine| format!(", in {}", subject.title(engine))));
            }
            about.extend([how(said), if is_request { status(turn) } else { "" }]);
            match same[0] {
                first if first.id == said.id => {
                    let ids = same.iter().map(|said| said.id).collect();
                    let message = First { said, ids, about, is_above: shown.has(said.id) };
                    message.put(page, subject, by_reference, &mut offers);
                }
                _ if !is_listed => {}
                _ if said.message.text.len() <= SHORT_BYTES => {
                    again.push(page.offer(heading(said, &about).quote(&said.message.text)));
                }
                first => {
                    let rest =
                        format!("{}{about}: the same words as {}.", said.number, first.number);
                    again.push(page.offer(Piece::entry("User", &rest).line("")));
                }
            }
            for text in said.attached.iter().filter(|text| !shown.has(text.id)) {
                let slot = page.put(Piece::absent(Lacking::Context, text.whole_bytes));
                offers.context.push(Offer(slot, attached(said, text, ATTACHED_BYTES)));
            }
        }
        before = Some(turn);
    }
    for latest_first in [&mut offers.words, &mut offers.context, &mut offers.pastes, &mut again] {
        latest_first.reverse();
    }
    offers.words.extend(again);
    offers
}

/// A message where it was first said.
struct First<'a> {
    said: &'a Said,
    /// Its own id, and those of its repeats.
    ids: Vec<Id>,
    about: String,
    /// Whether "Where things stand" has it whole.
    is_above: bool,
}

impl First<'_> {
    fn put(self, page: &mut Page, subject: &Subject<'_>, by_reference: bool, offers: &mut Offers) {
        let Self { said, ids, mut about, is_above } = self;
        let Said { id, number, message, .. } = said;
        if ids.len() > 1 {
            about += &format!(" (said {} times)", ids.len());
        }
        let pieces = message.around_pastes();
        let typed: usize = pieces.iter().map(|piece| piece.len()).sum();
        let refused = message.answers.as_ref().filter(|_| said.via == Some(Via::Rejection));
        offers.typed_bytes += typed + refused.map_or(0, String::len);
        if is_above && message.text.len() > TWICE_BYTES {
            let rest = format!("{number}{about}: quoted under \"Where things stand\".");
            page.put(Piece::entry("User", &rest).line(""));
            return;
        }
        let mut words = heading(said, &about);
        for (n, piece) in pieces.iter().enumerate() {
            if n > 0 {
                words =
                    words.line(&format!("(Pasted output is cut here: `{}`)", subject.show(*id)));
            }
            words = words.quote(piece);
        }
        let cut = message.text.len() - typed;
        if cut > 0 {
            words = words.lacking(Lacking::Paste(ids.clone()), cut as u64);
        }
        let slot = page.put(match by_reference && !is_above {
            true => Piece::absent(Lacking::Message(ids), message.text.len() as u64),
            false => words.clone(),
        });
        offers.words.push(Offer(slot, words));
        let whole = || Offer(slot, heading(said, &about).quote(&message.text));
        offers.pastes.extend((cut > 0).then(whole));
    }
}

/// The start of a message's entry, with the question that it answers if a tool put one, or the call that it refuses.
pub(super) fn heading(said: &Said, about: &str) -> Piece {
    let line = format!("{USERS_ENTRY} {}{about}", said.number);
    match &said.message.answers {
        Some(call) if said.via == Some(Via::Rejection) => {
            Piece::from(line + ", refused:\n").quote(call).line("and said:")
        }
        Some(question) => {
            Piece::from(line + ", was asked:\n").quote(question).line("and answered:")
        }
        None => Piece::from(line + "\n"),
    }
}

pub(super) fn how(said: &Said) -> &'static str {
    match said.via {
        Some(Via::MidTurn) => ", while the assistant was working",
        Some(Via::Rejection) if said.message.answers.is_none() => {
            ", refusing what the assistant proposed"
        }
        Some(Via::Command) => ", as a command",
        Some(Via::Goal) => ", setting the goal",
        _ => "",
    }
}

pub(super) fn status(turn: &Turn) -> &'static str {
    match turn.ended() {
        Ended::Answered if turn.was_cut_short_by_refusal() => {
            ", answered after a refusal, so perhaps in part"
        }
        Ended::Answered => ", answered",
        Ended::Interrupted => ", interrupted",
        Ended::Limit => ", stopped by a usage limit",
        Ended::Unfinished if turn.has_work() => ", unfinished",
        Ended::Unfinished => ", no reply",
    }
}

pub(super) fn attached(said: &Said, text: &Prose, bytes: usize) -> Piece {
    let about = format!("to {} by an editor or app, not sent by the user", said.number);
    Piece::excerpt("Attached", &about, text, &ends(&text.text, bytes))
}

/// The end of a reply, from the paragraph that asks if one does.
fn asked(reply: &Prose) -> Piece {
    let text = reply.text.trim_end();
    let near_end = tail(text, 4 * QUESTION_BYTES);
    let question = near_end.rsplit("\n\n").find(|paragraph| paragraph.contains(QUESTION_MARKS));
    let end = match question {
        Some(question) if question.len() >= QUESTION_BYTES / 4 => tail(question, QUESTION_BYTES),
        _ => tail(text, QUESTION_BYTES),
    };
    Piece::entry("Assistant", "ended with").quote(end)
}
