//! Where the work stands, at a glance.

use noloss_handoff::{Ended, Task, standing};
use noloss_ledger::{Ask, Item};
use schemars::JsonSchema;
use serde::Serialize;

use crate::conversations::title;
use crate::error::Result;
use crate::project::Project;
use crate::threads::View;

/// Where a thread stands.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Status {
    /// The thread.
    pub thread: String,
    /// The title of its first conversation.
    pub title: Option<String>,
    /// The engine that last worked on it.
    pub engine: Option<String>,
    /// The current request.
    pub task: Option<Task>,
    /// How the last turn ended, if anything was said.
    pub ended: Option<Ended>,
    /// An earlier request that was cut short, and that no later turn is known to have taken up.
    pub unfinished: Option<Task>,
    /// The assistant's last conclusion.
    pub conclusion: Option<String>,
    /// How many items are open.
    pub open: u64,
    /// How many have lapsed.
    pub lapsed: u64,
    /// How many things wait for a person: in the named thread, else in any.
    pub asks: u64,
    /// The open items.
    #[serde(skip)]
    pub open_items: Vec<Item>,
    /// What waits for a person.
    #[serde(skip)]
    pub waiting: Vec<Ask>,
    /// The other engines that have worked on the thread, the latest first.
    #[serde(skip)]
    pub earlier_engines: Vec<String>,
}

impl Project {
    /// The current thread's task, how its last turn ended, and what is open. It imports what is new first.
    pub fn status(&self) -> Result<Status> {
        self.call(|call| {
            let View { ledger, thread } = call.fresh_view()?;
            let (standing, open_items) =
                (standing(ledger, &thread.name)?, ledger.open_items(&thread)?);
            let mut waiting = call.ledger_if_any()?.asks()?;
            waiting.retain(|ask| self.lists(&ask.thread));

            let mut joined =
                Vec::from_iter(ledger.conversations_of(&thread)?.into_iter().map(|it| it.0));
            joined.sort_by_key(|joined| std::cmp::Reverse(joined.active));
            // The first conversation has the task's own title: the later ones began with a seed.
            let first = joined.iter().rev().find_map(|joined| {
                self.engines.get(&joined.engine)?.reopen(&joined.session, &joined.path).ok()?
            });
            let mut earlier_engines = Vec::new();
            for engine in joined.into_iter().map(|joined| joined.engine) {
                if standing.engine.as_ref() != Some(&engine) && !earlier_engines.contains(&engine) {
                    earlier_engines.push(engine);
                }
            }
            Ok(Status {
                title: first.and_then(|conversation| title(&conversation, ledger)),
                engine: standing.engine,
                task: standing.task,
                ended: standing.ended,
                unfinished: standing.unfinished,
                conclusion: standing.conclusion,
                open: open_items.len() as u64,
                lapsed: ledger.lapsed_items(&thread)?.len() as u64,
                asks: waiting.len() as u64,
                thread: thread.name,
                open_items,
                waiting,
                earlier_engines,
            })
        })
    }
}
