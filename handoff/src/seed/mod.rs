//! The seed: the Markdown that a successor starts from.
//!
//! A page is laid out in its leanest form, and then filled, in order of need, up to its budget.

mod frame;
mod gaps;
mod items;
mod page;
mod talk;
mod transcript;
mod usefulness;

use noloss_engines::SEED_MARK;
use noloss_ledger::gate::Route;
use noloss_ledger::{Carried, Id, ItemKind, Ledger, LeftOut, Mode, Violation};
use noloss_verifier::Brief;

use crate::error::Result;
use crate::options::Options;
use crate::survey::Survey;
pub(crate) use items::required_and_files;
use page::{Lacking, Offer, Page, Piece};

/// Room for the markers, and for figures under "Left out" that gain a digit.
const MARGIN_BYTES: usize = 160;
/// How many files, closed items and answered questions go before the assistant's earlier messages.
const FIRST_FEW: usize = 20;

/// What a seed is made from.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) handoff: Id,
    pub(crate) options: &'a Options,
    pub(crate) route: &'a Route,
    pub(crate) survey: &'a Survey,
    /// A writer's name and its brief.
    pub(crate) advice: Option<(&'a str, &'a Brief)>,
    /// A person's reason for forcing it, and what had failed.
    pub(crate) forcing: Option<(&'a str, &'a [Violation])>,
}

pub(crate) struct Seed {
    pub(crate) text: String,
    pub(crate) mode: Mode,
    pub(crate) left_out: Vec<LeftOut>,
    pub(crate) carried: Carried,
}

impl Seed {
    pub(crate) fn terms(&self) -> noloss_verifier::Seed<'_> {
        noloss_verifier::Seed::new(&self.text, self.mode, &self.left_out)
    }
}

/// How far a page may be filled.
#[derive(Clone, Copy)]
struct Room {
    budget: usize,
    window: usize,
    /// Whether the user's messages may go by reference, if the window is too small for them.
    by_reference: bool,
    /// Whether the assistant's earlier messages are wanted.
    prose: bool,
}

