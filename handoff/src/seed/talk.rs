//! The conversation in a seed: all of the user's side, and what fits of the assistant's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use noloss_ledger::{Id, Item, ItemKind, Message, Via};
use noloss_verifier::quote::USERS_ENTRY;

use super::page::{Lacking, Offer, Page, Piece, Slot};
use super::usefulness::appraise;
use crate::capture::likeness::Stems;
use crate::capture::prose::offers_more;
use crate::capture::reply::{opens_as_answer, picks_an_option};
use crate::survey::{Prompting, Prose, Said, Survey, Talk, Voice, tail};

/// How many of the assistant's last end-of-turn messages go before anything else that is optional.
const LAST_MESSAGES: usize = 3;
/// How much of its end stands in for one of those that doesn't fit.
const TAIL_BYTES: [usize; 2] = [3000, 600];
/// A repeat no longer than this is printed again, since pointing at the first would take as much.
const SHORT_BYTES: usize = 80;
/// What a plain yes or no answers is cut to whole paragraphs, once they come to this much.
const QUESTION_BYTES: usize = 120;
/// So short a message is an answer even if no question came before it.
const ANSWER_CHARS: usize = 24;
/// The most that a choice by letter or number takes, as "go with option B" does.
const PICK_BYTES: usize = 20;
const QUESTION_MARKS: [char; 3] = ['?', '？', '؟'];

/// The fuller forms of the conversation's pieces, each list in the order to take them.
#[derive(Default)]
pub(super) struct Offers {
    /// The user's messages less their pastes, newest first.
    pub(super) words: Vec<Offer>,
    /// What bare answers answered.
    pub(super) promptings: Vec<Offer>,
    /// The assistant's last message, and the few before it.
    pub(super) last_message: Vec<Offer>,
    pub(super) last_messages: Vec<Offer>,
    /// The telling sentences of its earlier ones.
    pub(super) gists: Vec<Offer>,
    /// How its last few turns ended.
    pub(super) recent_messages: Vec<Offer>,
    pub(super) pastes: Vec<Offer>,
    pub(super) earlier_messages: Vec<Offer>,
}

/// A message of the user's, printed where it was first said.
struct Repeated<'a> {
    said: &'a Said,
    ids: Vec<Id>,
}

enum Turn<'a> {
    User(Repeated<'a>),
    /// The last time that something was said again: order matters where messages disagree.
    Again {
        said: &'a Said,
        first: Id,
    },
    Assistant {
        whole: Option<&'a Prose>,
        /// It was answered, and this much of its end is what the answer needs.
        prompting: Option<(&'a Prompting, &'a str)>,
        /// The answer is a bare letter or number, which is nothing without it.
        is_menu: bool,
    },
}

/// Puts the conversation on the page in its leanest form. `closing` is where its last message already stands.
pub(super) fn lay_out(
    page: &mut Page,
    Survey { talk, open, .. }: &Survey,
    closing: Option<(Id, Slot)>,
    by_reference: bool,
) -> Offers {
    let mut offers = Offers::default();
    let (mut prose_slots, mut menus) = (Vec::new(), Vec::new());
    for turn in turns(talk, open).into_values() {
        match turn {
            Turn::User(repeated) => put_users(page, &repeated, by_reference, &mut offers),
            Turn::Again { .. } if by_reference => {}
            Turn::Again { said: Said { id, message, .. }, .. }
                if message.text.len() <= SHORT_BYTES =>
            {
                page.put(Piece::entry("User", &format!("`{id}`, again")).quote(&message.text));
            }
            Turn::Again { said: Said { id, .. }, first } => {
                page.put(
                    Piece::entry("User", &format!("`{id}` says the same as {first}.")).line(""),
                );
            }
            Turn::Assistant { whole, prompting, is_menu } => {
                let bytes = whole.map_or(0, Prose::whole_bytes);
                let slot = match closing {
                    Some((id, slot)) if whole.is_some_and(|prose| prose.id == id) => slot,
                    // One that is too old to be kept whole is counted with the older prose.
                    _ => page.put(Piece::absent(
                        Lacking::Prose,
                        bytes.max(prompting.map_or(0, |(before, _)| before.whole_bytes)),
                    )),
                };
                if let Some((before, asked)) = prompting {
                    if is_menu { &mut menus } else { &mut offers.promptings }.push(Offer(
                        slot,
                        end_of("Assistant", before.id, asked, before.whole_bytes),
                    ));
                }
                let asked = prompting.map_or("", |(_, asked)| asked);
                prose_slots.extend(whole.map(|prose| (slot, prose, asked)));
            }
        }
    }
    offers.promptings.extend(menus);
    for newest_first in [&mut offers.words, &mut offers.promptings, &mut offers.pastes] {
        newest_first.reverse();
    }
    offer_prose(prose_slots, &mut offers);
    offers
}

