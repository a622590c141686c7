//! The one pass over all text: it finds the fixed strings near which a secret may stand.
//!
//! There are several hundred, too many for a SIMD searcher, and an automaton for them would take
//! longer to build than most commands run. So each position's next three bytes are hashed into a
//! table, which rules out nearly all positions with one load.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::command::{PROGRAMS, Program, READS_PASSWORD};
use super::name::{WORDS, Word};
use super::private_key::BEGIN;
use super::vendors::{FORMATS, Format};

/// What a fixed string suggests.
#[derive(Clone, Copy)]
pub(super) enum Cue {
    Prefix(&'static Format),
    Name(Word),
    Program(&'static Program),
    ReadsPassword,
    Cookie,
    CookieJar,
    Url,
    GoAddress,
    Port,
    Armour,
}

impl Cue {
    fn is_at(self, fixed: &[u8], text: &[u8]) -> bool {
        text.get(..fixed.len()).is_some_and(|found| match self {
            Self::Name(_) | Self::Cookie => found.eq_ignore_ascii_case(fixed),
            _ => found == fixed,
        })
    }
}

/// How many positions are ruled out with one branch.
const BLOCK: usize = 8;
const BUCKETS: usize = 1 << 10;

struct Index {
    /// For each hash of three bytes, a bit for each [class](fourth_byte_bit) of byte that may follow.
    filter: Box<[u8; 1 << u16::BITS]>,
    buckets: Vec<Vec<(Cow<'static, str>, Cue)>>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index { filter: Box::new([0; _]), buckets: vec![Vec::new(); BUCKETS] };
    for format in FORMATS {
        index.add(format.prefixes, Cue::Prefix(format));
    }
    for (words, word) in WORDS {
        index.add(words, Cue::Name(*word));
    }
    for program in PROGRAMS {
        index.add(program.names, Cue::Program(program));
    }
    index.add(READS_PASSWORD, Cue::ReadsPassword);
    index.add(&["cookie"], Cue::Cookie);
    index.add(&["\tTRUE\t", "\tFALSE\t"], Cue::CookieJar);
    index.add(&["://", r":\/\/"], Cue::Url);
    index.add(&["@tcp("], Cue::GoAddress);
    index.add(&[":*:"], Cue::Port);
    (10..100).for_each(|digits| index.add_one(format!(":{digits}").into(), Cue::Port));
    index.add(&[BEGIN], Cue::Armour);
    index
});

impl Index {
    fn add(&mut self, strings: &[&'static str], cue: Cue) {
        strings.iter().for_each(|&string| self.add_one(string.into(), cue));
    }

    fn add_one(&mut self, fixed: Cow<'static, str>, cue: Cue) {
        let bytes = fixed.as_bytes();
        let hash = hash([bytes[0], bytes[1], bytes[2], 0]);
        self.filter[hash] |= bytes.get(3).map_or(u8::MAX, |&byte| fourth_byte_bit(byte));
        self.buckets[hash % BUCKETS].push((fixed, cue));
    }

    fn may_start_cue(&self, window: [u8; 4]) -> bool {
        self.filter[hash(window)] & fourth_byte_bit(window[3]) != 0
    }
}

/// A hash of the first three bytes that ignores the case of ASCII letters.
fn hash(bytes: [u8; 4]) -> usize {
    let folded = (u32::from_le_bytes(bytes) | 0x0020_2020) << 8;
    (folded.wrapping_mul(0x9E37_79B1) >> u16::BITS) as usize
}

/// Bytes fall into eight classes by their low bits, which ignores case too.
fn fourth_byte_bit(byte: u8) -> u8 {
    1 << (byte % 8)
}

/// Calls `found` with each cue and its place, in the order of the text.
pub(super) fn for_each(text: &str, mut found: impl FnMut(Cue, Range<usize>)) {
    let (index, bytes) = (&*INDEX, text.as_bytes());
    let mut look = |at: usize| {
        let window = bytes[at..].first_chunk().copied();
        let Some(window) = window.filter(|&window| index.may_start_cue(window)) else { return };
        for (fixed, cue) in &index.buckets[hash(window) % BUCKETS] {
            if cue.is_at(fixed.as_bytes(), &bytes[at..]) {
                found(*cue, at..at + fixed.len());
            }
        }
    };
    // The first three bytes alone rule out most blocks.
    let mut start = 0;
    while let Some(block) = bytes[start..].first_chunk::<{ BLOCK + 3 }>() {
        let mut hits = [0; BLOCK];
        for (hit, &window) in hits.iter_mut().zip(block.array_windows()) {
            *hit = index.filter[hash(window)];
        }
        let mut hits = u64::from_le_bytes(hits);
        while hits != 0 {
            let offset = hits.trailing_zeros() / u8::BITS;
            hits &= !(0xFF << (offset * u8::BITS));
            look(start + offset as usize);
        }
        start += BLOCK;
    }
    (start..bytes.len()).for_each(look);
}
