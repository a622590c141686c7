//! Tells what is new in a history that has no ids, by lining it up with what was read before.
//!
//! A history may have grown, lost its start to a seed, a summary or a window, lost its tool calls to
//! a filter, or had a message edited. A lone match proves nothing, since people say "yes" twice. So
//! a part is old only inside a run that begins where a history began before, or that reaches the end
//! of what was read. In doubt it is new: a repeat costs a line, and a loss can't be mended.

use serde::{Deserialize, Serialize};

/// How many parts are remembered beyond those of the last history.
const REMEMBERED_PARTS: usize = 4096;
const REMEMBERED_OPENINGS: usize = 8;
const MESSAGES_OF_A_TURN: usize = 2;
/// A run goes on past an edited message if this many messages after it match.
const MATCHES_AFTER_AN_EDIT: usize = 2;
/// Unrelated conversations may share a scripted opening, but hardly one of this many messages.
const MATCHES_OF_A_BRANCH: usize = 12;

/// A digest of one part of a message. Its lowest bit says whether it is speech.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Print(u64);

impl Print {
    /// Filters leave speech alone, and may remove anything else.
    pub(super) fn new(digest: u64, is_speech: bool) -> Self {
        Self(digest << 1 | u64::from(is_speech))
    }

    fn is_speech(self) -> bool {
        self.0 & 1 == 1
    }
}

/// How a history begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Opening {
    /// With a seed, which no other history has.
    Seed(Print),
    /// With the id of the API's response that it follows. All that it holds came after that.
    Response(Print),
    /// With a summary, which another may repeat.
    Summary(Print),
    /// With a message, which another may repeat.
    Other(Print),
}

/// What has been read of a conversation, in order.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Known {
    parts: Vec<Print>,
    /// Where in `parts` the histories with these openings began.
    openings: Vec<(Opening, usize)>,
}

/// How a history lines up with what is known.
#[derive(Debug)]
pub(super) struct Alignment {
    /// Where it begins among the known parts.
    start: usize,
    /// The known part after the last that it matches.
    end: usize,
    /// Which of its first parts are known. All after them are new.
    is_known: Vec<bool>,
    matched_speech: usize,
}

impl Alignment {
    pub(super) fn is_new(&self, index: usize) -> bool {
        self.is_known.get(index) != Some(&true)
    }

    /// Whether it joins on to what is known.
    pub(super) fn overlaps(&self) -> bool {
        self.end > self.start
    }
}

impl Known {
    pub(super) fn align(&self, opening: Opening, parts: &[Print]) -> Alignment {
        let began = self.start_of(opening).map(|start| self.run_past_edits(start, parts));
        match (began, opening) {
            (Some(run), Opening::Seed(_)) if run.overlaps() || run.start == self.parts.len() => run,
            (began, Opening::Response(_)) => began.unwrap_or_else(|| self.nothing_known()),
            (began, _) => {
                // The shortest overlap is taken, since a longer one may be a new repeat.
                let starts =
                    (0..self.parts.len()).rev().filter(|&at| parts.first() == self.parts.get(at));
                let to_the_end =
                    starts.map(|at| self.run(at, parts)).find(|run| self.is_at_end(run));
                let began = began.filter(|run| run.overlaps() && !self.may_be_said_again(run));
                let runs = to_the_end.into_iter().chain(began);
                runs.max_by_key(|run| run.end - run.start).unwrap_or_else(|| self.nothing_known())
            }
        }
    }

    /// Whether a history is this conversation's, as far as can be told with no other evidence.
    ///
    /// One that differs from what is known, or stops short of it, may be another person's that began
    /// alike. It needs a long match, or a call in common whose id is unique.
    pub(super) fn is_continued_by(
        &self,
        opening: Opening,
        parts: &[Print],
        is_unique_call: impl Fn(usize) -> bool,
    ) -> bool {
        let run = self.align(opening, parts);
        let mut matched = 0..run.is_known.len();
        let is_edited = matched.clone().any(|at| run.is_new(at) && parts[at].is_speech());
        let needed = match self.start_of(opening) {
            _ if matched.any(|at| !run.is_new(at) && is_unique_call(at)) => 1,
            _ if is_edited || !self.is_at_end(&run) => MATCHES_OF_A_BRANCH,
            Some(_) => 1,
            None => MATCHES_AFTER_AN_EDIT,
        };
        run.matched_speech >= needed
    }

    pub(super) fn has_opening(&self, opening: Opening) -> bool {
        self.start_of(opening).is_some()
    }

    /// Takes in a history that has been read.
    pub(super) fn learn(&mut self, opening: Opening, parts: &[Print], run: &Alignment) {
        // An older snapshot says nothing against what came after it.
        if (0..parts.len()).any(|index| run.is_new(index)) {
            self.parts.splice(run.start.., parts.iter().copied());
        }
        self.openings.retain(|&(known, start)| known != opening && start <= self.parts.len());
        self.openings.push((opening, run.start));
        // The first is kept: a caller may hold the whole history beside a compacted one.
        if self.openings.len() > REMEMBERED_OPENINGS {
            self.openings.remove(1);
        }
        let forgotten = run.start.saturating_sub(REMEMBERED_PARTS);
        self.parts.drain(..forgotten);
        self.openings.retain_mut(|(_, start)| {
            start.checked_sub(forgotten).map(|now| *start = now).is_some()
        });
    }

