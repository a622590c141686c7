//! What is open, and in which threads.

use noloss_ledger::{Budget, Item};
use serde::Serialize;

use crate::error::Result;
use crate::project::Project;
use crate::threads::View;

/// Which items to list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Which {
    /// Those that a handoff must carry.
    #[default]
    Open,
    /// Closed and lapsed ones too.
    All,
}

/// A thread's items, oldest first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Items {
    /// The thread.
    pub thread: String,
    /// Its items.
    pub items: Vec<Item>,
}

/// A thread, in figures.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ThreadSummary {
    /// Its name.
    pub name: String,
    /// Whether calls that name no thread are about this one.
    pub current: bool,
    /// How many events it has.
    pub events: u64,
    /// How many of its items are open.
    pub open_items: u64,
    /// Its spend and caps.
    pub budget: Budget,
    /// The conversations that have joined it.
    pub conversations: Vec<Member>,
}

/// A conversation of a thread.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// The engine's id.
    pub engine: String,
    /// The engine's id for the conversation.
    pub session: String,
}

impl Project {
    /// The current thread's items, after importing what is new.
    pub fn items(&self, which: Which) -> Result<Items> {
        self.call(|call| {
            let View { ledger, thread } = call.fresh_view()?;
            let items = match which {
                Which::Open => ledger.open_items(&thread)?,
                Which::All => ledger.all_items(&thread)?,
            };
            Ok(Items { thread: thread.name, items })
        })
    }

    /// The name of the thread that calls which only look are about.
    pub fn current_thread(&self) -> Result<String> {
        self.call(|call| call.current_thread(call.ledger_if_any()?))
    }

    /// The named thread, else every thread, oldest first.
    pub fn threads(&self) -> Result<Vec<ThreadSummary>> {
        self.call(|call| {
            let ledger = call.ledger_if_any()?;
            let (current, mut joined) = (call.current_thread(ledger)?, ledger.conversations()?);
            joined.reverse();
            let mut threads = Vec::new();
            for thread in ledger.threads()?.into_iter().filter(|thread| self.lists(&thread.name)) {
                let members = joined.extract_if(.., |(name, _)| *name == thread.name);
                threads.push(ThreadSummary {
                    conversations: members
                        .map(|(_, it)| Member { engine: it.engine, session: it.session })
                        .collect(),
                    current: thread.name == current,
                    events: thread.head.seq,
                    open_items: ledger.open_items(&thread)?.len() as u64,
                    budget: thread.budget,
                    name: thread.name,
                });
            }
            Ok(threads)
        })
    }
}
