//! The gate: one pass over a range, with every rule watching.

use std::io;

use noloss_ledger::{Body, Budget, By, Event, Head, Line, MAX_EVENT_BYTES, Mode, Rule, Violation};

use crate::advice::Advice;
use crate::items::Items;
use crate::quote::excerpt;
use crate::range::{Chain, differences};
use crate::seed::Contents;
use crate::words::Words;
use crate::{Brief, Range, Seed};

/// Checks a brief, and its seed if there is one, against an exported range.
///
/// No violations means that the gate passes. They come ordered by rule, then by item.
pub fn verify(export: &[u8], brief: &Brief, seed: Option<Seed<'_>>) -> Vec<Violation> {
    let mut verifier = Verifier::new(brief, seed);
    verifier.bytes(export);
    verifier.finish()
}

/// [`verify`] for a range that comes in pieces. Its memory follows the open items and the seed.
pub struct Verifier<'a> {
    brief: Option<&'a Brief>,
    seed: Option<Contents>,
    chain: Chain,
    items: Items,
    words: Words,
    advice: Advice,
    budget: Budget,
    unknown_event: Option<Violation>,
    /// The first break in the range. Nothing after it can be believed.
    damage: Option<String>,
    unfinished_line: Vec<u8>,
}

impl<'a> Verifier<'a> {
    /// A verifier at the start of the range.
    pub fn new(brief: &'a Brief, seed: Option<Seed<'_>>) -> Self {
        Self::of(Some(brief), seed)
    }

    /// A verifier of a seed alone, for what a successor received of one.
    #[doc(hidden)]
    pub fn of_seed(seed: Seed<'_>) -> Self {
        Self::of(None, Some(seed))
    }

    fn of(brief: Option<&'a Brief>, seed: Option<Seed<'_>>) -> Self {
        Self {
            brief,
            seed: seed.map(Contents::read),
            chain: Chain::default(),
            items: Items::new(brief),
            words: Words::default(),
            advice: brief.map(Advice::new).unwrap_or_default(),
            budget: Budget::default(),
            unknown_event: None,
            damage: None,
            unfinished_line: Vec::new(),
        }
    }

    /// Also requires the range to pass through these heads. A chain alone can't show that its
    /// tail was cut off or that it was written anew; a head that was kept elsewhere can.
    pub fn anchored(mut self, heads: impl IntoIterator<Item = Head>) -> Self {
        self.chain.anchor(heads);
        self
    }

    /// Takes the range's next line, less its newline.
    pub fn line(&mut self, bytes: &[u8]) {
        if self.damage.is_some() {
            return;
        }
        let event = self
            .chain
            .follow(bytes)
            .and_then(|line| self.needs(&line).then(|| line.event()).transpose());
        match event {
            Ok(Some(event)) => self.apply(&event),
            Ok(None) => {}
            Err(damage) if bytes.ends_with(b"\r") || bytes.starts_with("\u{feff}".as_bytes()) => {
                let cause = "the file was saved with CRLF line ends or a BOM, and an export is checked byte for byte";
                self.damage = Some(format!("{damage}: {cause}"));
            }
            Err(damage) => self.damage = Some(damage.to_string()),
        }
    }

    /// Takes the next bytes of an export, cut anywhere.
    pub fn bytes(&mut self, mut bytes: &[u8]) {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            let mut line = std::mem::take(&mut self.unfinished_line);
            if line.is_empty() {
                self.line(&bytes[..end]);
            } else {
                line.extend(&bytes[..end]);
                self.line(&line);
            }
            bytes = &bytes[end + 1..];
        }
        if self.unfinished_line.len() + bytes.len() > MAX_EVENT_BYTES {
            let seq = self.chain.next_seq();
            self.damage.get_or_insert(format!(
                "the line at seq {seq} is past the limit of {MAX_EVENT_BYTES} bytes"
            ));
        } else {
            self.unfinished_line.extend(bytes);
        }
    }

    /// Whether the range has already been found broken, so that more of it changes nothing.
    #[doc(hidden)]
    pub fn is_damaged(&self) -> bool {
        self.damage.is_some()
    }

    /// The violations, ordered by rule and then by item.
    pub fn finish(self) -> Vec<Violation> {
        let mut found = self.brief.map(|brief| self.advice.violations(brief)).unwrap_or_default();
        let next_seq = self.chain.next_seq();
        let cut = (!self.unfinished_line.is_empty())
            .then(|| format!("the line at seq {next_seq} is cut short"));
        let range = match self.damage.or(cut) {
            Some(damage) => Err(damage),
            None => self.chain.finish().map_err(|damage| damage.to_string()),
        };
        match range {
            Err(damage) => found.push(Violation::new(Rule::R6, None, damage)),
            Ok(range) => {
                found.extend(
                    self.brief
                        .into_iter()
                        .flat_map(|brief| wrong_claims(brief, &range, self.budget)),
                );
                found.extend(self.items.invented().chain(self.unknown_event));
                found.extend(self.advice.contradictions(|id| self.items.is_open(id)));
                let not_inlined = self.words.not_inlined();
                let waived = not_inlined.is_none()
                    && self.seed.is_some_and(|seed| seed.mode == Mode::FullTranscript);
                if !waived {
                    found.extend(self.items.miscarried());
                    found.extend(self.words.lost_messages().chain(not_inlined));
                }
            }
        }
        found.sort();
        found.dedup();
        found
    }

    /// Most lines are talk that no rule reads, and parsing them would be most of the cost.
    fn needs(&self, line: &Line<'_>) -> bool {
        !line.is_traffic()
            || (line.is_by(By::User) && (self.seed.is_some() || self.advice.has_suspects()))
            || self.seed.as_ref().is_some_and(|seed| seed.mode == Mode::FullTranscript)
    }

    fn apply(&mut self, event: &Event) {
        if matches!(event.body, Body::Unknown) && !event.tags.ignorable {
            let detail = format!(
                "the event at seq {} is of a kind that this noloss doesn't know, and may have opened an item; upgrade noloss",
                event.seq
            );
            self.unknown_event.get_or_insert(Violation::new(Rule::R6, Some(event.id), detail));
        }
        self.budget.apply(&event.body);
        self.items.apply(event, self.seed.as_ref());
        self.advice.apply(event);
        if let Some(seed) = &self.seed {
            self.words.apply(event, seed);
        }
    }
}

/// So that `io::copy` can feed it.
impl io::Write for Verifier<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Where a brief's account of the range and the budget is not the real one.
fn wrong_claims(brief: &Brief, range: &Range, budget: Budget) -> impl Iterator<Item = Violation> {
    let malformed = brief
        .malformed_ids
        .iter()
        .map(|id| format!("the brief lists `{}`, which is no item's id", excerpt(id, 80)));
    let r6 = differences(brief.range.as_ref(), range).into_iter().chain(malformed);
    r6.map(|detail| Violation::new(Rule::R6, None, detail))
        .chain(wrong_budget(brief.budget, budget))
}

fn wrong_budget(claimed: Option<Budget>, actual: Budget) -> Option<Violation> {
    let fault = match claimed {
        None => "the brief has no budget",
        Some(claimed) if claimed.spend != actual.spend => {
            "the brief's spend is not the sum over the range"
        }
        Some(claimed) if claimed.caps != actual.caps => "the brief does not carry the caps",
        Some(_) => return None,
    };
    let right = serde_json::to_string(&actual).unwrap_or_default();
    Some(Violation::new(Rule::R8, None, format!("{fault}; it should be {right}")))
}
