//! Compacting the history of an agent that the caller runs.

use std::sync::Arc;

use noloss_engines::History;
use noloss_handoff::{Handoff, Options, Trigger};
use noloss_ledger::Status;

use super::handoff::HandoffRequest;
use crate::conversations::Source;
use crate::error::Result;
use crate::project::Project;

/// How much of the last turn a compaction keeps beside the seed.
pub const TAIL_BYTES: usize = 16 << 10;
/// Who a compacted history goes to, unless the request says.
const SAME_AGENT: &str = "the same agent";

/// A history that has been through the gate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compacted {
    /// The handoff from the agent to itself.
    pub handoff: Handoff,
    /// The system prompt, the seed and the last turn, in the form that the history had. There is
    /// none if the handoff was parked.
    pub history: Option<serde_json::Value>,
}

impl Project {
    /// Imports a history, and gives a shorter one that has lost nothing open.
    pub fn compact(
        &self,
        history: &Arc<History>,
        mut request: HandoffRequest,
    ) -> Result<Compacted> {
        request.from = Some(Source::History(history.clone()));
        request.to.get_or_insert_with(|| SAME_AGENT.to_owned());
        request.reason = Some(Options::COMPACTION.to_owned());
        self.call(|call| {
            let mut options = call.prepare_handoff(&request, &call.models(&request.models)?)?;
            options.trigger = Trigger::Compaction;
            call.add_note(&request, &options.thread)?;
            let handoff = call.hand_off(&options)?;
            if handoff.status != Status::Accepted {
                return Ok(Compacted { handoff, history: None });
            }
            let seed = handoff.seed_text(call.ledger()?)?;
            let short = history.with_seed(&seed, &history.kept(&seed, TAIL_BYTES));
            Ok(Compacted { handoff, history: Some(short) })
        })
    }
}