/// The conversation by `seq`, with what was repeated kept once.
fn turns<'a>(talk: &'a Talk, open: &[Item]) -> BTreeMap<u64, Turn<'a>> {
    let mut turns = BTreeMap::new();
    let mut repeats: HashMap<_, Vec<&Said>> = HashMap::new();
    for said in &talk.said {
        let before = said.prompted_by.as_ref().map(|before| &before.tail);
        repeats.entry((Rc::as_ptr(&said.message), before)).or_default().push(said);
    }
    for times in repeats.into_values() {
        let [said, later @ ..] = times.as_slice() else { continue };
        turns.insert(
            said.seq,
            Turn::User(Repeated { said, ids: times.iter().map(|said| said.id).collect() }),
        );
        turns.extend(
            later.last().map(|last| (last.seq, Turn::Again { said: last, first: said.id })),
        );
        if let Some(before) =
            said.prompted_by.as_ref().filter(|before| is_answered(before, &said.message))
        {
            let prompting = Some((before, asked(&before.tail, &said.message.text)));
            let answer = &said.message.text;
            let is_menu = answer.len() <= PICK_BYTES && picks_an_option(answer);
            turns.insert(before.seq, Turn::Assistant { whole: None, prompting, is_menu });
        }
    }
    // An approved plan is a message and an item too.
    let decisions = open.iter().filter(|item| item.kind == ItemKind::Decision && !item.inferred);
    let mut seen: HashSet<&str> = decisions.map(|item| item.text.as_str()).collect();
    for prose in talk.prose.iter().rev() {
        let is_latest = seen.insert(prose.text.trim());
        match turns.get_mut(&prose.seq) {
            Some(Turn::Assistant { whole, .. }) => *whole = Some(prose),
            _ if is_latest => drop(turns.insert(
                prose.seq,
                Turn::Assistant { whole: Some(prose), prompting: None, is_menu: false },
            )),
            _ => {}
        }
    }
    turns
}

fn is_answered(before: &Prompting, Message { text, .. }: &Message) -> bool {
    let asks = before.tail.contains(QUESTION_MARKS) || offers_more(&before.tail);
    let takes_it_up = || Stems::of(asked(&before.tail, text)).shared_with(&Stems::of(text)) > 0;
    text.chars().nth(ANSWER_CHARS).is_none()
        || (asks && (opens_as_answer(text) || (!text.ends_with(QUESTION_MARKS) && takes_it_up())))
}

/// The last paragraphs, from the one that asks. A choice by letter or number needs all there is.
fn asked<'a>(tail: &'a str, answer: &str) -> &'a str {
    let ends = tail.rmatch_indices("\n\n").filter_map(|(at, _)| tail.get(at + 2..));
    let asks = |end: &str| end.contains(QUESTION_MARKS) || !tail.contains(QUESTION_MARKS);
    let mut enough = ends.filter(|end| end.len() >= QUESTION_BYTES && asks(end));
    enough.next().filter(|_| !picks_an_option(answer)).unwrap_or(tail)
}

fn put_users(page: &mut Page, repeated: &Repeated<'_>, by_reference: bool, offers: &mut Offers) {
    let Repeated { said: Said { id, message, .. }, ids } = repeated;
    let whole = users_head(repeated).quote(&message.text);
    let pieces = message.around_pastes();
    let mut words = users_head(repeated);
    for (n, piece) in pieces.iter().enumerate() {
        if n > 0 {
            words = words.line(&format!("(Pasted output is cut here: `noloss show {id}`)"));
        }
        words = words.quote(piece);
    }
    let cut = message.text.len() - pieces.iter().map(|piece| piece.len()).sum::<usize>();
    if cut > 0 {
        words = words.lacking(Lacking::Paste(ids.clone()), cut as u64);
    }
    let referenced = Piece::absent(Lacking::Message(ids.clone()), message.text.len() as u64);
    let slot = page.put(if by_reference { referenced } else { words.clone() });
    offers.words.push(Offer(slot, words));
    offers.pastes.extend((cut > 0).then_some(Offer(slot, whole)));
}

