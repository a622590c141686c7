//! Follows the requests through the turns: which is current, and which were stopped and never taken up again.

use std::rc::Rc;

use super::history::History;
use super::turn::{Ended, Said, Turn};
use super::waiting::CALLS_TO_LOOK;
use crate::capture::likeness::Stems;
use crate::capture::reply::{only_urges_on, urges_on};
use crate::excerpts::head;

/// A stopped request is history once this many later ones have been answered.
const ANSWERS_TO_FORGET: usize = 8;
const MAX_STOPPED: usize = 8;
/// How much of two texts is compared.
const COMPARED_BYTES: usize = 2000;
/// A reply reports on a request if it has this share of the request's own words.
const REPORTED_PERCENT: usize = 40;

/// A turn that was cut short, and what has happened since.
pub(crate) struct Stopped<'a> {
    pub(crate) turn: &'a Turn,
    /// The turn whose request it was working on: itself, unless it only kept that going.
    pub(crate) task: &'a Turn,
    answers_since: usize,
    calls_since: u64,
}

impl Stopped<'_> {
    /// Whether the assistant has done more since than talk and look.
    pub(crate) fn has_work_since(&self) -> bool {
        self.calls_since > CALLS_TO_LOOK
    }

    /// Work that broke off with no notice was mostly stopped by the user, if other work followed.
    fn is_history(&self) -> bool {
        self.answers_since >= ANSWERS_TO_FORGET
            || (self.turn.ended() != Ended::Limit && self.has_work_since())
    }

    fn is_of(&self, task: &Turn) -> bool {
        std::ptr::eq(self.task, task)
    }

    /// Whether there is evidence that the later turn went back to it.
    fn is_resumed_by(&self, turn: &Turn) -> bool {
        let (said, asked) = (turn.request(), self.task.request());
        let prompt = turn.prompt.as_ref().map(|prompt| &prompt.text);
        let goes_on = match said.map(|said| &said.message.text).or(prompt) {
            // A seed tells its reader to carry on.
            _ if turn.was_taken_over => true,
            None => turn.calls > 0,
            Some(words) => only_urges_on(words) || (turn.calls > 0 && urges_on(words)),
        };
        let is_repeat = said.zip(asked).is_some_and(|(a, b)| Rc::ptr_eq(&a.message, &b.message));
        (turn.has_work() && (is_repeat || (goes_on && !self.has_work_since())))
            || (turn.calls > CALLS_TO_LOOK && asked.is_some_and(|asked| reports_on(turn, asked)))
    }
}

/// Whether the turn's last reply uses words that are in `asked` and not in the turn's own request.
fn reports_on(turn: &Turn, asked: &Said) -> bool {
    let stems = |text: &str| Stems::of(head(text, COMPARED_BYTES));
    let own = stems(turn.request().map_or("", |said| &said.message.text));
    let telling = stems(&asked.message.text).without(&own);
    turn.assistants()
        .next_back()
        .is_some_and(|last| telling.are_in(&stems(&last.text), REPORTED_PERCENT))
}

impl History {
    /// The latest request that does more than keep an earlier one going.
    pub(crate) fn task(&self) -> Option<&Said> {
        self.follow().0.and_then(Turn::request).or_else(|| self.said().next())
    }

    /// The stopped turns that an answer to something else has followed, the latest last.
    pub(crate) fn left_behind(&self) -> Vec<Stopped<'_>> {
        let mut stopped = self.follow().1;
        stopped.retain(|it| it.answers_since > 0 && it.task.request().is_some());
        stopped
    }

    /// The turns up to the one that says where the work stands, and those after it. Words that got
    /// no response don't take the place of the turn that was cut short before them.
    pub(crate) fn split_at_current(&self) -> (&[Turn], &[Turn]) {
        let unheard = self.turns.iter().rev().take_while(|turn| turn.is_unheard()).count();
        let mut candidates = self.turns.len().saturating_sub(unheard + 1)..self.turns.len();
        let current = candidates.find(|&index| self.is_cut_short(index));
        self.turns.split_at(current.map_or(self.turns.len(), |index| index + 1))
    }

    /// The turn whose end is that of the work: the current one, or a later one that met a limit.
    pub(crate) fn ending(&self) -> Option<&Turn> {
        let (turns, since) = self.split_at_current();
        since.iter().rfind(|turn| turn.ended() == Ended::Limit).or(turns.last())
    }

    /// Whether a limit, a crash or a handoff stopped the turn. Two messages in a row are none of these.
    fn is_cut_short(&self, index: usize) -> bool {
        let is_imported = |index: usize| Some(self.turns.get(index)?.request()?.is_imported);
        let has_note = || (is_imported(index), is_imported(index + 1)) == (Some(true), Some(false));
        match self.turns[index].ended() {
            Ended::Limit => true,
            Ended::Unfinished => self.turns[index].has_work() || has_note(),
            Ended::Answered | Ended::Interrupted => false,
        }
    }

    /// The turn of the current request, and the stopped turns that none is known to have resumed.
    fn follow(&self) -> (Option<&Turn>, Vec<Stopped<'_>>) {
        let Some(mut task) = self.turns.first() else { return (None, Vec::new()) };
        let (mut stopped, mut before) = (Vec::<Stopped<'_>>::new(), task);
        for (index, turn) in self.turns.iter().enumerate() {
            let is_stopped =
                stopped.last().is_some_and(|it| it.is_of(task) && it.answers_since == 0);
            if let Some(resumed) = stopped.iter().rfind(|it| it.is_resumed_by(turn)) {
                task = resumed.task;
                stopped.retain(|it| !it.is_of(task));
            } else if !(turn.only_continues(before) || (is_stopped && turn.is_unheard())) {
                task = turn;
            }
            for it in &mut stopped {
                it.answers_since += usize::from(turn.is_answered());
                it.calls_since += turn.calls;
            }
            stopped.retain(|it| !it.is_history());
            if self.is_cut_short(index) {
                stopped.push(Stopped { turn, task, answers_since: 0, calls_since: 0 });
                stopped.drain(..stopped.len().saturating_sub(MAX_STOPPED));
            }
            before = turn;
        }
        (Some(task), stopped)
    }
}
