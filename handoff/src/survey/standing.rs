//! Where a thread's work stands: the current request, and how its turn ended.

use noloss_ledger::{Id, Ledger};
use schemars::JsonSchema;
use serde::Serialize;

use super::history::History;
use super::last_engine;
use super::turn::{Ended, Said, Turn};
use crate::error::Result;

/// Where a thread's work stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Standing {
    /// The current request. After a bare "continue" or "yes", it is the one that they keep going.
    pub task: Option<Task>,
    /// How the last turn ended, if there has been one.
    pub ended: Option<Ended>,
    /// An earlier request that was cut short, and that no later turn is known to have taken up.
    pub unfinished: Option<Task>,
    /// The assistant's last reply that ended a turn.
    pub conclusion: Option<String>,
    /// The engine that was last at work.
    pub engine: Option<String>,
}

/// A request, in the user's words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Task {
    /// The message.
    pub id: Id,
    /// Its text.
    pub text: String,
}

/// Where a thread's work stands. It reads the messages, and neither parses nor checks the rest.
pub fn standing(ledger: &Ledger, thread: &str) -> Result<Standing> {
    ledger.consistently(|| {
        let thread = ledger.thread(thread)?;
        let history = History::of(ledger, &thread, None)?;
        let mut answered = history.turns.iter().rev().filter(|turn| turn.is_answered());
        let task = |said: &Said| Task { id: said.id, text: said.message.text.clone() };
        Ok(Standing {
            task: history.task().map(task),
            ended: history.ending().map(Turn::ended),
            unfinished: history.left_behind().last().and_then(|it| it.task.request()).map(task),
            conclusion: answered.find_map(Turn::reply).map(|reply| reply.text.clone()),
            engine: last_engine(ledger, &thread)?,
        })
    })
}

impl History {
    /// The last turns, from the first in which the assistant worked on what it has yet to answer.
    pub(crate) fn unfinished_work(&self) -> &[Turn] {
        let mut start = self.turns.len();
        for (index, turn) in self.turns.iter().enumerate().rev() {
            // The user stopped it in order to ask for something else.
            let is_replaced = turn.ended() == Ended::Interrupted
                && self.turns.get(index + 1).is_some_and(|next| !next.only_continues(turn));
            if turn.is_answered() || is_replaced {
                break;
            }
            start = if turn.has_work() { index } else { start };
        }
        self.turns.split_at(start).1
    }
}