    /// Forgets the last such part, and all after it.
    pub(super) fn forget_from(&mut self, part: Print) {
        self.parts.truncate(self.parts.iter().rposition(|&it| it == part).unwrap_or(usize::MAX));
        self.openings.retain(|&(_, start)| start <= self.parts.len());
    }

    fn start_of(&self, opening: Opening) -> Option<usize> {
        self.openings.iter().find(|(known, _)| *known == opening).map(|&(_, start)| start)
    }

    /// Whether the run is a single turn that a window has since moved past. Then it is as likely a
    /// new turn in the same words as an older snapshot.
    fn may_be_said_again(&self, run: &Alignment) -> bool {
        let is_later_window = |&(opening, start): &(Opening, usize)| {
            matches!(opening, Opening::Other(_)) && start > run.start
        };
        run.matched_speech <= MESSAGES_OF_A_TURN && self.openings.iter().any(is_later_window)
    }

    fn nothing_known(&self) -> Alignment {
        self.run(self.parts.len(), &[])
    }

    fn after(&self, index: usize) -> &[Print] {
        self.parts.get(index..).unwrap_or_default()
    }

    fn is_at_end(&self, run: &Alignment) -> bool {
        self.after(run.end).iter().all(|part| !part.is_speech())
    }

    /// Matches parts from `start` on, until some speech differs.
    fn run(&self, start: usize, parts: &[Print]) -> Alignment {
        let mut run = Alignment { start, end: start, is_known: Vec::new(), matched_speech: 0 };
        for &part in parts {
            let ahead = self.after(run.end);
            let next = ahead.iter().position(|&known| known == part || known.is_speech());
            match next.filter(|&offset| ahead[offset] == part) {
                Some(offset) => {
                    run.end += offset + 1;
                    run.matched_speech += usize::from(part.is_speech());
                    run.is_known.push(true);
                }
                None if part.is_speech() => break,
                None => run.is_known.push(false),
            }
        }
        run
    }

    fn run_past_edits(&self, start: usize, parts: &[Print]) -> Alignment {
        let mut run = self.run(start, parts);
        while let Some(rest) = parts.get(run.is_known.len() + 1..)
            && let Some(edited) = self.after(run.end).iter().position(|part| part.is_speech())
            && let more = self.run(run.end + edited + 1, rest)
            && more.matched_speech >= MATCHES_AFTER_AN_EDIT
        {
            run.is_known.push(false);
            run.is_known.extend(more.is_known);
            (run.end, run.matched_speech) = (more.end, run.matched_speech + more.matched_speech);
        }
        run
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Letters are speech and digits are tool traffic. A first `#` or `%` is a seed, and `~` a summary.
    fn new_parts(histories: &[&str]) -> Vec<String> {
        let (mut known, print) =
            (Known::default(), |c: char| Print::new(c.into(), c.is_alphabetic()));
        let read = |history: &&str| {
            let body = history.trim_start_matches(['#', '%', '~']);
            let opening = match history.chars().next().unwrap() {
                seed @ ('#' | '%') => Opening::Seed(print(seed)),
                '~' => Opening::Summary(print('~')),
                first => Opening::Other(print(first)),
            };
            let parts = Vec::from_iter(body.chars().map(print));
            let run = known.align(opening, &parts);
            known.learn(opening, &parts, &run);
            body.chars()
                .enumerate()
                .filter(|&(index, _)| run.is_new(index))
                .map(|(_, c)| c)
                .collect()
        };
        histories.iter().map(read).collect()
    }

    #[test]
    fn each_part_is_new_once_however_the_history_was_reshaped() {
        for (case, histories, new) in [
            ("grown", &["ab", "ab12cd", "ab12cd"][..], &["ab", "12cd", ""][..]),
            ("said twice", &["yn", "ynyn"], &["yn", "yn"]),
            ("an older snapshot", &["abcd", "ab", "abcde"], &["abcd", "", "e"]),
            ("a seed and the last turn", &["abc12d", "#c12de", "#c12def"], &["abc12d", "e", "f"]),
            ("a seed alone", &["ayb", "#", "#b"], &["ayb", "", "b"]),
            ("an old word after a seed", &["aybn", "#yn"], &["aybn", "yn"]),
            ("the last turn again after a seed", &["ynyn", "#ynyn"], &["ynyn", "yn"]),
            ("the same summary twice", &["abcd", "~cdef", "~efg"], &["abcd", "ef", "g"]),
            ("a sliding window", &["abcd", "cdef", "efgh"], &["abcd", "ef", "gh"]),
            ("a turn again in a window", &["pk", "rk", "pk", "pk"], &["pk", "rk", "pk", ""]),
            ("a request again in a window", &["pk", "rk", "ps"], &["pk", "rk", "ps"]),
            ("the whole after a window", &["abcd", "cde", "abcdef"], &["abcd", "e", "f"]),
            ("tools filtered out", &["a12bc34", "abcd"], &["a12bc34", "d"]),
            ("a reply made again", &["abcd", "abcx", "#cxy"], &["abcd", "x", "y"]),
            ("an edit", &["abcdef", "axcdefg", "axcdefg"], &["abcdef", "xg", ""]),
            ("a rewind to an old word", &["abcdyn", "aby"], &["abcdyn", "y"]),
            ("the whole beside a seed", &["abc12", "#c12d", "abc12de"], &["abc12", "d", "e"]),
        ] {
            assert_eq!(new_parts(histories), new, "{case}");
        }
    }
}
