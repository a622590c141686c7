//! The gate: one pass over a range, with every rule watching.

use noloss_ledger::{
    Body, Budget, By, Event, EventKind, Head, Line, MAX_EVENT_BYTES, Mode, Rule, Violation,
};

use crate::advice::Advice;
use crate::items::Items;
use crate::messages::Messages;
use crate::quote::excerpt;
use crate::range::{Chain, differences};
use crate::rights::Rights;
use crate::seed::Contents;
use crate::{Brief, Range, RangeDigest, RuleStatus, Seed, Verdict};

/// Checks a brief, and its seed if there is one, against an exported range.
///
/// No violations means that the gate passes. They come ordered by rule, then by item.
pub fn verify(export: &[u8], brief: &Brief, seed: Option<Seed<'_>>) -> Vec<Violation> {
    let mut verifier = Verifier::new(brief, seed);
    verifier.bytes(export);
    verifier.finish().violations
}

/// [`verify`] for a range that comes in pieces. Its memory follows the open items, the seed and
/// the ids of what the user said, not the other events.
pub struct Verifier<'a> {
    brief: Option<&'a Brief>,
    /// Whether the brief may leave out its range and its budget.
    is_draft: bool,
    seed: Option<Contents>,
    chain: Chain,
    items: Items,
    messages: Messages,
    rights: Rights,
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

    /// The same for a brief that may leave its range and its budget to the replay, which spares a
    /// pass to compute them first. [`Verdict::complete`] fills them in. Those that it has are checked.
    pub fn of_draft(brief: &'a Brief, seed: Option<Seed<'_>>) -> Self {
        Self { is_draft: true, ..Self::new(brief, seed) }
    }

    /// A verifier of what a successor received of a seed. It reports only what that lacks.
    pub fn of_seed(seed: Seed<'_>) -> Self {
        Self::of(None, Some(seed))
    }

    fn of(brief: Option<&'a Brief>, seed: Option<Seed<'_>>) -> Self {
        let contents = seed.map(Contents::read);
        Self {
            brief,
            is_draft: false,
            chain: Chain::default(),
            items: Items::new(brief, contents.as_ref()),
            seed: contents,
            messages: Messages::new(seed.and_then(Seed::seen)),
            rights: Rights::default(),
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

    /// Hands over the digest, which costs as much as all the rules, so that the caller can compute
    /// it on another core. Give both the same bytes, then [`join`](Self::join) them.
    pub fn split(mut self) -> (Self, RangeDigest) {
        let digest = self.chain.digest.take().unwrap_or_default();
        (self, digest)
    }

    /// Takes back the digest that [`split`](Self::split) gave.
    pub fn join(mut self, digest: RangeDigest) -> Self {
        self.chain.digest = Some(digest);
        self
    }

    /// Takes the range's next line, less its newline.
    pub fn line(&mut self, bytes: &[u8]) {
        if self.damage.is_some() {
            return;
        }
        let event = self.chain.follow(bytes).and_then(|line| {
            self.rights.skim(&line);
            self.seed.iter_mut().for_each(|seed| seed.meet(&line));
            // A third of a range is spend, which no other rule reads unless it must be inlined.
            if let Some(spend) = line.spend().filter(|_| !self.is_full_transcript()) {
                self.budget.spend += spend;
                return Ok(None);
            }
            self.needs(&line).then(|| line.event()).transpose()
        });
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
    pub fn is_damaged(&self) -> bool {
        self.damage.is_some()
    }

    /// The verdict on the range so far.
    pub fn finish(mut self) -> Verdict {
        let next_seq = self.chain.next_seq();
        let cut = (!self.unfinished_line.is_empty())
            .then(|| format!("the line at seq {next_seq} is cut short"));
        let range = match self.damage.take().or(cut) {
            Some(damage) => Err(damage),
            None => std::mem::take(&mut self.chain).finish(),
        };
        let mut verdict = match range {
            Ok(range) => self.judge(range),
            Err(damage) => Verdict::unreadable(Violation::new(Rule::R6, None, damage)),
        };
        // Containment is about the brief alone, so it is checked whatever became of the range.
        if let Some(brief) = self.brief {
            verdict.rules.insert(Rule::R10, RuleStatus::Passed);
            verdict.add(self.advice.violations(brief));
        }
        verdict
    }

    /// Every rule but R10, on a range whose chain holds.
    fn judge(&self, range: Range) -> Verdict {
        let mut found = self.rights.violations.clone();
        found.extend(self.unknown_event.clone());
        if let Some(brief) = self.brief {
            found.extend(self.wrong_claims(brief, &range));
            found.extend(self.advice.contradictions(|id| self.items.is_open(id)));
            found
                .extend(self.items.invented().chain(self.seed.iter().flat_map(Contents::invented)));
        }
        let not_inlined = self.messages.not_inlined();
        let is_waived = not_inlined.is_none() && self.is_full_transcript();
        if !is_waived {
            let counted = self.seed.as_ref().map_or(0, |seed| seed.lapsed_counted);
            found.extend(self.items.omitted().chain(self.items.revived()));
            found.extend(self.items.unnamed_lapsed(counted));
            found.extend(self.messages.missing().chain(not_inlined));
        }
        let (applicable, has_messages) =
            (self.items.applicable_rules(), self.rights.has_users_messages());
        let mut verdict = Verdict::new(Some((range, self.budget)), |rule| match rule {
            Rule::R8 | Rule::R10 if self.brief.is_none() => RuleStatus::NotChecked,
            Rule::R6 | Rule::R8 | Rule::R10 => RuleStatus::Passed,
            // It may have opened an item of any kind.
            _ if self.unknown_event.is_some() => RuleStatus::NotChecked,
            _ if is_waived => RuleStatus::NotApplicable,
            Rule::R9 if has_messages && self.seed.is_none() => RuleStatus::NotChecked,
            Rule::R9 if has_messages => RuleStatus::Passed,
            _ if applicable.contains(&rule) => RuleStatus::Passed,
            _ => RuleStatus::NotApplicable,
        });
        verdict.add(found);
        verdict
    }

    /// Where a brief's account of the range and the budget is not the real one.
    fn wrong_claims(&self, brief: &Brief, range: &Range) -> impl Iterator<Item = Violation> {
        let (claimed_range, claimed_budget) = match self.is_draft {
            true => (brief.range.as_ref().or(Some(range)), brief.budget.or(Some(self.budget))),
            false => (brief.range.as_ref(), brief.budget),
        };
        let malformed = brief
            .malformed_ids
            .iter()
            .map(|id| format!("the brief lists `{}`, which is no item's id", excerpt(id, 80)));
        let r6 = differences(claimed_range, range).into_iter().chain(malformed);
        r6.map(|detail| Violation::new(Rule::R6, None, detail))
            .chain(wrong_budget(claimed_budget, self.budget))
    }

    /// Most lines are talk that no rule reads, and parsing them would be most of the cost.
    fn needs(&self, line: &Line<'_>) -> bool {
        !line.is_traffic()
            || (line.is_by(By::User) && (self.seed.is_some() || self.advice.has_suspects()))
            || (self.messages.is_catch_up() && line.kind() == Some(EventKind::Noted))
            || self.is_full_transcript()
    }

    fn is_full_transcript(&self) -> bool {
        self.seed.as_ref().is_some_and(|seed| seed.mode == Mode::FullTranscript)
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
        self.rights.apply(event);
        self.advice.apply(event);
        if let Some(seed) = &self.seed {
            self.messages.apply(event, seed);
        }
    }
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
