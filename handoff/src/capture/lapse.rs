//! Items that assistants seldom say are over, and that the work leaves behind.

use noloss_ledger::Id;
use serde::{Deserialize, Serialize};

use super::Capture;
use crate::error::Result;

/// How many turns that change files such an item outlasts without being mentioned.
const WORKING_TURNS: u32 = 8;

/// Each item that lapses, with the working turns since it was last mentioned.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ageing(Vec<(Id, u32)>);

impl Ageing {
    pub(super) fn restart(&mut self, id: Id) {
        self.stop(id);
        self.0.push((id, 0));
    }

    pub(super) fn stop(&mut self, id: Id) {
        self.0.retain(|&(ageing, _)| ageing != id);
    }
}

impl Capture<'_> {
    /// A turn that changed files has ended.
    pub(super) fn age(&mut self) -> Result<()> {
        let lapsed = self.memory.ageing.0.extract_if(.., |(_, turns)| {
            *turns += 1;
            *turns > WORKING_TURNS
        });
        let lapsed: Vec<Id> = lapsed.map(|(id, _)| id).collect();
        self.tracker
            .close(lapsed, "lapsed, perhaps unfinished: much work went on without a word of it")
    }
}
