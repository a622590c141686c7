//! Which of the assistant's earlier messages get the room that a seed has left.

use crate::survey::{Prose, Voice};

/// Words that go with unfinished business, a reason or a warning.
const CUES: &[&str] = &[
    "remain",
    "still",
    "not yet",
    "todo",
    "next",
    "pending",
    "block",
    "fail",
    "defer",
    "later",
    "follow-up",
    "instead",
    "because",
    "assum",
    "decid",
    "risk",
    "caveat",
    "note",
    "unverified",
    "untested",
    "must",
];

/// What a byte of this message is worth to a successor. `turns` is how many the user has taken.
pub(super) fn worth(prose: &Prose, turns: usize) -> f64 {
    let text = prose.text.to_lowercase();
    let cues = CUES.iter().filter(|cue| text.contains(*cue)).count() as f64;
    let standing = match prose.voice {
        // It is all there is of what came before the transcript.
        Voice::Summary if prose.turn == 0 => 20.0,
        Voice::Summary => 0.05,
        Voice::SubAgent => 0.3,
        Voice::Assistant if prose.ends_turn => 1.0,
        Voice::Assistant => 0.15,
    };
    let age = turns.saturating_sub(prose.turn) as f64;
    standing * (1.0 + cues) / (prose.text.len() as f64 + 500.0).sqrt() / (1.0 + age / 10.0)
}
