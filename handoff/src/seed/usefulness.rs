//! Which of the assistant's earlier words get the room that a seed has left.

use std::collections::HashSet;

use crate::capture::prose::{Gist, is_narration};
use crate::survey::{Prose, Voice};

/// For this many turns, a message's next steps may still be ahead.
const RECENT_TURNS: usize = 6;
/// A shorter note of a finished turn, in any language, tells only of a step that the reply sums up.
const STEP_BYTES: usize = 200;
/// About what an entry's title and id take.
const ENTRY_BYTES: f64 = 60.0;

/// An earlier message, in short and whole, with what a byte of each is worth to a successor.
pub(super) struct Appraisal {
    pub(super) gist: String,
    pub(super) gist_worth: f64,
    pub(super) whole_worth: f64,
    /// Whether it ends one of the last few turns.
    pub(super) is_recent: bool,
}

/// How useful a message is, and its gist; `None` if it isn't worth showing.
///
/// `age` counts the turns that have ended since it was said. The gist leaves out the first `skipped`
/// bytes, and whatever is in `told`, which later gists say already.
pub(super) fn appraise(
    prose: &Prose,
    age: usize,
    is_before_any_request: bool,
    skipped: usize,
    told: &mut HashSet<String>,
) -> Option<Appraisal> {
    let standing = match prose.voice {
        // It is all there is of what came before the transcript.
        Voice::Summary if is_before_any_request => 20.0,
        Voice::Summary | Voice::Context => 0.05,
        Voice::SubAgent => 0.1,
        Voice::Reply => 1.0,
        Voice::Note if is_narration(&prose.text) => return None,
        // The turn that was cut short has no other account.
        Voice::Note if age == 0 => 1.0,
        Voice::Note if age > RECENT_TURNS || prose.text.len() < STEP_BYTES => return None,
        Voice::Note => 0.15,
    };
    let worth = standing * (0.2 + 1.0 / (1.0 + age as f64 / 5.0));
    let rest = prose.text.trim_start().get(skipped..).unwrap_or_default();
    // What is said in passing is mostly dealt with in the same turn, and misleads out of context.
    let is_recent = age <= RECENT_TURNS;
    let gist = Gist::of(if standing > 0.5 { rest } else { "" }, is_recent, told);
    let weight = f64::from(gist.weight);
    Some(Appraisal {
        is_recent: is_recent && standing >= 1.0,
        gist_worth: worth * weight / (gist.text.len() as f64 + ENTRY_BYTES),
        whole_worth: worth * (4.0 + weight).sqrt() / (prose.text.len() as f64 + 500.0).sqrt(),
        gist: gist.text,
    })
}
