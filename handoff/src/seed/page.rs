//! A page whose parts each come in a lean form and fuller ones, and the choice among them.

use noloss_ledger::Id;
use noloss_verifier::quote::{SHORT_ID_CHARS, push_quote};

use crate::survey::{Prose, Voice};

/// About what it takes to name a cut paste under "Left out".
const NAMING_BYTES: usize = 150;

/// Some Markdown, and what it lacks of the thing that it stands for.
#[derive(Clone, Default)]
pub(super) struct Piece {
    pub(super) text: String,
    pub(super) gap: Option<Gap>,
}

#[derive(Clone)]
pub(super) struct Gap {
    pub(super) of: Lacking,
    pub(super) bytes: u64,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Lacking {
    /// A message of the user's, and its repeats.
    Message(Vec<Id>),
    /// The pasted middle of one.
    Paste(Vec<Id>),
    Prose,
    Context,
    File,
    Lapsed,
    Closed,
    /// This part of the working copy's state.
    WorkingCopy(&'static str),
    Advice,
    /// It only repeats what is carried or counted elsewhere.
    Nothing,
}

impl Piece {
    /// An entry: a bold title, what follows it on its line, and then quotes.
    pub(super) fn entry(title: &str, rest: &str) -> Self {
        Self::from(format!("**{title}** {rest}").trim_end().to_owned() + "\n")
    }

    /// An entry that quotes `shown` of a text. If that is not all, it has an id to look the rest up by.
    pub(super) fn excerpt(title: &str, about: &str, prose: &Prose, shown: &str) -> Self {
        if shown.trim() == prose.text.trim() && prose.whole_bytes == prose.text.len() as u64 {
            return Self::entry(title, about).quote(shown);
        }
        let id = prose.id.to_string().split_off(Id::LEN - SHORT_ID_CHARS);
        let of = if prose.voice == Voice::Context { Lacking::Context } else { Lacking::Prose };
        Self::entry(title, format!("{about} (part of `{id}`)").trim_start())
            .quote(shown)
            .lacking(of, prose.whole_bytes.saturating_sub(shown.len() as u64))
    }

    /// Nothing but the note of what is missing.
    pub(super) fn absent(of: Lacking, bytes: u64) -> Self {
        Self::default().lacking(of, bytes)
    }

    pub(super) fn lacking(self, of: Lacking, bytes: u64) -> Self {
        Self { gap: Some(Gap { of, bytes }), ..self }
    }

    pub(super) fn quote(mut self, text: &str) -> Self {
        push_quote(&mut self.text, text);
        self
    }

    /// Adds a line of noloss's own.
    pub(super) fn line(mut self, line: &str) -> Self {
        self.text.extend([line, "\n"]);
        self
    }

    fn cost(&self) -> usize {
        let is_named_alone = matches!(self.gap, Some(Gap { of: Lacking::Paste(_), .. }));
        self.text.len() + if is_named_alone { NAMING_BYTES } else { 0 }
    }

    fn lacks(&self) -> u64 {
        self.gap.as_ref().map_or(0, |gap| gap.bytes.max(1))
    }
}

impl From<String> for Piece {
    fn from(text: String) -> Self {
        Self { text, gap: None }
    }
}

/// A place on the page.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    section: usize,
    piece: usize,
}

/// A fuller form of what is in a slot.
pub(super) struct Offer(pub(super) Slot, pub(super) Piece);

struct Section {
    heading: String,
    pieces: Vec<Piece>,
}

#[derive(Default)]
pub(super) struct Page {
    sections: Vec<Section>,
    bytes: usize,
}

impl Page {
    /// Starts a section. It is printed only if something comes to stand in it.
    pub(super) fn section(&mut self, heading: &str) {
        self.bytes += heading.len() + 3;
        self.sections.push(Section { heading: format!("{heading}\n\n"), pieces: Vec::new() });
    }

    pub(super) fn put(&mut self, piece: impl Into<Piece>) -> Slot {
        let (piece, section) = (piece.into(), self.sections.len().saturating_sub(1));
        self.bytes += piece.cost();
        let pieces = &mut self.sections[section].pieces;
        pieces.push(piece);
        Slot { section, piece: pieces.len() - 1 }
    }

    /// Puts a piece on the page as missing, and offers it whole.
    pub(super) fn offer_for(&mut self, of: Lacking, whole: Piece) -> Offer {
        Offer(self.put(Piece::absent(of, whole.text.len() as u64)), whole)
    }

    /// The same for a piece without which nothing is lost.
    pub(super) fn offer(&mut self, whole: Piece) -> Offer {
        self.offer_for(Lacking::Nothing, whole)
    }

    /// No less than the size of the rendered page.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Takes, in order, each offer that adds something and keeps the page within `limit`.
    pub(super) fn take<'a>(&mut self, offers: impl IntoIterator<Item = &'a Offer>, limit: usize) {
        for Offer(slot, fuller) in offers {
            let piece = &mut self.sections[slot.section].pieces[slot.piece];
            let bytes = self.bytes - piece.cost() + fuller.cost();
            if fuller.lacks() < piece.lacks() && bytes <= limit.max(self.bytes) {
                (*piece, self.bytes) = (fuller.clone(), bytes);
            }
        }
    }

    /// The same, within half of the room that is left, so that what comes next isn't crowded out.
    pub(super) fn take_half<'a>(
        &mut self,
        offers: impl IntoIterator<Item = &'a Offer>,
        limit: usize,
    ) {
        self.take(offers, self.bytes.midpoint(limit).min(limit));
    }

    pub(super) fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.sections
            .iter()
            .flat_map(|section| &section.pieces)
            .filter_map(|piece| piece.gap.as_ref())
    }

    pub(super) fn render(&self) -> String {
        let mut text = String::with_capacity(self.bytes);
        for Section { heading, pieces } in &self.sections {
            if pieces.iter().any(|piece| !piece.text.is_empty()) {
                text.push_str(heading);
                text.extend(pieces.iter().map(|piece| piece.text.as_str()));
                text.extend((!text.ends_with("\n\n")).then_some('\n'));
            }
        }
        text
    }
}
