//! Recognises the records that a crash, a second writer or a sync has put in a log twice.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use twox_hash::XxHash3_128;

use super::json::mend;
use super::lines::Lines;
use super::salvage::{Piece, salvage};

/// How much of each end of the part that earlier reads took is searched for a record's original. A
/// copy is of the latest records or of the whole file, and times alone are often out of order.
const SEARCHED_BYTES: u64 = 128 << 10;

/// The records of one file. A cursor needs only `latest`, since a copy has its original's time.
#[derive(Default)]
pub(super) struct Repeats {
    seen: HashSet<u128>,
    pub(super) latest: Option<Timestamp>,
    /// The file and the size of the part that earlier reads took, until all of that is in `seen`.
    earlier: Option<(PathBuf, u64)>,
    /// The latest time in that part, until its ends are in `seen`.
    earlier_latest: Option<Timestamp>,
}

impl Repeats {
    /// For a read that starts at `offset`, before which no record is later than `latest`.
    pub(super) fn after(path: &Path, offset: u64, latest: Option<Timestamp>) -> Self {
        let earlier = latest.map(|_| (path.to_owned(), offset));
        Self { latest, earlier, earlier_latest: latest, ..Self::default() }
    }

    /// Notes a record, and tells whether the file has had it before.
    pub(super) fn is_repeat(&mut self, record: &str, at: Timestamp) -> bool {
        if self.earlier_latest.take_if(|latest| at <= *latest).is_some()
            && let Some((path, end)) = self.earlier.clone()
        {
            self.load(&path, 0..end.min(SEARCHED_BYTES));
            self.load(&path, end.saturating_sub(SEARCHED_BYTES)..end);
        }
        self.latest = self.latest.max(Some(at));
        let is_repeat = !self.seen.insert(XxHash3_128::oneshot(record.as_bytes()));
        // The copy may go on past what was searched.
        if let Some((path, end)) = self.earlier.take_if(|_| is_repeat) {
            self.load(&path, 0..end);
        }
        is_repeat
    }

    /// As much as can be read: a record that is lacking only means that its copy is read too.
    fn load(&mut self, path: &Path, part: Range<u64>) {
        let Ok(lines) = Lines::open(path, part.start) else { return };
        let mut lines = lines.up_to(part.end - part.start);
        while let Ok(Some(line)) = lines.next() {
            for piece in salvage(&mend(&String::from_utf8_lossy(line.bytes))) {
                if let Piece::Record(record) = piece {
                    self.seen.insert(XxHash3_128::oneshot(record.as_bytes()));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_of_a_long_file_is_read_again_only_once_a_copy_has_been_seen() {
        let record = |number: usize| format!(r#"{{"n":{number},"text":"{}"}}"#, "x".repeat(1000));
        let log = String::from_iter((0..1000).map(|number| record(number) + "\n"));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &log).unwrap();
        let at = Timestamp::UNIX_EPOCH;
        for copied in [0, 999] {
            let mut repeats = Repeats::after(file.path(), log.len() as u64, Some(at));
            assert!(!repeats.is_repeat(&record(1000), at));
            assert!(repeats.seen.len() < 300);
            assert!(repeats.is_repeat(&record(copied), at) && repeats.is_repeat(&record(500), at));
        }
    }
}