fn users_head(Repeated { said, ids }: &Repeated<'_>) -> Piece {
    let how = match said.message.via {
        Some(Via::MidTurn) => ", while the assistant was working",
        Some(Via::Rejection) => ", rejecting what the assistant proposed",
        Some(Via::Command) => ", as a command",
        Some(Via::Goal) => ", setting the goal",
        _ => "",
    };
    let times = if ids.len() > 1 { format!(" (said {} times)", ids.len()) } else { String::new() };
    let head = format!("{USERS_ENTRY} `{}`{how}{times}", said.id);
    match &said.message.answers {
        Some(question) => {
            Piece::from(head + ", was asked:\n").quote(question).line("and answered:")
        }
        None => Piece::from(head + "\n"),
    }
}

/// Each message comes with the end of it that is offered for an answer's sake, if any is.
fn offer_prose(mut slots: Vec<(Slot, &Prose, &str)>, offers: &mut Offers) {
    slots.reverse();
    let last = slots.iter().enumerate().filter(|(n, (_, prose, _))| {
        prose.voice == Voice::Assistant && (prose.ends_turn || *n == 0)
    });
    let mut has_turns_end = false;
    for (_, &(slot, prose, _)) in last.take(LAST_MESSAGES) {
        let end =
            |bytes| end_of("Assistant", prose.id, tail(&prose.text, bytes), prose.whole_bytes());
        let list = if has_turns_end { &mut offers.last_messages } else { &mut offers.last_message };
        list.push(Offer(slot, whole(prose)));
        list.extend(TAIL_BYTES.map(|bytes| Offer(slot, end(bytes))));
        has_turns_end |= prose.ends_turn;
    }
    let (mut gists, mut wholes, mut told) = (Vec::new(), Vec::new(), HashSet::new());
    // A turn that got no reply, as at a limit, ages nothing.
    let mut age = 0;
    for (slot, prose, asked) in slots {
        age += usize::from(prose.ends_turn);
        let Some(appraisal) = appraise(prose, age, asked.len(), &mut told) else { continue };
        offers.recent_messages.extend(appraisal.is_recent.then(|| Offer(slot, whole(prose))));
        if !appraisal.gist.is_empty() {
            gists.push((appraisal.gist_worth, Offer(slot, in_part(prose, appraisal.gist + asked))));
        }
        wholes.push((appraisal.whole_worth, Offer(slot, whole(prose))));
    }
    offers.gists = best_first(gists);
    offers.earlier_messages = best_first(wholes);
}

fn best_first(mut offers: Vec<(f64, Offer)>) -> Vec<Offer> {
    offers.sort_by(|a, b| b.0.total_cmp(&a.0));
    offers.into_iter().map(|(_, offer)| offer).collect()
}

fn title(prose: &Prose) -> &'static str {
    match prose.voice {
        Voice::Assistant => "Assistant",
        Voice::SubAgent => "Sub-agent's report",
        Voice::Summary => "Engine's summary",
    }
}

fn whole(prose: &Prose) -> Piece {
    let piece = Piece::entry(title(prose), &format!("`{}`", prose.id)).quote(&prose.text);
    match prose.blob {
        Some(blob) => {
            piece.lacking(Lacking::Prose, blob.bytes.saturating_sub(prose.text.len() as u64))
        }
        None => piece,
    }
}

fn in_part(prose: &Prose, sentences: String) -> Piece {
    match prose.whole_bytes().saturating_sub(sentences.len() as u64) {
        0 => whole(prose),
        cut => Piece::entry(title(prose), &format!("`{}`, in part", prose.id))
            .quote(&sentences)
            .lacking(Lacking::Prose, cut),
    }
}

fn end_of(title: &str, id: Id, tail: &str, whole_bytes: u64) -> Piece {
    match whole_bytes.saturating_sub(tail.len() as u64) {
        0 => Piece::entry(title, &format!("`{id}`")).quote(tail),
        cut => {
            Piece::entry(title, &format!("`{id}`, ending")).quote(tail).lacking(Lacking::Prose, cut)
        }
    }
}