impl Subject<'_> {
    /// The seed of a strict handoff. It passes the window only if what must be in it does.
    pub(crate) fn seed(&self) -> Seed {
        let Options { max_bytes: budget, window_bytes: window, .. } = *self.options;
        let compacted = self.options.follows_compaction();
        let page = self.page(Room { budget, window, by_reference: compacted, prose: !compacted });
        self.finish(&page, None)
    }

    /// The seed with every event inlined, unless that passes the window.
    pub(crate) fn full_transcript(&self, ledger: &Ledger) -> Result<Option<Seed>> {
        let window = self.options.window_bytes;
        let Some(transcript) = transcript::section(ledger, &self.survey.thread, window)? else {
            return Ok(None);
        };
        let rest = window.saturating_sub(transcript.len());
        let page = self.page(Room {
            budget: self.options.max_bytes,
            window: rest,
            by_reference: false,
            prose: false,
        });
        Ok(Some(self.finish(&page, Some(&transcript))).filter(|seed| seed.text.len() <= window))
    }

    /// What a writer is shown: the page alone, as full as its window allows.
    pub(crate) fn for_writer(&self) -> String {
        let window = self.options.writer_window_bytes;
        let page = self.page(Room { budget: window, window, by_reference: true, prose: true });
        page.render() + &gaps::section(&self.left_out(&page, false))
    }

    fn page(&self, room: Room) -> Page {
        let (mut page, survey) = (Page::default(), self.survey);
        let (required, files) = required_and_files(&survey.open);
        frame::put_opening(&mut page, self);
        if let Some((reason, failed)) = self.forcing {
            frame::put_forcing(&mut page, reason, failed);
        }
        let standing = frame::put_standing(&mut page, survey);
        page.section("## What the user said\n\nIn order and word for word, with some of the assistant's replies.");
        let talk = talk::lay_out(&mut page, survey, standing.closing, room.by_reference);
        page.section("## Open items");
        items::put_open(&mut page, &required, &survey.talk.said);
        page.section("## Closed since the last handoff");
        let closed = items::put_closed(&mut page, &survey.closed);
        page.section("## Files changed");
        let files = items::put_files(&mut page, &files);
        page.section("## Git state");
        let git = self
            .options
            .git_state
            .as_deref()
            .map(|state| optional(&mut page, Lacking::GitState, Piece::default().quote(state)));
        frame::put_spend(&mut page, self);
        page.section("## The writer's advice");
        let advice = self.advice.map(|(writer, brief)| {
            optional(&mut page, Lacking::Advice, frame::advice(writer, brief))
        });
        frame::put_instructions(&mut page, self);

        // Filling the page only shortens the list of what it leaves out.
        let reserved = MARGIN_BYTES + gaps::section(&self.left_out(&page, false)).len();
        let window = room.window.saturating_sub(reserved);
        page.take(files.iter().take(FIRST_FEW).chain(&talk.words), window);
        let budget = optional_limit(page.bytes(), room.budget, reserved).min(window);
        page.take(advice.iter().chain(&talk.last_message), budget);
        page.take(talk.promptings.iter().take(FIRST_FEW), budget);
        page.take(standing.last_calls.iter().chain(&talk.last_messages).chain(&git), budget);
        page.take(closed.iter().take(FIRST_FEW), budget);
        page.take_half(&files, budget);
        page.take_half(&talk.promptings, budget);
        if room.prose {
            page.take_half(&talk.gists, budget);
            page.take_half(&talk.recent_messages, budget);
            page.take(talk.promptings.iter().chain(&talk.gists), budget);
        }
        page.take(talk.promptings.iter().chain(&files).chain(&talk.pastes), budget);
        if room.prose {
            page.take(talk.earlier_messages.iter().chain(&closed), budget);
        }
        page
    }

    fn left_out(&self, page: &Page, inlined: bool) -> Vec<LeftOut> {
        gaps::left_out(self.survey, self.handoff, page.gaps(), inlined)
    }

    fn finish(&self, page: &Page, transcript: Option<&str>) -> Seed {
        let left_out = self.left_out(page, transcript.is_some());
        let referenced = |of: &Lacking| if let Lacking::Message(ids) = of { ids.len() } else { 0 };
        let referenced: usize = page.gaps().map(|gap| referenced(&gap.of)).sum();
        let mode = match (self.forcing, transcript) {
            (Some(_), _) => Mode::Forced,
            (_, Some(_)) => Mode::FullTranscript,
            _ if referenced > 0 => Mode::ByReference,
            _ => Mode::Strict,
        };
        let mut carried = Carried::default();
        carried.messages = (self.survey.talk.said.len() - referenced) as u64;
        let mut files_cut = match transcript {
            Some(_) => 0,
            None => page.gaps().filter(|gap| matches!(gap.of, Lacking::File)).count(),
        };
        for item in &self.survey.open {
            if item.kind == ItemKind::Artifact && files_cut > 0 {
                files_cut -= 1;
                continue;
            }
            *carried.items.entry(item.kind).or_default() += 1;
        }
        let (id, body, gaps) = (self.handoff, page.render(), gaps::section(&left_out));
        let transcript = transcript.unwrap_or_default();
        let text =
            format!("{SEED_MARK}{id} begins]\n\n{body}{gaps}{transcript}{SEED_MARK}{id} ends]\n");
        Seed { text, mode, left_out, carried }
    }
}

/// How far what is optional may fill a page that needs `required` bytes, and `reserved` for its frame.
fn optional_limit(required: usize, budget: usize, reserved: usize) -> usize {
    if required + reserved <= budget {
        return budget - reserved;
    }
    // The budget is lost already, and a seed that doesn't say how things ended is of little use.
    let ceiling = (budget + budget / 2).saturating_sub(reserved);
    ceiling.clamp(required + budget / 16, required + budget / 4)
}

/// Puts a piece on the page as missing, and offers it whole.
fn optional(page: &mut Page, of: Lacking, whole: Piece) -> Offer {
    Offer(page.put(Piece::absent(of, whole.text.len() as u64)), whole)
}
