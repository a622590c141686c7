//! The order of a seed's sections, and the order in which they get its room.

use noloss_ledger::Budget;

use super::page::{Lacking, Offer, Page, Piece};
use super::{Subject, frame, items, left_out, messages, replies, rules, standing};
use crate::options::Trigger;
use crate::wording;

/// Room for the markers, and for figures under "Left out" that gain a digit.
const MARGIN_BYTES: usize = 160;
/// How many files, closed items and bare answers' questions go before the assistant's earlier messages.
const FIRST_FEW: usize = 20;
/// A seed stops at this much beyond the user's own words, unless its budget is above the default.
/// Past it, what is added is finished business, and hides what is not.
const AIM_BYTES: usize = 21_000;
/// What "Where things stand" gets of even the smallest budget.
const LEAST_STANDING_BYTES: usize = 2000;

/// How far a page may be filled.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub(super) budget: usize,
    pub(super) window: usize,
    /// Whether the user's messages may go by reference, if the window is too small for them.
    pub(super) by_reference: bool,
    /// Whether the assistant's earlier messages are wanted.
    pub(super) prose: bool,
}

/// The fuller forms of all that is on a page.
struct Offers {
    instructions: Option<Offer>,
    first_lapsed: Vec<Offer>,
    messages: messages::Offers,
    replies: replies::Offers,
    other_lapsed: Vec<Offer>,
    old_questions: Vec<Offer>,
    closed: Vec<Offer>,
    noted: Vec<Offer>,
    files: Vec<Offer>,
    working_copy: Vec<Offer>,
    advice: Option<Offer>,
}

pub(super) fn page(subject: &Subject<'_>, room: Room) -> Page {
    let standing = (room.budget / 3).clamp(LEAST_STANDING_BYTES, standing::MAX_BYTES);
    let (mut page, mut offers) = lay_out(subject, room, standing);
    // Filling the page only shortens the list of what it leaves out.
    let reserved = |page: &Page| {
        MARGIN_BYTES + left_out::section(&left_out::list(subject, page.gaps(), false)).len()
    };
    for smaller in [standing / 4, 0] {
        if page.bytes() + reserved(&page) > room.window {
            (page, offers) = lay_out(subject, room, smaller);
        }
    }
    let reserved = reserved(&page);
    fill(&mut page, &offers, room, reserved);
    page
}

fn lay_out(subject: &Subject<'_>, room: Room, standing_bytes: usize) -> (Page, Offers) {
    let survey = subject.survey;
    let (mut page, history) = (Page::default(), &survey.history);
    let (required, files) = items::required_and_files(&survey.open);
    let [first_lapsed, other_lapsed, old_questions] = items::split_lapsed(survey);
    frame::put_opening(&mut page, subject);
    if let Some((reason, failed)) = subject.forcing {
        frame::put_forcing(&mut page, reason, failed);
    }
    page.section("## Where things stand");
    let (standing, mut shown) = standing::compose(subject, standing_bytes);
    page.put(standing);
    page.section("## Rules");
    let instructions = rules::put(&mut page, subject, &required, &shown);
    page.section("## Open items");
    items::put_open(&mut page, &required, history);
    page.section(
        "### Probably settled\n\nThese lapsed on a guess. Check one before you rely on that.",
    );
    let first_lapsed = items::put_lapsed(&mut page, &first_lapsed, history);
    page.section(
        "## What the user said\n\nIn order and word for word. Don't carry out an answered request again, \
         but keep to any rule in it. The replies follow, by number.",
    );
    let messages = messages::put(&mut page, subject, &mut shown, room.by_reference);
    page.section("## What the assistant said\n\nThe latest first.");
    let replies = replies::put(&mut page, subject, &shown, &messages.unlisted);
    page.section("## More that is probably settled");
    let other_lapsed = items::put_lapsed(&mut page, &other_lapsed, history);
    let old_questions = items::put_lapsed(&mut page, &old_questions, history);
    page.section("## Closed items");
    let noted = items::put_noted(&mut page, &survey.noted);
    let closed = items::put_closed(&mut page, &survey.closed);
    page.section("## Files written");
    let files = items::put_files(&mut page, &files);
    page.section("## Working copy");
    let working_copy = put_working_copy(&mut page, subject);
    page.section("## Spend");
    if survey.thread.budget != Budget::default() {
        page.put(format!("So far: {}.\n\n", wording::budget(&survey.thread.budget)));
    }
    page.section("## The writer's advice");
    let advice = subject
        .advice
        .map(|(writer, brief)| page.offer_for(Lacking::Advice, frame::advice(writer, brief)));
    frame::put_instructions(&mut page, subject);
    let offers = Offers {
        instructions,
        first_lapsed,
        messages,
        replies,
        other_lapsed,
        old_questions,
        closed,
        noted,
        files,
        working_copy,
        advice,
    };
    (page, offers)
}

fn put_working_copy(page: &mut Page, subject: &Subject<'_>) -> Vec<Offer> {
    let changed = match &subject.options.trigger {
        Trigger::Resume { changed_files, .. } => changed_files.join("\n"),
        _ => String::new(),
    };
    let git = subject.options.git_state.clone().unwrap_or_default();
    let parts = [
        ("Files changed meanwhile", "(read them again)", changed, "the files changed meanwhile"),
        ("Git", "", git, "the state of the working copy"),
    ];
    let parts = parts.into_iter().filter(|(_, _, text, _)| !text.is_empty());
    let offer = |(title, about, text, what): (_, _, String, _)| {
        page.offer_for(Lacking::WorkingCopy(what), Piece::entry(title, about).quote(&text))
    };
    parts.map(offer).collect()
}

/// Fills the page, leaving `reserved` bytes for what goes around it.
fn fill(page: &mut Page, offers: &Offers, room: Room, reserved: usize) {
    let Offers { messages, replies, files, closed, .. } = offers;
    let window = room.window.saturating_sub(reserved);
    page.take(files.iter().take(FIRST_FEW).chain(&messages.words), window);
    page.take(offers.noted.iter().chain(&offers.first_lapsed), window);
    // Conclusions keep a share, however much of the budget the user's words and the items took.
    let share = room.budget / 6;
    let least = page.bytes() + share;
    page.take(&replies.confirmations, window);

    let budget = room.budget.saturating_sub(reserved);
    let aim = (messages.typed_bytes + AIM_BYTES.max(room.budget / 12 * 5)).saturating_sub(reserved);
    let limit = aim.max(page.bytes() + share).min(budget).max(least).min(window);
    page.take(offers.advice.iter().chain(&offers.instructions), limit);
    page.take_half(&replies.last, limit);
    page.take(replies.options.iter().chain(messages.context.iter().take(FIRST_FEW)), limit);
    page.take(offers.working_copy.iter().chain(&replies.last), limit);
    page.take_half(closed.iter().take(FIRST_FEW), limit);
    if room.prose {
        page.take_half(&replies.gists, limit);
        page.take_half(&replies.recent, limit);
    }
    page.take_half(messages.context.iter().chain(&offers.other_lapsed).chain(files), limit);
    if room.prose {
        page.take(replies.gists.iter().chain(&replies.recent).chain(&replies.earlier), limit);
    }
    page.take(
        messages.context.iter().chain(&offers.other_lapsed).chain(files).chain(closed),
        limit,
    );
    page.take(&offers.old_questions, limit);
    page.take(&messages.pastes, budget.min(window));
}
