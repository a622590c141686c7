//! Whether a check ran on the code that had failed. A stash or another branch puts other code in its place.

use serde::{Deserialize, Serialize};

use super::check::Bearing;
use crate::capture::shell::Command;

/// A line without any of these words changes no checkout.
pub(super) const WORDS: &[&str] = &["stash", "checkout", "switch", "bisect"];

/// What a command does to the code in the working copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Stash,
    /// The stash is put back, or given up.
    Unstash,
    Switch,
}

impl Change {
    pub(super) fn of(command: &Command) -> Option<Self> {
        let words = Vec::from_iter(command.subcommand());
        match (command.program(), words.as_slice()) {
            ("git", ["stash", "list" | "show" | "create" | "store", ..]) => None,
            ("git", ["stash", "pop" | "apply" | "drop" | "clear", ..]) => Some(Self::Unstash),
            ("git", ["stash", ..]) => Some(Self::Stash),
            // A new branch starts with the same code, and discarding a change is an edit.
            ("git", ["checkout", "-b" | "-B", _] | ["switch", "-c" | "-C", _]) => None,
            ("git", ["checkout", "--" | ".", ..]) => None,
            ("git", ["checkout" | "switch" | "bisect", ..]) | ("gh", ["pr", "checkout", ..]) => {
                Some(Self::Switch)
            }
            _ => None,
        }
    }
}

/// How the working copy has changed since a check failed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::capture) struct Checkout {
    stashes: u32,
    has_switched: bool,
}

impl Checkout {
    pub(super) fn after(mut self, changes: &[Change]) -> Self {
        for change in changes {
            match change {
                Change::Stash => self.stashes = self.stashes.saturating_add(1),
                Change::Unstash => self.stashes = self.stashes.saturating_sub(1),
                Change::Switch => self.has_switched = true,
            }
        }
        self
    }

    pub(super) fn is_stashed(self) -> bool {
        self.stashes > 0
    }

    /// The most that a pass here can say of the failure.
    pub(super) fn most_bearing(self) -> Bearing {
        match (self.is_stashed(), self.has_switched) {
            (true, _) => Bearing::Nothing,
            (false, true) => Bearing::Suggests,
            (false, false) => Bearing::Proves,
        }
    }
}
