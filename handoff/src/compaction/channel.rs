//! Getting a seed through hooks that each take only so much.

use std::str::FromStr;

use noloss_engines::{HOOK_CAP_BYTES, SEED_MARK};
use noloss_ledger::Id;

use crate::options::Options;
use crate::receipt::markers::CONTINUED;
use crate::wording::count;

/// A hook's cap, less room for a part's two markers and for a line that goes on in the next.
const PART_BYTES: usize = HOOK_CAP_BYTES - 140;
/// Room for the section that says how many items were cut.
const CUT_NOTICE_BYTES: usize = 400;

/// How much a hook can give the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channel {
    /// One of some hooks that run together, each within [`HOOK_CAP_BYTES`].
    Capped(Part),
    /// One hook, whose output the engine takes whole.
    Uncapped,
}

/// Which of the hooks that share a seed this is, written `2/5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub(super) number: u16,
    pub(super) of: u16,
}

impl Part {
    /// A hook that works alone.
    pub const ONLY: Self = Self { number: 1, of: 1 };
    const MOST: u16 = 99;
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(number, of): (&str, &str)| {
            Some(Self { number: number.parse().ok()?, of: of.parse().ok()? })
        };
        text.split_once('/')
            .and_then(read)
            .filter(|part| (1..=part.of).contains(&part.number) && part.of <= Self::MOST)
            .ok_or_else(|| format!("expected a part such as 2/5, of at most {}", Self::MOST))
    }
}

impl Channel {
    /// Whether this is the hook that carries the start of a seed.
    pub fn is_first(self) -> bool {
        self.part().number == 1
    }

    pub(super) fn part(self) -> Part {
        match self {
            Self::Capped(part) => part,
            Self::Uncapped => Part::ONLY,
        }
    }

    /// The largest seed that all its hooks can carry between them.
    pub(super) fn capacity(self) -> usize {
        match self {
            Self::Capped(part) => usize::from(part.of) * PART_BYTES,
            Self::Uncapped => Options::WINDOW_BYTES,
        }
    }

    /// The seed within the capacity, and how many entries that cost. It is over only if its items
    /// alone are, so it is those that go: the last first, and any that is too large.
    pub(super) fn fit(self, seed: String, show_items: &str) -> (String, u64) {
        if seed.len() <= self.capacity() {
            return (seed, 0);
        }
        let (mut blocks, is_entry) = (vec![String::new()], |text: &str| text.starts_with("**"));
        for line in seed.split_inclusive('\n') {
            match blocks.last_mut() {
                Some(block) if !is_entry(line) && !line.starts_with(['#', '[']) => *block += line,
                _ => blocks.push(line.to_owned()),
            }
        }
        let frame: usize = blocks.iter().filter(|block| !is_entry(block)).map(String::len).sum();
        let mut room = self.capacity().saturating_sub(frame + CUT_NOTICE_BYTES + show_items.len());
        let whole = blocks.len();
        blocks.retain(|block| {
            !is_entry(block) || room.checked_sub(block.len()).map(|left| room = left).is_some()
        });
        let cut = (whole - blocks.len()) as u64;
        let notice = format!(
            "## Cut short\n\n{} did not fit here. Before you go on, read them all: \
             `{show_items}`, or the noloss MCP tool `items`.\n\n",
            count(cut, "more open item")
        );
        blocks.insert(blocks.len().saturating_sub(1), notice);
        (blocks.concat(), cut)
    }

    /// What this hook carries of a seed that fits. A small seed leaves the later hooks nothing.
    pub(super) fn share(self, seed: &str, handoff: Id) -> Option<String> {
        let Part { number, of } = self.part();
        if of == 1 || seed.len() <= HOOK_CAP_BYTES {
            return self.is_first().then(|| seed.to_owned());
        }
        let pieces = split(seed, self.capacity().saturating_sub(seed.len()));
        let index = usize::from(number - 1);
        let (piece, before) = (pieces.get(index)?, index.checked_sub(1).map(|at| pieces[at]));
        let start =
            if before.is_some_and(|before| !before.ends_with('\n')) { CONTINUED } else { "" };
        let end = if piece.ends_with('\n') { "" } else { "\n" };
        let marker = format!("{SEED_MARK}{handoff} part {number}/{}", pieces.len());
        Some(format!("{marker}]\n{start}{piece}{end}{marker} ends]\n"))
    }
}

/// Cuts between entries, or else between lines, as long as the bytes so wasted are within `slack`.
fn split(mut rest: &str, mut slack: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while rest.len() > PART_BYTES {
        let exact = rest.ceil_char_boundary(PART_BYTES);
        let most = rest.get(..exact).unwrap_or_default();
        let breaks = [most.rfind("\n\n**").map(|at| at + 2), most.rfind('\n').map(|at| at + 1)];
        let is_affordable =
            |at: &usize| PART_BYTES.saturating_sub(*at) <= slack.min(PART_BYTES / 2);
        let at = breaks.into_iter().flatten().find(is_affordable).unwrap_or(exact);
        slack -= PART_BYTES.saturating_sub(at);
        let (piece, after) = rest.split_at(at);
        pieces.push(piece);
        rest = after;
    }
    pieces.extend((!rest.is_empty()).then_some(rest));
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::receipt::Arrival;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn parts_stay_within_the_cap_and_join_in_any_order(
            lines in prop::collection::vec((prop::sample::select(&["x", "é", "語", "🦀 "][..]), 1..6000_usize), 3..12),
        ) {
            let handoff: Id = "01ARZ3NDEKTSV4RRFFQ69G5FAV".parse().unwrap();
            let entries: String =
                lines.iter().map(|(word, times)| format!("**Work**\n> {}\n\n", word.repeat(*times))).collect();
            let seed = format!("{SEED_MARK}{handoff} begins]\n\n{entries}{SEED_MARK}{handoff} ends]\n");
            let of = seed.len().div_ceil(PART_BYTES) as u16;
            let mut arrival = Arrival::new(handoff);
            for number in (1..=of).rev() {
                let part = Channel::Capped(Part { number, of }).share(&seed, handoff).unwrap_or_default();
                prop_assert!(part.len() <= HOOK_CAP_BYTES);
                prop_assert_eq!(arrival.take_from(&part, &seed), "");
            }
            prop_assert_eq!(arrival.texts().concat().trim_end().to_owned(), seed.trim_end());
        }
    }
}
