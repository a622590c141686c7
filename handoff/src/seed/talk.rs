//! The conversation in a seed: all of the user's side, and what fits of the assistant's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use noloss_ledger::{Id, Message, Via};
use noloss_verifier::quote::USERS_ENTRY;

use super::page::{Lacking, Offer, Page, Piece, Slot};
use super::usefulness::worth;
use crate::survey::{Prompting, Prose, Said, Talk, Voice, tail};

/// How many of the assistant's last end-of-turn messages go before anything else that is optional.
const LAST_MESSAGES: usize = 3;
/// What stands in for one of those that doesn't fit.
const TAIL_BYTES: usize = 3000;
/// So short a message is an answer even if no question came before it.
const ANSWER_CHARS: usize = 24;

/// The fuller forms of the conversation's pieces, each list in the order to take them.
#[derive(Default)]
pub(super) struct Offers {
    /// The user's messages less their pastes, newest first.
    pub(super) words: Vec<Offer>,
    /// What bare answers answered.
    pub(super) promptings: Vec<Offer>,
    pub(super) last_messages: Vec<Offer>,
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
        id: Id,
        first: Id,
    },
    Assistant {
        whole: Option<&'a Prose>,
        prompting: Option<&'a Prompting>,
    },
}

/// Puts the conversation on the page in its leanest form. `closing` is where its last message already stands.
pub(super) fn lay_out(
    page: &mut Page,
    talk: &Talk,
    closing: Option<(Id, Slot)>,
    by_reference: bool,
) -> Offers {
    let mut offers = Offers::default();
    let mut prose_slots = Vec::new();
    for turn in turns(talk).into_values() {
        match turn {
            Turn::User(repeated) => put_users(page, &repeated, by_reference, &mut offers),
            Turn::Again { .. } if by_reference => {}
            Turn::Again { id, first } => {
                page.put(
                    Piece::entry("User", &format!("`{id}` says the same as {first}.")).line(""),
                );
            }
            Turn::Assistant { whole, prompting } => {
                let bytes = whole.map_or(0, Prose::whole_bytes);
                let slot = match closing {
                    Some((id, slot)) if whole.is_some_and(|prose| prose.id == id) => slot,
                    // One that is too old to be kept whole is counted with the older prose.
                    _ => page.put(Piece::absent(
                        Lacking::Prose,
                        bytes.max(prompting.map_or(0, |before| before.whole_bytes)),
                    )),
                };
                if let Some(before) = prompting {
                    offers.promptings.push(Offer(
                        slot,
                        end_of("Assistant", before.id, &before.tail, before.whole_bytes),
                    ));
                }
                prose_slots.extend(whole.map(|prose| (slot, prose)));
            }
        }
    }
    for newest_first in [&mut offers.words, &mut offers.promptings, &mut offers.pastes] {
        newest_first.reverse();
    }
    offer_prose(prose_slots, talk.said.len(), &mut offers);
    offers
}

/// The conversation by `seq`, with what was repeated kept once.
fn turns(talk: &Talk) -> BTreeMap<u64, Turn<'_>> {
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
            later.last().map(|last| (last.seq, Turn::Again { id: last.id, first: said.id })),
        );
        if let Some(before) =
            said.prompted_by.as_ref().filter(|before| is_answered(before, &said.message))
        {
            turns.insert(before.seq, Turn::Assistant { whole: None, prompting: Some(before) });
        }
    }
    let mut seen = HashSet::new();
    for prose in talk.prose.iter().rev() {
        let is_latest = seen.insert(&prose.text);
        match turns.get_mut(&prose.seq) {
            Some(Turn::Assistant { whole, .. }) => *whole = Some(prose),
            _ if is_latest => drop(
                turns.insert(prose.seq, Turn::Assistant { whole: Some(prose), prompting: None }),
            ),
            _ => {}
        }
    }
    turns
}

fn is_answered(before: &Prompting, answer: &Message) -> bool {
    before.tail.contains(['?', '？', '؟']) || answer.text.chars().nth(ANSWER_CHARS).is_none()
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

fn offer_prose(mut slots: Vec<(Slot, &Prose)>, turns: usize, offers: &mut Offers) {
    slots.reverse();
    let is_last = |(n, (_, prose)): &(usize, &(Slot, &Prose))| {
        prose.voice == Voice::Assistant && (prose.ends_turn || *n == 0)
    };
    for (_, &(slot, prose)) in slots.iter().enumerate().filter(is_last).take(LAST_MESSAGES) {
        let end = end_of("Assistant", prose.id, tail(&prose.text, TAIL_BYTES), prose.whole_bytes());
        offers.last_messages.extend([Offer(slot, whole(prose)), Offer(slot, end)]);
    }
    let mut ranked: Vec<_> =
        slots.into_iter().map(|(slot, prose)| (worth(prose, turns), slot, prose)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    offers
        .earlier_messages
        .extend(ranked.into_iter().map(|(_, slot, prose)| Offer(slot, whole(prose))));
}

fn whole(prose: &Prose) -> Piece {
    let title = match prose.voice {
        Voice::Assistant => "Assistant",
        Voice::SubAgent => "Sub-agent's report",
        Voice::Summary => "Engine's summary",
    };
    let piece = Piece::entry(title, &format!("`{}`", prose.id)).quote(&prose.text);
    match prose.blob {
        Some(blob) => {
            piece.lacking(Lacking::Prose, blob.bytes.saturating_sub(prose.text.len() as u64))
        }
        None => piece,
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
