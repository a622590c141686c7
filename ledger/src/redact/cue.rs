//! The one pass over all text: it finds the fixed strings near which a secret may stand.
//!
//! There are several hundred, too many for a SIMD searcher, and an automaton for them would take
//! longer to build than most commands run. So each position's next three bytes are hashed into a
//! table, which rules out nearly all positions with one load.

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

struct Index {
    /// For each hash, the number of its bucket, or 0 if no cue has it.
    bucket_numbers: Box<[u8; 1 << u16::BITS]>,
    buckets: [Vec<(Box<[u8]>, Cue)>; 1 << u8::BITS],
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index =
        Index { bucket_numbers: Box::new([0; _]), buckets: std::array::from_fn(|_| Vec::new()) };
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
    index.add(&["://"], Cue::Url);
    index.add(&["@tcp("], Cue::GoAddress);
    index.add(&[":*:"], Cue::Port);
    (10..100).for_each(|digits| index.add(&[&format!(":{digits}")], Cue::Port));
    index.add(&[BEGIN], Cue::Armour);
    index
});

impl Index {
    fn add(&mut self, strings: &[&str], cue: Cue) {
        for bytes in strings.iter().map(|string| string.as_bytes()) {
            let hash = hash([bytes[0], bytes[1], bytes[2], 0]);
            let number = (hash % usize::from(u8::MAX)) as u8 + 1;
            self.bucket_numbers[hash] = number;
            self.buckets[usize::from(number)].push((bytes.into(), cue));
        }
    }
}

/// A hash of the first three bytes that ignores the case of ASCII letters.
fn hash(bytes: [u8; 4]) -> usize {
    let folded = (u32::from_le_bytes(bytes) | 0x0020_2020) << 8;
    (folded.wrapping_mul(0x9E37_79B1) >> u16::BITS) as usize
}

/// Calls `found` with each cue and its place, in the order of the text.
pub(super) fn for_each(text: &str, mut found: impl FnMut(Cue, Range<usize>)) {
    let (index, bytes) = (&*INDEX, text.as_bytes());
    let numbers = &*index.bucket_numbers;
    let mut look = |at: usize| {
        let Some(&window) = bytes[at..].first_chunk() else { return };
        for (fixed, cue) in &index.buckets[usize::from(numbers[hash(window)])] {
            if cue.is_at(fixed, &bytes[at..]) {
                found(*cue, at..at + fixed.len());
            }
        }
    };
    // One branch for each block of positions costs far less than one for each position.
    let mut start = 0;
    while let Some(block) = bytes[start..].first_chunk::<{ BLOCK + 3 }>() {
        let mut hits = [0; BLOCK];
        for (hit, &window) in hits.iter_mut().zip(block.array_windows()) {
            *hit = numbers[hash(window)];
        }
        if hits != [0; BLOCK] {
            (0..BLOCK).filter(|&offset| hits[offset] != 0).for_each(|offset| look(start + offset));
        }
        start += BLOCK;
    }
    (start..bytes.len()).for_each(look);
}

const BLOCK: usize = 8;
