//! "What the assistant said": its conclusions, as far as the room goes, and what says that an order was done.

use std::collections::HashSet;

use noloss_ledger::ItemKind;

use super::Subject;
use super::page::{Lacking, Offer, Page, Piece};
use super::standing::Shown;
use super::usefulness::appraise;
use crate::capture::reply::picks_an_option;
use crate::excerpts::{ends, opening, tail};
use crate::survey::{Prose, Turn, Voice};

/// The reply to an order keeps its first sentences, until they are this long.
const CONFIRMATION_BYTES: usize = 50;
const MAX_CONFIRMATION_BYTES: usize = 200;
/// How many of the last replies go before all other prose.
const LAST_REPLIES: usize = 3;
/// How much stands in for one of those that doesn't fit.
const LAST_REPLY_BYTES: [usize; 2] = [4000, 800];
/// How much of a reply's end is taken to hold the options that the user then chose among.
const OPTIONS_BYTES: usize = 1200;
/// A shorter reply is only an aside, if a later one ends its turn.
const ASIDE_BYTES: usize = 350;
/// The most that a choice by letter or number takes, as "go with option B" does.
const CHOICE_BYTES: usize = 32;

/// The fuller forms of the section's pieces, each list in the order to take them.
#[derive(Default)]
pub(super) struct Offers {
    /// The start of each reply to an order that was carried out.
    pub(super) confirmations: Vec<Offer>,
    /// The options that the user chose among by letter or number.
    pub(super) options: Vec<Offer>,
    pub(super) last: Vec<Offer>,
    /// The telling sentences of earlier messages.
    pub(super) gists: Vec<Offer>,
    /// The replies of the last few turns, whole.
    pub(super) recent: Vec<Offer>,
    pub(super) earlier: Vec<Offer>,
}

/// Puts a place on the page for each text, with nothing in it yet. `unlisted` numbers the requests that have no entry.
pub(super) fn put(
    page: &mut Page,
    subject: &Subject<'_>,
    shown: &Shown,
    unlisted: &HashSet<usize>,
) -> Offers {
    let history = &subject.survey.history;
    let mut texts = Vec::new();
    for (index, turn) in history.turns.iter().enumerate().rev() {
        let is_wanted = |prose: &&Prose| history.is_news(prose.place) && !shown.has(prose.id);
        if let Some(prompt) = turn.prompt.as_ref().filter(is_wanted) {
            page.put(Piece::absent(Lacking::Context, prompt.whole_bytes));
        }
        for prose in turn.prose.iter().rev().filter(is_wanted) {
            let slot = page.put(Piece::absent(Lacking::Prose, prose.whole_bytes));
            texts.push((slot, Text { prose, turn, next: history.turns.get(index + 1) }));
        }
    }
    // An approved plan is a message and an item too, and the user may have sent a reply back.
    let decisions = subject.survey.open.iter().filter(|item| item.kind == ItemKind::Decision);
    let users = history.said().map(|said| said.message.text.trim());
    let mut carried: HashSet<&str> = decisions.map(|item| item.text.trim()).chain(users).collect();

    let (mut offers, mut gists, mut earlier) = (Offers::default(), Vec::new(), Vec::new());
    let mut told = HashSet::new();
    // How many replies have followed. A turn that got none, as at a limit, ages nothing.
    let mut age = usize::from(history.turns.last().is_some_and(Turn::is_answered));
    let mut last_replies = LAST_REPLIES;
    for (slot, text) in texts {
        let (prose, offer) = (text.prose, |shown: &str| Offer(slot, text.piece(shown)));
        let is_listed = text.turn.request().is_some_and(|said| !unlisted.contains(&said.number));
        let confirmation = text.confirmation().filter(|_| is_listed);
        offers.confirmations.extend(confirmation.map(offer));
        if !carried.insert(prose.text.trim()) {
            continue;
        }
        age += usize::from(text.ends_turn());
        // As when the assistant acknowledges one report after another, and then sums them up.
        if prose.voice == Voice::Reply && !text.ends_turn() && prose.text.len() < ASIDE_BYTES {
            continue;
        }
        let start = confirmation.unwrap_or_default();
        if text.has_options() {
            offers.options.push(offer(&after(start, prose, tail(&prose.text, OPTIONS_BYTES))));
        }
        if text.ends_turn() && last_replies > 0 {
            last_replies -= 1;
            offers.last.push(offer(&prose.text));
            offers.last.extend(LAST_REPLY_BYTES.map(|bytes| offer(&ends(&prose.text, bytes))));
        }
        let is_opening = text.turn.said.is_empty();
        let Some(appraisal) = appraise(prose, age, is_opening, start.len(), &mut told) else {
            continue;
        };
        offers.recent.extend(appraisal.is_recent.then(|| offer(&prose.text)));
        if !appraisal.gist.is_empty() {
            gists.push((appraisal.gist_worth, offer(&after(start, prose, &appraisal.gist))));
        }
        earlier.push((appraisal.whole_worth, offer(&prose.text)));
    }
    (offers.gists, offers.earlier) = (best_first(gists), best_first(earlier));
    offers
}

struct Text<'a> {
    prose: &'a Prose,
    turn: &'a Turn,
    next: Option<&'a Turn>,
}

impl<'a> Text<'a> {
    fn ends_turn(&self) -> bool {
        self.turn.reply().is_some_and(|reply| reply.id == self.prose.id)
    }

    /// Its first sentences, if it answers a request on which the assistant acted.
    fn confirmation(&self) -> Option<&'a str> {
        // A program that appends messages by itself records no calls.
        let is_appended = self.turn.request().is_some_and(|said| !said.is_imported);
        (self.ends_turn() && (self.turn.calls > 0 || is_appended)).then(|| {
            opening(self.prose.text.trim_start(), CONFIRMATION_BYTES, MAX_CONFIRMATION_BYTES)
        })
    }

    fn has_options(&self) -> bool {
        let answer = self.next.and_then(Turn::request).map(|said| &said.message.text);
        self.ends_turn()
            && answer.is_some_and(|text| text.len() <= CHOICE_BYTES && picks_an_option(text))
    }

    fn piece(&self, shown: &str) -> Piece {
        let (title, relation) = match self.prose.voice {
            Voice::Reply => ("Reply", "to"),
            Voice::Note | Voice::Context => ("Note", "during"),
            Voice::SubAgent => ("Sub-agent's report", "during"),
            Voice::Summary => ("Engine's summary", "after"),
        };
        let about = self.turn.request().map(|said| format!("{relation} {}", said.number));
        Piece::excerpt(title, &about.unwrap_or_default(), self.prose, shown)
    }
}

/// The start of a text and then some more of it, or all of it if that is no longer.
fn after(start: &str, prose: &Prose, more: &str) -> String {
    match start {
        _ if start.len() + more.len() >= prose.text.trim().len() => prose.text.clone(),
        "" => more.to_owned(),
        _ => format!("{start}\n[…]\n{more}"),
    }
}

fn best_first(mut offers: Vec<(f64, Offer)>) -> Vec<Offer> {
    offers.sort_by(|a, b| b.0.total_cmp(&a.0));
    offers.into_iter().map(|(_, offer)| offer).collect()
}
