//! Recognises the records that a crash, a second writer or a sync has put in a log twice.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::json::mend;
use super::lines::Lines;
use super::salvage::{Piece, salvage};

/// The records of one file. A cursor needs only `latest`, since a copy has its original's time.
#[derive(Default)]
pub(super) struct Repeats {
    hasher: RandomState,
    seen: HashSet<u64>,
    pub(super) latest: Option<Timestamp>,
    /// The file, and the size and latest time of the part that earlier reads took, until it is needed.
    earlier: Option<(PathBuf, u64, Timestamp)>,
}

impl Repeats {
    /// For a read that starts at `offset`, before which no record is later than `latest`.
    pub(super) fn after(path: &Path, offset: u64, latest: Option<Timestamp>) -> Self {
        let earlier = latest.map(|latest| (path.to_owned(), offset, latest));
        Self { latest, earlier, ..Self::default() }
    }

    /// Notes a record, and tells whether the file has had it before.
    pub(super) fn is_repeat(&mut self, record: &str, at: Timestamp) -> bool {
        if let Some((path, bytes, _)) = self.earlier.take_if(|(_, _, latest)| at <= *latest) {
            self.load(&path, bytes);
        }
        self.latest = self.latest.max(Some(at));
        !self.seen.insert(self.hasher.hash_one(record))
    }

    /// As much as can be read: a record that is lacking only means that its copy is read too.
    fn load(&mut self, path: &Path, bytes: u64) {
        let Ok(mut lines) = Lines::open(path, 0).map(|lines| lines.up_to(bytes)) else { return };
        while let Ok(Some(line)) = lines.next() {
            for piece in salvage(&mend(&String::from_utf8_lossy(line.bytes))) {
                if let Piece::Record(record) = piece {
                    self.seen.insert(self.hasher.hash_one(record));
                }
            }
        }
    }
}
