//! The seed: the Markdown that a successor starts from. The state comes first, the history second.
//!
//! A page is laid out in its leanest form, and then filled, in order of need, up to its budget.

mod commands;
mod frame;
mod items;
mod layout;
mod left_out;
mod messages;
mod opening;
mod page;
mod preview;
mod replies;
mod rules;
mod standing;
mod transcript;
mod usefulness;

use noloss_engines::SEED_MARK;
use noloss_ledger::gate::Route;
use noloss_ledger::{Carried, Id, ItemKind, Ledger, LeftOut, Mode, Violation};
use noloss_verifier::Brief;

use crate::error::Result;
use crate::options::Options;
use crate::survey::Survey;
use crate::wording::engine_title;
pub use commands::command_start;
pub(crate) use items::required_and_files;
use layout::Room;
use page::{Lacking, Page};
pub use preview::{Preview, preview};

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
    pub(crate) fn terms<'a>(&'a self, options: &'a Options) -> noloss_verifier::Seed<'a> {
        noloss_verifier::Seed::new(&self.text, self.mode, &self.left_out)
            .resuming(&options.to, options.resumes())
    }
}

impl Subject<'_> {
    /// The seed of a strict handoff. It passes the window only if what must be in it does.
    pub(crate) fn seed(&self) -> Seed {
        let Options { max_bytes: budget, window_bytes: window, .. } = *self.options;
        // After a compaction, the engine's own summary has the gist of what the assistant said.
        let compacted = self.options.follows_compaction();
        let room = Room { budget, window, by_reference: compacted, prose: !compacted };
        self.finish(&layout::page(self, room), None)
    }

    /// The seed with every event inlined, unless that passes the window.
    pub(crate) fn full_transcript(&self, ledger: &Ledger) -> Result<Option<Seed>> {
        let Options { max_bytes: budget, window_bytes: whole, .. } = *self.options;
        let Some(transcript) = transcript::section(ledger, &self.survey.thread, whole)? else {
            return Ok(None);
        };
        let window = whole.saturating_sub(transcript.len());
        let page = layout::page(self, Room { budget, window, by_reference: false, prose: false });
        Ok(Some(self.finish(&page, Some(&transcript))).filter(|seed| seed.text.len() <= whole))
    }

    /// What a writer is shown: the page alone, for a budget as large as its window.
    pub(crate) fn for_writer(&self) -> String {
        let window = self.options.writer_window_bytes;
        let room = Room { budget: window, window, by_reference: true, prose: true };
        let page = layout::page(self, room);
        page.render() + &left_out::section(&left_out::list(self, page.gaps(), false))
    }

    fn title(&self, engine: &str) -> String {
        engine_title(&self.options.engines, engine)
    }

    fn finish(&self, page: &Page, transcript: Option<&str>) -> Seed {
        let left_out = left_out::list(self, page.gaps(), transcript.is_some());
        let referenced = |of: &Lacking| if let Lacking::Message(ids) = of { ids.len() } else { 0 };
        let referenced: usize = page.gaps().map(|gap| referenced(&gap.of)).sum();
        let mode = match (self.forcing, transcript) {
            (Some(_), _) => Mode::Forced,
            (_, Some(_)) => Mode::FullTranscript,
            _ if referenced > 0 => Mode::ByReference,
            _ => Mode::Strict,
        };
        let history = &self.survey.history;
        let messages = history.said().filter(|said| history.is_news(said.place)).count();
        let mut carried = Carried::default();
        carried.messages = (messages - referenced) as u64;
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
        let (id, body, gaps) = (self.handoff, page.render(), left_out::section(&left_out));
        let transcript = transcript.unwrap_or_default();
        let text =
            format!("{SEED_MARK}{id} begins]\n\n{body}{gaps}{transcript}{SEED_MARK}{id} ends]\n");
        Seed { text, mode, left_out, carried }
    }
}
