//! R6: the range is whole, and is the one that the brief names.

use noloss_ledger::{Damage, Head, Line};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::RangeDigest;

/// A thread's events from the first, named by the digest of their export.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[non_exhaustive]
pub struct Range {
    /// Always 1.
    pub from_seq: u64,
    /// The last event's `seq`.
    pub to_seq: u64,
    /// How many events there are.
    pub count: u64,
    /// What `sha256sum` gives for the export.
    pub sha256: String,
}

/// Follows the chain through a range.
pub(crate) struct Chain {
    head: Head,
    /// `None` while the caller has it.
    pub(crate) digest: Option<RangeDigest>,
    /// Heads recorded elsewhere and not yet reached, the nearest last.
    anchors: Vec<Head>,
}

impl Default for Chain {
    fn default() -> Self {
        Self { head: Head::default(), digest: Some(RangeDigest::default()), anchors: Vec::new() }
    }
}

impl Chain {
    pub(crate) fn anchor(&mut self, heads: impl IntoIterator<Item = Head>) {
        self.anchors.extend(heads.into_iter().filter(|head| head.seq > 0));
        self.anchors.sort_by_key(|head| std::cmp::Reverse(head.seq));
    }

    pub(crate) fn next_seq(&self) -> u64 {
        self.head.seq + 1
    }

    pub(crate) fn follow<'a>(&mut self, bytes: &'a [u8]) -> Result<Line<'a>, Damage> {
        self.digest.iter_mut().for_each(|digest| digest.line(bytes));
        let line = self.head.follow(bytes)?;
        while let Some(anchor) = self.anchors.pop_if(|anchor| anchor.seq == line.seq()) {
            self.head.ends_at(anchor)?;
        }
        Ok(line)
    }

    /// The range that was followed, unless it ends short of an anchor.
    pub(crate) fn finish(self) -> Result<Range, String> {
        self.anchors
            .first()
            .map_or(Ok(()), |furthest| self.head.ends_at(*furthest))
            .map_err(|damage| damage.to_string())?;
        let range =
            self.digest.map(RangeDigest::finish).filter(|range| range.count == self.head.seq);
        range.ok_or_else(|| "the range's digest does not cover its events".to_owned())
    }
}

/// How a brief's range differs from the real one.
pub(crate) fn differences(claimed: Option<&Range>, actual: &Range) -> Vec<String> {
    let Some(claimed) = claimed else {
        return vec!["the brief names no range".to_owned()];
    };
    let figures = [
        ("from_seq", claimed.from_seq, actual.from_seq),
        ("to_seq", claimed.to_seq, actual.to_seq),
        ("count", claimed.count, actual.count),
    ];
    let wrong = figures.into_iter().filter(|(_, claimed, actual)| claimed != actual);
    let mut differences: Vec<_> = wrong
        .map(|(name, claimed, actual)| {
            format!("the brief's {name} is {claimed}, and the range's is {actual}")
        })
        .collect();
    if !claimed.sha256.eq_ignore_ascii_case(&actual.sha256) {
        differences
            .push(format!("the brief's sha256 is not the range's, which is {}", actual.sha256));
    }
    differences
}
