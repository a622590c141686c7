//! An agent's system prompt, carried as a rule.

use noloss_ledger::{Body, By, ItemKind, Opened};

use super::Capture;
use crate::error::Result;

const PROMPT: &str = "system prompt";

impl Capture<'_> {
    /// Records the system prompt in place of the one before, or else one more system message.
    pub(super) fn record_instructions(&mut self, text: &str, is_prompt: bool) -> Result<()> {
        let (ledger, thread) = (self.tracker.ledger(), self.tracker.writer.thread());
        let (text, open) = (ledger.redact(text.trim()), ledger.open_items(thread)?);
        if text.is_empty()
            || open.iter().any(|it| it.kind == ItemKind::Constraint && it.text == text)
        {
            return Ok(());
        }
        let mut rule =
            Opened::new(ItemKind::Constraint, text).because("A system message to the agent.");
        if is_prompt {
            rule = rule.because("The agent's system prompt.").about(PROMPT);
            rule.supersedes = open.iter().find(|it| it.topic == rule.topic).map(|it| it.id);
        }
        self.record(By::System, Body::Opened(rule))
    }
}
