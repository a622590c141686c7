//! The one pass over all text: it finds the fixed strings near which a secret may stand.
//!
//! There are several hundred, too many for a SIMD searcher, and an automaton for them would take
//! longer to build than most commands run. So each position's next four bytes are hashed into a
//! table, which rules out nearly all positions with one load.

use std::ops::Range;
use std::sync::LazyLock;

use super::command::{PROGRAMS, Program, READS_PASSWORD};
use super::login;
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
    Login,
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
            Self::Name(_) | Self::Login | Self::Cookie => found.eq_ignore_ascii_case(fixed),
            _ => found == fixed,
        })
    }
}

/// How many positions are filtered at a time, with no branch.
const BLOCK: usize = u64::BITS as usize;
const FOURTH_BYTE_BITS: u8 = 0b111;
pub(super) const HASH_BITS: u32 = 17;
const BUCKETS: usize = 1 << 10;

struct Index {
    /// For each hash, 1 if a cue has it.
    filter: Box<[u8; 1 << HASH_BITS]>,
    buckets: Vec<Vec<(&'static str, Cue)>>,
}

/// A colon and the first two digits of a port.
static PORT_STARTS: LazyLock<Vec<String>> =
    LazyLock::new(|| (10..100).map(|digits| format!(":{digits}")).collect());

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
    index.add(login::WORDS, Cue::Login);
    index.add(&["cookie"], Cue::Cookie);
    index.add(&["\tTRUE\t", "\tFALSE\t"], Cue::CookieJar);
    index.add(&["://", r":\/\/"], Cue::Url);
    index.add(&["@tcp("], Cue::GoAddress);
    index.add(&[":*:"], Cue::Port);
    PORT_STARTS.iter().for_each(|start| index.add_one(start, Cue::Port));
    index.add(&[BEGIN], Cue::Armour);
    index
});

impl Index {
    fn add(&mut self, strings: &[&'static str], cue: Cue) {
        strings.iter().for_each(|&string| self.add_one(string, cue));
    }

    fn add_one(&mut self, fixed: &'static str, cue: Cue) {
        let bytes = fixed.as_bytes();
        // Any byte may follow a cue of three.
        for fourth in bytes.get(3).map_or(0..=FOURTH_BYTE_BITS, |&byte| byte..=byte) {
            let hash = hash([bytes[0], bytes[1], bytes[2], fourth]);
            self.filter[hash] = 1;
            self.buckets[hash % BUCKETS].push((fixed, cue));
        }
    }
}

/// A hash that ignores the case of ASCII letters, and most of the fourth byte.
pub(super) fn hash(bytes: [u8; 4]) -> usize {
    let folded =
        u32::from_le_bytes(bytes) & u32::from_le_bytes([!0x20, !0x20, !0x20, FOURTH_BYTE_BITS]);
    (folded.wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)) as usize
}

/// Calls `found` with each cue and its place, in the order of the text.
pub(super) fn for_each(text: &str, mut found: impl FnMut(Cue, Range<usize>)) {
    let (index, bytes) = (&*INDEX, text.as_bytes());
    let mut look = |at: usize| {
        let Some(&window) = bytes[at..].first_chunk() else { return };
        for (fixed, cue) in &index.buckets[hash(window) % BUCKETS] {
            if cue.is_at(fixed.as_bytes(), &bytes[at..]) {
                found(*cue, at..at + fixed.len());
            }
        }
    };
    let mut start = 0;
    while let Some(block) = bytes[start..].first_chunk::<{ BLOCK + 3 }>() {
        // One bit for each position, the first lowest.
        let windows = block.array_windows().rev();
        let mut hits = windows.fold(0, |hits, &it| 2 * hits + u64::from(index.filter[hash(it)]));
        while hits != 0 {
            look(start + hits.trailing_zeros() as usize);
            hits &= hits - 1;
        }
        start += BLOCK;
    }
    let rest = bytes[start..].array_windows().zip(start..);
    rest.filter(|&(&window, _)| index.filter[hash(window)] != 0).for_each(|(_, at)| look(at));
}
